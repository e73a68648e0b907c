/*
 * Each peer's hash table: it finds things by a name space and a JSON value, however that is spelt.
 * It is not uthash's, which takes 56 bytes for each slot and grows only at a chain of ten: with
 * many calls in flight, each step along a chain is a cache miss.
 */
#pragma once

#include "wire/value.h"

enum space {
    SPACE_NONE,
    SPACE_SENT,  /* a peer's open requests, by the id that it gave them */
    SPACE_OWED,  /* the requests that a peer has to answer, by the id that it got */
    SPACE_TOKEN, /* the same, by the progress token that it got */
    SPACE_URI,
    SPACE_SERVER_TASK,
    SPACE_CLIENT_TASK,
    SPACE_ELICITATION,
};

struct key {
    enum space space;
    unsigned hash; /* of the value alone */
    struct text value;
};

/* The hash of a whole number is that number. */
unsigned key_hash(struct text value);

static inline struct key key_of(enum space space, struct text value)
{
    return (struct key){space, key_hash(value), value};
}

static inline bool key_equal(const struct key *a, const struct key *b)
{
    return a->hash == b->hash && a->space == b->space && value_equal(a->value, b->value);
}

/* The same value in another space, without hashing it again. */
static inline struct key key_in(enum space space, struct key key)
{
    key.space = space;
    return key;
}

/* Embed one, with no table, in whatever is to be found. */
struct slot {
    struct table *table; /* NULL while it is in none */
    struct key key;
    struct slot *next; /* in its bucket */
};

/* Starts zeroed. */
struct table {
    struct slot **buckets;
    unsigned size, count; /* of the buckets, and of the slots in them */
};

/* For the two below, which are inline because a key that is passed whole stalls the processor. */
void table_insert(struct table *table, struct slot *slot);
struct slot *table_search(const struct table *table, const struct key *key);

/* The value's bytes must stay where they are until the slot is removed. */
static inline void table_add(struct table *table, struct slot *slot, struct key key)
{
    slot->key = key;
    table_insert(table, slot);
}

static inline struct slot *table_find(const struct table *table, struct key key)
{
    return table_search(table, &key);
}

/* Does nothing if the slot is in no table. */
void table_remove(struct slot *slot);
/* Frees the memory of a table that is empty. */
void table_clear(struct table *table);
