/* The scanner's versions, one for each instruction set, and what they share with scan.c. */
#pragma once

#include "wire/scan/scan.h"

enum {
    UTF8_TAIL = 3, /* the most bytes that a character has after its first */
};

static inline __attribute__((cold)) void scan_fault(struct scanner *scanner, enum fault fault)
{
    if (fault > scanner->message.fault)
        scanner->message.fault = fault;
}

static inline void scan_replace_cr(struct scanner *scanner, char *line, size_t at)
{
    line[at] = ' ';
    scanner->past_cr = (uint32_t)at + 1;
}

static inline bool byte_ends_word(char byte)
{
    static const bool ends[UINT8_MAX + 1] = {
        [','] = true, [':'] = true, ['"'] = true,  ['{'] = true,  ['}'] = true,  ['['] = true,
        [']'] = true, [' '] = true, ['\t'] = true, ['\r'] = true, ['\n'] = true,
    };

    return ends[(unsigned char)byte];
}

static inline bool word_is_valid(struct text word)
{
    return value_is_number(word) || text_equal(word, TEXT("null")) ||
           text_equal(word, TEXT("true")) || text_equal(word, TEXT("false"));
}

/* To be called once before scan_avx2(). */
void scan_avx2_prepare(void);

void scan_portable(struct scanner *scanner, char *line);
void scan_sse2(struct scanner *scanner, char *line);
void scan_avx2(struct scanner *scanner, char *line);
void scan_neon(struct scanner *scanner, char *line);
