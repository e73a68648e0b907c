/* The log and the trace: what they show, what they never show, and that they never block. */
#include "harness/pair.h"

/* The line of the log that has these words. */
static const char *log_line(const struct peer *daemon, const char *words)
{
    log_await(daemon, words);
    char *rest = file_read(daemon->log);
    const char *line = "";

    while (!strstr(line, words))
        line = strsep(&rest, "\n");
    return line;
}

TEST(a_servers_stderr_is_logged_by_line_under_its_name_and_pid)
{
    struct pair pair = pair_serve("");

    server_log(pair.server, "one\ntwo in ");
    assert_contains(log_line(pair.daemon, " one"), "puppet");
    server_log(pair.server, "two parts\nlast words");
    assert_contains(log_line(pair.daemon, "two in two parts"), text("%d", pair.server->pid));
    server_exit(pair.server, 0);
    assert_lacks(log_line(pair.daemon, "last words"), "two");
}

TEST(control_characters_from_peers_are_escaped)
{
    struct peer *daemon = serve("--log-level debug");
    struct peer *client = client_connect();

    say(client, "'id':1,'method':'initialize','params':{'protocolVersion':'2025-11-25',"
                "'capabilities':{},'clientInfo':{'name':'a\\u001b[2J\\nforged','version':'1'}}");
    struct peer *server = server_accept();

    say_raw(server, "a \x1b[31m banner\n");
    server_log(server, "\x1b[2J \a \r \x7f \xc2\x9b done\n");
    log_await(daemon, "done");
    const char *shown =
        text("%s%s", shell("mcp-sockd status --path $SOCKET"), file_read(daemon->log));

    ck_assert_ptr_null(strpbrk(shown, "\x1b\a\r\x7f\x9b"));
    assert_lacks(shown, "\nforged");
}

TEST(the_level_chooses_what_is_logged)
{
    static const char *const levels[] = {"error", "warning", "info", "debug"};
    int fewer = -1;

    for (int i = 0; i < COUNT(levels); i++) {
        struct pair pair = pair_serve("--log-level %s", levels[i]);

        say_raw(pair.server, "a banner\n");
        hear_nothing(pair.client, pair.server);
        process_stop(pair.daemon, SIGTERM);
        int lines = text_count(file_read(pair.daemon->log), "\n");

        ck_assert_int_ge(lines, fewer + (i < 3));
        ck_assert(i > 0 || lines == 0);
        fewer = lines;
    }
}

TEST(warnings_that_a_peer_causes_are_rate_limited)
{
    struct pair pair = pair_serve("--max-connections 1 --max-line-bytes 1K");

    say_raw(pair.server, "%s", text_repeat("garbage\n", 1000));
    say_raw(pair.client, "%s", text_repeat(text("%s\n", text_repeat("x", 2000)), 500));
    for (int i = 0; i < 500; i++)
        close(client_connect()->in);
    hear_nothing(pair.client, pair.server);
    ck_assert_int_lt(text_count(file_read(pair.daemon->log), "\n"), 200);
}

TEST(secrets_stay_out_of_the_log_and_the_status)
{
    struct pair pair = pair_initialize(process_start(
        "mcp-sockd --path $SOCKET --log-level debug --max-line-bytes 1K --env TOKEN=secret-value "
        "-- puppet --key secret-argument"));

    say(pair.client, "'id':1,'method':'tools/call','params':{'arguments':{'a':'secret-payload'}}");
    hear(pair.server, "'id':1");
    say(pair.client, "'method':'m','params':['secret-bad',");
    say(pair.client, "'method':'m','params':['%s']", text_repeat("secret-long", 200));
    say(pair.server, "'id':99,'result':['secret-unasked']");
    say(pair.server, "'id':1,'result':['secret-broken\xff']");
    hear_eventually(pair.client, "'id':1");
    assert_lacks(
        shell("mcp-sockd status --path $SOCKET && mcp-sockd status --path $SOCKET --json &&"
              "mcp-sockd status"),
        "secret-");
    process_stop(pair.daemon, SIGTERM);
    assert_lacks(file_read(pair.daemon->log), "secret-");
}

