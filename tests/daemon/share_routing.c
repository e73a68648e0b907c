/* Sharing: where a server's notifications go. */
#include "harness/mcp.h"

#define UNSUBSCRIBE "'method':'resources/unsubscribe','params':{'uri':'x:1'}"
#define LOG(level, data)                                                                           \
    "'method':'notifications/message','params':{'level':'" level "','data':'" data "'}"
#define TASK_STATUS "'method':'notifications/tasks/status','params':{'taskId':'T'}"
#define RELATED_TASK "'_meta':{'io.modelcontextprotocol/related-task':{'taskId':'T'}}"

/* A request that the daemon may answer itself or pass on. Returns what the server saw, or NULL. */
static json_t *request_settle(struct peer *client, struct peer *server, const char *members)
{
    json_t *request = NULL;

    say(client, "'id':'settle',%s", members);
    eventually(peer_has_input(client) || peer_has_input(server));
    if (peer_has_input(server)) {
        request = hear(server, "");
        reply(server, request, "{}");
    }
    hear(client, "'id':'settle','result':{}");
    return request;
}

TEST(an_update_reaches_the_subscribers_of_its_uri)
{
    struct party p = party_start("", "{}");

    request_through(p.a, p.server, SUBSCRIBE);
    request_through(p.b, p.server, "'method':'resources/subscribe','params':{'uri':'x:2'}");
    say(p.server, UPDATED);
    hear(p.a, UPDATED);
    party_hear_nothing(&p);
}

TEST_LOOP(the_server_unsubscribes_when_the_last_subscriber_goes, 2)
{
    struct party p = party_start("", "{}");

    request_through(p.a, p.server, SUBSCRIBE);
    request_settle(p.b, p.server, SUBSCRIBE);
    request_settle(p.b, p.server, SUBSCRIBE);
    say(p.server, UPDATED);
    hear(p.a, UPDATED);
    hear(p.b, UPDATED);
    ck_assert_ptr_null(request_settle(p.a, p.server, UNSUBSCRIBE));
    ck_assert_ptr_null(request_settle(p.a, p.server, UNSUBSCRIBE));
    say(p.server, UPDATED);
    hear(p.b, UPDATED);
    party_hear_nothing(&p);
    if (_i)
        peer_close(p.b);
    else
        say(p.b, "'id':1," UNSUBSCRIBE);
    hear(p.server, UNSUBSCRIBE);
}

TEST(a_refused_subscription_does_not_count)
{
    struct party p = party_start("", "{}");

    say(p.a, "'id':1," SUBSCRIBE);
    say(p.server, "'id':%s,'error':{'code':-32002,'message':'no'}",
        json_text_at(hear(p.server, SUBSCRIBE), "id"));
    hear(p.a, "'id':1,'error':{'code':-32002}");
    request_through(p.b, p.server, SUBSCRIBE);
    say(p.server, UPDATED);
    hear(p.b, UPDATED);
    party_hear_nothing(&p);
}

static json_t *task_create(const struct party *p)
{
    say(p->a, "'id':1,'method':'tools/call',"
              "'params':{'name':'t','task':{},'_meta':{'progressToken':'p'}}");
    json_t *request = hear_call(p->server);

    reply(p->server, request, "{'task':{'taskId':'T','status':'working'}}");
    hear(p->a, "'id':1,'result':{'task':{'taskId':'T'}}");
    return request;
}

TEST(what_names_a_task_goes_to_the_client_that_was_given_it)
{
    struct party p = party_start("", "{'elicitation':{}}");
    json_t *request = task_create(&p);
    json_t *of_b = call_open(p.b, p.server, "1");

    say(p.server, TASK_STATUS);
    hear(p.a, TASK_STATUS);
    say_progress(p.server, request, "after the response");
    hear(p.a, "'params':{'progressToken':'p'}");
    say(p.server, "'id':0,'method':'elicitation/create','params':{" RELATED_TASK "}");
    reply(p.a, hear(p.a, "'method':'elicitation/create'"), "{}");
    hear(p.server, "'id':0,'result':{}");
    call_finish(p.b, p.server, of_b, "1");
}

TEST(a_task_follows_the_client_that_last_named_it)
{
    struct party p = party_start("", "{}");

    task_create(&p);
    request_through(p.b, p.server, "'method':'tasks/get','params':{'taskId':'T'}");
    say(p.server, TASK_STATUS);
    hear(p.b, TASK_STATUS);
    party_hear_nothing(&p);
}

TEST(an_early_status_waits_for_the_response_that_names_its_task)
{
    struct party p = party_start("", "{}");
    json_t *request = call_open(p.b, p.server, "1");

    call_open(p.a, p.server, "1");
    say(p.server, TASK_STATUS);
    party_hear_nothing(&p);
    reply(p.server, request, "{'task':{'taskId':'T'}}");
    hear(p.b, TASK_STATUS);
    hear(p.b, "'id':1,'result':{}");
    party_hear_nothing(&p);
}

