/*
 * An open request, from a client to a server or the other way. It is opened, perhaps held in its
 * sender's queue, sent, and then either answered or cancelled (cancel.h).
 * All replacing of ids and tokens happens here.
 */
#pragma once

#include "router/peer.h"
#include "router/table.h"
#include "wire/compose.h"

/* A copy of an id or a token. Most fit in `room`. */
struct kept {
    struct text text;
    char room[40];
};

/* Takes the response to one of the router's own requests. The request has ended by then. */
typedef void reply_handler(struct peer *from, struct peer *to, enum method method,
                           const struct message *response);

struct request {
    struct peer *from; /* NULL if the router asks for itself, or the sender no longer cares */
    struct peer *to;   /* NULL until it is sent */
    enum method method;
    reply_handler *on_reply;
    uint64_t serial; /* when it was opened, and then when it was sent */
    int64_t opened_at, sent_at;

    /* The message, while it is held or if `keeps_line`; once abandoned, its cancellation. */
    struct message *line;
    bool keeps_line;
    bool is_held, is_notification; /* a notification is a request only in order to be held */
    bool is_modern, is_rewritten, is_answered;

    bool is_acknowledged;  /* a listen stream */
    unsigned char changes; /* a listen stream: the lists whose changes it gets */
    unsigned char level;   /* a modern request: the log level that it asks for */
    bool has_nobody;       /* a server's request: a call that may have caused it was abandoned */

    struct kept id, token;
    char wire_id[12];
    struct slot by_sender, by_receiver, by_token;
    struct request *sent_prev, *sent_next;
    struct request *prev, *next; /* in `from->queue`, or in `to->owed` */
    struct timer timer;
};

/* Returns NULL if the sender already has that id open. */
struct request *request_open(struct peer *from, const struct message *message);
/* Puts a message in its sender's queue. `request` is NULL for a notification. */
void request_hold(struct peer *from, struct request *request, const struct message *message);
void request_send(struct request *request, struct peer *to, const struct message *message);

/* Sends one of the router's own requests, and frees the message. It ends if `for_peer` leaves. */
struct request *request_issue(struct peer *for_peer, struct peer *to, struct message *message,
                              reply_handler *on_reply);

struct request *request_find(const struct peer *peer, enum space space, struct text value);

/* Passes the sender a message about its request, with the sender's own id and token in it. */
void request_tell(const struct request *request, const struct message *message);
void request_answer(struct request *request, const struct message *response);
/* Answers with one of the program's own messages, and frees that. */
void request_settle(struct request *request, struct message *response);
void request_fail(struct request *request, const char *reason, const char *text);

/* The error that request_fail() sends, for free(). */
struct message *request_failure(const struct request *request, const char *reason,
                                const char *text);

/* Each takes it out of one side's records. */
void request_leave_sender(struct request *request);
void request_leave_receiver(struct request *request);
/* Its response has been told, but progress still reaches the sender until request_free(). */
void request_outlive(struct request *request);
/* Ends it without a word to either side. Safe on NULL. */
void request_free(struct request *request);

void request_set_timer(struct request *request, int64_t delay, void (*call)(void *request));

/* Whether it is one of the calls during which a server may ask something of the client. */
bool request_is_call(const struct request *request);

/* Whether a client or a server, rather than the router, waits for the response. */
static inline bool request_is_awaited(const struct request *request)
{
    return request->from && !request->on_reply && !request->is_notification;
}
