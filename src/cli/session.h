/* A client that makes one request at a time, in whichever era the server speaks. */
#pragma once

#include <jansson.h>

#include "os/loop.h"
#include "upstream/upstream.h"

struct session {
    /* Set by the caller. Times are milliseconds, and a request's is no limit at 0. */
    struct source *source;
    int64_t start_timeout, request_timeout;
    struct error *error; /* gets every failure */

    struct upstream *upstream; /* NULL once it is over */
    bool is_interrupted;       /* by SIGINT or SIGTERM */

    /* What the handshake has shown. Any of the values may be NULL. */
    bool is_modern;
    json_t *server_info, *version, *capabilities;

    json_int_t id; /* of the open request */
    enum method method;
    struct message *response;
    bool is_late;
    struct timer timer;
    struct event signals[2];
};

/*
 * Opens an upstream and makes the handshake, on a loop that is open but not running. Close the
 * session even if this fails; the source can then serve another.
 */
bool session_open(struct session *session);

/*
 * Makes a request and waits for its result, showing progress on stderr. It takes over `params`.
 * `arguments` is NULL, or JSON text to send as it is. The response is valid until the next request.
 */
const struct message *session_request(struct session *session, enum method method, json_t *params,
                                      const char *arguments);

/* A field of the last response that is an object or array, as a new value, or else NULL. */
json_t *session_parse(const struct session *session, enum field field);

/* Stops the upstream, and waits until it is gone. */
void session_close(struct session *session);
