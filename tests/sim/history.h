/* One history: a router with settings chosen by chance, steps, a calm, and the end. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    STEPS_MAX = 256
};

/* Each step has a seed of its own, so leaving one out changes the others as little as can be. */
struct omissions {
    bool is_omitted[STEPS_MAX];
};

void history_from_seed(uint64_t seed, const struct omissions *omissions);
/* Such a history has lines of arbitrary bytes too. */
void history_from_bytes(const uint8_t *data, size_t size, bool is_shown);
