/* Flow control: the in-flight limit, its queue, and sources that wait for their destinations. */
#include <sys/ioctl.h>
#include <sys/socket.h>

#include "harness/pair.h"

#define NUMBERED_NOTE "'method':'test/note','params':{'n':%d}"

/* A response passes the queue, and so shows that no request was let through before it. */
static void assert_requests_wait(struct pair pair)
{
    say(pair.server, "'id':'still there','method':'ping'");
    reply(pair.client, hear(pair.client, "'id':'still there'"), "{}");
    hear(pair.server, "'id':'still there','result':{}");
}

TEST(requests_over_the_limit_wait_in_order_and_responses_pass_them)
{
    struct pair pair = pair_serve("--max-in-flight 2");

    for (int id = 1; id <= 4; id++)
        say(pair.client, "'id':%d,'method':'m'", id);
    hear(pair.server, "'id':1");
    hear(pair.server, "'id':2");
    for (int id = 2; id <= 3; id++) {
        assert_requests_wait(pair);
        say(pair.server, "'id':%d,'result':{}", id);
        hear(pair.client, "'id':%d", id);
        hear(pair.server, "'id':%d", id + 1);
    }
}

TEST(a_notification_does_not_overtake_a_waiting_request)
{
    struct pair pair = pair_serve("--max-in-flight 1");
    const json_t *first = pair_call(pair, "1");

    say_call(pair.client, "2");
    say(pair.client, "'method':'test/note'");
    assert_requests_wait(pair);
    reply(pair.server, first, "{}");
    hear(pair.server, "'id':2");
    hear(pair.server, "'method':'test/note'");
}

TEST(the_default_is_256_in_flight)
{
    struct pair pair = pair_serve("");

    for (int id = 0; id < 256; id++)
        pair_call(pair, text("%d", id));
    say(pair.client, "'id':256,'method':'m'");
    assert_requests_wait(pair);
}

TEST(a_cancellation_passes_the_queue_and_frees_a_place)
{
    struct pair pair = pair_serve("--max-in-flight 1");

    pair_call(pair, "1");
    say(pair.client, "'id':2,'method':'m'");
    say(pair.client, "'id':3,'method':'m'");
    say(pair.client, "'id':3,'method':'m'");
    hear(pair.client, "'id':'<absent>','error':{'code':-32600}");
    say(pair.client, PAIR_CANCELLED("2"));
    say(pair.client, PAIR_CANCELLED("1"));
    hear(pair.server, PAIR_CANCELLED("1"));
    hear(pair.server, "'id':3");
}

TEST(a_client_with_a_full_queue_is_not_read_and_loses_nothing)
{
    struct pair pair = pair_serve("--max-in-flight 1");
    int count = peer_flood(pair.client, "'id':%d,'method':'m'");

    proc_await_rest(pair.daemon->pid, 20);
    for (int id = 0; id < count; id++) {
        reply(pair.server, hear(pair.server, "'id':%d", id), "{}");
        hear(pair.client, "'id':%d,'result':{}", id);
    }
}

TEST_LOOP(a_source_waits_for_its_destination_and_others_do_not, 2)
{
    struct pair pair = pair_serve("--max-line-bytes 64K");
    struct peer *source = _i ? pair.server : pair.client;
    struct peer *destination = _i ? pair.client : pair.server;
    int count = peer_flood(source, NUMBERED_NOTE);

    pair_connect(pair.daemon);
    proc_await_rest(pair.daemon->pid, 20);
    for (int n = 0; n < count; n++)
        hear(destination, NUMBERED_NOTE, n);
    hear_nothing(pair.client, pair.server);
}

TEST_LOOP(a_peer_that_does_not_read_its_errors_is_not_read, 2)
{
    struct pair pair = pair_serve("");
    struct peer *peer = _i ? pair.server : pair.client;
    int count = peer_flood(peer, text("'id':'%%d%s','method':false", text_repeat("x", 900)));

    for (int n = 0; n < count; n++)
        hear(peer, "'id':'~%dx','error':{}", n);
}

