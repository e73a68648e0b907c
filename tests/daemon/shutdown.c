/* Stopping the daemon with a signal. */
#include "harness/pair.h"

static const int signals[] = {SIGTERM, SIGINT};

TEST_LOOP(open_requests_are_cancelled_and_fail, COUNT(signals))
{
    struct pair pair = pair_serve("");
    struct peer *silent = client_connect();

    pair_call(pair, "1");
    kill(pair.daemon->pid, signals[_i]);
    hear_failure(pair.client, "1", "shutdown");
    hear_end(pair.client);
    hear_end(silent);
    hear(pair.server, PAIR_CANCELLED("1"));
    hear_end(pair.server);
    ck_assert_int_eq(process_wait(pair.daemon), 0);
    ck_assert_int_eq(proc_state(pair.server->pid), 0);
    ck_assert_str_eq(shell("ls -A run"), "");
}

TEST(a_stream_gets_its_closing_result_and_then_a_cancellation)
{
    struct pair pair = pair_serve("");

    pair_listen(pair, "'s'");
    kill(pair.daemon->pid, SIGTERM);
    hear(pair.client, "'id':'s','result':{'resultType':'complete'," PAIR_SUBSCRIPTION("'s'") "}");
    hear(pair.client, "'method':'notifications/cancelled',"
                      "'params':{'requestId':'s','reason':'server shutdown'}");
    hear_end(pair.client);
}

TEST(what_is_buffered_is_flushed)
{
    struct pair pair = pair_serve("--grace 1h");

    reply(pair.server, pair_call(pair, "1"), "{'text':'%s'}", text_repeat("x", 4 << 20));
    eventually(peer_has_input(pair.client));
    kill(pair.daemon->pid, SIGTERM);
    eventually(!file_exists(socket_path));
    ck_assert_uint_gt(strlen(peer_read_line(pair.client)), 4 << 20);
    hear_end(pair.client);
    ck_assert_int_eq(process_wait(pair.daemon), 0);
}

TEST(peers_that_do_not_read_cannot_hold_the_daemon)
{
    struct pair pair = pair_serve("--grace 50ms");

    server_order(pair.server, PUPPET_SURVIVE_EOF);
    say(pair.client, "'method':'m','params':['%s']", text_repeat("x", 2 << 20));
    eventually(peer_has_input(pair.server));
    say(pair.server, "'method':'m','params':['%s']", text_repeat("x", 2 << 20));
    eventually(peer_has_input(pair.client));
    ck_assert_int_eq(process_stop(pair.daemon, SIGTERM), 0);
    ck_assert_int_eq(proc_state(pair.server->pid), 0);
}

TEST(the_socket_goes_first_and_a_second_signal_kills_the_servers)
{
    struct pair pair = pair_serve("--grace 1h");

    server_order(pair.server, PUPPET_SURVIVE_EOF);
    server_order(pair.server, PUPPET_SURVIVE_SIGTERM);
    server_order(pair.server, PUPPET_FORK);
    struct peer *descendant = server_accept();

    kill(pair.daemon->pid, SIGTERM);
    hear_end(pair.server);
    ck_assert(!file_exists(socket_path));
    proc_await_rest(pair.daemon->pid, 20);
    ck_assert_int_eq(process_stop(pair.daemon, SIGINT), 0);
    eventually(!proc_is_alive(pair.server->pid) && !proc_is_alive(descendant->pid));
}

TEST(a_successor_can_start_while_the_servers_stop)
{
    struct pair old = pair_serve("--grace 1h");

    server_order(old.server, PUPPET_SURVIVE_EOF);
    kill(old.daemon->pid, SIGTERM);
    hear_end(old.server);
    struct peer *successor = serve("");

    server_exit(old.server, 0);
    ck_assert_int_eq(process_wait(old.daemon), 0);
    pair_connect(successor);
    assert_json(daemon_status(), "{'pid':%d}", successor->pid);
}

TEST(queued_requests_fail_too_and_reach_no_server)
{
    struct pair pair = pair_serve("--max-in-flight 1");

    pair_call(pair, "1");
    say_call(pair.client, "2");
    eventually(json_matches(daemon_status(), "{'clients':[{'queued':1}]}"));
    kill(pair.daemon->pid, SIGTERM);
    hear_failure(pair.client, "1", "shutdown");
    hear_failure(pair.client, "2", "shutdown");
    hear(pair.server, PAIR_CANCELLED("1"));
    hear_end(pair.server);
}

TEST(signals_work_whatever_the_parent_left_blocked_or_ignored)
{
    struct pair pair =
        pair_connect(process_start("env --block-signal=TERM,CHLD --ignore-signal=TERM,CHLD "
                                   "mcp-sockd --path $SOCKET -- puppet"));

    pair_call(pair, "1");
    server_exit(pair.server, 42);
    hear(pair.client, "'id':1,'error':{'message':'~42'}");
    ck_assert_int_eq(process_stop(pair.daemon, SIGTERM), 0);
}
