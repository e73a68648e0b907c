/*
 * Passes over a string, a word or a value in brackets, a block at a time, and checks its bytes. Bit
 * N of a mask stands for byte N of a block. Every loop ends at an LF: scan_more() puts one after
 * the last byte.
 *
 * The file that includes members.h, and so this one, defines SCAN_FUNCTION, SCAN_TARGET, struct
 * block, and the steps from a block to its masks:
 *
 *   block_load(p)         the 64 bytes at p
 *   block_equal(b, c)     the bytes that are c
 *   block_folded(b, c)    the bytes that are c once bit 5 is set, which makes [] into {}
 *   block_unusual(b)      the bytes that are control characters or not ASCII
 *   block_high(b)         the bytes that are not ASCII
 *
 * It also defines `lanes`, a vector of bytes, and these. lanes.h can stand in for all but the
 * first.
 *
 *   lanes_first(v)        the first lane that has all its bits set, or their number if all are zero
 *   lanes_of(c)           the ASCII byte c in each lane
 *   lanes_look_up(t, v)   each lane becomes t[lane], where it is under 16
 *   lanes_reduce(v, n)    each lane becomes n less, or zero
 *   lanes_are_zero(v)     whether all are
 */
#include "os/mem.h"
#include "wire/scan/versions.h"

#define STEP static inline __attribute__((always_inline)) SCAN_TARGET

#include "wire/scan/utf8.h"

#define ODD_BITS UINT64_C(0xaaaaaaaaaaaaaaaa)

enum {
    /* string_skip() chooses its checks once in so many blocks: each block's choice is
     * unpredictable. */
    SKIP_RUN = 16,
    LONG_STRING = 16, /* a string that fills so much of a block's end is likely to go on */
    /* Flipped, it puts the quote right above the control characters: one comparison finds both. */
    QUOTE_FLIP = 0x02,
};

STEP uint64_t mask_below(unsigned count)
{
    return count < SCAN_BLOCK ? (UINT64_C(1) << count) - 1 : UINT64_MAX;
}

/* Each bit becomes the XOR of itself and all lower ones. */
STEP uint64_t mask_prefix_xor(uint64_t mask)
{
#ifdef SCAN_HAS_CLMUL
    return (uint64_t)_mm_clmulepi64_si128(_mm_cvtsi64_si128((int64_t)mask), _mm_set1_epi8(-1),
                                          0)[0];
#else
#pragma GCC unroll 6
    for (unsigned step = 0; step < 6; step++)
        mask ^= mask << (1 << step);
    return mask;
#endif
}

/*
 * The bytes that a backslash escapes. In a run of backslashes every other one escapes, starting
 * with the first. Subtracting the run from a pattern of odd bits borrows through it in a way that
 * depends on whether it starts on an odd bit, and so marks just those.
 */
STEP uint64_t escapes_find(struct carry *carry, uint64_t backslashes, unsigned count)
{
    uint64_t runs = backslashes & ~carry->escaped;
    uint64_t marks = ((runs << 1 | ODD_BITS) - runs) ^ ODD_BITS;
    uint64_t escaping = marks & runs;
    uint64_t escaped = escaping << 1 | carry->escaped;

    carry->escaped = escaping >> (count - 1);
    return escaped;
}

/* Outside strings a tab is space, and a CR becomes one. Any other control character is a fault. */
STEP void controls_check(struct scanner *scanner, char *line, size_t base, uint64_t controls,
                         uint64_t strings)
{
    if (controls & strings)
        scan_fault(scanner, FAULT_CONTROL);
    for (controls &= ~strings; controls; controls &= controls - 1) {
        size_t at = base + (size_t)__builtin_ctzll(controls);

        if (line[at] == '\r')
            scan_replace_cr(scanner, line, at);
        else if (line[at] != '\t')
            scan_fault(scanner, FAULT_CONTROL);
    }
}

/*
 * Bit 1 of a bracket marks an opening one, bit 2 a closing one, and bit 5 a curly one. So bit 5 of
 * this is set if `bracket` closes, and is not the partner of `open`.
 */
STEP unsigned bracket_mismatch(unsigned open, unsigned bracket)
{
    return (open ^ bracket) & bracket << 3;
}

/* Deep nesting gives whole blocks that only open, or only close. */
STEP unsigned brackets_run(unsigned char *top, const char *bytes, uint64_t brackets, bool opens)
{
    unsigned wrong = 0;

    for (; brackets; brackets &= brackets - 1) {
        unsigned char bracket = (unsigned char)bytes[__builtin_ctzll(brackets)];

        if (opens)
            *++top = bracket;
        else
            wrong |= *top-- ^ bracket;
    }
    return wrong;
}

