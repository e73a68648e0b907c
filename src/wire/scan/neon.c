/* The scanner's masks with NEON, which every AArch64 processor has. */
#include "wire/scan/versions.h"

#ifdef __AARCH64EL__
#include <arm_neon.h>

#define SCAN_FUNCTION scan_neon
#define SCAN_TARGET

typedef uint8x16_t lanes;

/* Loaded interleaved: lane L of part P is byte 4L + P. */
struct block {
    uint8x16x4_t parts;
};

/* Packs each lane's four results into a nibble, and then the nibbles into a word. */
static inline uint64_t parts_mask(uint8x16_t p0, uint8x16_t p1, uint8x16_t p2, uint8x16_t p3)
{
    uint8x16_t nibbles = vsriq_n_u8(vsriq_n_u8(p3, p2, 1), vsriq_n_u8(p1, p0, 1), 2);
    uint8x16_t doubled = vsriq_n_u8(nibbles, nibbles, 4);

    return vget_lane_u64(vreinterpret_u64_u8(vshrn_n_u16(vreinterpretq_u16_u8(doubled), 4)), 0);
}

#define BLOCK_MASK(block, test, operand)                                                           \
    parts_mask(test((block).parts.val[0], operand), test((block).parts.val[1], operand),           \
               test((block).parts.val[2], operand), test((block).parts.val[3], operand))

static inline uint8x16_t part_folded(uint8x16_t part, uint8x16_t wanted)
{
    return vceqq_u8(part | vdupq_n_u8(0x20), wanted);
}

static inline uint8x16_t part_below(uint8x16_t part, int8_t bound)
{
    return vcltq_s8(vreinterpretq_s8_u8(part), vdupq_n_s8(bound));
}

static inline struct block block_load(const char *bytes)
{
    return (struct block){vld4q_u8((const uint8_t *)bytes)};
}

static inline uint64_t block_equal(struct block block, char byte)
{
    return BLOCK_MASK(block, vceqq_u8, vdupq_n_u8((uint8_t)byte));
}

static inline uint64_t block_folded(struct block block, char byte)
{
    return BLOCK_MASK(block, part_folded, vdupq_n_u8((uint8_t)byte));
}

static inline uint64_t block_high(struct block block)
{
    return BLOCK_MASK(block, part_below, 0);
}

static inline uint64_t block_unusual(struct block block)
{
    return BLOCK_MASK(block, part_below, 0x20);
}

static inline lanes lanes_of(char byte)
{
    return (lanes){0} + (uint8_t)byte;
}

static inline size_t lanes_first(lanes values)
{
    uint8x8_t packed = vshrn_n_u16(vreinterpretq_u16_u8(values), 4);
    uint64_t nibbles = vget_lane_u64(vreinterpret_u64_u8(packed), 0);

    return nibbles ? (size_t)__builtin_ctzll(nibbles) / 4 : sizeof values;
}

static inline lanes lanes_look_up(const uint8_t *table, lanes places)
{
    return vqtbl1q_u8(vld1q_u8(table), places);
}

static inline lanes lanes_reduce(lanes values, uint8_t amount)
{
    return vqsubq_u8(values, vdupq_n_u8(amount));
}

static inline bool lanes_are_zero(lanes values)
{
    return !vmaxvq_u8(values);
}

#include "wire/scan/members.h"
#endif
