/* What the command line chose. Paths are absolute. */
#ifndef BENCH_SETTINGS_H
#define BENCH_SETTINGS_H

#include <stdbool.h>

extern struct settings {
    const char *program;    /* mcp-sockd */
    const char *base;       /* an earlier mcp-sockd to compare it with, or NULL */
    const char *copier;     /* the relay that only copies */
    const char *server;     /* bench-server */
    const char *counter;    /* the library that counts allocations */
    const char *filesystem; /* server-filesystem's script, or NULL */
    const char *proxy;      /* mcp-proxy's script, or NULL */
    int rounds;
    int repeats;    /* of a figure, in turns with the earlier mcp-sockd */
    double seconds; /* of a round */
    bool alone;     /* leave socat out of the rates */
    bool brief;     /* only the rows that README.md shows, in one table */
    bool check;     /* only check the replies, with every load cut down */
} settings;

#endif
