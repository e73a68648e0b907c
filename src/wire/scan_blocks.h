/*
 * The scanner's block loop, compiled once for each instruction set. Bit N of a mask stands for byte
 * N of a block. The file that includes this one defines SCAN_FUNCTION, SCAN_TARGET, struct block,
 * and the steps from a block to its masks:
 *
 *   block_load(p)         the 64 bytes at p
 *   block_equal(b, c)     the bytes that are c
 *   block_folded(b, c)    the bytes that are c once bit 5 is set, which makes [] into {}
 *   block_unusual(b)      the bytes that are control characters or not ASCII
 *   block_plane(b, n)     the bytes that have bit n set
 *   block_is_plain(b)     whether there is no quote, backslash or unusual byte
 *   mask_prefix_xor(m)    each bit becomes the XOR of itself and all lower ones
 */
#include "os/mem.h"
#include "wire/scan_members.h"

#define STEP static inline __attribute__((always_inline)) SCAN_TARGET

#define ODD_BITS UINT64_C(0xaaaaaaaaaaaaaaaa)

STEP uint64_t mask_below(unsigned count)
{
    return count < SCAN_BLOCK ? (UINT64_C(1) << count) - 1 : UINT64_MAX;
}

/* What `mask << by` pushes past the end of a block of `count` bytes. */
STEP uint64_t mask_overflow(uint64_t mask, unsigned by, unsigned count)
{
    return count >= by ? mask >> (count - by) : mask << (by - count);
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

    carry->escaped = mask_overflow(escaping, 1, count);
    return escaped;
}

/* The rules about the bytes after a lead byte, each with a nibble in carry->utf8. */
enum {
    UTF8_CONTINUES = 0,
    UTF8_FROM_A0 = 4,
    UTF8_BELOW_A0 = 8,
    UTF8_FROM_90 = 12,
    UTF8_BELOW_90 = 16,
};

/* The bytes that come right after `leads`, including one that the last block announced. */
STEP uint64_t utf8_after(uint64_t leads, unsigned rule, uint64_t before, uint64_t *after,
                         unsigned count)
{
    *after |= mask_overflow(leads, 1, count) << rule;
    return leads << 1 | (before >> rule & 1);
}

STEP bool utf8_is_valid(struct carry *carry, struct block block, uint64_t high, unsigned count)
{
    uint64_t b6 = block_plane(block, 6);
    uint64_t b5 = block_plane(block, 5);
    uint64_t b4 = block_plane(block, 4);
    uint64_t b3 = block_plane(block, 3);
    uint64_t b2 = block_plane(block, 2);
    uint64_t b1 = block_plane(block, 1);
    uint64_t b0 = block_plane(block, 0);
    uint64_t of2 = high & b6; /* the lead bytes of two or more, three or more, four */
    uint64_t of3 = of2 & b5;
    uint64_t of4 = of3 & b4;
    uint64_t before = carry->utf8;
    uint64_t announced = before >> UTF8_CONTINUES & 7;
    uint64_t after = mask_overflow(of2, 1, count) | mask_overflow(of3, 2, count) |
                     mask_overflow(of4, 3, count) | (count < 3 ? announced >> count : 0);

    uint64_t wrong = (of2 << 1 | of3 << 2 | of4 << 3 | announced) ^ (high & ~b6);
    wrong |= of2 & ~(b5 | b4 | b3 | b2 | b1); /* C0 and C1 */
    wrong |= of4 & (b3 | (b2 & (b1 | b0)));   /* F5 and above */

    uint64_t x0 = of3 & ~(b3 | b2 | b1 | b0); /* E0 and F0 */
    uint64_t ed = of3 & ~b4 & b3 & b2 & ~b1 & b0;
    wrong |= utf8_after(x0 & ~b4, UTF8_FROM_A0, before, &after, count) & ~b5;
    wrong |= utf8_after(ed, UTF8_BELOW_A0, before, &after, count) & b5;
    wrong |= utf8_after(x0 & b4, UTF8_FROM_90, before, &after, count) & ~(b5 | b4);
    wrong |= utf8_after(of4 & b2, UTF8_BELOW_90, before, &after, count) & (b5 | b4);
    carry->utf8 = after;
    return !(wrong & mask_below(count));
}

/* Outside strings a tab is space, and a CR becomes one. Any other control character is a fault. */
STEP void controls_check(struct scanner *scanner, char *line, uint32_t base, uint64_t controls,
                         uint64_t strings)
{
    if (controls & strings)
        scan_fault(scanner, FAULT_CONTROL);
    for (controls &= ~strings; controls; controls &= controls - 1) {
        uint32_t at = base + (uint32_t)__builtin_ctzll(controls);

        if (line[at] == '\r') {
            line[at] = ' ';
            scanner->past_cr = at + 1;
        } else if (line[at] != '\t') {
            scan_fault(scanner, FAULT_CONTROL);
        }
    }
}

