/* What a link still delivers once it has been paused. */
#include "wire/link.h"

#include <unistd.h>

#include "os/loop.h"
#include "unit.h"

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
