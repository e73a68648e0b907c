/* An inbox cuts a stream into lines, and holds no more of it than its limit calls for. */
#include "wire/inbox.h"

#include "os/loop.h"
#include "unit.h"
#include "wire/buffer.h"

#define HEAD "{\"jsonrpc\":\"2.0\",\"result\":\""
#define TAIL "\",\"id\":7}"
#define MIB (1024 * 1024)

static struct inbox inbox;

static void inbox_prepare(size_t limit)
{
    ck_assert(loop_open(false));
    inbox.limit = limit;
}

/* A response of just that length, without a line end. */
static char *line_of(size_t len)
{
    return format(HEAD "%s" TAIL, repeat("x", len - strlen(HEAD TAIL)));
}

/* Returns the first line that the bytes complete. Only their last piece may complete one. */
static const struct message *bytes_feed(const char *bytes, size_t step)
{
    const struct message *message = NULL;

    for (size_t left = strlen(bytes), size; left; bytes += size, left -= size) {
        char *room = inbox_room(&inbox, &size);

        if (message || !size)
            ck_abort_msg("%s", message ? "a line ends too early" : "there is no room");
        size = LESSER(LESSER(size, step), left);
        memcpy(room, bytes, size);
        inbox_fill(&inbox, size);
        message = inbox_next(&inbox);
    }
    return message;
}

static void assert_line(const struct message *message, const char *line)
{
    ck_assert_ptr_nonnull(message);
    ck_assert_int_eq(message->kind, MESSAGE_RESPONSE);
    assert_text(message_text(message, message->line), format("%s\n", line));
}

static void assert_too_long(const struct message *message)
{
    ck_assert_ptr_nonnull(message);
    ck_assert_int_eq(message->kind, MESSAGE_BAD);
    ck_assert_int_eq(message->fault, FAULT_TOO_LONG);
    ck_assert(message_has(message, FIELD_RESULT));
    assert_text(message_field(message, FIELD_ID), "7");
}

static void assert_empty(void)
{
    ck_assert_ptr_null(inbox_next(&inbox));
    ck_assert(!inbox.buffer && !inbox.scanner);
}

TEST(lines_come_out_in_order_and_blank_ones_do_not)
{
    inbox_prepare(100);
    assert_line(bytes_feed(format("\n \r\n%s\r\n\n%s\n" HEAD, line_of(40), line_of(50)), MIB),
                line_of(40));
    assert_line(inbox_next(&inbox), line_of(50));
    ck_assert_ptr_null(inbox_next(&inbox));
    assert_line(bytes_feed(TAIL "\n", 1), HEAD TAIL);
    assert_empty();
}

TEST(the_last_line_needs_no_end)
{
    inbox_prepare(100);
    ck_assert(!bytes_feed(HEAD TAIL "\n", 1)->is_cut);
    assert_empty();
    inbox_finish(&inbox);
    assert_empty();

    ck_assert_ptr_null(bytes_feed(HEAD TAIL, 1));
    inbox_finish(&inbox);
    const struct message *last = inbox_next(&inbox);
    assert_line(last, HEAD TAIL);
    ck_assert(last->is_cut);
    assert_empty();
}

static const struct {
    size_t limit, step;
} limits[] = {
    {40, 1},
    {40, MIB},
    {5000, 7},
    {BUFFER_SIZE - 1, MIB},
    {BUFFER_SIZE, 4096},
    {BUFFER_SIZE - 16 * 1024, 1},
    {3 * MIB, MIB},
};

TEST_EACH(the_limit_counts_neither_the_line_end_nor_a_byte_order_mark, limits)
{
    const char *longest = line_of(limits[_i].limit);
    size_t step = limits[_i].step;

    inbox_prepare(limits[_i].limit);
    for (size_t excess = 1; excess <= 6; excess += 5) {
        assert_too_long(bytes_feed(format("%s\n", line_of(inbox.limit + excess)), step));
        assert_empty();
        assert_line(bytes_feed(format("\xef\xbb\xbf%s\r\n", longest), step), longest);
        assert_empty();
    }
}

TEST(an_endless_line_streams_by_and_the_next_one_is_whole)
{
    const char *piece = repeat("x", MIB);

    inbox_prepare(MIB);
    bytes_feed(HEAD, MIB);
    for (int i = 0; i < 32; i++) {
        ck_assert_ptr_null(bytes_feed(piece, MIB));
        ck_assert_uint_le(inbox.buffer->size, MIB + 64 * 1024);
    }
    assert_too_long(bytes_feed(TAIL "\n" HEAD TAIL "\n", MIB));
    assert_line(inbox_next(&inbox), HEAD TAIL);
    assert_empty();
}

TEST(the_start_of_a_line_can_give_up_a_large_buffer)
{
    inbox_prepare(MIB);
    assert_line(bytes_feed(format("%s\n" HEAD, line_of(MIB)), MIB), line_of(MIB));
    ck_assert_ptr_null(inbox_next(&inbox));
    ck_assert(inbox_is_oversized(&inbox));
    inbox_shrink(&inbox);
    ck_assert_uint_eq(inbox.buffer->size, BUFFER_SIZE);
    assert_line(bytes_feed(TAIL "\n", MIB), HEAD TAIL);
    assert_empty();
}

TEST(a_line_stays_intact_while_its_buffer_is_held)
{
    inbox_prepare(MIB);
    struct message held = *bytes_feed(format("%s\n" HEAD, line_of(60)), MIB);

    held.owner->holders++;
    ck_assert_ptr_null(inbox_next(&inbox));
    assert_line(bytes_feed(format("%s" TAIL "\n", repeat("x", MIB - strlen(HEAD TAIL))), MIB),
                line_of(MIB));
    assert_empty();
    assert_line(&held, line_of(60));
    ck_assert_uint_eq(held.owner->holders, 1);
    buffer_release(held.owner);
}
