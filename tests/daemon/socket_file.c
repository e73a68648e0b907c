/* Where the socket may be, how it appears, and what happens to whatever is there already. */
#include "harness/pair.h"

#include <poll.h>
#include <sys/file.h>
#include <sys/inotify.h>
#include <sys/un.h>

enum {
    LONGEST_PATH = sizeof((struct sockaddr_un){0}).sun_path - 1
};

static struct pair serve_at(const char *path, const char *options)
{
    struct peer *daemon = process_start("mcp-sockd --path %s %s -- puppet", path, options);

    return pair_around(daemon, client_connect_to(path));
}

/* Each script makes top/dir; the word is the place at fault. */
static const char *const unsafe[][2] = {
    {"chmod 0777 top/dir", "top/dir"},
    {"chmod 1777 top/dir", "top/dir"},
    {"chmod 0702 top/dir", "top/dir"},
    {"chmod 0770 top/dir", "top/dir"},
    {"chmod 0777 top", "top"},
    {"chmod 0775 top", "top"},
    {"mkdir -m 0777 open && mv top/dir open && ln -s ../open/dir top/dir", "open"},
    {"rmdir top/dir && touch top/dir", "top/dir"},
    {"rmdir top/dir && ln -s dir top/dir", "top/dir"},
};

static const char *const foreign[][2] = {
    {"chown 54321 top/dir", "top/dir"},
    {"chown 54321 top", "top"},
    {"mv top/dir real && ln -s ../real top/dir && chown -h 54321 top/dir", "top/dir"},
};

static void assert_place_refused(const char *const place[2])
{
    shell("mkdir -p top/dir && %s", place[0]);
    assert_refused(1, place[1], "mcp-sockd --path $HOME/top/dir/s.sock -- puppet");
    ck_assert(!file_exists("top/dir/s.sock"));
}

TEST_LOOP(an_unsafe_directory_is_refused, COUNT(unsafe))
{
    assert_place_refused(unsafe[_i]);
}

TEST_LOOP(what_another_user_owns_is_refused, is_root() ? COUNT(foreign) : 0)
{
    assert_place_refused(foreign[_i]);
}

TEST(access_for_others_does_not_let_the_group_write)
{
    mkdir("dir", 0700);
    chmod("dir", 0770);
    assert_refused(1, "/dir", "mcp-sockd --path dir/s.sock --mode 0606 -- puppet");
}

TEST(a_relative_path_is_checked_up_to_the_root)
{
    shell("mkdir -p top/dir && chmod 0777 top");
    assert_refused(1, "top", "env -C top/dir mcp-sockd --path s.sock -- puppet");
}

static const char *const safe[][2] = {
    {"chmod 0755 top/dir", ""},
    {"chmod 1777 top", ""},
    {"chmod 0770 top/dir", "--mode 0660"},
    {"mv top/dir real && ln -s ../real top/dir", ""},
    {"mv top/dir real && ln -s $HOME/./real top/dir", ""},
};

TEST_LOOP(a_safe_directory_is_used, COUNT(safe))
{
    shell("mkdir -p top/dir && %s", safe[_i][0]);
    struct pair pair = serve_at("top/dir/s.sock", safe[_i][1]);

    ck_assert_int_eq(process_stop(pair.daemon, SIGTERM), 0);
    ck_assert_str_eq(shell("ls -A top/dir/"), "");
}

TEST_LOOP(modes_do_not_depend_on_the_umask, 2)
{
    umask(_i ? 0177 : 0);
    serve_at("new/deeper/s.sock", _i ? "--mode 0660" : "");
    eventually(file_exists("new/deeper/s.sock.ctl"));
    ck_assert_uint_eq(file_mode("new"), 0700);
    ck_assert_uint_eq(file_mode("new/deeper"), 0700);
    ck_assert_uint_eq(file_mode("new/deeper/s.sock"), _i ? 0660 : 0600);
    ck_assert_uint_eq(file_mode("new/deeper/s.sock.ctl"), 0600);
}

TEST(the_socket_appears_ready)
{
    int watch = inotify_init1(IN_CLOEXEC);
    _Alignas(struct inotify_event) char events[4096];

    inotify_add_watch(watch, "run", IN_CREATE | IN_MOVED_TO);
    umask(0);
    process_start("mcp-sockd --path $SOCKET -- puppet");
    while (!file_exists(socket_path)) {
        fd_await(watch, POLLIN, "the socket");
        ck_assert_int_gt(read(watch, events, sizeof events), 0);
    }
    ck_assert_uint_eq(file_mode(socket_path), 0600);
    ck_assert_int_ge(socket_dial(socket_path), 0);
}

static const char *const obstacles[] = {
    "echo precious >$SOCKET", "mkdir $SOCKET",       "mkfifo $SOCKET",
    "ln -s nowhere $SOCKET",  "ln -s stale $SOCKET",
};

