/* Ids and keys are compared by value, without being parsed. */
#include "unit.h"

static const struct {
    const char *value, *canonical;
} spellings[] = {
    {"0", "0"},
    {"-0", "0"},
    {"0.000e7", "0"},
    {"120", "120"},
    {"1.0", "1"},
    {"-1.50", "-15e-1"},
    {"0.001", "1e-3"},
    {"100e-2", "1"},
    {"1.2E+3", "1200"},
    {"1e0000000000000000000000002", "100"},
    {"9007199254740993.0", "9007199254740993"},
    {"10e4999", "1e5000"},
    {"\"\"", "\"\""},
    {"\"1.0\"", "\"1.0\""},
    {"\"\\u0069d\"", "\"id\""},
    {"\"a\\/b\"", "\"a/b\""},
    {"\"\\\"\\\\\\b\\f\\n\\r\\t\"", "\"\"\\\b\f\n\r\t\""},
    {"\"\\\\u0069\"", "\"\\u0069\""},
    {"\"\\u007f\\u0080\\u07FF\\u0800\\uffff\"", "\"\x7f\xc2\x80\xdf\xbf\xe0\xa0\x80\xef\xbf\xbf\""},
    {"\"\\ud83d\\uDE00\"", "\"\xf0\x9f\x98\x80\""},
    {"\"\\udbff\\udfff\"", "\"\xf4\x8f\xbf\xbf\""},
    {"\"\\ude00\\ud83d\\n\"", "\"\xed\xb8\x80\xed\xa0\xbd\n\""},
    {"null", "null"},
    {"1.", "1."},
};

TEST_EACH(each_value_has_one_spelling, spellings)
{
    char scratch[VALUE_SCRATCH];

    assert_text(value_canonical(text_of(spellings[_i].value), scratch), spellings[_i].canonical);
}

TEST(ids_that_look_alike_are_different)
{
    static const char *const ids[] = {
        "0",
        "\"\"",
        "1",
        "\"1\"",
        "-1",
        "10",
        "0.1",
        "1e999",
        "1e998",
        "\"\\u0000\"",
        "\"\\u0000a\"",
        "\"\\u0000b\"",
        "\"\\ud800\"",
        "\"\\ud801\"",
        "\"\\ufffd\"",
        "9007199254740992",
        "9007199254740993",
    };

    for (size_t a = 0; a < COUNT(ids); a++) {
        ck_assert(value_is_id(text_of(ids[a])));
        for (size_t b = 0; b < COUNT(ids); b++)
            ck_assert_int_eq(value_equal(text_of(ids[a]), text_of(ids[b])), a == b);
    }
}

TEST(the_longest_values_are_compared_by_value_too)
{
    ck_assert(value_equal(TEXT("1e1023"), text_of(format("1%s", repeat("0", 1023)))));
    ck_assert(value_equal(TEXT("1e-1022"), text_of(format("0.%s1", repeat("0", 1021)))));
    ck_assert(value_equal(text_of(format("-%se-9999999999999999", repeat("9", 1000))),
                          text_of(format("-%s0e-10000000000000000", repeat("9", 1000)))));
    ck_assert(value_equal(text_of(format("\"%s\"", repeat("\\/", 512))),
                          text_of(format("\"%s\"", repeat("/", 512)))));
    for (int exponent = 1020; exponent < 1030; exponent++)
        ck_assert(
            value_equal(text_of(format("10e%d", exponent)), text_of(format("1e%d", exponent + 1))));
}

TEST(a_longer_value_stays_as_it_is)
{
    struct text value = text_of(format("\"%sx\"", repeat("\\/", 512)));
    char scratch[VALUE_SCRATCH];

    ck_assert(!value_is_id(value));
    assert_text(value_canonical(value, scratch), value.data);
}

/* jansson is the judge of every word of up to five characters that a number could have. */
TEST(numbers_are_those_of_json)
{
    static const char alphabet[] = "01-+.eE";
    const size_t base = sizeof alphabet;

    for (size_t code = 0; code < base * base * base * base * base; code++) {
        char word[6] = "";

        for (size_t rest = code, at = 0; rest; rest /= base)
            word[at++] = alphabet[rest % base];
        json_t *number = json_loads(word, JSON_DECODE_ANY, NULL);
        if (value_is_number(text_of(word)) != (number != NULL))
            ck_abort_msg("'%s' is misjudged", word);
        json_decref(number);
    }
}

TEST(escapes_are_those_of_json)
{
    ck_assert(value_escapes_are_valid(TEXT("\"\\\\q\\\"\\/\\b\\f\\n\\r\\t\\uD800\\u0000\"")));
    ck_assert(!value_escapes_are_valid(TEXT("\"\\n\\a\"")));
    ck_assert(!value_escapes_are_valid(TEXT("\"\\U0041\"")));
    ck_assert(!value_escapes_are_valid(TEXT("\"\\u+041\"")));
    ck_assert(!value_escapes_are_valid(TEXT("\"\\u004\"")));
    ck_assert(!value_escapes_are_valid(TEXT("\"\\\0\"")));
    ck_assert(!value_escapes_are_valid(TEXT("\"\\")));
}

TEST(small_values_are_parsed_with_their_numbers_as_reals)
{
    json_t *one = value_parse(TEXT("{\"a\":1,\"b\":\"\\u0000\"}"));
    json_t *other = value_parse(TEXT("{\"b\":\"\\u0000\", \"a\":1.0}"));

    ck_assert(json_equal(one, other));
    ck_assert_ptr_null(value_parse((struct text){0}));
    ck_assert_ptr_null(value_parse(TEXT("NaN")));
    ck_assert_ptr_null(value_parse(text_of(format("[%s0]", repeat("0,", 512 * 1024)))));
    json_decref(one);
    json_decref(other);
}

TEST(a_lone_surrogate_is_loaded_as_the_replacement_character)
{
    json_t *value =
        value_load(TEXT("\"\\ud83d\\ud83d\\uDE00\\\\ud83d\\uDE00\""), JSON_DECODE_ANY, NULL);

    ck_assert_str_eq(json_string_value(value), "\xef\xbf\xbd\xf0\x9f\x98\x80\\ud83d\xef\xbf\xbd");
    json_decref(value);
}

TEST(any_bytes_make_a_string)
{
    json_t *string = value_of_string("a\xff\x1b\n\t\xc3\xa9");

    ck_assert_str_eq(json_string_value(string), "a\\xff\\x1b\n\t\xc3\xa9");
    json_decref(string);
}

TEST(text_of_any_length_is_copied_whole_and_no_further)
{
    static const char source[] = "abcdefghijklmnopqrstuvwxyz";

    for (size_t len = 0; len < sizeof source; len++) {
        char place[sizeof source] = "";
        struct text copy = text_copy(place, (struct text){source, len});

        ck_assert(copy.data == place && copy.len == len);
        ck_assert_str_eq(place, format("%.*s", (int)len, source));
    }
}

static const uint64_t numbers[] = {0, 9, 10, 99, 100, INT32_MAX, UINT64_MAX};

TEST_EACH(numbers_are_written_as_by_printf, numbers)
{
    const char *digits = format("%llu", (unsigned long long)numbers[_i]);
    char *place = mem_alloc(strlen(digits));

    assert_text(text_of_number(place, numbers[_i]), digits);
    free(place);
}
