/* The UTF-8 check by comparisons, for the instruction sets that cannot look up bytes in a vector.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define SCAN_HAS_OWN_UTF8

/* Signed, as SSE2 compares them: 0x80 is the least, and ASCII is above 0xff. */
typedef int8_t lanes __attribute__((vector_size(16)));
typedef uint8_t unsigned_lanes __attribute__((vector_size(16)));

static inline lanes lanes_of(char byte)
{
    return (lanes){0} + (int8_t)byte;
}

static inline lanes lanes_at_least(lanes bytes, uint8_t least)
{
    return (unsigned_lanes)bytes >= least;
}

/* A lane is not zero if its byte cannot follow those that are one, two and three before it. */
static inline lanes lanes_judge(lanes byte, lanes back1, lanes back2, lanes back3)
{
    lanes continues = byte < (int8_t)0xc0;
    lanes must_continue =
        lanes_at_least(back1, 0xc0) | lanes_at_least(back2, 0xe0) | lanes_at_least(back3, 0xf0);
    lanes bad_lead = ((back1 & (int8_t)0xfe) == (int8_t)0xc0) | lanes_at_least(back1, 0xf5);
    /* Below 0xa0 is too long a form after 0xe0, and from there on a surrogate after 0xed. */
    lanes bad_of_three = (back1 ^ ((byte < (int8_t)0xa0) & (0xe0 ^ 0xed))) == (int8_t)0xed;
    /* Below 0x90 is too long a form after 0xf0, and from there on past U+10FFFF after 0xf4. */
    lanes bad_of_four = (back1 ^ ((byte < (int8_t)0x90) & (0xf0 ^ 0xf4))) == (int8_t)0xf4;

    return (continues ^ must_continue) | bad_lead | bad_of_three | bad_of_four;
}

static inline bool lanes_are_zero(lanes values)
{
    uint64_t halves[2];

    memcpy(halves, &values, sizeof halves);
    return !(halves[0] | halves[1]);
}
