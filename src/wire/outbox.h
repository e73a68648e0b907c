/*
 * Bytes on their way out, in order. Small parts are copied together; large ones are borrowed from
 * the buffer that they were read into. An empty outbox holds no memory.
 */
#pragma once

#include "os/fd.h"
#include "wire/message.h"
#include "wire/pace.h"

struct outbox {
    struct piece *first, *last;
    size_t len;
    unsigned borrowed; /* how many pieces are borrowed */
    bool is_paced;     /* the last of those came in short steps */
};

static inline bool outbox_has_large(const struct outbox *outbox)
{
    return outbox->borrowed && outbox->len >= PACE_STEP;
}

/* `owner` is NULL, or the buffer that holds the first part and every second one from there. */
void outbox_add(struct outbox *outbox, const struct text *parts, size_t count,
                struct buffer *owner);

/* Makes one write. Returns false, with errno, on an error other than a full stream. */
bool outbox_write(struct outbox *outbox, const struct stream *stream);

void outbox_clear(struct outbox *outbox);