TEST(a_server_that_reads_its_errors_still_waits_for_a_client_that_does_not_read)
{
    struct pair pair = pair_serve("");
    const char *burst =
        text("{\"jsonrpc\":\"2.0\",\"method\":\"test/note\",\"params\":{\"x\":\"%s\"}}\n%s",
             text_repeat("x", 30000), text_repeat("{\"id\":1,\"method\":1}\n", 4000));
    static char errors[1 << 20];

    for (int bursts = 0, unread = 0; !unread; bursts++) {
        require(bursts < 100, "the server was read without bound");
        proc_freeze(pair.daemon->pid);
        peer_write(pair.server, burst, strlen(burst));
        kill(pair.daemon->pid, SIGCONT);
        do
            proc_await_rest(pair.daemon->pid, 2);
        while (recv(pair.server->in, errors, sizeof errors, MSG_DONTWAIT) > 0);
        ck_assert_int_eq(ioctl(pair.server->out, TIOCOUTQ, &unread), 0);
    }
    hear(pair.client, "'method':'test/note'");
}

TEST(the_requests_of_a_server_are_bounded_too)
{
    struct pair pair = pair_serve("--max-in-flight 4");
    int asked = 0;

    /* Each is passed on or refused; only a refusal keeps the table from growing. */
    while (!peer_has_input(pair.server)) {
        require(asked < 20000, "the daemon holds %d unanswered requests", asked);
        say(pair.server, "'id':%d,'method':'ping'", asked++);
        say(pair.server, "'method':'test/marker'");
        hear_eventually(pair.client, "'method':'test/marker'");
    }
    hear(pair.server, "'id':'<any>','error':{'code':-32603}");
}

TEST(a_client_that_never_pauses_does_not_starve_another)
{
    struct pair pair = pair_serve("");
    struct peer *noisy = client_connect();
    const char *blanks = text_repeat("\n", 1 << 16);

    peer_write(noisy, blanks, 1 << 16);
    if (fork() == 0) {
        fcntl(noisy->out, F_SETFL, 0);
        while (write(noisy->out, blanks, 1 << 16) > 0)
            continue;
        _exit(0);
    }
    for (int i = 0; i < 10; i++)
        hear_nothing(pair.client, pair.server);
}

TEST(a_server_whose_input_is_full_can_still_ask_and_answer)
{
    struct pair pair = pair_serve("");
    const json_t *call = pair_call(pair, "'call'");

    peer_flood(pair.client, NUMBERED_NOTE);
    for (int id = 0; id < 70; id++) {
        say(pair.server, "'id':%d,'method':'ping'", id);
        hear(pair.client, "'id':%d,'method':'ping'", id);
    }
    reply(pair.server, call, "{}");
    hear(pair.client, "'id':'call','result':{}");
}

/* The stream takes the only place, so each request times out in the queue. */
TEST(timeouts_make_no_room_for_a_client_that_does_not_read)
{
    serve("--request-timeout 1ms --max-in-flight 1 --max-line-bytes 64K");
    struct peer *client = client_connect();

    say(client, "'id':'s','method':'subscriptions/listen','params':{" MODERN_META "}");
    peer_flood(client, "'id':%d,'method':'m'");
    hear(client, "'error':{'data':{'reason':'timeout'}}");
}

TEST(cancellations_wait_for_a_server_that_does_not_read)
{
    enum {
        CALLS = 3000
    };
    struct pair pair = pair_serve("--max-in-flight %d", CALLS);

    for (int id = 0; id < CALLS; id++)
        pair_call(pair, text("%d", id));
    ck_assert_int_lt(peer_flood(pair.client, PAIR_CANCELLED("%d")), CALLS);
}

TEST(a_client_with_a_full_queue_is_read_again_for_its_answer)
{
    struct pair pair = pair_serve("--max-in-flight 1");

    pair_call(pair, "'open'");
    peer_flood(pair.client, "'id':%d,'method':'m'");
    assert_requests_wait(pair);
}
