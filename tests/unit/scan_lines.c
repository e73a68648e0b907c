/* The scanner on lines whose outcome is written down here. */
#include "scan_assert.h"

#define V2 "\"jsonrpc\":\"2.0\""
#define CALL(rest) "{" V2 ",\"id\":7,\"method\":\"m\"" rest "}"
#define WITH_ID(id) "{" V2 ",\"method\":\"m\",\"id\":" id "}"
#define BOM "\xef\xbb\xbf"

static const struct {
    const char *line;
    enum message_kind kind;
    const char *id;
} good[] = {
    {"", MESSAGE_BLANK, ""},
    {" \t\r \r", MESSAGE_BLANK, ""},
    {BOM "\r", MESSAGE_BLANK, ""},
    {CALL(""), MESSAGE_REQUEST, "7"},
    {BOM "\r{\r" V2 "\r,\t\"id\" :\r7\r,\"method\":\"m\" } \r\r", MESSAGE_REQUEST, "7"},
    {"{" V2 ",\"method\":\"m\",\"params\":{\"id\":1}}", MESSAGE_NOTIFICATION, ""},
    {"{\"result\":{\"id\":1,\"method\":2}," V2 ",\"id\":\"\"}", MESSAGE_RESPONSE, "\"\""},
    {"{" V2 ",\"id\":0,\"error\":{\"code\":1}}", MESSAGE_RESPONSE, "0"},
    {"{\"jsonrpc\":\"2\\u002e0\",\"\\u0069d\":1.0,\"result\":null}", MESSAGE_RESPONSE, "1.0"},
    {WITH_ID("1e999"), MESSAGE_REQUEST, "1e999"},
    {WITH_ID("-18446744073709551617"), MESSAGE_REQUEST, "-18446744073709551617"},
    {WITH_ID("\"\\ud800\\u0000\\\\\""), MESSAGE_REQUEST, "\"\\ud800\\u0000\\\\\""},
    {CALL(",\"id\\u0000\":8,\"i\":9,\"idd\":1,\"\":2,\"x\":3,\"x\":4"), MESSAGE_REQUEST, "7"},
    {CALL(",\"params\":{\"a\":NaN,\"b\":[-Infinity,1e999],\"\\u0000\":0}"), MESSAGE_REQUEST, "7"},
    {CALL(",\"params\":{\"a\":{\"uri\":1,\"uri\":2},\"b\":\"\\udc00\"}"), MESSAGE_REQUEST, "7"},
    {CALL(",\"params\":[\"]\",{\"}\":\"\\\"\"}]"), MESSAGE_REQUEST, "7"},
};

TEST_EACH(good_lines_have_their_kind_and_id, good)
{
    struct message *message = scan_text(text_of(good[_i].line));

    ck_assert_int_eq(message->kind, good[_i].kind);
    assert_text(message_field(message, FIELD_ID), good[_i].id);
    assert_scans_anyhow(text_of(good[_i].line), FAULT_NONE);
    free(message);
}

