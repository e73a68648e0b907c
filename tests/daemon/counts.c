/* What small round trips take in the steady state: allocations and system calls. */
#include <fcntl.h>

#include "harness/mcp.h"

enum interface {
    OWN,
    SHARED,
    CONNECT,
    INTERFACES
};

enum {
    CALLS = 200,
    CROWD = 12,
};

/* Starts the interface's own process under the wrapper, and has a client make its first calls. */
static struct party party_watch(enum interface interface, const char *wrapper)
{
    struct party p = {0};

    p.daemon =
        process_start("%s mcp-sockd --path $SOCKET %s -- puppet",
                      interface == CONNECT ? "" : wrapper, interface == OWN ? "" : "--shared");
    daemon_await(socket_path);
    p.a = interface == CONNECT ? process_start("%s mcp-sockd connect --path $SOCKET", wrapper)
                               : client_connect();
    p.server = handshake(p.a, "{}");
    for (int i = 0; i < CALLS; i++)
        call_through(p.a, p.server);
    return p;
}

static long count_over_calls(struct party p, long (*count_read)(void))
{
    long before = count_read();

    ck_assert_int_gt(before, 0);
    for (int i = 0; i < CALLS; i++)
        call_through(p.a, p.server);
    return count_read() - before;
}

/* The benchmark's counter.c keeps this file. */
static long allocations_read(void)
{
    int fd = open("allocations", O_RDONLY | O_CLOEXEC);
    long count = 0;

    ck_assert_int_eq(read(fd, &count, sizeof count), sizeof count);
    close(fd);
    return count;
}

static long system_calls_read(void)
{
    return strtol(shell("wc -l < system-calls"), NULL, 10);
}

TEST_LOOP(a_small_call_allocates_nothing, is_instrumented() ? 0 : INTERFACES)
{
    struct party p = party_watch(_i, "env LD_PRELOAD=\"$COUNTER\"");

    ck_assert_int_eq(count_over_calls(p, allocations_read), 0);
}

/* The total is rounded: a timer may fire, and the last line of the trace may be yet to come. */
TEST_LOOP(a_lone_call_takes_a_wait_a_read_and_a_write_each_way, is_instrumented() ? 0 : INTERFACES)
{
    struct party p = party_watch(_i, "strace -D -o system-calls");

    ck_assert_int_eq((count_over_calls(p, system_calls_read) + CALLS / 2) / CALLS, 6);
    /* No wait has a timeout of seconds, such as that of the watch for a hung server. */
    ck_assert_int_eq(strtol(shell("grep -E '^(epoll_wait|poll).*, ([2-9]|[0-9]{2,})[0-9]{3}\\)' "
                                  "system-calls | wc -l"),
                            NULL, 10),
                     0);
    /* strace ignores SIGTERM, and ends with the process that it traces. */
    process_stop(_i == CONNECT ? p.a : p.daemon, SIGTERM);
}

/* The names of the traced calls that wait, read and write, in order, with spaces between. */
static const char *system_calls_name(void)
{
    return shell("sed -nE 's/^(epoll_wait|poll)\\(.*/wait/p; s/^(recv|send)[a-z]*\\(.*/\\1/p' "
                 "system-calls | tr '\\n' ' '");
}

TEST_IF(the_rest_of_a_line_is_tried_for_twice_before_a_wait, !is_instrumented())
{
    struct party p = party_watch(OWN, "strace -D -o system-calls");

    assert_lacks(system_calls_name(), "recv recv recv ");
    say_raw(p.a, "{'jsonrpc':'2.0',");
    eventually(strstr(system_calls_name(), "wait recv recv recv wait"));
    process_stop(p.daemon, SIGTERM);
}

TEST_IF(unshared_servers_that_reply_at_once_are_all_read_before_a_write, !is_instrumented())
{
    struct party p = party_watch(OWN, "strace -D -o system-calls");
    struct peer *clients[CROWD], *servers[CROWD];
    const json_t *requests[CROWD];

    for (int i = 0; i < CROWD; i++) {
        clients[i] = client_connect();
        servers[i] = handshake(clients[i], "{}");
        requests[i] = call_open(clients[i], servers[i], "1");
    }
    kill(p.daemon->pid, SIGSTOP);
    eventually(strstr(file_read("system-calls"), "stopped by SIGSTOP"));
    for (int i = 0; i < CROWD; i++)
        reply(servers[i], requests[i], "{}");
    kill(p.daemon->pid, SIGCONT);
    for (int i = 0; i < CROWD; i++)
        hear(clients[i], "'id':1,'result':{}");
    eventually(strstr(system_calls_name(),
                      text("%swait %s", text_repeat("recv ", CROWD), text_repeat("send ", CROWD))));
    process_stop(p.daemon, SIGTERM);
}
