/* What the command line chose. Paths are absolute. */
#ifndef BENCH_SETTINGS_H
#define BENCH_SETTINGS_H

#include <stdbool.h>

extern struct settings {
    const char *program;    /* mcp-sockd */
    const char *server;     /* bench-server */
    const char *counter;    /* the library that counts allocations */
    const char *filesystem; /* server-filesystem's script, or NULL */
    const char *proxy;      /* mcp-proxy's script, or NULL */
    int rounds;
    double seconds; /* of a round */
    bool alone;     /* leave socat out of the rates */
    bool check;     /* only check the replies, with every load cut down */
} settings;

#endif