static const struct {
    const char *line;
    enum fault fault;
    const char *id; /* if it matters */
} bad[] = {
    {"Server listening on stdio", FAULT_SYNTAX, ""},
    {"{", FAULT_SYNTAX, ""},
    {"}", FAULT_SYNTAX, ""},
    {",", FAULT_SYNTAX, ""},
    {"\"open", FAULT_SYNTAX, ""},
    {"[1", FAULT_SYNTAX, ""},
    {" " BOM CALL(""), FAULT_SYNTAX, NULL},
    {BOM BOM CALL(""), FAULT_SYNTAX, NULL},
    {CALL("") CALL(""), FAULT_SYNTAX, "7"},
    {CALL("") " x", FAULT_SYNTAX, "7"},
    {CALL(","), FAULT_SYNTAX, "7"},
    {CALL(",\"x\""), FAULT_SYNTAX, "7"},
    {CALL(",\"x\":"), FAULT_SYNTAX, "7"},
    {CALL(",\"x\" 1"), FAULT_SYNTAX, "7"},
    {CALL(",\"x\":1 2"), FAULT_SYNTAX, "7"},
    {CALL(",x:1"), FAULT_SYNTAX, "7"},
    {CALL(",\"x\":NaN"), FAULT_SYNTAX, "7"},
    {CALL(",\"x\":01"), FAULT_SYNTAX, "7"},
    {CALL(",\"x\":tru"), FAULT_SYNTAX, "7"},
    {CALL(",\"x\":\"\\q\""), FAULT_SYNTAX, "7"},
    {CALL(",\"\\u12g4\":1"), FAULT_SYNTAX, "7"},
    {CALL(",\"x\":[\\n]"), FAULT_SYNTAX, "7"},
    {"{" V2 ",\"result\":{\"a\":[1}},\"id\":7}", FAULT_SYNTAX, "7"},
    {"{" V2 ",\"result\":{\"a\":1,,},\"id\":7}", FAULT_SYNTAX, "7"},
    {"{" V2 ",\"id\":7,\"result\":{\"a\":\"cut", FAULT_SYNTAX, "7"},
    {"{" V2 ",\"result\":1,\"id\":12", FAULT_SYNTAX, ""},
    {"{" V2 ",\"result\":[\"\t\"],\"id\":7}", FAULT_CONTROL, "7"},
    {"{" V2 ",\"result\":[\"\r\"],\"id\":7}", FAULT_CONTROL, "7"},
    {"{" V2 ",\"result\":[\f],\"id\":7}", FAULT_CONTROL, "7"},
    {"{" V2 ",\"result\":\"\xff\",\"id\":7}", FAULT_UTF8, "7"},
    {CALL("") "\xe2\x82", FAULT_UTF8, "7"},
    {"\xef\xbb" CALL(""), FAULT_UTF8, NULL},
    {"[]", FAULT_BATCH, ""},
    {"[" CALL("") "]", FAULT_BATCH, ""},
    {CALL(",\"\\u0069d\":7"), FAULT_REPEATED, NULL},
    {WITH_ID("null"), FAULT_BAD_ID, "null"},
    {WITH_ID("true"), FAULT_BAD_ID, "true"},
    {WITH_ID("[1]"), FAULT_BAD_ID, "[1]"},
    {"12", FAULT_NO_MESSAGE, ""},
    {"null", FAULT_NO_MESSAGE, ""},
    {"\"text\"", FAULT_NO_MESSAGE, ""},
    {"{}", FAULT_NO_MESSAGE, ""},
    {"{\"id\":7,\"method\":\"m\"}", FAULT_NO_MESSAGE, "7"},
    {"{\"jsonrpc\":2.0,\"id\":7,\"method\":\"m\"}", FAULT_NO_MESSAGE, "7"},
    {"{" V2 ",\"id\":7}", FAULT_NO_MESSAGE, "7"},
    {"{" V2 ",\"id\":7,\"method\":1}", FAULT_NO_MESSAGE, "7"},
    {"{" V2 ",\"result\":{}}", FAULT_NO_MESSAGE, ""},
    {"{" V2 ",\"id\":7,\"result\":1,\"error\":{}}", FAULT_NO_MESSAGE, "7"},
    {CALL(",\"result\":1"), FAULT_NO_MESSAGE, "7"},
    {CALL(",\"params\":\"text\""), FAULT_NO_MESSAGE, "7"},
};

TEST_EACH(bad_lines_have_their_fault_and_still_show_their_id, bad)
{
    struct message *message = scan_text(text_of(bad[_i].line));

    ck_assert_int_eq(message->kind, MESSAGE_BAD);
    if (bad[_i].id)
        assert_text(message_field(message, FIELD_ID), bad[_i].id);
    assert_scans_anyhow(text_of(bad[_i].line), bad[_i].fault);
    free(message);
}

/* Wraps members in the objects that lead to a place. */
static const char *members_wrap(const char *members, enum field parent)
{
    for (size_t i = 0; i < place_count; i++)
        if (places[i].field == parent)
            return members_wrap(format("\"%s\":{%s}", places[i].key, members), places[i].parent);
    return format("{%s}", members);
}

