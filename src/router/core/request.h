/*
 * A request, from a client to a server or the other way. Only request.c changes its state, and all
 * replacing of ids and tokens happens there.
 */
#pragma once

#include "router/core/peer.h"
#include "wire/compose.h"

enum request_state {
    REQUEST_NEW, /* it is being read */
    REQUEST_QUEUED,
    REQUEST_SENT,
    REQUEST_RECALLED,       /* a listen between two servers */
    REQUEST_CANCEL_PENDING, /* it has ended, and its receiver has yet to be told */
    REQUEST_ANSWERED,       /* it has ended, and is kept for the messages that may follow */
};

enum outcome {
    OUTCOME_ANSWERED, /* with a result or an error, by its receiver or in that one's place */
    OUTCOME_FAILED,   /* with one of the router's own failures */
    OUTCOME_TIMED_OUT,
    OUTCOME_CANCELLED, /* by its sender */
    OUTCOME_ABANDONED, /* its sender has gone, or has no more use for it */
};

enum {
    ID_ROOM = 40 /* most ids and tokens fit in so many bytes */
};

/* Takes the response to one of the router's own requests. The request has ended by then. */
typedef void reply_handler(const struct request *request, const struct message *response);

struct request {
    enum request_state state;
    enum method method;
    struct peer *from; /* NULL if the router asks for itself, and once a cancellation is pending */
    struct peer *to;   /* NULL until it is sent */
    reply_handler *on_reply;
    struct text id, token; /* copies of its sender's */

    struct queued *queued;
    struct message *line;   /* a copy, if request_keep_line() has made one */
    struct message *cancel; /* the one that is pending */
    bool is_modern, is_rewritten;
    bool holds_slot; /* it counts toward --concurrency */
    bool is_stream;  /* a notification has named it as its subscription */

    bool is_acknowledged; /* a listen: its client has been told so */
    bool is_restoring;    /* and the server that it has moved to has yet to do the same */
    bool is_held;         /* a listen that no server has acknowledged, but only the router */
    bool may_be_orphan;   /* a server's request: a call that may have caused it was given up */
    unsigned char level;  /* a modern request: the log level that it asks for */
    uint32_t size;        /* of its line, if it is a call that the observer is to hear of */
    json_t *resources;    /* a listen: the set of normalised URIs whose updates it gets, or NULL */
    uint64_t changes;     /* a listen: the `list_changed` methods that it gets */

    /* From here on a new request is not zeroed, and what most calls never touch comes last. */
    uint64_t serial; /* when it was opened, and then when it was sent */
    int64_t opened_at, sent_at;
    int64_t observed_at; /* by the wall clock, which has finer steps */
    struct request *sent_prev, *sent_next;
    struct request *prev, *next; /* in `to->owed` */
    struct slot by_sender, by_receiver, by_token;
    char wire_id[11];
    uint8_t name_len;
    char id_room[ID_ROOM], name[CALL_NAME_MAX];
    struct timer timer;
    char token_room[ID_ROOM];
};

/* Returns NULL if the sender already has that id open. */
struct request *request_open(struct peer *from, const struct message *message);
/* One of the router's own (own_request.h). */
struct request *request_new(struct router *router, struct peer *from,
                            const struct message *message);
/* Has the observer told when it ends. */
void request_observe(struct request *request, const struct message *message);
/* If memory is short, these two fail the request, and the second returns false. */
void request_enqueue(struct request *request, const struct message *message);
bool request_keep_line(struct request *request, const struct message *message);
void request_send(struct request *request, struct peer *to, const struct message *message);
/* These take back a request whose line is kept: for later, or to the head of its sender's queue. */
void request_recall(struct request *request);
void request_requeue(struct request *request);
/* Keeps a listen, which the router has acknowledged itself, until there is a server for it. */
void request_hold_listen(struct request *listen);
/* It has shown that it stays open: it is not timed out, and does not count as a call. */
void request_become_stream(struct request *request);

struct request *request_find(const struct peer *peer, enum space space, struct text value);
/* Passes the sender a message about its request, with the sender's own id and token in it. */
void request_tell(const struct request *request, const struct message *message);
void request_set_timer(struct request *request, int64_t delay, void (*call)(void *request));

/* Each of these ends the request, and frees it. `response` is NULL if the sender gets none. */
void request_finish(struct request *request, enum outcome outcome, const struct message *response);
void request_answer(struct request *request, const struct message *response);
/* With one of the program's own messages, which is freed. */
void request_answer_own(struct request *request, struct message *response);
void request_fail(struct request *request, const char *reason, const char *text);
/* Fails the requests in a queue, and returns whether there were any. Notifications stay. */
bool requests_fail_queued(struct peer *from, const char *reason, const char *text);

/* These end it too, but leave it for request_free(). The second takes over `cancel`. */
void request_answer_and_keep(struct request *request, const struct message *response);
void request_await_cancel(struct request *request, enum outcome outcome,
                          const struct message *response, struct message *cancel);
/* Once it has ended. Safe on NULL. */
void request_free(struct request *request);

/* Whether a client or a server, rather than the router, waits for the response. */
static inline bool request_is_awaited(const struct request *request)
{
    return request->from && !request->on_reply;
}
