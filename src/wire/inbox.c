#include "wire/inbox.h"

#include <stdlib.h>
#include <string.h>

#include "os/mem.h"
#include "os/pool.h"
#include "wire/buffer.h"
#include "wire/junk.h"
#include "wire/scan/scan.h"

enum {
    READ_MIN = 16 * 1024,
    BOM_AND_CR = 4, /* what an unfinished line may hold beyond the limit */
};

/* A line that is given out in pieces. Each is scanned where it is, with an LF put after it. */
struct pieces {
    struct cuts cuts;
    size_t taken;
    char covered; /* the byte at the inbox's start, in whose place that LF is */
};

static struct pool scanners = {.size = sizeof(struct scanner), .keep = 2};

/* Moves the unfinished line to the front of a buffer that nobody else holds. */
static bool inbox_compact(struct inbox *inbox)
{
    struct buffer *old = inbox->buffer;
    struct buffer *buffer = old && old->holders == 1 ? old : buffer_take();

    if (!buffer)
        return false;
    inbox->end -= inbox->start;
    if (old)
        memmove(buffer->data, old->data + inbox->start, inbox->end);
    if (old != buffer)
        buffer_release(old);
    inbox->buffer = buffer;
    inbox->start = 0;
    return true;
}

static void inbox_drop_line(struct inbox *inbox, enum fault why)
{
    inbox->end =
        inbox->start + scan_drop_line(inbox->scanner, inbox->buffer->data + inbox->start, why);
}

char *inbox_room(struct inbox *inbox, size_t *size)
{
    if ((!inbox->buffer || inbox->start) && !inbox_compact(inbox))
        return NULL;
    if (!inbox->scanner) {
        inbox->scanner = pool_take(&scanners);
        inbox->scanner->is_finished = true;
    }

    struct buffer *buffer = inbox->buffer;
    if (buffer->size - inbox->end < READ_MIN &&
        !buffer_grow(buffer, inbox->limit + 2 * (size_t)READ_MIN))
        inbox_drop_line(inbox, FAULT_NO_MEMORY);
    *size = LESSER(buffer->size - inbox->end, pace_step_size(inbox_has_large(inbox)));
    return buffer->data + inbox->end;
}

void inbox_fill(struct inbox *inbox, size_t len)
{
    inbox->end += len;
    inbox->buffer->is_paced |= pace_is_peers_short_step(len);
    inbox->buffer->touched = GREATER(inbox->buffer->touched, inbox->end);
}

bool inbox_ends_in_line(const struct inbox *inbox)
{
    return inbox->buffer->data[inbox->end - 1] != '\n';
}

void inbox_finish(struct inbox *inbox)
{
    size_t size;
    char *room = inbox->scanner && !inbox->scanner->is_finished ? inbox_room(inbox, &size) : NULL;

    if (room) {
        *room = '\n';
        inbox->end++;
        inbox->is_cut = true;
    }
}

static struct message *message_finish(const struct inbox *inbox, struct buffer *owner)
{
    struct message *message = &inbox->scanner->message;

    if (message->line.end - message->line.start - 1 > inbox->limit) {
        message->kind = MESSAGE_BAD;
        message->fault = FAULT_TOO_LONG;
    }
    message->owner = owner;
    message->is_cut = inbox->is_cut;
    return message;
}

static void pieces_free(struct inbox *inbox)
{
    free(inbox->pieces->cuts.offsets);
    free(inbox->pieces);
    inbox->pieces = NULL;
}

