/* A server's stderr: always drained, logged line by line, and its last lines remembered. */
#pragma once

#include "os/loop.h"

enum {
    CHATTER_LINE = 2048, /* a longer line is logged in several */
    CHATTER_TAIL = 1024,
};

struct chatter {
    int fd;
    char *source; /* the name to log under */
    char *line;   /* CHATTER_LINE bytes, while a line is unfinished */
    size_t line_len;
    char tail[CHATTER_TAIL + 1];
    size_t tail_len;
    struct event readable;
};

/* Takes over the descriptor and the name. */
void chatter_start(struct chatter *chatter, int fd, char *source);

/* Reads what has arrived, and returns the last lines. */
const char *chatter_last_words(struct chatter *chatter);

void chatter_stop(struct chatter *chatter);
