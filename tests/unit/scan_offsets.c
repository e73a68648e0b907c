/* The scanner on the bytes that its masks could get wrong, at every offset in a block. */
#include "scan_assert.h"

#define HEAD "{\"jsonrpc\":\"2.0\",\"result\":{\"a\":["
#define TAIL "]},\"id\":7}"

enum {
    PLAIN_LEN = 5 * SCAN_BLOCK,
};

/* Scans a nested value that starts at each offset, cut before, in and after its first bytes. */
static void assert_value_scans(const char *opening, const char *bytes, const char *closing,
                               enum fault fault)
{
    for (size_t padding = 0; padding < SCAN_BLOCK; padding++) {
        char *line = mem_format(HEAD "%*s%s%s%s" TAIL, (int)padding, "", opening, bytes, closing);
        size_t start = strlen(HEAD) + padding + strlen(opening);

        assert_scans(text_of(line), (struct split){start + padding % 5, 1 + padding % 3 * 40},
                     fault);
        free(line);
    }
}

static const char *const good_utf8[] = {
    "\x7f",
    "\xc2\x80",
    "\xdf\xbf",
    "\xe0\xa0\x80",
    "\xe0\xbf\xbf",
    "\xe1\x80\x80",
    "\xec\xbf\xbf",
    "\xed\x80\x80",
    "\xed\x9f\xbf",
    "\xee\x80\x80",
    "\xef\xbb\xbf",
    "\xef\xbf\xbf",
    "\xf0\x90\x80\x80",
    "\xf0\xbf\xbf\xbf",
    "\xf1\x80\x80\x80",
    "\xf3\xbf\xbf\xbf",
    "\xf4\x80\x80\x80",
    "\xf4\x8f\xbf\xbf",
    "\xc2\xa2\xdb\x9b\xdc\x9d", /* a quote, brackets and a backslash, but for their top bits */
};

static const char *const bad_utf8[] = {
    /* Continuations with no lead, or one too many. */
    "\x80",
    "\xbf",
    "\xc2\x80\x80",
    "\xe1\x80\x80\x80",
    "\xf1\x80\x80\x80\x80",
    /* Cut short. */
    "\xc2",
    "\xe1",
    "\xe1\x80",
    "\xf1",
    "\xf1\x80",
    "\xf1\x80\x80",
    "\xc2\xc2\x80",
    "\xe1\x80\xc2\x80",
    "\xe1 \x80",
    /* Longer than need be. */
    "\xc0\x80",
    "\xc1\xbf",
    "\xe0\x80\x80",
    "\xe0\x9f\xbf",
    "\xf0\x80\x80\x80",
    "\xf0\x8f\xbf\xbf",
    /* Surrogates, and beyond U+10FFFF. */
    "\xed\xa0\x80",
    "\xed\xbf\xbf",
    "\xf4\x90\x80\x80",
    "\xf4\xa0\x80\x80",
    "\xf5\x80\x80\x80",
    "\xf6\x80\x80\x80",
    "\xf8\x88\x80\x80\x80",
    "\xff",
};

static void assert_character_scans(const char *bytes, enum fault fault)
{
    const char *plain = repeat("x", 2 * SCAN_BLOCK + 1);
    const char *wide = repeat("\xe6\x97\xa5", SCAN_BLOCK);

    assert_value_scans("\"", bytes, "\"", fault);
    assert_value_scans(format("\"%s", plain), bytes, format("%s\"", plain), fault);
    assert_value_scans(format("\"%s", wide), bytes, format("%s\"", wide), fault);
    for (size_t padding = 0; padding < 4; padding++)
        assert_scans_anyhow(text_of(format(HEAD "\"%s%s\"" TAIL, repeat("x", 28 + padding), bytes)),
                            fault);
}

TEST_EACH(the_edges_of_utf8_are_accepted, good_utf8)
{
    assert_character_scans(good_utf8[_i], FAULT_NONE);
}

TEST_EACH(what_lies_beyond_them_is_refused, bad_utf8)
{
    assert_character_scans(bad_utf8[_i], FAULT_UTF8);
}

TEST(every_lead_byte_with_every_second_byte_agrees_with_jansson)
{
    char *line = format(HEAD "\"%s\"" TAIL, repeat("x", SCAN_BLOCK));
    unsigned accepted = 0;

    for (unsigned pair = 0x8080; pair <= 0xffff; pair = (pair + 1) | 0x80) {
        unsigned lead = pair >> 8;
        size_t start = SCAN_BLOCK - pair % 3;

        memset(line + SCAN_BLOCK - 2, 'x', 6);
        memset(line + start, 0x80, 2 + (lead >= 0xe0) + (lead >= 0xf0));
        line[start] = (char)lead;
        line[start + 1] = (char)pair;
        accepted += !assert_scans(text_of(line), (struct split){start + 1, THE_REST}, ANY_FAULT);
    }
    ck_assert_uint_eq(accepted, 30 * 64 + (14 * 64 + 2 * 32) + (3 * 64 + 48 + 16));
}

TEST(a_run_of_backslashes_escapes_a_quote_if_it_is_odd)
{
    static const size_t runs[] = {1, 2, 3, 4, 5, 62, 63, 64, 65, 66, 127, 128, 129, 192, 193};
    const char *plain = repeat("x", 2 * SCAN_BLOCK);

    for (size_t i = 0; i < COUNT(runs); i++) {
        const char *run = repeat("\\", runs[i]);
        bool is_odd = runs[i] % 2;

        assert_value_scans("\"", run, "\"", is_odd ? FAULT_SYNTAX : FAULT_NONE);
        assert_value_scans("\"", run, "\"]\"", is_odd ? FAULT_NONE : FAULT_SYNTAX);
        assert_value_scans("\"", run, format("n%s\"", plain), FAULT_NONE);
    }
}

