/*
 * A connection on the event loop: lines come in through a handler, and bytes go out together, by
 * the end of the turn unless a delay is allowed. The handler is called only from the loop and from
 * link_drain(), never from another function here, and it may free the link.
 */
#pragma once

#include "os/fd.h"
#include "wire/message.h"

struct link;

struct link_handler {
    void (*message)(void *context, const struct message *message);
    /* The link was full, and no longer is. May be NULL. */
    void (*drained)(void *context);
    /* The peer has finished writing, but still reads. */
    void (*ended)(void *context);
    /* The peer is gone, or link_finish() is done. Nothing more can be sent. */
    void (*closed)(void *context);
};

/* Takes over the stream. `limit` is for the lines that come in. */
struct link *link_open(struct stream stream, size_t limit, const struct link_handler *handler,
                       void *context);
void link_free(struct link *link);

void link_send(struct link *link, const struct message *message, const struct edit *edits,
               size_t count);
/* For a line that is written by hand. */
void link_send_text(struct link *link, struct text text);
/* Writes what it can now, without waiting for the end of the turn. */
void link_flush(struct link *link);
/* Whether a read or a write has shown that the peer closed without reading all that it was sent. */
bool link_was_reset(const struct link *link);
/* Whether any write has failed for another reason than that the peer was gone. */
bool links_have_lost_output(void);
size_t link_backlog(const struct link *link);
/* Whether so much waits to go out that its source should pause. Sending still works. */
bool link_is_full(const struct link *link);

enum pause {
    PAUSE_NONE,
    PAUSE_READING,    /* the lines that have been read are still delivered */
    PAUSE_DELIVERING, /* from the next line on */
};

/* A paused link reads nothing, but polls for a hang-up. */
void link_pause(struct link *link, enum pause pause);

/* Turns that polling off, for an owner that hears of the peer's end in another way. */
void link_unwatch(struct link *link);

/* Changes the limit of link_open(), for the line that is being read too. */
void link_set_limit(struct link *link, size_t limit);

/* For a server, whose stdout may have other text before a message on the same line. */
void link_split_junk(struct link *link);

/* While many connections are ready at once, what it is sent waits for one more turn. */
void link_allow_delay(struct link *link);

/* Delivers at once, paused or not, all that has arrived, and then reads no more lines. */
void link_drain(struct link *link);

/* Discards further input, and closes the writing side once the backlog has gone out. */
void link_finish(struct link *link);