/* Cuts up a line that is bad, or is unfinished and over the limit. Returns whether it has. */
static __attribute__((cold)) bool pieces_make(struct inbox *inbox)
{
    struct scanner *scanner = inbox->scanner;
    const struct message *message = &scanner->message;
    struct text line = {inbox->buffer->data + inbox->start,
                        scanner->is_finished ? message->line.end - 1 : scanner->at};

    if (!inbox->splits_junk || inbox->is_cut || fault_is_size(message->fault) ||
        (message->fault < FAULT_SYNTAX && (scanner->is_finished || message->present)))
        return false;
    struct cuts cuts = junk_find_cuts(line, scanner->is_finished);
    /* A sound object with no message in it may yet turn out to be one. */
    if (!cuts.count || (!message->fault && scanner->level && cuts.offsets[0] == line.len)) {
        free(cuts.offsets);
        return false;
    }
    inbox->pieces = mem_alloc(sizeof *inbox->pieces);
    *inbox->pieces = (struct pieces){.cuts = cuts, .covered = line.data[0]};
    return true;
}

/* The next piece, or NULL after the last. */
static __attribute__((cold)) struct message *pieces_next(struct inbox *inbox)
{
    struct pieces *pieces = inbox->pieces;
    const uint32_t *cuts = pieces->cuts.offsets;
    char *piece = inbox->buffer->data + inbox->start;

    *piece = pieces->covered;
    if (pieces->taken == pieces->cuts.count) {
        pieces_free(inbox);
        return NULL;
    }
    size_t len = cuts[pieces->taken] - (pieces->taken ? cuts[pieces->taken - 1] : 0);
    pieces->taken++;
    pieces->covered = piece[len];
    piece[len] = '\n';
    scan_start(inbox->scanner);
    scan_more(inbox->scanner, piece, len + 1);
    inbox->start += len;

    /* An LF that is to be taken back cannot be borrowed. */
    bool has_own_end = inbox->start < inbox->end && pieces->covered == '\n';
    struct message *message = message_finish(inbox, has_own_end ? inbox->buffer : NULL);
    if (message->kind != MESSAGE_BLANK && junk_is_echo(message)) {
        message->kind = MESSAGE_BAD;
        message->fault = FAULT_NO_MESSAGE;
        message->method = METHOD_OTHER;
        message->present = 0;
    }
    return message;
}

/* Scans on. Returns the line if that completes it, and it is not cut into pieces. */
static struct message *inbox_scan(struct inbox *inbox)
{
    struct scanner *scanner = inbox->scanner;
    enum fault *fault = &scanner->message.fault;
    size_t len = inbox->end - inbox->start;

    if (scanner->is_finished)
        scan_start(scanner);
    if (scan_more(scanner, inbox->buffer->data + inbox->start, len)) {
        if (*fault && pieces_make(inbox))
            return NULL;
        inbox->start += scanner->at;
        return message_finish(inbox, inbox->buffer);
    }
    if (len <= inbox->limit + BOM_AND_CR) {
        if (fault_is_size(*fault))
            inbox_drop_line(inbox, *fault);
    } else if (!pieces_make(inbox)) {
        inbox_drop_line(inbox, FAULT_TOO_LONG);
    }
    return NULL;
}

const struct message *inbox_next(struct inbox *inbox)
{
    while (inbox->end > inbox->start) {
        const struct message *message = inbox->pieces ? pieces_next(inbox) : NULL;

        if (!message)
            message = inbox_scan(inbox);
        if (message ? message->kind != MESSAGE_BLANK : !inbox->pieces)
            return message;
    }
    if (inbox->buffer && (!inbox->scanner || inbox->scanner->is_finished))
        inbox_clear(inbox);
    return NULL;
}

bool inbox_is_oversized(const struct inbox *inbox)
{
    return inbox->buffer && inbox->buffer->size > BUFFER_SIZE &&
           inbox->end - inbox->start < BUFFER_SIZE / 2;
}

void inbox_shrink(struct inbox *inbox)
{
    if (inbox_compact(inbox))
        buffer_resize(inbox->buffer, BUFFER_SIZE);
}

void inbox_clear(struct inbox *inbox)
{
    buffer_release(inbox->buffer);
    if (inbox->scanner)
        pool_give(&scanners, inbox->scanner);
    if (inbox->pieces)
        pieces_free(inbox);
    *inbox = (struct inbox){.limit = inbox->limit, .splits_junk = inbox->splits_junk};
}