TEST_LOOP(nothing_is_carried_across_plain_blocks, 5)
{
    const char *plain = repeat("n", (size_t)SCAN_BLOCK << _i);

    assert_value_scans("\"", "\\", format("%s\"", plain), FAULT_NONE);
    assert_value_scans("\"", "\xc3", format("%s\xa9\"", plain), FAULT_UTF8);
}

static enum fault fault_in_string(unsigned byte)
{
    if (byte == '"')
        return FAULT_SYNTAX;
    return byte < ' ' ? FAULT_CONTROL : byte >= 0x80 ? FAULT_UTF8 : FAULT_NONE;
}

TEST(one_special_byte_is_found_anywhere_in_a_long_string)
{
    static const unsigned char bytes[] = {0,   '\t', '\r', 0x1f, ' ',  '!',  '"',
                                          '#', '\\', '}',  0x7f, 0x80, 0xa2, 0xff};
    char *line = format(HEAD "\"%sn\"" TAIL, repeat("n", PLAIN_LEN));
    struct text text = text_of(line);

    for (size_t at = strlen(HEAD) + 1; at <= strlen(HEAD) + PLAIN_LEN; at++) {
        for (size_t i = 0; i < COUNT(bytes); i++) {
            line[at] = (char)bytes[i];
            assert_scans(text, (struct split){at + i % 2, THE_REST}, fault_in_string(bytes[i]));
        }
        line[at] = 'n';
        assert_scans((struct text){line, at}, (struct split){at, 1}, FAULT_SYNTAX);
    }
}

TEST(every_byte_is_judged_alike_inside_and_outside_strings)
{
    char *string = format(HEAD "\"%s\"" TAIL, repeat("n", PLAIN_LEN));
    char *spaces = format(HEAD "%s" TAIL, repeat(" ", PLAIN_LEN + 2));
    size_t len = strlen(string);

    for (unsigned byte = 0; byte < 256; byte++) {
        size_t at = 2 * SCAN_BLOCK + byte % SCAN_BLOCK;
        struct split split = {1 + byte, 1 + byte};
        enum fault fault = fault_in_string(byte);

        if (byte == '\n')
            continue;
        string[at] = spaces[at] = (char)byte;
        assert_scans((struct text){string, len}, split, fault);
        if (byte && strchr("[]{}\\", (int)byte))
            fault = FAULT_SYNTAX;
        assert_scans((struct text){spaces, len}, split,
                     byte == '\t' || byte == '\r' ? FAULT_NONE : fault);
        string[at] = 'n';
        spaces[at] = ' ';
    }
}

TEST(runs_of_brackets_must_match)
{
    static const size_t runs[] = {1, 31, 32, 63, 64, 65, 130};

    for (size_t i = 0; i < COUNT(runs); i++) {
        const char *opening = repeat("[", runs[i]);
        const char *closing = repeat("]", runs[i]);

        assert_value_scans(opening, "", closing, FAULT_NONE);
        assert_value_scans(repeat("[{", runs[i]), "", repeat("}]", runs[i]), FAULT_NONE);
        assert_value_scans(repeat("{},[],", runs[i]), "0", "", FAULT_NONE);
        assert_value_scans(opening, "{]", closing, FAULT_SYNTAX);
        assert_value_scans(opening, "[}", closing, FAULT_SYNTAX);
        assert_value_scans(format("{%s", opening), closing, "]", FAULT_SYNTAX);
        assert_value_scans(format("[%s", opening), closing, "}", FAULT_SYNTAX);
        assert_value_scans(opening, "[", closing, FAULT_SYNTAX);
        assert_value_scans(opening, "]", closing, FAULT_SYNTAX);
    }
}

static const size_t depths[] = {1023, 1024, 1025, 1026, 2047, 2048, 2049, 5000};

TEST_EACH(values_nest_1024_deep_and_no_deeper, depths)
{
    size_t inner = depths[_i] - 3; /* HEAD opens three */
    enum fault fault = depths[_i] <= 1024 ? FAULT_NONE : FAULT_DEPTH;
    const char *opening = repeat("[", inner - 1);
    const char *closing = repeat("]", inner - 1);

    assert_value_scans(opening, "[]", closing, fault);
    assert_value_scans(opening, repeat("{},", 50), format("0%s", closing), fault);
    assert_value_scans(repeat("{\"a\":", inner), "0", repeat("}", inner), fault);

    struct message *message = scan_text(text_of(format(HEAD "%s[]%s" TAIL, opening, closing)));
    assert_text(message_field(message, FIELD_ID), "7");
    free(message);
}

TEST(a_line_may_end_at_any_offset)
{
    static const char *const ends[] = {"", "\r", "\r\r", "\r "};

    for (int padding = 0; padding < 2 * SCAN_BLOCK; padding++) {
        for (size_t i = 0; i < COUNT(ends); i++) {
            struct text line = text_of(format(HEAD "%*s" TAIL "%s", padding, "", ends[i]));

            assert_scans(line, (struct split){line.len, 1}, FAULT_NONE);
        }
        struct text cut = text_of(format(HEAD "%*s" TAIL "\xf0\x9f\x98", padding, ""));
        assert_scans(cut, (struct split){cut.len, 1}, FAULT_UTF8);
    }
}
