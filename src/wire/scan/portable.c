/* The scanner's masks in plain C. */
#include "wire/scan/lanes.h"
#include "wire/scan/versions.h"

#define SCAN_FUNCTION scan_portable
#define SCAN_TARGET

struct block {
    const unsigned char *bytes;
};

/* The bytes that are `value` when only `bits` are looked at. */
static inline uint64_t block_match(struct block block, unsigned bits, unsigned value)
{
    uint64_t mask = 0;

    for (unsigned i = 0; i < SCAN_BLOCK; i++)
        mask |= (uint64_t)((block.bytes[i] & bits) == (value & bits)) << i;
    return mask;
}

static inline struct block block_load(const char *bytes)
{
    return (struct block){(const unsigned char *)bytes};
}

static inline uint64_t block_equal(struct block block, char byte)
{
    return block_match(block, 0xff, (unsigned char)byte);
}

static inline uint64_t block_folded(struct block block, char byte)
{
    return block_match(block, 0xdf, (unsigned char)byte);
}

static inline uint64_t block_high(struct block block)
{
    return block_match(block, 0x80, 0x80);
}

static inline uint64_t block_unusual(struct block block)
{
    return block_match(block, 0xe0, 0) | block_high(block);
}

static inline size_t lanes_first(lanes values)
{
    size_t lane = 0;

    while (lane < sizeof values && !values[lane])
        lane++;
    return lane;
}

#include "wire/scan/members.h"
