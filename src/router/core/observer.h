/* What the router tells of each call of a client's when it ends. It holds no payload. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "wire/method.h"

enum {
    CALL_NAME_MAX = 80
};

enum call_outcome {
    CALL_OK,
    CALL_IS_ERROR, /* a result with `isError` */
    CALL_ERROR,    /* the server's, or the router's own */
    CALL_CANCELLED,
    CALL_TIMED_OUT,
};

/* Valid only during the observer's call. */
struct call_end {
    long client;
    pid_t pid;        /* of the client */
    const char *host; /* what the client calls itself, or NULL */
    enum method method;
    struct text name;  /* of the tool or prompt: a JSON string as it was sent, or its first bytes */
    int64_t opened_at; /* as clock_held_wall() */
    uint32_t request_bytes, response_bytes;
    enum call_outcome outcome;
};
