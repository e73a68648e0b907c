/* An outbox writes its bytes in order, whether they were copied or borrowed. */
#include "wire/outbox.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

#include "os/loop.h"
#include "unit.h"
#include "wire/buffer.h"

static struct outbox outbox;
static struct stream stream;
static int reader;
static struct buffer *buffer; /* full of random bytes */

static void outbox_prepare(bool as_pipe)
{
    int ends[2];

    ck_assert(loop_open(false) && fd_channel(ends, as_pipe));
    evutil_make_socket_nonblocking(ends[0]);
    evutil_make_socket_nonblocking(ends[1]);
    reader = ends[0];
    stream = (struct stream){.out = ends[1], .out_is_socket = !as_pipe};
    buffer = buffer_take();
    for (size_t at = 0; at < buffer->size; at++)
        buffer->data[at] = (char)lrand48();
    buffer->touched = buffer->size;
}

static void add(struct text text, struct buffer *owner)
{
    outbox_add(&outbox, &text, 1, owner);
}

static void assert_empty(void)
{
    ck_assert(!outbox.first && !outbox.last && !outbox.len && !outbox.borrowed);
    ck_assert_uint_eq(buffer->holders, 1);
}

TEST(small_parts_are_copied_and_go_out_in_one_write)
{
    char got[16] = "";

    outbox_prepare(false);
    memcpy(buffer->data, "one ", 5);
    add(text_of(buffer->data), buffer);
    add(TEXT(""), NULL);
    add(TEXT("two"), NULL);
    buffer->data[0] = 'X';
    ck_assert_uint_eq(outbox.len, 7);
    ck_assert(outbox_write(&outbox, &stream));
    assert_empty();
    ck_assert_int_eq(read(reader, got, sizeof got), 7);
    ck_assert_str_eq(got, "one two");
}

TEST(large_parts_are_borrowed_unless_they_would_pin_far_more)
{
    outbox_prepare(false);
    add((struct text){buffer->data, BUFFER_SIZE / 8}, buffer);
    ck_assert_uint_eq(buffer->holders, 2);
    add((struct text){buffer->data, BUFFER_SIZE / 8}, buffer);
    ck_assert_uint_eq(buffer->holders, 2);
    add((struct text){buffer->data, BUFFER_SIZE / 2}, buffer);
    ck_assert_uint_eq(buffer->holders, 3);
    outbox_clear(&outbox);
    assert_empty();
}

TEST(one_write_is_bounded_however_fast_the_reader)
{
    outbox_prepare(false);
    stream = (struct stream){.out = open("/dev/null", O_WRONLY)};
    for (int i = 0; i < 3; i++)
        add((struct text){buffer->data, BUFFER_SIZE}, buffer);
    ck_assert(outbox_write(&outbox, &stream));
    ck_assert_uint_eq(outbox.len, 3 * BUFFER_SIZE - 256 * 1024);
    outbox_clear(&outbox);
}

TEST_LOOP(bytes_keep_their_order_through_partial_writes, 2)
{
    static char sent[8 * 1024 * 1024];
    static char got[sizeof sent];
    size_t sent_len = 0;
    size_t got_len = 0;

    outbox_prepare(_i);
    while (sent_len + BUFFER_SIZE < sizeof sent || got_len < sent_len) {
        if (sent_len + BUFFER_SIZE < sizeof sent) {
            struct text parts[3];
            size_t count = random_below(2) ? 1 : COUNT(parts);

            for (size_t i = 0; i < count; i++) {
                size_t len = random_below(random_below(2) ? 100 : BUFFER_SIZE / count);

                parts[i] = (struct text){buffer->data + random_below(BUFFER_SIZE - len), len};
                sent_len += text_copy(sent + sent_len, parts[i]).len;
            }
            outbox_add(&outbox, parts, count, random_below(3) ? buffer : NULL);
        }
        ck_assert(outbox_write(&outbox, &stream));
        ssize_t len = read(reader, got + got_len, LESSER(random_below(50000), sent_len - got_len));
        got_len += (size_t)GREATER(len, 0);
    }
    ck_assert(memcmp(got, sent, sent_len) == 0);
    assert_empty();
}

TEST_LOOP(a_reader_that_is_gone_is_an_error, 2)
{
    outbox_prepare(_i);
    signal(SIGPIPE, SIG_IGN);
    close(reader);
    add(TEXT("lost"), NULL);
    int cause = outbox_write(&outbox, &stream) ? 0 : errno;
    ck_assert_int_eq(cause, EPIPE);
    outbox_clear(&outbox);
    assert_empty();
}