/*
 * Takes brackets one by one, up to the one that ends the value. Opening and closing take the same
 * steps, to spare a branch that cannot be predicted. Only near the limit is the depth checked.
 */
STEP unsigned brackets_walk(struct scanner *scanner, const char *bytes, uint64_t brackets,
                            bool near_limit, unsigned *wrong)
{
    unsigned char *stack = scanner->stack;
    size_t depth = scanner->depth;
    size_t level = scanner->level;
    unsigned end = SCAN_BLOCK;

    for (; brackets; brackets &= brackets - 1) {
        size_t index = (size_t)__builtin_ctzll(brackets);
        unsigned bracket = (unsigned char)bytes[index];

        if (near_limit && depth > SCAN_DEPTH_MAX) {
            scan_fault(scanner, FAULT_DEPTH);
        } else {
            *wrong |= bracket_mismatch(stack[depth], bracket);
            stack[depth + 1] = (unsigned char)bracket;
        }
        depth += (size_t)(bracket & 2) - 1;
        if (depth == level) {
            end = (unsigned)index;
            break;
        }
    }
    scanner->depth = (uint32_t)depth;
    return end;
}

/*
 * Matches the brackets inside a value that has no fields. Returns the index of the one that ends
 * that value, or SCAN_BLOCK.
 */
STEP unsigned brackets_match(struct scanner *scanner, const char *bytes, uint64_t opening,
                             uint64_t closing)
{
    uint32_t depth = scanner->depth;
    unsigned end = SCAN_BLOCK;
    unsigned wrong = 0;

    if (depth + SCAN_BLOCK > SCAN_DEPTH_MAX) {
        end = brackets_walk(scanner, bytes, opening | closing, true, &wrong);
    } else if (depth <= scanner->level + SCAN_BLOCK || (opening && closing)) {
        end = brackets_walk(scanner, bytes, opening | closing, false, &wrong);
    } else if (opening) {
        brackets_run(scanner->stack + depth, bytes, opening, true);
        scanner->depth += (uint32_t)__builtin_popcountll(opening);
    } else {
        wrong = brackets_run(scanner->stack + depth, bytes, closing, false);
        scanner->depth -= (uint32_t)__builtin_popcountll(closing);
    }
    if (wrong & 0x20)
        scan_fault(scanner, FAULT_SYNTAX);
    return end;
}

/* Checks the first `count` bytes of a block, which hold no LF. */
STEP void block_check(struct scanner *scanner, char *line, size_t base, struct block block,
                      uint64_t unusual, unsigned count, uint64_t strings)
{
    uint64_t valid = mask_below(count);
    uint64_t *utf8 = &scanner->carry.utf8;

    if (block_equal(block, '\\') & valid & ~strings)
        scan_fault(scanner, FAULT_SYNTAX);
    if (!((unusual & valid) | *utf8))
        return;
    uint64_t high = block_high(block) & valid;
    if ((high | *utf8) && !utf8_is_valid(line, base, count))
        scan_fault(scanner, FAULT_UTF8);
    *utf8 = high >> (count - 1);
    if (unusual & valid & ~high)
        controls_check(scanner, line, base, unusual & valid & ~high, strings);
}

/*
 * Scans `count` bytes that hold no LF, or up to the one that ends the token. Returns the index of
 * that one, or SCAN_BLOCK. The events are the quotes, and all bytes outside strings.
 */
STEP unsigned block_scan(struct scanner *scanner, char *line, size_t base, struct block block,
                         uint64_t unusual, unsigned count, uint64_t *events)
{
    struct carry *carry = &scanner->carry;
    uint64_t valid = mask_below(count);
    uint64_t quotes = block_equal(block, '"') & valid;
    uint64_t backslashes = block_equal(block, '\\') & valid;
    unsigned end = SCAN_BLOCK;

    if (backslashes | carry->escaped)
        quotes &= ~escapes_find(carry, backslashes, count);
    /* A string's mask covers its opening quote, but not its closing one. */
    uint64_t strings = mask_prefix_xor(quotes) ^ carry->in_string;
    carry->in_string = 0 - (strings >> (SCAN_BLOCK - 1));
    *events = (~strings | quotes) & valid;
    if (*events && scanner->depth)
        end = brackets_match(scanner, line + base, block_folded(block, '{') & *events,
                             block_folded(block, '}') & *events);
    else if (quotes)
        end = (unsigned)__builtin_ctzll(quotes);
    if (end < SCAN_BLOCK) {
        carry->in_string = carry->escaped = scanner->depth = 0;
        count = end + 1;
    }
    if (backslashes | unusual | carry->utf8)
        block_check(scanner, line, base, block, unusual, count, strings);
    return end;
}

