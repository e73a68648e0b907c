/* Lists of shell patterns. */
#include "os/patterns.h"

#include "unit.h"

static const struct {
    const char *patterns, *text;
    bool matches;
} cases[] = {
    {"a bc", "bc", true},    {"a bc", "b", false},    {"a bc", "bcd", false},
    {"a bc", "a bc", false}, {" a  b ", "b", true},   {" a  b ", "", false},
    {"", "", false},         {NULL, "a", false},      {"x ab*", "ab", true},
    {"ab* x", "a", false},   {"a? x", "a ", true},    {"a[bc]d", "acd", true},
    {"a\\* x", "a*", true},  {"a\\* x", "ab", false}, {"x *", "", true},
};

TEST_EACH(a_text_matches_one_whole_pattern, cases)
{
    ck_assert_int_eq(patterns_match(cases[_i].patterns, cases[_i].text), cases[_i].matches);
}
