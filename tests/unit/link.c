/* What a link still delivers once it has been paused, and how it passes on a large line. */
#include "wire/link.h"

#include <sys/socket.h>
#include <unistd.h>

#include "os/loop.h"
#include "unit.h"
#include "wire/pace.h"

#define LINE "{\"jsonrpc\":\"2.0\",\"method\":\"m\"}\n"

static const struct {
    enum pause pause;
    int delivered;
} pauses[] = {{PAUSE_READING, 3}, {PAUSE_DELIVERING, 1}};

static struct link *connection;
static int delivered;

static void on_message(void *context, const struct message *message)
{
    ck_assert_int_eq(message->kind, MESSAGE_NOTIFICATION);
    if (!delivered++)
        link_pause(connection, *(const enum pause *)context);
    loop_exit();
}

static void on_end(void *context)
{
    (void)context;
    ck_abort_msg("the link has ended");
}

TEST_EACH(a_paused_link_reads_nothing_and_loses_nothing, pauses)
{
    static const struct link_handler handler = {on_message, NULL, on_end, on_end};
    enum pause pause = pauses[_i].pause;
    int ends[2];

    ck_assert(loop_open(false) && fd_channel(ends, false));
    connection = link_open(stream_of_socket(ends[0]), 1024, &handler, &pause);
    ck_assert_int_gt(write(ends[1], LINE LINE LINE, 3 * strlen(LINE)), 0);
    loop_run();
    ck_assert_int_eq(delivered, pauses[_i].delivered);

    ck_assert_int_gt(write(ends[1], LINE, strlen(LINE)), 0);
    loop_exit();
    loop_run();
    ck_assert_int_eq(delivered, pauses[_i].delivered);

    link_pause(connection, PAUSE_NONE);
    while (delivered < 4)
        loop_run();
}

static void on_line_to_pass_on(void *context, const struct message *message)
{
    link_send(context, message, NULL, 0);
}

static void loop_turn(void)
{
    loop_exit();
    loop_run();
}

static const struct {
    bool is_pipe, is_last;
} pieces[] = {{false, false}, {true, false}, {false, true}, {true, true}};

static void on_counted(void *context, const struct message *message)
{
    (void)context;
    ck_assert_int_eq(message->kind, MESSAGE_NOTIFICATION);
    delivered++;
}

static void on_expected_end(void *context)
{
    ++*(int *)context;
}

TEST_EACH(a_line_in_pieces_neither_blocks_the_loop_nor_is_lost, pieces)
{
    static const struct link_handler handler = {on_counted, NULL, on_expected_end, on_end};
    int in[2], out[2];
    int ended = 0;

    ck_assert(loop_open(false) && fd_channel(in, pieces[_i].is_pipe) && fd_channel(out, true));
    link_open((struct stream){.in = in[0], .out = out[1], .in_is_socket = !pieces[_i].is_pipe},
              1024, &handler, &ended);
    ck_assert_int_gt(write(in[1], LINE LINE, 2 * strlen(LINE) - 1), 0);
    if (pieces[_i].is_last)
        close(in[1]);
    loop_turn();
    if (!pieces[_i].is_last) {
        ck_assert_int_eq(delivered, 1);
        ck_assert_int_eq(write(in[1], "\n", 1), 1);
    }
    loop_turn();
    ck_assert_int_eq(delivered, 2);
    ck_assert_int_eq(ended, pieces[_i].is_last);
}

static int socket_width(int fd)
{
    int width;

    ck_assert_int_eq(getsockopt(fd, SOL_SOCKET, SO_SNDBUF, &width, &(socklen_t){sizeof width}), 0);
    return width;
}

