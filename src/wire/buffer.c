#include "wire/buffer.h"

#include <stdlib.h>

#include "os/loop.h"
#include "os/mem.h"
#include "os/pages.h"
#include "os/pool.h"
#include "wire/scan/scan.h"

/* The free buffers, largest first, so that large lines reuse pages that are already mapped. */
static struct buffer *spares;

static bool spares_are_excessive(void)
{
    return spares && (spares->next || spares->size > BUFFER_SIZE);
}

static void buffers_trim(void *context)
{
    (void)context;
    while (spares_are_excessive()) {
        struct buffer *buffer = spares;

        spares = buffer->next;
        pages_free(buffer->data, buffer->size + SCAN_BLOCK);
        free(buffer);
    }
}

bool buffer_resize(struct buffer *buffer, size_t size)
{
    char *data = pages_resize(buffer->data, buffer->size + SCAN_BLOCK, size + SCAN_BLOCK);

    if (!data)
        return false;
    buffer->data = data;
    buffer->size = size;
    buffer->touched = LESSER(buffer->touched, size);
    return true;
}

static bool buffer_multiply(struct buffer *buffer, size_t factor, size_t most)
{
    return buffer_resize(buffer, buffer->size > most / factor ? most : factor * buffer->size);
}

/*
 * Page faults are a large line's main cost. So a buffer as large as a huge page grows eightfold, to
 * get such pages; what is not touched costs nothing. A smaller one doubles.
 */
bool buffer_grow(struct buffer *buffer, size_t most)
{
    return (buffer->size >= PAGES_HUGE && buffer_multiply(buffer, 8, most)) ||
           buffer_multiply(buffer, 2, most);
}

struct buffer *buffer_take(void)
{
    struct buffer *buffer = spares;

    if (buffer) {
        spares = buffer->next;
        ASAN_UNPOISON_MEMORY_REGION(buffer->data, buffer->size + SCAN_BLOCK);
    } else {
        buffer = mem_zeroed(sizeof *buffer);
        if (!buffer_resize(buffer, BUFFER_SIZE)) {
            free(buffer);
            return NULL;
        }
    }
    buffer->holders = 1;
    buffer->is_paced = false;
    return buffer;
}

void buffer_release(struct buffer *buffer)
{
    static struct timer trim = {.call = buffers_trim};
    struct buffer **place = &spares;

    if (!buffer || --buffer->holders)
        return;
    ASAN_POISON_MEMORY_REGION(buffer->data, buffer->size + SCAN_BLOCK);
    while (*place && (*place)->size > buffer->size)
        place = &(*place)->next;
    buffer->next = *place;
    *place = buffer;
    if (!trim.armed && spares_are_excessive())
        timer_start(&trim, POOL_TRIM_MS);
}
