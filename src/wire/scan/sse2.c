/* The scanner's masks with SSE2, which every x86-64 processor has. */
#include "wire/scan/versions.h"

#ifdef __x86_64__
#include <emmintrin.h>

#include "wire/scan/lanes.h"

#define SCAN_FUNCTION scan_sse2
#define SCAN_TARGET

struct block {
    __m128i part[4];
};

/* Gathers the top bits of an expression in `v`, for each part of a block. */
#define BLOCK_MASK(block, expression)                                                              \
    uint64_t mask = 0;                                                                             \
    _Pragma("GCC unroll 4") for (int i = 0; i < 4; i++)                                            \
    {                                                                                              \
        __m128i v = (block).part[i];                                                               \
        mask |= (uint64_t)(unsigned)_mm_movemask_epi8(expression) << 16 * i;                       \
    }                                                                                              \
    return mask

static inline struct block block_load(const char *bytes)
{
    const __m128i_u *parts = (const void *)bytes;

    return (struct block){{parts[0], parts[1], parts[2], parts[3]}};
}

static inline uint64_t block_equal(struct block block, char byte)
{
    BLOCK_MASK(block, _mm_cmpeq_epi8(v, _mm_set1_epi8(byte)));
}

static inline uint64_t block_folded(struct block block, char byte)
{
    BLOCK_MASK(block, _mm_cmpeq_epi8(v | _mm_set1_epi8(0x20), _mm_set1_epi8(byte)));
}

static inline uint64_t block_high(struct block block)
{
    BLOCK_MASK(block, v);
}

static inline uint64_t block_unusual(struct block block)
{
    BLOCK_MASK(block, _mm_cmplt_epi8(v, _mm_set1_epi8(0x20)));
}

static inline size_t lanes_first(lanes values)
{
    return (size_t)__builtin_ctz((unsigned)_mm_movemask_epi8((__m128i)values) |
                                 1U << sizeof values);
}

#include "wire/scan/members.h"
#endif
