/* Stands in for the cache, in memory, and keeps whatever else lasts as long as one history. */
#pragma once

#include <stddef.h>

/* Zeroed memory that lasts until store_clear(). */
void *store_alloc(size_t size) __attribute__((returns_nonnull));
/* Cuts every entry of the cache in half. */
void store_damage(void);
void store_clear(void);
