/*
 * The buffers that lines are read into. A connection holds one only while it has an unfinished or
 * undelivered line. A large line is sent straight from its buffer, so holders are counted.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum {
    BUFFER_SIZE = 256 * 1024 /* to begin with */
};

struct buffer {
    char *data; /* SCAN_BLOCK bytes longer than `size` */
    size_t size;
    size_t touched; /* the most that it has held, and so the memory that it takes */
    unsigned holders;
    bool is_paced;       /* a peer wrote some of it in short steps */
    struct buffer *next; /* among the free ones */
};

/* These three fail when memory is short, and leave things as they were. */
struct buffer *buffer_take(void);
bool buffer_resize(struct buffer *buffer, size_t size);
bool buffer_grow(struct buffer *buffer, size_t most);

void buffer_release(struct buffer *buffer);
