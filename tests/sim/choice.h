/* Where a history's choices come from: a seed, or a fuzzer's bytes. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

void choices_from_seed(uint64_t seed);
void choices_from_bytes(const uint8_t *data, size_t size);
bool choices_are_spent(void);

/* A number below `count`, which is at most 256. */
unsigned choose(unsigned count);
/* True one time in `count`, and never once the bytes are spent. */
bool choose_rarely(unsigned count);

#define CHOOSE(array) ((array)[choose(sizeof(array) / sizeof((array)[0]))])
