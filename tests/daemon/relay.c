/* The main job: each client gets a server of its own, and messages pass as the bytes they were. */
#include "harness/pair.h"

TEST_LOOP(a_legacy_session_passes_with_its_own_ids, 2)
{
    struct pair pair = pair_initialize(serve(_i ? "--pipes" : ""));

    assert_json(pair_call(pair, "'call'"),
                "{'id':'call','params':{'_meta':{'progressToken':'call'}}}");
    say(pair.server, PAIR_PROGRESS("'call'"));
    hear(pair.client, PAIR_PROGRESS("'call'"));
    say(pair.server, "'id':0,'method':'roots/list'");
    reply(pair.client, hear(pair.client, "'id':0,'method':'roots/list'"), "{'roots':[]}");
    hear(pair.server, "'id':0,'result':{'roots':[]}");
    say(pair.server, "'id':'call','error':{'code':-1,'message':'no'}");
    hear(pair.client, "'id':'call','error':{'code':-1,'message':'no'}");
}

TEST(a_modern_session_passes_with_its_own_ids)
{
    struct pair pair = {.daemon = serve(""), .client = client_connect()};

    say(pair.client, "'id':'probe','method':'server/discover','params':{" MODERN_META "}");
    pair.server = server_accept();
    reply(pair.server, hear(pair.server, "'id':'probe'"), "{'supportedVersions':['2026-07-28']}");
    hear(pair.client, "'id':'probe','result':{'supportedVersions':['2026-07-28']}");
    pair_listen(pair, "'stream'");
    say(pair.server,
        "'method':'notifications/tools/list_changed','params':{" PAIR_SUBSCRIPTION("'stream'") "}");
    hear(pair.client, "'params':{" PAIR_SUBSCRIPTION("'stream'") "}");
}

TEST(each_client_has_its_own_server)
{
    struct pair first = pair_serve("");
    struct pair second = pair_connect(first.daemon);

    pair_call(first, "1");
    pair_call(second, "1");
    say(second.server, "'id':1,'result':{'for':'second'}");
    say(first.server, "'id':1,'result':{'for':'first'}");
    hear(first.client, "'id':1,'result':{'for':'first'}");
    hear(second.client, "'id':1,'result':{'for':'second'}");
}

TEST(a_server_starts_at_the_first_message_and_not_before)
{
    struct peer *daemon = serve("");
    struct peer *client = client_connect();

    say_raw(client, "\nnot a message\n");
    hear(client, "'error':{'code':-32700}");
    ck_assert_int_eq(proc_children(daemon->pid, NULL, 0), 0);
    say(client, "'method':'test/note'");
    hear(server_accept(), "'method':'test/note'");
}

TEST(the_same_id_may_be_open_in_both_directions)
{
    struct pair pair = pair_serve("");

    pair_call(pair, "1");
    say(pair.server, "'id':1,'method':'ping'");
    reply(pair.client, hear(pair.client, "'id':1,'method':'ping'"), "{'from':'client'}");
    reply(pair.server, hear(pair.server, "'result':{'from':'client'}"), "{'from':'server'}");
    hear(pair.client, "'id':1,'result':{'from':'server'}");
}

static void assert_passes(struct peer *from, struct peer *to, const char *line)
{
    say_raw(from, "%s\n", line);
    hear_raw(to, "%s", line);
}

static const char *const payloads[] = {
    "[123456789012345678901234567890,1e999,-0,0.10,1E+2]",
    "[NaN,Infinity,-Infinity]",
    "{'\\u0000':'\\u0000\\ud800 \\udc00\\/'}",
    "{ 'z' :\t1 ,  'a':2, 'z':3 }",
    "'h\xc3\xa9 \xe6\x97\xa5\xe6\x9c\xac \xf0\x9f\x98\x80 \xe2\x80\xa8 \xef\xbb\xbf \x7f'",
    "['\\\\','\\\\\\'','}]\\',\\'id\\':9']",
    "{'id':2,'method':'nested','result':{'id':null},'progressToken':[]}",
};

TEST_LOOP(payload_bytes_are_never_changed, COUNT(payloads))
{
    struct pair pair = pair_serve("");

    assert_passes(
        pair.client, pair.server,
        text(" { 'method' : 'm', 'params':{'v':%s},'jsonrpc':'2.0','id':1 } ", payloads[_i]));
    assert_passes(pair.server, pair.client,
                  text("{'result':{'v':%s},'extra':[],'jsonrpc':'2.0','id':1}", payloads[_i]));
}

