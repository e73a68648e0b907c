#include "hosts/extents.h"

#include "os/mem.h"

#define uthash_malloc(size) mem_alloc(size)
#include <uthash.h>

struct extent_record {
    const json_t *value;
    struct extent extent;
    UT_hash_handle hh;
};

bool extents_cover(const char *key)
{
    return strcmp(key, "command") == 0 || strcmp(key, "args") == 0 || strcmp(key, "path") == 0;
}

void extents_set(struct extents *extents, const json_t *value, struct extent extent)
{
    struct extent_record *record = mem_zeroed(sizeof *record);
    struct extent_record *old;

    record->value = value;
    record->extent = extent;
    HASH_REPLACE_PTR(extents->records, value, record, old);
    free(old);
}

const struct extent *extents_get(const struct extents *extents, const json_t *value)
{
    const struct extent_record *record;

    HASH_FIND_PTR(extents->records, &value, record);
    return record ? &record->extent : NULL;
}

void extents_clear(struct extents *extents)
{
    struct extent_record *record = extents->records;

    HASH_CLEAR(hh, extents->records);
    while (record) {
        struct extent_record *next = record->hh.next;

        free(record);
        record = next;
    }
}