TEST_LOOP(what_is_not_a_socket_is_left_alone, COUNT(obstacles))
{
    close(socket_listen("run/stale"));
    const char *before = shell("%s && ls -ild $SOCKET run/stale", obstacles[_i]);

    assert_refused(1, socket_path, "mcp-sockd --path $SOCKET -- puppet");
    ck_assert_str_eq(shell("ls -ild $SOCKET run/stale"), before);
}

TEST(a_stale_socket_is_replaced)
{
    ck_assert_int_eq(process_stop(serve(""), SIGKILL), 128 + SIGKILL);
    ck_assert(file_exists(socket_path));
    struct pair pair = serve_at(socket_path, "");

    assert_json(daemon_status(), "{'pid':%d}", pair.daemon->pid);
}

TEST(a_second_daemon_leaves_the_first_alone)
{
    struct peer *first = serve("");

    assert_refused(1, socket_path, "mcp-sockd --path $SOCKET -- puppet");
    pair_connect(first);
    assert_json(daemon_status(), "{'pid':%d}", first->pid);
}

TEST_LOOP(the_socket_of_another_program_is_in_use, 2)
{
    int listener = socket_listen(socket_path);
    const char *before = shell("ls -i $SOCKET");

    ck_assert_int_eq(listen(listener, 1), 0);
    while (_i && socket_dial(socket_path) >= 0)
        continue; /* until the backlog is full */
    assert_refused(1, "in use", "mcp-sockd --path $SOCKET -- puppet");
    ck_assert_str_eq(shell("ls -i $SOCKET"), before);
}

TEST(a_socket_that_cannot_be_tested_stays)
{
    sandbox_drop_root();
    close(socket_listen(socket_path));
    chmod(socket_path, 0);
    assert_refused(1, socket_path, "mcp-sockd --path $SOCKET -- puppet");
    ck_assert_uint_eq(file_mode(socket_path), 0);
}

TEST(a_directory_that_cannot_be_written_is_named)
{
    sandbox_drop_root();
    chmod("run", 0500);
    assert_refused(1, socket_path, "mcp-sockd --path $SOCKET -- puppet");
    assert_refused(1, "run/new", "mcp-sockd --path run/new/s.sock -- puppet");
}

static int count_alive(struct peer *const *processes, int count)
{
    int alive = 0;

    for (int i = 0; i < count; i++)
        alive += proc_is_alive(processes[i]->pid);
    return alive;
}

TEST_LOOP(of_many_started_at_once_one_serves, 2)
{
    struct peer *daemons[12];

    if (_i)
        close(socket_listen(socket_path));
    for (int i = 0; i < COUNT(daemons); i++)
        daemons[i] = process_start("sh -c 'read -r go; exec mcp-sockd --path $SOCKET -- puppet'");
    for (int i = 0; i < COUNT(daemons); i++)
        peer_half_close(daemons[i]);
    eventually(count_alive(daemons, COUNT(daemons)) == 1);
    pair_connect(NULL);
    for (int i = 0; i < COUNT(daemons); i++) {
        if (proc_is_alive(daemons[i]->pid))
            assert_json(daemon_status(), "{'pid':%d}", daemons[i]->pid);
        else
            ck_assert_int_eq(process_wait(daemons[i]), 1);
    }
}

TEST(a_socket_that_is_no_longer_its_own_is_not_removed)
{
    struct peer *daemon = serve("");
    int listener = socket_listen("run/other");

    ck_assert_int_eq(rename("run/other", socket_path), 0);
    process_stop(daemon, SIGTERM);
    client_connect();
    socket_accept(listener);
}

/* A path of this length, nearly all of it in the file's name or else in the directory's. */
static const char *path_of_length(size_t length, bool long_name)
{
    const char *filler = text_repeat("x", length - strlen(home) - strlen("/d/s"));

    return text("%s/d%s/s%s", home, long_name ? "" : filler, long_name ? filler : "");
}

TEST_LOOP(the_longest_path_works, 2)
{
    const char *path = path_of_length(LONGEST_PATH, _i);
    struct pair pair = serve_at(path, "");

    shell("mcp-sockd stop --path %s", path);
    ck_assert_int_eq(process_wait(pair.daemon), 0);
    ck_assert_str_eq(shell("ls -A d*/"), "");
}

TEST(a_longer_path_is_refused_with_its_length_and_the_limit)
{
    struct outcome outcome = run("mcp-sockd --path %s -- puppet", path_of_length(150, true));

    ck_assert_int_ne(outcome.status, 0);
    assert_contains(outcome.err, "150");
    assert_contains(outcome.err, text("%d", LONGEST_PATH));
}

TEST(a_lock_on_the_directory_does_not_hinder_the_start)
{
    int directory = open("run", O_RDONLY | O_CLOEXEC);

    ck_assert_int_eq(flock(directory, LOCK_EX), 0);
    pair_serve("");
}
