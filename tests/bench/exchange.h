/*
 * What the generator and the server say to each other. A request carries an order, a string of
 * fixed width that tells the server what to do and names the client and the call. The reply
 * repeats it, so a reply that reaches the wrong client shows even when the ids are the same.
 */
#ifndef BENCH_EXCHANGE_H
#define BENCH_EXCHANGE_H

#include <stdbool.h>

#include "payload.h"

#define ORDER_KEY "\"order\":\""
#define TOKEN_KEY "\"progressToken\":"
#define ID_FIRST "{\"jsonrpc\":\"2.0\",\"id\":"
#define LIST_CHANGED "{\"method\":\"notifications/tools/list_changed\",\"jsonrpc\":\"2.0\"}\n"
#define MODERN_VERSION "2026-07-28"

enum {
    ORDER_TASK_LENGTH = 12, /* action, shape and size */
    STAMP_LENGTH = 8,       /* the client's number, and then the call's */
    ORDER_LENGTH = ORDER_TASK_LENGTH + 2 * STAMP_LENGTH,
    PROGRESS_STEPS = 100,
    FLOOD_COPIES = 256,
};

enum action {
    ACTION_FETCH,      /* the reply has the payload */
    ACTION_UPLOAD,     /* the request has the payload */
    ACTION_LIST,       /* tools/list; the reply is the payload alone, so that it never changes */
    ACTION_PROGRESS,   /* PROGRESS_STEPS notifications come before the reply */
    ACTION_ANNOUNCE,   /* LIST_CHANGED comes before the reply */
    ACTION_COMPLAIN,   /* the server also writes to stderr */
    ACTION_FLOOD_DOWN, /* the reply has FLOOD_COPIES of the payload */
    ACTION_FLOOD_UP,   /* the request has */
};

struct task {
    enum action action;
    enum shape shape;
    size_t size;
};

/* One call. It points to bytes that its maker owns. */
struct call {
    enum action action;
    struct iovec order, id, token, payload;
    bool id_first, modern;
};

/* Lines as pieces for writev. */
struct pieces {
    int count;
    size_t length;
    struct iovec at[2 * FLOOD_COPIES + 32];
};

/* Writes ORDER_TASK_LENGTH bytes and a NUL. */
void task_format(const struct task *task, char *order);
struct task task_parse(const char *order);

void call_request(const struct call *call, struct pieces *out);
void call_reply(const struct call *call, struct pieces *out);

void pieces_copy(const struct pieces *pieces, char *out);
/* Writes them all to a blocking descriptor. */
bool pieces_write(const struct pieces *pieces, int fd);

#endif
