/* A server's stderr: always drained, logged line by line, and its last lines remembered. */
#pragma once

#include "os/loop.h"

enum {
    STDERR_LINE = 2048, /* a longer line is logged in several */
    STDERR_TAIL = 1024,
};

struct stderr_reader {
    int fd;
    char *source; /* the name to log under */
    char *line;   /* STDERR_LINE bytes, while a line is unfinished */
    size_t line_len;
    char *tail; /* or NULL, until it has said something */
    size_t tail_len;
    struct event readable;
};

/* Takes over the descriptor, which is -1 if there is nothing to read, and the name. */
void stderr_reader_start(struct stderr_reader *reader, int fd, char *source);

/* Reads what has arrived, and returns the last lines. */
const char *stderr_reader_last_words(struct stderr_reader *reader);

void stderr_reader_stop(struct stderr_reader *reader);