TEST(a_stalled_stderr_drops_lines_and_counts_them)
{
    struct pair pair = pair_connect(process_start("mcp-sockd --path $SOCKET -- puppet 2>&1"));
    const char *line = NULL;

    server_log(pair.server, text_repeat(text("%s\n", text_repeat("x", 200)), 10000));
    hear_nothing(pair.client, pair.server);
    do {
        if (!peer_has_input(pair.daemon))
            server_log(pair.server, "one more\n");
        line = peer_read_line(pair.daemon);
    } while (!strstr(line, "dropped"));
    ck_assert_ptr_nonnull(strpbrk(line, "123456789"));
}

TEST(a_closed_stderr_is_harmless)
{
    struct pair pair = pair_connect(process_start("mcp-sockd --path $SOCKET -- puppet 2>&1"));

    peer_close(pair.daemon);
    server_log(pair.server, text_repeat("nobody reads this\n", 20000));
    hear_nothing(pair.client, pair.server);
    proc_await_rest(pair.daemon->pid, 20);
    ck_assert_int_eq(process_stop(pair.daemon, SIGTERM), 0);
}

TEST(the_trace_records_every_message)
{
    umask(0);
    struct pair pair = pair_serve("--trace trace.jsonl");

    say(pair.client, "'method':'test/up'");
    hear(pair.server, "'method':'test/up'");
    say_raw(pair.server, "not \xff JSON\n");
    say(pair.server, "'method':'test/down'");
    hear(pair.client, "'method':'test/down'");
    process_stop(pair.daemon, SIGTERM);
    char *rest = file_read("trace.jsonl");
    const char *directions[2] = {NULL, NULL};

    for (const char *line; *(line = strsep(&rest, "\n"));) {
        const json_t *record = json_loads(line, 0, NULL);

        assert_json(record,
                    "{'time':'<any>','direction':'<any>','client':'<any>','server':'<any>'}");
        if (strstr(line, "test/up") || strstr(line, "test/down"))
            directions[strstr(line, "test/up") != NULL] = json_text_at(record, "direction");
    }
    ck_assert(directions[0] && directions[1]);
    ck_assert_str_ne(directions[0], directions[1]);
    ck_assert_uint_eq(file_mode("trace.jsonl"), 0600);
}

TEST(a_trace_file_that_was_open_to_others_is_closed_to_them)
{
    file_write("trace.jsonl", "");
    serve("--trace trace.jsonl");
    ck_assert_uint_eq(file_mode("trace.jsonl"), 0600);
}

TEST(a_log_file_is_private_and_bounded)
{
    struct pair pair = pair_serve("--log-file state/daemon.txt");

    server_log(pair.server, text_repeat(text("%s\n", text_repeat("x", 200)), 30000));
    server_log(pair.server, "the last line\n");
    process_stop(pair.daemon, SIGTERM);
    const char *kept = shell("cat state/*");

    assert_contains(kept, "the last line");
    ck_assert_uint_lt(strlen(kept), 3 << 20);
    ck_assert_uint_eq(file_mode("state/daemon.txt"), 0600);
}

TEST(a_server_may_close_its_stderr)
{
    struct peer *daemon = process_start("mcp-sockd --path $SOCKET -- sh -c 'exec puppet 2>&1'");
    struct pair pair = pair_connect(daemon);

    proc_await_rest(daemon->pid, 20);
    hear_nothing(pair.client, pair.server);
}

TEST(the_lines_of_a_pretty_printed_message_are_not_shown_as_banners)
{
    struct pair pair = pair_serve("");

    say_raw(pair.server, "{\n  'text': 'secret',\n'more': 'secret'\n}\nthe end\n");
    log_await(pair.daemon, "the end");
    assert_lacks(file_read(pair.daemon->log), "secret");
}