/*
 * Matches the brackets inside a value that has no fields. Returns the index of the one that ends
 * that value, or SCAN_BLOCK. Opening and closing take the same steps, to spare a branch that
 * cannot be predicted: bit 1 marks an opening bracket, bit 2 a closing one, and bit 5 a curly one.
 */
STEP unsigned brackets_match(struct scanner *scanner, const char *bytes, uint64_t brackets)
{
    unsigned char *stack = scanner->stack;
    uint32_t depth = scanner->depth;
    uint32_t level = scanner->level;
    uint32_t deepest = 0;
    unsigned wrong = 0;
    unsigned end = SCAN_BLOCK;

    for (; brackets; brackets &= brackets - 1) {
        unsigned index = (unsigned)__builtin_ctzll(brackets);
        unsigned bracket = (unsigned char)bytes[index];

        wrong |= (stack[depth % SCAN_STACK] ^ bracket) & (bracket << 3);
        stack[(depth + 1) % SCAN_STACK] = (unsigned char)bracket;
        deepest |= depth - 1;
        depth += (bracket & 2) - 1;
        if (depth == level) {
            end = index;
            break;
        }
    }
    scanner->depth = depth;
    if (deepest >= SCAN_DEPTH_MAX)
        scan_fault(scanner, FAULT_DEPTH);
    if (wrong & 0x20)
        scan_fault(scanner, FAULT_SYNTAX);
    return end;
}

/* Hands the block's structure to whichever of the two is in charge, as often as that changes. */
STEP void structure_follow(struct scanner *scanner, const char *line, uint32_t base,
                           struct block block, uint64_t events)
{
    while (events) {
        if (scanner->depth == scanner->level) {
            events = members_follow(scanner, line, base, events);
            continue;
        }
        uint64_t brackets = (block_folded(block, '{') | block_folded(block, '}')) & events;
        unsigned end = brackets_match(scanner, line + base, brackets);
        if (end == SCAN_BLOCK)
            return;
        members_resume(scanner, base + end + 1);
        events &= ~mask_below(end + 1);
    }
}

/* Scans `count` bytes that hold no LF. */
STEP void block_scan(struct scanner *scanner, struct carry *carry, char *line, uint32_t base,
                     struct block block, uint64_t unusual, unsigned count)
{
    uint64_t valid = mask_below(count);
    uint64_t quotes = block_equal(block, '"') & valid;
    uint64_t backslashes = block_equal(block, '\\') & valid;

    if (backslashes | carry->escaped) {
        quotes &= ~escapes_find(carry, backslashes, count);
        scanner->has_escapes = true;
    }
    /* A string's mask covers its opening quote, but not its closing one. */
    uint64_t strings = mask_prefix_xor(quotes) ^ carry->in_string;
    carry->in_string = 0 - (strings >> (SCAN_BLOCK - 1));
    if (backslashes & ~strings)
        scan_fault(scanner, FAULT_SYNTAX);
    if ((unusual & valid) | carry->utf8) {
        uint64_t high = block_plane(block, 7) & valid;

        if ((high | carry->utf8) && !utf8_is_valid(carry, block, high, count))
            scan_fault(scanner, FAULT_UTF8);
        if (unusual & valid & ~high)
            controls_check(scanner, line, base, unusual & valid & ~high, strings);
    }
    structure_follow(scanner, line, base, block, (~strings | quotes) & valid);
}

SCAN_TARGET bool SCAN_FUNCTION(struct scanner *scanner, char *line, size_t len)
{
    struct carry carry = scanner->carry;
    uint32_t at = scanner->at;
    uint64_t newlines = 0;

    while (at < len) {
        /* The inside of a plain string, which is most of a large message, needs only this. */
        if (carry.in_string && !(carry.escaped | carry.utf8))
            while (len - at > SCAN_BLOCK && block_is_plain(block_load(line + at)))
                at += SCAN_BLOCK;

        struct block block = block_load(line + at);
        uint64_t unusual = block_unusual(block);
        newlines = unusual ? block_equal(block, '\n') : 0;
        if (!newlines && len - at >= SCAN_BLOCK) {
            block_scan(scanner, &carry, line, at, block, unusual, SCAN_BLOCK);
            at += SCAN_BLOCK;
            continue;
        }
        unsigned count = (unsigned)LESSER(len - at, SCAN_BLOCK);
        newlines &= mask_below(count);
        if (newlines)
            count = (unsigned)__builtin_ctzll(newlines);
        if (count)
            block_scan(scanner, &carry, line, at, block, unusual, count);
        at += count;
        break;
    }
    scanner->carry = carry;
    scanner->at = at;
    return newlines != 0;
}
