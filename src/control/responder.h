/* The daemon's end of the control socket. protocol.h has the methods. */
#pragma once

#include <jansson.h>
#include <stdint.h>

#include "os/socket.h"
#include "wire/value.h"

/* What a caller can follow. */
enum topic {
    TOPIC_LOG = 1 << 0,
    TOPIC_CALL = 1 << 1,
    TOPIC_MESSAGE = 1 << 2,
};

struct control_call {
    struct caller *caller;
    const json_t *params;
    struct error error; /* why there is no result */
    /* Set by the method, to the longest that it will be until the function below is called. */
    int64_t holds_for;  /* the connection stays open until responder_close_held() */
    int64_t replies_in; /* the reply waits for responder_reply_late() */
    unsigned follows;   /* topics: the connection stays open for them */
};

/* Ended by an entry with no name. A method returns a new object, or NULL. */
struct control_method {
    const char *name;
    json_t *(*call)(struct control_call *call);
};

/* Returns false if the connection is refused. */
bool responder_accept(int fd, struct credentials credentials, const struct control_method *table);

extern unsigned responder_followed;

static inline bool responder_is_followed(enum topic topic)
{
    return responder_followed & topic;
}

/*
 * Sends a notification, whose parameters the parts make, ahead of a call's result, or with NULL to
 * all who follow the topic. A follower that is far behind loses it, and is told so later.
 */
void responder_tell(const struct control_call *to, enum topic topic, const struct text *parts,
                    size_t count);

/* `failure` is NULL for success. */
void responder_reply_late(const char *failure);
void responder_close_held(void);
/* Held connections are left for the exit to close. */
void responder_close_all(void);