TEST(nesting_within_the_limit_passes)
{
    struct pair pair = pair_serve("");

    assert_passes(pair.client, pair.server,
                  text("{'jsonrpc':'2.0','method':'m','params':%s%s}", text_repeat("[", 1023),
                       text_repeat("]", 1023)));
}

TEST_LOOP(a_large_line_passes_both_ways, 2)
{
    struct pair pair = pair_serve(_i ? "--pipes" : "");
    const char *large = text_repeat("a\\'\xc3\xa9\\\\", 1 << 20);

    assert_passes(pair.client, pair.server,
                  text("{'jsonrpc':'2.0','method':'m','params':{'v':'%s'},'id':1}", large));
    assert_passes(pair.server, pair.client,
                  text("{'jsonrpc':'2.0','result':{'v':'%s'},'id':1}", large));
}

static const char *const equal_ids[][2] = {
    {"'id':'a\\/b'", "'id':'a/b'"},
    {"'id':1.0", "'id':1"},
    {"'id':1e2", "'id':100"},
    {"'\\u0069d':5", "'id':5"},
    {"'id':'\\ud83d\\ude00'", "'i\\u0064':'\xf0\x9f\x98\x80'"},
};

/* A server's exit shows which requests the daemon still holds to be open. */
TEST_LOOP(keys_and_ids_are_compared_by_value, COUNT(equal_ids))
{
    struct pair pair = pair_serve("");

    assert_passes(pair.client, pair.server,
                  text("{'jsonrpc':'2.0',%s,'method':'m'}", equal_ids[_i][0]));
    say(pair.server, "%s,'result':{}", equal_ids[_i][1]);
    hear(pair.client, "%s,'result':{}", equal_ids[_i][1]);
    server_exit(pair.server, 0);
    hear_end(pair.client);
}

TEST(ids_that_look_alike_are_different)
{
    struct pair pair = pair_serve("");
    const char *ids[] = {"0",
                         "''",
                         "1",
                         "'1'",
                         "'0'",
                         "-1",
                         "9007199254740992",
                         "9007199254740993",
                         "'a\\u0000b'",
                         "'a\\u0000c'",
                         text("'%sa'", text_repeat("x", 1021)),
                         text("'%sb'", text_repeat("x", 1021))};

    for (int i = 0; i < COUNT(ids); i++)
        assert_json(pair_call(pair, ids[i]), "{'id':%s}", ids[i]);
    for (int i = COUNT(ids) - 1; i >= 0; i--)
        assert_passes(pair.server, pair.client,
                      text("{'jsonrpc':'2.0','id':%s,'result':{}}", ids[i]));
}

#define NOTE "{'jsonrpc':'2.0','method':'m'}"

static const char *const framings[][2] = {
    {NOTE "\r\n", NOTE},
    {"\n\r\n \t\n" NOTE "\n\n", NOTE},
    {"\xef\xbb\xbf" NOTE "\n", NOTE},
    {"{'jsonrpc':'2.0',\r'method':'m','params':[1,\r2]}\n",
     "{'jsonrpc':'2.0', 'method':'m','params':[1, 2]}"},
};

TEST_LOOP(lenient_framing_goes_out_plain, COUNT(framings))
{
    struct pair pair = pair_serve("");

    say_raw(pair.client, "%s", framings[_i][0]);
    hear_raw(pair.server, "%s", framings[_i][1]);
    say_raw(pair.server, "%s", framings[_i][0]);
    hear_raw(pair.client, "%s", framings[_i][1]);
    hear_nothing(pair.client, pair.server);
}

TEST(a_last_line_needs_no_line_end)
{
    struct pair pair = pair_serve("");

    say_raw(pair.client, "{'jsonrpc':'2.0','id':1,'method':'m'}");
    peer_half_close(pair.client);
    hear(pair.server, "'id':1");
    say_raw(pair.server, "{'jsonrpc':'2.0','id':1,'result':{}}");
    server_exit(pair.server, 0);
    hear(pair.client, "'id':1,'result':{}");
    hear_end(pair.client);
}

/* A round trip of another client after each byte makes the daemon read it alone. */
TEST(a_line_may_arrive_a_byte_at_a_time)
{
    struct pair pair = pair_serve("");
    struct pair other = pair_connect(pair.daemon);
    const char *line = text_requote(
        text("{'jsonrpc':'2.0','\\u0069d':12,'method':'m','params':['\xf0\x9f\x98\x80\\\\\\'']}"));

    for (const char *byte = text("\xef\xbb\xbf%s\r\n", line); *byte; byte++) {
        peer_write(pair.client, byte, 1);
        hear_nothing(other.client, other.server);
    }
    hear_raw(pair.server, "%s", line);
}
