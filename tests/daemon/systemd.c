/* The three ways in which systemd talks to a service: sockets, notifications and the journal. */
#include "harness/pair.h"

#include <poll.h>
#include <stddef.h>
#include <sys/un.h>

/* The launcher becomes the daemon at the first connection, and passes on only these variables. */
static struct peer *activator_start(const char *sockets)
{
    struct peer *daemon = process_start(
        "systemd-socket-activate %s -E HOME -E PATH -E XDG_RUNTIME_DIR -E ASAN_OPTIONS "
        "-E EVENT_NOEPOLL mcp-sockd --path $SOCKET --idle-exit 1h -- puppet",
        sockets);

    log_await(daemon, "Listening");
    return daemon;
}

TEST(an_inherited_socket_is_used_and_never_removed)
{
    struct peer *daemon = activator_start("-l $SOCKET");
    const char *before = shell("ls -i $SOCKET");
    pid_t server = pair_connect(daemon).server->pid;

    assert_lacks(proc_read(server, "environ"), "LISTEN_");
    ck_assert_int_eq(proc_count_fds(server), 3 + 1); /* the puppet opens one itself */
    assert_json(daemon_status(), "{'pid':%d}", daemon->pid);
    ck_assert_int_eq(process_stop(daemon, SIGTERM), 0);
    ck_assert_str_eq(shell("ls -i $SOCKET"), before);
    ck_assert_str_eq(shell("ls -A run"), "test.sock\n");
}

TEST_IF(the_peer_is_checked_on_an_inherited_socket, is_root())
{
    struct peer *daemon = activator_start("-l $SOCKET");

    chmod(socket_path, 0666);
    hear_end(client_connect_as(OTHER_UID));
    pair_connect(daemon);
}

TEST(two_inherited_sockets_are_refused)
{
    struct peer *daemon = activator_start("-l $SOCKET -l $HOME/run/second.sock");

    client_connect();
    ck_assert_int_eq(process_wait(daemon), 1);
    log_await(daemon, "LISTEN_FDS");
}

TEST(an_inherited_descriptor_that_is_no_listening_socket_is_refused)
{
    assert_refused(1, "LISTEN_FDS",
                   "sh -c 'LISTEN_PID=$$ LISTEN_FDS=1 exec mcp-sockd --path $SOCKET -- puppet' "
                   "3</dev/null");
}

static void notification_await(int fd, const char *words)
{
    char message[1024];

    do {
        fd_await(fd, POLLIN, words);
        ssize_t size = recv(fd, message, sizeof message - 1, 0);

        ck_assert_int_ge(size, 0);
        message[size] = '\0';
        transcript_add("systemd hears %s", message);
    } while (!strstr(message, words));
}

/* A name that begins with @ is an abstract address. */
static int notify_open(const char *name, bool is_listener)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    const struct sockaddr *generic = (struct sockaddr *)&address;
    socklen_t size = offsetof(struct sockaddr_un, sun_path) + strlen(name);
    int skipped = *name == '@';
    int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);

    ck_assert_int_ge(fd, 0);
    memcpy(address.sun_path + skipped, name + skipped, strlen(name + skipped));
    ck_assert_int_eq(is_listener ? bind(fd, generic, size) : connect(fd, generic, size), 0);
    return fd;
}

TEST(readiness_waits_for_room_in_a_full_queue)
{
    const char *name = text("%s/notify", home);
    int fd = notify_open(name, true);

    /* A sender's own buffer may fill first, so it takes a new one to show that the queue has. */
    for (int sent = 1; sent;) {
        int sender = notify_open(name, false);

        for (sent = 0; send(sender, "x", 1, MSG_DONTWAIT) == 1; sent++)
            continue;
    }
    struct peer *daemon =
        process_start("env NOTIFY_SOCKET=%s mcp-sockd --path $SOCKET -- puppet", name);

    log_await(daemon, "serving");
    proc_await_rest(daemon->pid, 20);
    notification_await(fd, "READY=1");
}

TEST_LOOP(readiness_status_and_stopping_are_notified, 2)
{
    const char *name = text("%s%s/notify", _i ? "@" : "", home);
    int fd = notify_open(name, true);
    struct peer *daemon =
        process_start("env NOTIFY_SOCKET=%s mcp-sockd --path $SOCKET -- puppet", name);

    notification_await(fd, "READY=1");
    ck_assert_int_ge(socket_dial(socket_path), 0);
    pair_connect(daemon);
    notification_await(fd, "STATUS=");
    kill(daemon->pid, SIGTERM);
    notification_await(fd, "STOPPING=1");
    ck_assert_int_eq(process_wait(daemon), 0);
}

/* JOURNAL_STREAM names the journal's stream by device and inode; a stale value means nothing. */
TEST_LOOP(under_the_journal_lines_have_a_priority_and_no_time, 2)
{
    file_write("journal.log", "");
    struct pair pair =
        pair_connect(process_start("env JOURNAL_STREAM=$(stat -c %%d:%%i %s) "
                                   "mcp-sockd --path $SOCKET -- puppet 2>>journal.log",
                                   _i ? "run" : "journal.log"));

    say_raw(pair.server, "a banner\n");
    hear_nothing(pair.client, pair.server);
    process_stop(pair.daemon, SIGTERM);
    const char *log = file_read("journal.log");
    const char *with_time = shell("grep -E '[0-9]{2}:[0-9]{2}:[0-9]{2}' journal.log || true");

    ck_assert_str_eq(with_time, _i ? log : "");
    ck_assert_str_eq(shell("grep '^<[0-7]>' journal.log || true"), _i ? "" : log);
    assert_contains(log, _i ? "warning" : "<4>");
}

TEST(an_inherited_socket_is_served_even_without_a_control_socket)
{
    file_write(text("%s.ctl", socket_path), "in the way");
    log_await(pair_connect(activator_start("-l $SOCKET")).daemon, "will not work");
}