/* The bytes that are not plain: quotes, backslashes, control characters and all that is not ASCII.
 */
STEP lanes lanes_special(const char *bytes)
{
    typedef int8_t signed_lanes __attribute__((vector_size(sizeof(lanes))));
    lanes loaded = lanes_load(bytes);
    signed_lanes flipped = (signed_lanes)(loaded ^ lanes_of(QUOTE_FLIP));

    return (lanes)((flipped < (signed_lanes)lanes_of(' ' + 1)) | (loaded == lanes_of('\\')));
}

STEP bool block_is_plain(const char *bytes)
{
    lanes special = {0};

#pragma GCC unroll 4
    for (size_t at = 0; at < SCAN_BLOCK; at += sizeof(lanes))
        special |= lanes_special(bytes + at);
    return lanes_are_zero(special);
}

/* In a string, passes over the plain bytes. */
STEP size_t plain_skip(const char *line, size_t at)
{
    for (;;) {
        size_t count = lanes_first(lanes_special(line + at));

        at += count;
        if (count < sizeof(lanes))
            return at;
        while (block_is_plain(line + at))
            at += SCAN_BLOCK;
    }
}

/*
 * Most of a large message is the inside of strings, where there is no structure to follow. This
 * passes over the blocks that are that and have no fault, and leaves the last for block_scan().
 * It is a function apart so that its constants stay in registers.
 */
static __attribute__((noinline)) SCAN_TARGET size_t string_skip(struct scanner *scanner,
                                                                const char *line, size_t at)
{
    struct carry carry = scanner->carry;
    uint64_t any_high = 0;

    for (unsigned taken = 0;; taken++, at += SCAN_BLOCK) {
        if (taken % SKIP_RUN == 0) {
            any_high = carry.utf8;
            if (!(carry.escaped | carry.utf8))
                at = plain_skip(line, at);
        }
        struct block block = block_load(line + at);
        struct carry next = carry;
        uint64_t high = block_high(block);
        uint64_t escaped = escapes_find(&next, block_equal(block, '\\'), SCAN_BLOCK);

        any_high |= high;
        if ((block_equal(block, '"') & ~escaped) | (block_unusual(block) ^ high) ||
            (any_high && !utf8_block_is_valid(line + at)))
            break;
        next.utf8 = high >> (SCAN_BLOCK - 1);
        carry = next;
    }
    scanner->carry = carry;
    return at;
}

/* In a string or in brackets. Returns the offset of the token's last byte, or of an LF. */
static __attribute__((noinline)) SCAN_TARGET size_t token_skip(struct scanner *scanner, char *line,
                                                               size_t at)
{
    for (;;) {
        struct block block = block_load(line + at);
        uint64_t unusual = block_unusual(block);
        uint64_t newlines = unusual ? block_equal(block, '\n') : 0;
        uint64_t events;

        if (newlines) {
            unsigned count = (unsigned)__builtin_ctzll(newlines);

            unusual &= mask_below(count);
            unsigned end =
                count ? block_scan(scanner, line, at, block, unusual, count, &events) : 0;
            return at + LESSER(end, count);
        }
        unsigned end = block_scan(scanner, line, at, block, unusual, SCAN_BLOCK, &events);
        at += end;
        if (end < SCAN_BLOCK)
            return at;
        if (!events)
            at = string_skip(scanner, line, at);
        else if (!(events >> (SCAN_BLOCK - LONG_STRING) | scanner->carry.escaped |
                   scanner->carry.utf8))
            at = plain_skip(line, at);
    }
}

/* Returns the offset of the byte after the word, which is checked too unless it is an LF. */
static __attribute__((noinline)) SCAN_TARGET size_t word_skip(struct scanner *scanner, char *line,
                                                              size_t at)
{
    size_t end = at;

    while (!byte_ends_word(line[end]))
        end++;
    for (size_t stop = end + (line[end] != '\n'); at < stop; at += SCAN_BLOCK) {
        struct block block = block_load(line + at);

        block_check(scanner, line, at, block, block_unusual(block),
                    (unsigned)LESSER(stop - at, SCAN_BLOCK), 0);
    }
    return end;
}
