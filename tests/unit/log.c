/* The log's lines, its bounds, and that it never waits. */
#include "os/log.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <signal.h>
#include <unistd.h>

#include "os/fd.h"
#include "unit.h"

#define MIB (1024 * 1024)

static void log_prepare(void)
{
    struct error error;

    ck_assert(log_to_file("logs/log", &error));
}

TEST(a_line_is_escaped_and_shown_if_its_level_is)
{
    log_prepare();
    log_debug("hidden");
    log_info("a\nforged\x1b line");
    log_quote("na\rme", "x\0y", 3);
    log_set_level(LEVEL_WARNING);
    log_quote("name", "hidden", 6);
    log_warning("careful");
    ck_assert_str_eq(contents_of("logs/log"), "mcp-sockd: a\\x0aforged\\x1b line\n"
                                              "mcp-sockd: na\\x0dme: x\\x00y\n"
                                              "mcp-sockd: warning: careful\n");
}

TEST(a_service_logs_times_or_under_the_journal_priorities)
{
    log_prepare();
    struct stat info = stat_of("logs/log");

    setenv("JOURNAL_STREAM", "0:0", 1);
    log_start_service();
    log_error("one");
    setenv("JOURNAL_STREAM", format("%ju:%ju", (uintmax_t)info.st_dev, (uintmax_t)info.st_ino), 1);
    log_start_service();
    log_error("two");
    log_info("three");
    const char *pattern = "2*-*-*T??:??:??.???Z error: one\n<3>two\n<6>three\n";
    ck_assert_int_eq(fnmatch(pattern, contents_of("logs/log"), 0), 0);
}

TEST(a_long_line_is_cut_and_stays_one_line)
{
    log_prepare();
    log_quote(repeat("\n", 1000), repeat("\n", 9000), 9000);
    log_flush();

    const char *log = contents_of("logs/log");
    ck_assert_uint_eq(strcspn(log, "\n") + 1, strlen(log));
    ck_assert(strlen(log) > 4000 && strlen(log) <= 4096);
}

TEST(a_file_is_rotated_at_a_mebibyte_without_losing_a_line)
{
    const char *filler = repeat("x", 1024 - strlen("mcp-sockd: 0000\n"));

    umask(0);
    log_prepare();
    for (int i = 0; i < 2050; i++)
        log_info("%04d%s", i, filler);
    ck_assert_int_eq(stat_of("logs/log.1").st_size, MIB);
    ck_assert_mem_eq(contents_of("logs/log.1"), "mcp-sockd: 1024x", 16);
    ck_assert_str_eq(contents_of("logs/log"),
                     format("mcp-sockd: 2048%s\nmcp-sockd: 2049%s\n", filler, filler));
    ck_assert_uint_eq(stat_of("logs/log").st_mode, S_IFREG | 0600);
    ck_assert_uint_eq(log_dropped(), 0);
}

TEST(a_file_that_cannot_be_rotated_starts_again)
{
    const char *filler = repeat("x", 1024 - strlen("mcp-sockd: \n"));

    log_prepare();
    ck_assert_int_eq(mkdir("logs/log.1", 0700), 0);
    for (int i = 0; i < 1025; i++)
        log_info("%s", filler);
    ck_assert_int_eq(stat_of("logs/log").st_size, 1024);
}

TEST(a_flood_of_warnings_is_cut_to_ten_and_hides_no_other)
{
    struct log_allowance flood = {0};

    log_prepare();
    for (int i = 0; i < 25; i++)
        log_limited(&flood, "flood");
    log_warning("other");
    flood.since -= 5000;
    log_limited(&flood, "later");
    ck_assert_str_eq(contents_of("logs/log"),
                     format("%smcp-sockd: warning: other\n"
                            "mcp-sockd: warning: 15 warnings like the next were suppressed\n"
                            "mcp-sockd: warning: later\n",
                            repeat("mcp-sockd: warning: flood\n", 10)));
}

static bool terminal_open(int ends[2])
{
    ends[0] = posix_openpt(O_RDWR | O_NOCTTY);
    return ends[0] >= 0 && grantpt(ends[0]) == 0 && unlockpt(ends[0]) == 0 &&
           (ends[1] = open(ptsname(ends[0]), O_RDWR | O_NOCTTY)) >= 0;
}

/* On a socket, a pipe and a terminal. The alarm ends a test that does wait. */
TEST_LOOP(a_stalled_stderr_costs_lines_not_time, 3)
{
    const char *filler = repeat("x", 3000);
    int ends[2];

    ck_assert(_i == 2 ? terminal_open(ends) : fd_channel(ends, _i));
    dup2(ends[1], STDERR_FILENO);
    signal(SIGALRM, SIG_DFL);
    alarm(20);
    while (log_dropped() < 3)
        log_info("%s", filler);
    ck_assert_int_eq(fcntl(ends[1], F_GETFL) & O_NONBLOCK, 0);

    log_prepare();
    log_info("again");
    const char *log = contents_of("logs/log");
    /* A terminal moves its input on by itself, so that it may have taken a report in between. */
    int count = _i == 2 ? log[strlen("mcp-sockd: warning: ")] - '0' : 3;
    ck_assert(count >= 1 && count <= 3);
    ck_assert_str_eq(
        log, format("mcp-sockd: warning: %d log lines were dropped\nmcp-sockd: again\n", count));
}

static const char *tapped;

static void tap(enum log_level level, const char *text, size_t len)
{
    tapped = format("%d %.*s %zu", level, (int)len, text, len);
}

TEST(a_tap_gets_the_escaped_text_alone)
{
    log_prepare();
    log_tap = tap;
    log_quote("name", "a\n", 2);
    log_debug("hidden");
    ck_assert_str_eq(tapped, format("%d name: a\\x0a 11", LEVEL_INFO));
    assert_contains(log_file(), "/logs/log");
}
