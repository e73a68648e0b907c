#include "os/pool.h"

#include <stdlib.h>
#include <utlist.h>

#include "os/loop.h"
#include "os/mem.h"

static struct pool *pools;

static void pools_trim(void *context)
{
    (void)context;
    for (struct pool *pool = pools; pool; pool = pool->next)
        while (pool->count > pool->keep)
            free(pool_take(pool));
    mem_release();
}

void *pool_take(struct pool *pool)
{
    void **item = pool->items;

    if (!item)
        return mem_alloc(pool->size);
    ASAN_UNPOISON_MEMORY_REGION(item, pool->size);
    pool->items = *item;
    if (pool->items)
        __builtin_prefetch(pool->items);
    pool->count--;
    return item;
}

void pool_give(struct pool *pool, void *item)
{
    static struct timer trim = {.call = pools_trim};

    /* The link is not poisoned, since the leak checker has to follow it. */
    *(void **)item = pool->items;
    ASAN_POISON_MEMORY_REGION((void **)item + 1, pool->size - sizeof item);
    pool->items = item;
    if (!pool->listed) {
        pool->listed = true;
        LL_PREPEND(pools, pool);
    }
    if (++pool->count > pool->keep && !trim.armed)
        timer_start(&trim, POOL_TRIM_MS);
}
