/* Turns a stream's bytes into lines, within a limit. An empty inbox holds no memory. */
#pragma once

#include "wire/message.h"
#include "wire/pace.h"

struct inbox {
    size_t limit;     /* of a line, without its end */
    bool splits_junk; /* a message behind other text comes out as a line of its own */
    struct buffer *buffer;
    struct scanner *scanner;
    struct pieces *pieces;
    size_t start, end; /* of what has not been given out */
    bool is_cut;
};

static inline bool inbox_has_large(const struct inbox *inbox)
{
    return inbox->end - inbox->start >= PACE_STEP;
}

/* Where to put more bytes, once inbox_next() has returned NULL. NULL if memory is short. */
char *inbox_room(struct inbox *inbox, size_t *size);
void inbox_fill(struct inbox *inbox, size_t len);

/* After inbox_fill(): whether the last byte is not a line's end. */
bool inbox_ends_in_line(const struct inbox *inbox);

/* No more bytes will come: what remains counts as a line. */
void inbox_finish(struct inbox *inbox);

/* The next line that is not blank, or NULL. It is valid until the next call on this inbox. */
const struct message *inbox_next(struct inbox *inbox);

/* Whether a short unfinished line holds a buffer that an earlier line made large. */
bool inbox_is_oversized(const struct inbox *inbox);
void inbox_shrink(struct inbox *inbox);

void inbox_clear(struct inbox *inbox);
