#include "wire/outbox.h"

#include <errno.h>
#include <string.h>

#include "os/mem.h"
#include "os/pool.h"
#include "wire/buffer.h"

enum {
    ROOM = 32 * 1024,
    BORROW_MIN = 16 * 1024,
    WRITE_PARTS = 32,
};

struct piece {
    struct piece *next;
    char *data; /* what is still to be written */
    size_t len;
    struct buffer *owner; /* or NULL, if the bytes are in `room` */
    char room[];
};

static struct pool borrowed_pieces = {.size = sizeof(struct piece), .keep = 4};
static struct pool copied_pieces = {.size = sizeof(struct piece) + ROOM, .keep = 2};

static struct piece *piece_append(struct outbox *outbox, struct buffer *owner)
{
    struct piece *piece = pool_take(owner ? &borrowed_pieces : &copied_pieces);

    *piece = (struct piece){.data = piece->room, .owner = owner};
    *(outbox->last ? &outbox->last->next : &outbox->first) = piece;
    outbox->last = piece;
    if (owner) {
        owner->holders++;
        outbox->borrowed++;
        outbox->is_paced = owner->is_paced;
    }
    return piece;
}

static void piece_remove_first(struct outbox *outbox)
{
    struct piece *piece = outbox->first;

    outbox->first = piece->next;
    if (!outbox->first)
        outbox->last = NULL;
    outbox->borrowed -= piece->owner != NULL;
    buffer_release(piece->owner);
    pool_give(piece->owner ? &borrowed_pieces : &copied_pieces, piece);
}

static size_t piece_room(const struct piece *piece)
{
    return !piece || piece->owner ? 0 : ROOM - (size_t)(piece->data + piece->len - piece->room);
}

/* Not inline, so that the usual case of outbox_add() stays short. */
static __attribute__((noinline)) void outbox_extend(struct outbox *outbox, struct text text,
                                                    struct buffer *owner)
{
    /* Beyond the first, a piece must not keep a buffer alive that is far larger than itself. */
    if (owner && text.len >= BORROW_MIN && (!outbox->borrowed || text.len >= owner->touched / 4)) {
        struct piece *piece = piece_append(outbox, owner);

        piece->data = owner->data + (text.data - owner->data);
        piece->len = text.len;
        return;
    }
    while (text.len) {
        struct piece *piece = piece_room(outbox->last) ? outbox->last : piece_append(outbox, NULL);
        size_t len = LESSER(text.len, piece_room(piece));

        memcpy(piece->data + piece->len, text.data, len);
        piece->len += len;
        text.data += len;
        text.len -= len;
    }
}

void outbox_add(struct outbox *outbox, const struct text *parts, size_t count, struct buffer *owner)
{
    struct piece *last = outbox->last;
    size_t len = 0;

    for (size_t i = 0; i < count; i++)
        len += parts[i].len;
    outbox->len += len;
    if (!last && len && len < BORROW_MIN)
        last = piece_append(outbox, NULL);
    if (len >= LESSER(BORROW_MIN, piece_room(last))) {
        for (size_t i = 0; i < count; i++)
            outbox_extend(outbox, parts[i], i % 2 ? NULL : owner);
        return;
    }
    char *end = last->data + last->len;
    last->len += len;
    for (size_t i = 0; i < count; i++)
        end += text_copy(end, parts[i]).len;
}

bool outbox_write(struct outbox *outbox, const struct stream *stream)
{
    struct iovec parts[WRITE_PARTS];
    size_t room = pace_step_size(outbox_has_large(outbox));
    int count = 0;

    for (struct piece *piece = outbox->first; piece && room && count < WRITE_PARTS;
         piece = piece->next) {
        parts[count] = (struct iovec){piece->data, LESSER(piece->len, room)};
        room -= parts[count++].iov_len;
    }
    if (!count)
        return true;
    ssize_t written = stream_write(stream, parts, count);
    if (written < 0)
        return errno == EAGAIN || errno == EINTR;

    size_t left = (size_t)written;
    outbox->len -= left;
    while (outbox->first && left >= outbox->first->len) {
        left -= outbox->first->len;
        piece_remove_first(outbox);
    }
    if (outbox->first) {
        outbox->first->data += left;
        outbox->first->len -= left;
    }
    return true;
}

void outbox_clear(struct outbox *outbox)
{
    while (outbox->first)
        piece_remove_first(outbox);
    outbox->len = 0;
}
