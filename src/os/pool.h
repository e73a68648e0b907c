/*
 * Free lists, so that a steady flow of messages allocates nothing. What a burst leaves in them goes
 * back to the system within a second.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum {
    POOL_TRIM_MS = 1000
};

/* Define one statically, with the first two members. */
struct pool {
    size_t size; /* of an item */
    size_t keep; /* how many items outlast a trim */
    size_t count;
    void *items;
    bool listed;
    struct pool *next;
};

/* The item is not zeroed. */
void *pool_take(struct pool *pool);
void pool_give(struct pool *pool, void *item);
