/*
 * The scanner's UTF-8 check, in the compiler's own vectors. It judges each byte by the three before
 * it, which are still in the line, so that nothing is carried between blocks.
 */
#include <string.h>

#include "wire/scan/pairs.h"
#include "wire/scan/versions.h"

STEP lanes lanes_load(const void *bytes)
{
    lanes loaded;

    memcpy(&loaded, bytes, sizeof loaded);
    return loaded;
}

#ifndef SCAN_HAS_OWN_UTF8
/* A lane is not zero if its byte cannot follow those that are one, two and three before it. */
STEP lanes lanes_judge(lanes byte, lanes back1, lanes back2, lanes back3)
{
    lanes pairs = lanes_look_up(pair_tables.first_high, back1 >> 4) &
                  lanes_look_up(pair_tables.first_low, back1 & 0x0f) &
                  lanes_look_up(pair_tables.second_high, byte >> 4);
    /* The top bit is left in the third and fourth bytes of a character, and only there. */
    lanes is_late =
        lanes_reduce(back2, 0xe0 - PAIR_CONTINUES) | lanes_reduce(back3, 0xf0 - PAIR_CONTINUES);

    return pairs ^ (is_late & PAIR_CONTINUES);
}
#endif

STEP lanes lanes_wrong(const char *bytes)
{
    return lanes_judge(lanes_load(bytes), lanes_load(bytes - 1), lanes_load(bytes - 2),
                       lanes_load(bytes - 3));
}

/* For a whole block that has UTF8_TAIL bytes before it. */
STEP bool utf8_block_is_valid(const char *bytes)
{
    lanes wrong = {0};

#pragma GCC unroll 4
    for (size_t at = 0; at < SCAN_BLOCK; at += sizeof(lanes))
        wrong |= lanes_wrong(bytes + at);
    return lanes_are_zero(wrong);
}

/* For the first `count` bytes of any block. The last character may be unfinished. */
static __attribute__((noinline)) SCAN_TARGET bool utf8_is_valid(const char *line, size_t base,
                                                                unsigned count)
{
    char padded[UTF8_TAIL + SCAN_BLOCK] = "";
    unsigned char counted[SCAN_BLOCK] = "";
    size_t before = LESSER(base, UTF8_TAIL);
    lanes wrong = {0};

    if (before == UTF8_TAIL && count == SCAN_BLOCK)
        return utf8_block_is_valid(line + base);
    memcpy(padded + UTF8_TAIL - before, line + base - before, before + count);
    memset(counted, UINT8_MAX, count);
    for (size_t at = 0; at < count; at += sizeof(lanes))
        wrong |= lanes_wrong(padded + UTF8_TAIL + at) & lanes_load(counted + at);
    return lanes_are_zero(wrong);
}
