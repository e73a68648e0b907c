#include "os/pool.h"

#include <stdlib.h>
#include <utlist.h>

#include "os/loop.h"
#include "os/mem.h"

/* AddressSanitizer has to see each item freed. */
#ifdef MEM_IS_CHECKED
#define POOLS_REUSE false
#else
#define POOLS_REUSE true
#endif

static void pools_trim(void *context);

static struct pool *pools;
static struct timer trim = {.call = pools_trim};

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
    pool->items = *item;
    pool->count--;
    return item;
}

void pool_give(struct pool *pool, void *item)
{
    if (!POOLS_REUSE) {
        free(item);
        return;
    }
    *(void **)item = pool->items;
    pool->items = item;
    if (!pool->listed) {
        pool->listed = true;
        LL_PREPEND(pools, pool);
    }
    if (++pool->count > pool->keep && !trim.armed)
        timer_start(&trim, POOL_TRIM_MS);
}
