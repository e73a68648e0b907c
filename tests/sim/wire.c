#include "wire.h"

#include <stdio.h>
#include <string.h>
#include <utlist.h>

#include "actor.h"
#include "model.h"
#include "store.h"
#include "transcript.h"

struct link *wires;

struct link *wire_new(bool is_server, unsigned number, uid_t uid)
{
    struct link *wire = store_alloc(sizeof *wire);

    snprintf(wire->name, sizeof wire->name, "%s%u", is_server ? "server" : "client", number);
    transcript_add("%s arrives, uid %u", wire->name, (unsigned)uid);
    wire->party = model_on_arrival(wire->name, is_server, uid);
    DL_APPEND(wires, wire);
    return wire;
}

void wire_write(struct link *wire, const char *text, size_t len)
{
    if (wire->state != WIRE_OPEN || wire->is_finishing)
        return;
    struct line *line = line_new(text, len);
    DL_APPEND(wire->input, line);
}

static void line_deliver(struct link *wire)
{
    struct line *line = wire->input;
    size_t size;
    char *room = inbox_room(&wire->inbox, &size);

    DL_DELETE(wire->input, line);
    transcript_add("%s -> %.*s", wire->name, (int)LESSER(line->len - 1, 400), line->text);
    model_on_read(wire->party, line, line->len - 1 > wire->inbox.limit);
    REQUIRE(room && size >= line->len, "the inbox has no room");
    memcpy(room, line->text, line->len);
    inbox_fill(&wire->inbox, line->len);
    for (const struct message *message; (message = inbox_next(&wire->inbox));)
        wire->handler->message(wire->context, message);
}

bool wire_serve_input(struct link *wire)
{
    bool any = false;

    for (; wire->handler && wire->input && !wire->is_paused; any = true)
        line_deliver(wire);
    if (!wire->handler || wire->is_finishing || wire->is_paused || wire->state != WIRE_ENDING)
        return any;
    transcript_add("%s half-closes", wire->name);
    wire->state = WIRE_ENDED;
    model_on_end(wire->party);
    wire->handler->ended(wire->context);
    return true;
}

bool wire_serve_output(struct link *wire)
{
    size_t backlog = wire->backlog;

    if (!wire->handler)
        return false;
    link_flush(wire);
    if (wire->handler->closed &&
        (wire->state == WIRE_BROKEN || (wire->is_finishing && !wire->backlog))) {
        wire->handler->closed(wire->context);
        return true;
    }
    if (wire->was_full && !link_is_full(wire)) {
        wire->was_full = false;
        wire->handler->drained(wire->context);
        return true;
    }
    return wire->backlog != backlog;
}

struct link *link_open(struct stream stream, size_t limit, const struct link_handler *handler,
                       void *context)
{
    struct link *link = wires->prev;

    (void)stream;
    link->inbox.limit = limit;
    link->handler = handler;
    link->context = context;
    return link;
}

void link_free(struct link *link)
{
    REQUIRE(link->handler, "the link of %s is freed twice", link->name);
    transcript_add("%s is gone", link->name);
    model_on_close(link->party);
    link->handler = NULL;
    link->state = WIRE_BROKEN;
    /* It keeps its `next`, so that a walk over the wires can go on from it. */
    DL_DELETE(wires, link);
}

void link_send(struct link *link, const struct message *message, const struct edit *edits,
               size_t count)
{
    static char bytes[64 * 1024];
    struct text parts[PARTS_MAX];
    size_t part_count = message_splice(message, edits, count, parts);
    size_t len = 0;

    REQUIRE(link->handler, "the freed link of %s is written to", link->name);
    if (link->is_finishing)
        return;
    for (size_t i = 0; i < part_count; i++) {
        REQUIRE(len + parts[i].len <= sizeof bytes, "a line to %s is too long", link->name);
        len += text_copy(bytes + len, parts[i]).len;
    }
    REQUIRE(len && bytes[len - 1] == '\n', "a line to %s has no end", link->name);

    struct line *line = line_new(bytes, len - 1);
    transcript_add("%s <- %.*s", link->name, (int)line->len - 1, line->text);
    model_on_write(link->party, line);
    DL_APPEND(link->output, line);
    link->backlog += line->len;
    link->was_full |= link_is_full(link);
}

void link_flush(struct link *link)
{
    for (struct line *line; !link->is_stalled && (line = link->output);) {
        DL_DELETE(link->output, line);
        DL_APPEND(link->heard, line);
        link->backlog -= line->len;
        actor_hear(link->actor, line);
    }
}

size_t link_backlog(const struct link *link)
{
    return link->backlog;
}

bool link_is_full(const struct link *link)
{
    return link->backlog >= link->inbox.limit;
}

void link_pause(struct link *link, enum pause pause)
{
    link->is_paused = pause != PAUSE_NONE;
}

void link_set_limit(struct link *link, size_t limit)
{
    link->inbox.limit = limit;
}

void link_allow_delay(struct link *link)
{
    (void)link;
}

void link_drain(struct link *link)
{
    while (link->input)
        line_deliver(link);
}

void link_finish(struct link *link)
{
    if (!link->is_finishing)
        transcript_add("%s is let go", link->name);
    model_on_close(link->party);
    link->is_finishing = true;
    link->input = NULL;
}