TEST(tasks_cannot_be_listed)
{
    serve("--shared");
    struct peer *client = client_connect();

    say_initialize(client, LEGACY_VERSION, "{}");
    struct peer *server = server_accept();

    answer_initialize(server, hear(server, ""), "{'tasks':{'list':{},'cancel':{}}}");
    assert_json(handshake_finish(client),
                "{'capabilities':{'tasks':{'list':'<absent>','cancel':{}}}}");
    hear(server, INITIALIZED);
    say(client, "'id':1,'method':'tasks/list'");
    hear(client, "'id':1,'error':{}");
    hear_nothing(client, server);
}

/* The id is given in a request, or in the error that asks for one. */
TEST_LOOP(a_finished_elicitation_is_told_to_the_client_that_was_given_it, 2)
{
    const char *elicitation = "{'mode':'url','elicitationId':'E'}";
    struct party p = party_start("", "{'elicitation':{'url':{}}}");
    json_t *call = call_open(p.b, p.server, "1");

    if (_i) {
        say(p.server, "'id':0,'method':'elicitation/create','params':%s", elicitation);
        reply(p.b, hear(p.b, "'method':'elicitation/create'"), "{}");
        hear(p.server, "'id':0");
        call_finish(p.b, p.server, call, "1");
    } else {
        say(p.server, "'id':%s,'error':{'code':-32042,'message':'m','data':{'elicitations':[%s]}}",
            json_text_at(call, "id"), elicitation);
        hear(p.b, "'id':1,'error':{'code':-32042}");
    }
    say(p.server, "'method':'notifications/elicitation/complete','params':{'elicitationId':'E'}");
    hear(p.b, "'method':'notifications/elicitation/complete'");
    party_hear_nothing(&p);
}

TEST(a_log_message_goes_to_the_only_caller_at_its_level)
{
    struct party p = party_start("", "{}");

    request_settle(p.a, p.server, SET_LEVEL("warning"));
    request_settle(p.b, p.server, SET_LEVEL("debug"));
    json_t *call = call_open(p.a, p.server, "1");

    say(p.server, LOG("info", "too fine"));
    say(p.server, LOG("error", "wanted"));
    hear(p.a, LOG("error", "wanted"));
    call_finish(p.a, p.server, call, "1");
    party_hear_nothing(&p);
}

TEST_LOOP(a_log_message_with_no_single_caller_goes_to_the_daemons_log, 2)
{
    struct party p = party_start("", "{}");

    request_settle(p.a, p.server, SET_LEVEL("debug"));
    request_settle(p.b, p.server, SET_LEVEL("debug"));
    if (_i) {
        call_open(p.a, p.server, "1");
        call_open(p.b, p.server, "1");
    }
    say(p.server, LOG("error", "whose is this"));
    log_await(p.daemon, "whose is this");
    party_hear_nothing(&p);
}

TEST(the_only_client_ever_gets_log_messages_without_a_call)
{
    serve("--shared");
    struct peer *client = client_connect();
    struct peer *server = handshake(client, "{}");

    request_settle(client, server, SET_LEVEL("info"));
    say(server, LOG("info", "yours"));
    hear(client, LOG("info", "yours"));
}

TEST(the_server_is_set_to_the_most_verbose_level)
{
    struct party p = party_start("", "{}");

    assert_json(request_settle(p.a, p.server, SET_LEVEL("error")), "{" SET_LEVEL("error") "}");
    assert_json(request_settle(p.b, p.server, SET_LEVEL("debug")), "{" SET_LEVEL("debug") "}");
    json_t *seen = request_settle(p.a, p.server, SET_LEVEL("warning"));

    ck_assert(!seen || json_matches(seen, "{" SET_LEVEL("debug") "}"));
    party_hear_nothing(&p);
}

TEST_LOOP(a_modern_client_gets_log_messages_only_on_a_request_that_asked, 2)
{
    struct party p = party_start_modern("");

    say(p.a, "'id':1,'method':'tools/call','params':{'name':'t','_meta':{" MODERN_FIELDS "%s}}",
        _i ? ",'io.modelcontextprotocol/logLevel':'warning'" : "");
    json_t *call = hear_call(p.server);

    say(p.server, LOG("info", "too fine"));
    say(p.server, LOG("error", "wanted"));
    if (_i)
        hear(p.a, LOG("error", "wanted"));
    call_finish(p.a, p.server, call, "1");
    hear_nothing_modern(p.b, p.server);
}

TEST_LOOP(other_notifications_reach_every_client_of_that_server, 2)
{
    const char *notification = _i ? TOOLS_CHANGED : "'method':'notifications/custom'";
    struct party p = party_start("", "{}");
    struct peer *outsider = client_connect();
    struct peer *other_server = handshake(outsider, "{'sampling':{}}");

    party_hear_nothing(&p);
    say(p.server, "%s", notification);
    hear(p.a, "%s", notification);
    hear(p.b, "%s", notification);
    hear_nothing(outsider, other_server);
}

TEST(a_modern_client_without_a_stream_gets_no_list_changed)
{
    struct party p = party_start_modern("");

    say(p.server, TOOLS_CHANGED);
    hear_nothing_modern(p.a, p.server);
    hear_nothing_modern(p.b, p.server);
}

TEST(the_daemon_answers_a_servers_ping)
{
    struct party p = party_start("", "{}");

    call_open(p.a, p.server, "1");
    say(p.server, "'id':'p','method':'ping'");
    hear(p.server, "'id':'p','result':{}");
    party_hear_nothing(&p);
}
