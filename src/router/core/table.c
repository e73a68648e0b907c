#include "router/core/table.h"

#include <assert.h>
#include <stdlib.h>
#include <uthash.h>
#include <utlist.h>

#include "os/mem.h"

enum {
    BUCKETS_MIN = 4
};

/* Whether a value is digits alone, and what they come to. */
static bool digits_read(struct text value, unsigned *number)
{
    *number = 0;
    for (size_t i = 0; i < value.len; i++) {
        unsigned digit = (unsigned char)value.data[i] - (unsigned)'0';

        if (digit > 9)
            return false;
        *number = *number * 10 + digit;
    }
    return true;
}

static __attribute__((noinline)) unsigned canonical_hash(struct text value)
{
    char scratch[VALUE_SCRATCH];
    unsigned hash;

    value = value_canonical(value, scratch);
    if (!digits_read(value, &hash))
        HASH_VALUE(value.data, value.len, hash);
    return hash;
}

unsigned key_hash(struct text value)
{
    unsigned hash;

    return digits_read(value, &hash) ? hash : canonical_hash(value);
}

/* Ids that count up get buckets side by side, which neither collide nor miss the cache. */
static struct slot **table_bucket(const struct table *table, struct key key)
{
    unsigned hash = key.hash + (key.hash >> 10) + (key.hash >> 20) + key.space * 0x9e3779b9U;

    return &table->buckets[hash & (table->size - 1)];
}

static __attribute__((noinline)) void table_grow(struct table *table)
{
    struct table old = *table;

    table->size = GREATER(2 * old.size, BUCKETS_MIN);
    table->buckets = mem_zeroed(table->size * sizeof(struct slot *));
    for (unsigned i = 0; i < old.size; i++) {
        for (struct slot *slot; (slot = old.buckets[i]);) {
            old.buckets[i] = slot->next;
            LL_PREPEND(*table_bucket(table, slot->key), slot);
        }
    }
    free(old.buckets);
}

void table_insert(struct table *table, struct slot *slot)
{
    if (table->count++ == table->size)
        table_grow(table);
    struct slot **bucket = table_bucket(table, slot->key);
    slot->table = table;
    LL_PREPEND(*bucket, slot);
}

struct slot *table_search(const struct table *table, const struct key *key)
{
    struct slot *slot = table->count ? *table_bucket(table, *key) : NULL;

    while (slot && !key_equal(&slot->key, key))
        slot = slot->next;
    return slot;
}

void table_remove(struct slot *slot)
{
    if (!slot->table)
        return;
    struct slot **link = table_bucket(slot->table, slot->key);
    while (*link != slot)
        link = &(*link)->next;
    *link = slot->next;
    slot->table->count--;
    slot->table = NULL;
}

void table_clear(struct table *table)
{
    assert(!table->count);
    free(table->buckets);
    *table = (struct table){0};
}