TEST(the_model_knows_every_field)
{
    uint64_t known = 0;

    for (size_t i = 0; i < place_count; i++)
        known |= FIELD_BIT(places[i].field);
    ck_assert_uint_eq(known, (UINT64_C(1) << FIELD_COUNT) - 1);
}

TEST(only_a_routing_member_may_not_be_given_twice)
{
    for (const struct place *place = places; place < places + place_count; place++) {
        const char *once = format("\"%s\":1", place->key);
        const char *twice = format("%s,\"\\u%04x%s\":2", once, place->key[0], place->key + 1);

        assert_scans_anyhow(text_of(members_wrap(once, place->parent)), FAULT_NO_MESSAGE);
        assert_scans_anyhow(text_of(members_wrap(twice, place->parent)),
                            place->field < FIELD_CLIENT_INFO ? FAULT_REPEATED : FAULT_NO_MESSAGE);
    }
}

TEST(a_key_that_differs_in_one_byte_is_no_field)
{
    for (const struct place *place = places; place < places + place_count; place++) {
        for (size_t at = 0; at <= strlen(place->key); at++) {
            char *members = format("\"%.*s~%s\":1", (int)at, place->key,
                                   place->key + at + (place->key[at] != '\0'));

            assert_scans(text_of(members_wrap(members, place->parent)), (struct split){1, 7},
                         FAULT_NO_MESSAGE);
        }
    }
}

TEST_LOOP(ids_and_tokens_may_be_1_kib_long, 2)
{
    const char *digits = repeat("1", 1024 + (size_t)_i);
    const char *lines[] = {
        format(WITH_ID("%s"), digits),
        format(WITH_ID("\"%s\""), digits),
        format(CALL(",\"params\":{\"_meta\":{\"progressToken\":\"%s\"}}"), digits),
    };

    for (size_t i = 0; i < COUNT(lines); i++)
        assert_scans(text_of(lines[i]), (struct split){50, 100}, _i ? FAULT_BAD_ID : FAULT_NONE);
}

TEST(the_id_survives_shedding_at_any_point)
{
    const char *id = format("\"%s\"", repeat("\\\"", 512));
    const char *filler = repeat("x", 1100);
    const char *lines[] = {
        format("{" V2 ",\"id\":%s,\"method\":\"tools/call\",\"params\":[\"%s\"]}", id, filler),
        format("{\"result\":{\"%s\":\"%s\",\"a\":[{\"id\":1}]}," V2 ",\"id\":%s}\r", filler, filler,
               id),
        format(BOM "{\"params\":{\"progressToken\":-12.5,\"message\":\"%s\"}," V2
                   ",\"method\":\"notifications\\/progress\"}",
               filler),
    };

    for (size_t i = 0; i < COUNT(lines); i++) {
        struct text line = text_of(lines[i]);
        struct message *whole = scan_text(line);
        struct split split = {1, 1};

        ck_assert_int_eq(whole->fault, FAULT_NONE);
        assert_right(shed_check(line, split, whole), line, split);
        for (split.step = THE_REST; split.first <= line.len; split.first++)
            assert_right(shed_check(line, split, whole), line, split);
        free(whole);
    }
}

TEST(edits_are_spliced_in_whatever_their_order)
{
    struct message *message =
        scan_text(TEXT(BOM "{\"params\":{\"_meta\":{\"progressToken\" : \"t\"},\"n\":1.0E2},\r" V2
                           ",\"id\":\"\\u0061\",\"method\":\"m\"}\r"));
    const struct edit edits[] = {
        {FIELD_ID, TEXT("12")},
        {FIELD_REQUEST_ID, TEXT("34")},
        {FIELD_META_TOKEN, TEXT("56")},
    };
    struct text parts[PARTS_MAX];

    ck_assert_uint_eq(message_splice(message, edits, COUNT(edits), parts), 5);
    assert_text(parts[0], "{\"params\":{\"_meta\":{\"progressToken\" : ");
    assert_text(parts[1], "56");
    assert_text(parts[2], "},\"n\":1.0E2}, " V2 ",\"id\":");
    assert_text(parts[3], "12");
    assert_text(parts[4], ",\"method\":\"m\"}\n");
    free(message);
}
