/* Sharing: a client that floods, stops reading, sends garbage or dies costs the others nothing. */
#include "harness/mcp.h"

enum {
    FLOOD_LINES = 2000,
    FLOOD_PADDING = 8192,
};

static char *flood_make(void)
{
    const char *padding = text_repeat("x", FLOOD_PADDING);
    char *flood = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&flood, &size);

    for (int id = 0; id < FLOOD_LINES; id++)
        fprintf(stream, "{'jsonrpc':'2.0','id':%d,'method':'flood','params':{'x':'%s'}}\n", id,
                padding);
    fclose(stream);
    return text_requote(flood);
}

TEST(garbage_never_reaches_the_server)
{
    struct party p = party_start("--max-line-bytes 1K", "{}");
    json_t *call = call_open(p.b, p.server, "1");

    say_raw(p.a, "not JSON\n[{'jsonrpc':'2.0','id':1,'method':'m'}]\n");
    hear(p.a, "'error':{'code':-32700}");
    hear(p.a, "'error':{'code':-32600}");
    say(p.a, "'id':1,'method':'m','params':{'x':'%s'}", text_repeat("x", 2000));
    hear(p.a, "'id':1,'error':{'data':{'reason':'line_too_long'}}");
    say(p.a, "'id':%s,'result':{}", json_text_at(call, "id"));
    hear_nothing(p.a, p.server);
    call_finish(p.b, p.server, call, "1");
}

TEST(half_a_line_holds_nobody_up)
{
    struct party p = party_start("", "{}");

    say_raw(p.a, "{'jsonrpc':'2.0','id':1,'method':'m','params':{'x':'%s",
            text_repeat("x", 1 << 20));
    hear_nothing(p.b, p.server);
    client_leave(p.a);
    hear_nothing(p.b, p.server);
}

TEST(a_line_that_would_deafen_the_server_is_refused)
{
    struct party p = party_start("", "{}");

    say(p.a, "'id':1,'method':'m','params':{'x':'%s'}", text_repeat("x", 9 << 20));
    hear(p.a, "'id':1,'error':{'code':-32600,'data':{'reason':'line_too_long'}}");
    reply(p.server, call_open(p.b, p.server, "1"), "{'x':'%s'}", text_repeat("x", 10 << 20));
    hear(p.b, "'id':1,'result':{}");
}

TEST(a_limit_that_was_set_holds_toward_the_server)
{
    struct party p = party_start("--max-line-bytes 16M", "{}");

    say(p.a, "'id':1,'method':'m','params':{'x':'%s'}", text_repeat("x", 9 << 20));
    hear(p.server, "'method':'m'");
}

TEST(a_client_at_its_limit_holds_nobody_up)
{
    struct party p = party_start("--max-in-flight 4", "{}");
    const char *flood = flood_make();

    ck_assert_uint_lt(peer_offer(p.a, flood, strlen(flood)), strlen(flood));
    for (int i = 0; i < 4; i++)
        hear(p.server, "'method':'flood'");
    hear_nothing(p.b, p.server);
}

TEST(a_client_that_does_not_read_is_not_served_but_the_others_are)
{
    struct party p = party_start("", "{}");

    reply(p.server, call_open(p.a, p.server, "1"), "{'x':'%s'}", text_repeat("x", 8 << 20));
    hear_nothing(p.b, p.server);
    say_call(p.a, "2");
    hear_nothing(p.b, p.server);
    hear_nothing(p.b, p.server);
    hear(p.a, "'id':1,'result':{}");
    call_finish(p.a, p.server, hear_call(p.server), "2");
}

TEST(a_client_whose_backlog_grows_too_long_is_disconnected)
{
    struct party p = party_start("--max-line-bytes 256K", "{}");
    json_t *call = call_open(p.a, p.server, "1");
    const char *message = text_repeat("x", 200 << 10);

    for (int i = 0; i < 16; i++)
        say_progress(p.server, call, message);
    hear_cancel(p.server, call);
    hear_nothing(p.b, p.server);
    assert_json(daemon_status(), "{'clients':[{}]}");
    log_await(p.daemon, "warning");
}

TEST(clients_take_turns_when_the_servers_input_is_full)
{
    struct party p = party_start("--max-in-flight 10000", "{}");
    const char *flood = flood_make();
    size_t size = strlen(flood);
    size_t sent = peer_offer(p.a, flood, size);
    size_t ahead = sent / FLOOD_PADDING;

    ck_assert_uint_lt(ahead, FLOOD_LINES / 4);
    say_call(p.b, "1");
    for (size_t heard = 0; json_matches(hear(p.server, ""), "{'method':'flood'}"); heard++) {
        ssize_t count = write(p.a->out, flood + sent, size - sent);

        sent += count > 0 ? (size_t)count : 0;
        ck_assert_uint_lt(heard, 2 * ahead);
    }
    assert_contains(p.server->line, "tools/call");
}
