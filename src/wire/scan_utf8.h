/*
 * The scanner's UTF-8 check, in the compiler's own vectors of SCAN_LANES bytes. It judges each byte
 * by the three before it, which are still in the line, so that nothing is carried between blocks.
 */
#include <string.h>

#include "wire/scan_members.h"

/* Bytes with their top bit flipped, so that signed comparisons put them in order. */
typedef signed char lanes __attribute__((vector_size(SCAN_LANES)));
#define LANE(byte) ((signed char)((byte)-0x80))
#define TOP_TWO_BITS ((signed char)-0x40)

STEP lanes lanes_load(const char *bytes)
{
    lanes loaded;

    memcpy(&loaded, bytes, sizeof loaded);
    return loaded ^ LANE(0);
}

STEP lanes lanes_wrong(const char *bytes)
{
    lanes byte = lanes_load(bytes);
    lanes before = lanes_load(bytes - 1);
    lanes must_continue = (before > LANE(0xbf)) | (lanes_load(bytes - 2) > LANE(0xdf)) |
                          (lanes_load(bytes - 3) > LANE(0xef));
    lanes continues = (byte & TOP_TWO_BITS) == LANE(0x80);
    lanes from_90 = byte > LANE(0x8f);
    lanes from_a0 = byte > LANE(0x9f);

    /* Beyond that: overlong forms, surrogates, and what is more than U+10FFFF. */
    return (must_continue ^ continues) | ((byte | 1) == LANE(0xc1)) | (byte > LANE(0xf4)) |
           (before == (LANE(0xe0) | (from_a0 & 0x0d))) |
           (before == (LANE(0xf0) | (from_90 & 0x04)));
}

STEP bool utf8_is_valid(const char *line, uint32_t base, unsigned count)
{
    const char *bytes = line + base;
    char padded[UTF8_TAIL + SCAN_BLOCK];
    uint64_t words[SCAN_LANES / sizeof(uint64_t)];
    uint64_t any = 0;
    lanes wrong = {0};
    lanes index = {0};

    if (base < UTF8_TAIL) {
        memset(padded, 0, UTF8_TAIL);
        memcpy(padded + UTF8_TAIL - base, line, base + SCAN_BLOCK);
        bytes = padded + UTF8_TAIL;
    }
    for (int i = 0; i < SCAN_LANES; i++)
        index[i] = (signed char)i;
#pragma GCC unroll 4
    for (int at = 0; at < SCAN_BLOCK; at += SCAN_LANES) {
        lanes found = lanes_wrong(bytes + at);

        wrong |= count == SCAN_BLOCK ? found : found & (index < (signed char)((int)count - at));
    }
    memcpy(words, &wrong, sizeof words);
    for (size_t i = 0; i < sizeof words / sizeof *words; i++)
        any |= words[i];
    return !any;
}