/* Relays a large line that arrives in such steps. Returns the least width of its way out. */
static int line_relay(int in, const int out[2], size_t step)
{
    static char line[4 * PACE_STEP], got[sizeof line];
    int least = socket_width(out[1]);

    snprintf(line, sizeof line, "%*s", (int)sizeof line - 1, LINE);
    size_t len = strlen(line);
    for (size_t at = 0; at < len; at += step) {
        ck_assert_int_eq(write(in, line + at, LESSER(step, len - at)), LESSER(step, len - at));
        loop_turn();
    }
    for (size_t at = 0; at < len; loop_turn()) {
        ssize_t count = recv(out[0], got + at, len - at, MSG_DONTWAIT);

        at += (size_t)GREATER(count, 0);
        least = LESSER(least, socket_width(out[1]));
    }
    ck_assert_mem_eq(got, line, len);
    return least;
}

TEST(only_a_line_that_came_in_short_steps_goes_out_through_a_narrow_socket)
{
    static const struct link_handler handler = {on_line_to_pass_on, NULL, on_end, on_end};
    int in[2], out[2];

    pace_note_step(true);
    pace_note_small();
    size_t short_step = pace_step_size(true);
    while (pace_step_size(true) == short_step)
        pace_note_step(false);

    ck_assert(loop_open(false) && fd_channel(in, false) && fd_channel(out, false));
    connection = link_open(stream_of_socket(out[1]), 1 << 24, &handler, NULL);
    link_open(stream_of_socket(in[0]), 1 << 24, &handler, connection);
    int wide = socket_width(out[1]);
    ck_assert_int_lt(line_relay(in[1], out, short_step), wide);
    ck_assert_int_eq(socket_width(out[1]), wide);
    ck_assert_int_eq(line_relay(in[1], out, 32768), wide);
}

static const struct {
    int len;
    bool is_small;
} lengths[] = {{100, true}, {64 * 1024, false}};

TEST_EACH(only_a_short_line_makes_a_large_one_take_short_steps, lengths)
{
    static const struct link_handler handler = {on_line_to_pass_on, NULL, on_end, on_end};
    int in[2], out[2];

    ck_assert(loop_open(false) && fd_channel(in, false) && fd_channel(out, false));
    connection = link_open(stream_of_socket(out[1]), 1 << 24, &handler, NULL);
    link_open(stream_of_socket(in[0]), 1 << 24, &handler, connection);
    pace_note_step(true);
    ck_assert_int_eq(dprintf(in[1], "%*s", lengths[_i].len, LINE), lengths[_i].len);
    loop_turn();
    ck_assert_int_eq(stream_unread(&(struct stream){.in = out[0]}), lengths[_i].len);
    ck_assert_int_eq(pace_step_size(true) < PACE_STEP, lengths[_i].is_small);
}

enum {
    RELAYS = 12
};

static const struct {
    int ready;
    bool may_delay, waits;
} turns[] = {{RELAYS, true, true}, {RELAYS, false, false}, {4, true, false}};

static void on_last_line(void *context, const struct message *message)
{
    link_send(context, message, NULL, 0);
    link_finish(context);
    loop_exit();
}

TEST_EACH(a_write_waits_only_in_a_busy_turn_and_only_for_one_more, turns)
{
    static const struct link_handler source = {on_last_line, NULL, on_end, on_end};
    static const struct link_handler sink = {NULL, NULL, NULL, on_expected_end};
    int in[RELAYS][2], out[RELAYS][2];
    int ready = turns[_i].ready, closed = 0;

    ck_assert(loop_open(false));
    for (int i = 0; i < ready; i++) {
        ck_assert(fd_channel(in[i], false) && fd_channel(out[i], false));
        struct link *link = link_open(stream_of_socket(out[i][1]), 1024, &sink, &closed);

        if (turns[_i].may_delay)
            link_allow_delay(link);
        link_open(stream_of_socket(in[i][0]), 1024, &source, link);
        ck_assert_int_gt(write(in[i][1], LINE, strlen(LINE)), 0);
    }
    loop_run();
    ck_assert_int_eq(closed, turns[_i].waits ? 0 : ready);

    loop_turn();
    ck_assert_int_eq(closed, ready);
    for (int i = 0; i < ready; i++) {
        char got[2 * sizeof LINE] = "";

        ck_assert_int_gt(recv(out[i][0], got, sizeof got - 1, MSG_DONTWAIT), 0);
        ck_assert_str_eq(got, LINE);
    }
}
