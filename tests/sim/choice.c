#include "choice.h"

static struct choices {
    bool is_seeded;
    uint64_t state;
    const uint8_t *data;
    size_t size;
} choices;

void choices_from_seed(uint64_t seed)
{
    choices = (struct choices){.is_seeded = true, .state = seed};
}

void choices_from_bytes(const uint8_t *data, size_t size)
{
    choices = (struct choices){.data = data, .size = size};
}

bool choices_are_spent(void)
{
    return !choices.is_seeded && !choices.size;
}

/* SplitMix64, whose streams differ even for neighbouring seeds. */
static uint64_t random_next(void)
{
    uint64_t bits = choices.state += UINT64_C(0x9e3779b97f4a7c15);

    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return bits ^ bits >> 31;
}

unsigned choose(unsigned count)
{
    if (choices.is_seeded)
        return (unsigned)(random_next() % count);
    if (!choices.size)
        return 0;
    choices.size--;
    return *choices.data++ % count;
}

bool choose_rarely(unsigned count)
{
    return choose(count) == count - 1;
}
