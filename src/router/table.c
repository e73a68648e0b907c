#include "router/table.h"

#include <stdint.h>

#include "os/mem.h"

/* uthash frees a table that becomes empty, and so would allocate for every lone request. */
static struct slot anchor;
static struct slot *table;

bool key_equal(const struct key *a, const struct key *b)
{
    return a->owner == b->owner && a->space == b->space && value_equal(a->value, b->value);
}

static unsigned key_hash(const struct key *key)
{
    char scratch[VALUE_SCRATCH];
    struct text value = value_canonical(key->value, scratch);
    uint64_t owner = ((uintptr_t)key->owner + key->space) * UINT64_C(0x9e3779b97f4a7c15);
    unsigned hash;

    HASH_FNV(value.data, value.len, hash);
    return hash ^ (unsigned)(owner >> 32);
}

static void slot_insert(struct slot *slot)
{
    unsigned hash = key_hash(&slot->key);

    HASH_ADD_BYHASHVALUE(hh, table, key, sizeof slot->key, hash, slot);
    /* uthash would wait for a chain of ten, and each step along a chain is a cache miss. */
    if (HASH_CNT(hh, table) > table->hh.tbl->num_buckets / 2)
        HASH_EXPAND_BUCKETS(hh, table->hh.tbl, unused);
}

void table_add(struct slot *slot, const void *owner, enum space space, struct text value)
{
    if (!table)
        slot_insert(&anchor);
    slot->key = (struct key){owner, space, value};
    slot_insert(slot);
}

struct slot *table_find(const void *owner, enum space space, struct text value)
{
    struct key key = {owner, space, value};
    unsigned hash = key_hash(&key);
    struct slot *slot;

    HASH_FIND_BYHASHVALUE(hh, table, &key, sizeof key, hash, slot);
    return slot;
}

void table_remove(struct slot *slot)
{
    if (slot->key.owner)
        HASH_DELETE(hh, table, slot);
    slot->key.owner = NULL;
}

size_t table_count(void)
{
    return table ? HASH_CNT(hh, table) - 1 : 0;
}
