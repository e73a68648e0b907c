/* The scanner's masks with AVX2, for the x86-64 processors that turn out to have it. */
#include "wire/scan/versions.h"

#ifdef __x86_64__
#include <immintrin.h>

#define SCAN_FUNCTION scan_avx2
#define SCAN_HAS_CLMUL
#define SCAN_TARGET __attribute__((target("avx2,bmi,bmi2,pclmul,popcnt")))

typedef uint8_t lanes __attribute__((vector_size(32)));

struct block {
    __m256i low, high;
};

static int32_t fills[INT8_MAX + 1]; /* each ASCII byte four times */

void scan_avx2_prepare(void)
{
    for (int32_t byte = 0; byte <= INT8_MAX; byte++)
        fills[byte] = byte * 0x01010101;
}

/* GCC spends three instructions on a constant vector wherever it is used, and one on this. */
static inline SCAN_TARGET lanes lanes_of(char byte)
{
    return (lanes)_mm256_set1_epi32(fills[(unsigned char)byte]);
}

static inline SCAN_TARGET uint64_t halves_mask(__m256i low, __m256i high)
{
    return (uint32_t)_mm256_movemask_epi8(low) | (uint64_t)_mm256_movemask_epi8(high) << 32;
}

static inline SCAN_TARGET struct block block_load(const char *bytes)
{
    const __m256i_u *halves = (const void *)bytes;

    return (struct block){halves[0], halves[1]};
}

static inline SCAN_TARGET uint64_t block_equal(struct block block, char byte)
{
    __m256i wanted = (__m256i)lanes_of(byte);

    return halves_mask(_mm256_cmpeq_epi8(block.low, wanted), _mm256_cmpeq_epi8(block.high, wanted));
}

static inline SCAN_TARGET uint64_t block_folded(struct block block, char byte)
{
    __m256i bit = (__m256i)lanes_of(0x20);

    return block_equal((struct block){block.low | bit, block.high | bit}, byte);
}

static inline SCAN_TARGET uint64_t block_high(struct block block)
{
    return halves_mask(block.low, block.high);
}

static inline SCAN_TARGET uint64_t block_unusual(struct block block)
{
    __m256i space = (__m256i)lanes_of(' ');

    return halves_mask(_mm256_cmpgt_epi8(space, block.low), _mm256_cmpgt_epi8(space, block.high));
}

static inline SCAN_TARGET size_t lanes_first(lanes values)
{
    return _tzcnt_u32((unsigned)_mm256_movemask_epi8((__m256i)values));
}

static inline SCAN_TARGET lanes lanes_look_up(const uint8_t *table, lanes places)
{
    __m256i tables = _mm256_broadcastsi128_si256(_mm_loadu_si128((const void *)table));

    return (lanes)_mm256_shuffle_epi8(tables, (__m256i)places);
}

static inline SCAN_TARGET lanes lanes_reduce(lanes values, uint8_t amount)
{
    return (lanes)_mm256_subs_epu8((__m256i)values, _mm256_set1_epi8((char)amount));
}

static inline SCAN_TARGET bool lanes_are_zero(lanes values)
{
    return _mm256_testz_si256((__m256i)values, (__m256i)values);
}

#include "wire/scan/members.h"
#endif
