/* A server that is reached through a socket, and that may not be listening. */
#pragma once

#include "os/socket.h"
#include "upstream/upstream.h"

struct dial_source {
    struct source source;

    /* Set by the caller. */
    const char *path;
    const struct uid_list *trusted;
    size_t line_limit;
    /* Tries to start the listener, and leaves whatever went wrong in `error`. May be NULL. */
    void (*launch)(void *context, struct error *error);
    /* Refuses a listener that is not the one meant. May be NULL. */
    bool (*verify)(void *context, struct error *error);
    void *context;
    /* What may be why a listener closes without a word. */
    const char *suspicion;
};

void dial_source_init(struct dial_source *source);
