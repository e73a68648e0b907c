/* Sharing: a server is told one set of roots in its life. */
#include "harness/mcp.h"

#define CAPABILITIES "{'roots':{'listChanged':true}}"
#define LIST_ROOTS "'method':'roots/list'"
#define ROOTS_CHANGED "'method':'notifications/roots/list_changed'"
#define ALPHA "[{'uri':'file:///alpha'}]"
#define BETA "[{'uri':'file:///beta'}]"

static void client_tell_roots(struct peer *client, const char *roots)
{
    reply(client, hear_past_changes(client, LIST_ROOTS), "{'roots':%s}", roots);
}

static void server_hear_roots(struct peer *server, const char *roots)
{
    hear(server, "'id':'roots','result':{'roots':%s}", roots);
}

static void party_ask_roots(const struct party *p, const char *of_a, const char *of_b)
{
    say(p->server, "'id':'roots'," LIST_ROOTS);
    client_tell_roots(p->a, of_a);
    client_tell_roots(p->b, of_b);
}

/* Both clients are in alpha, and the server knows it. */
static struct party party_start_in_alpha(void)
{
    struct party p = party_start("", CAPABILITIES);

    party_ask_roots(&p, ALPHA, ALPHA);
    server_hear_roots(p.server, ALPHA);
    return p;
}

/* A new server must have these roots before it gets the client's next call. */
static struct peer *call_on_new_server(struct peer *client, const char *roots)
{
    say_call(client, "'moved'");
    struct peer *server = server_accept_restored();

    say(server, "'id':'roots'," LIST_ROOTS);
    server_hear_roots(server, roots);
    call_finish(client, server, hear_call(server), "'moved'");
    return server;
}

TEST(roots_do_not_matter_until_a_server_asks)
{
    struct party p = party_start("", CAPABILITIES);

    call_through(p.a, p.server);
    call_through(p.b, p.server);
    ck_assert(!server_is_waiting());
}

TEST(clients_with_the_same_uris_go_on_sharing)
{
    struct party p = party_start("", CAPABILITIES);

    party_ask_roots(&p, "[{'uri':'file:///alpha','name':'one'}]",
                    "[{'name':'two','uri':'file:\\/\\/\\/alpha'}]");
    server_hear_roots(p.server, ALPHA);
    party_hear_nothing(&p);
}

static const char *const unlike[][2] = {
    {ALPHA, BETA},
    {ALPHA, "[]"},
    {"[{'uri':'file:///1'},{'uri':'file:///2'}]", "[{'uri':'file:///2'},{'uri':'file:///1'}]"},
};

TEST_LOOP(the_oldest_client_keeps_an_idle_server, COUNT(unlike))
{
    struct party p = party_start("", CAPABILITIES);

    party_ask_roots(&p, unlike[_i][0], unlike[_i][1]);
    server_hear_roots(p.server, unlike[_i][0]);
    call_on_new_server(p.b, unlike[_i][1]);
    call_through(p.a, p.server);
}

TEST(the_client_with_a_call_open_keeps_the_server)
{
    struct party p = party_start("", CAPABILITIES);
    json_t *call = call_open(p.b, p.server, "1");

    party_ask_roots(&p, ALPHA, BETA);
    server_hear_roots(p.server, BETA);
    call_finish(p.b, p.server, call, "1");
    call_on_new_server(p.a, ALPHA);
}

TEST(a_server_with_calls_from_two_projects_is_retired)
{
    struct party p = party_start("", CAPABILITIES);
    json_t *of_a = call_open(p.a, p.server, "1");
    json_t *of_b = call_open(p.b, p.server, "1");

    party_ask_roots(&p, ALPHA, BETA);
    hear(p.server, "'id':'roots','error':{}");
    call_finish(p.a, p.server, of_a, "1");
    call_finish(p.b, p.server, of_b, "1");
    hear_end(p.server);
    say_call(p.a, "2");
    say_call(p.b, "2");
    for (int i = 0; i < 2; i++) {
        struct peer *server = server_accept_restored();

        say(server, "'id':'roots'," LIST_ROOTS);
        bool is_alpha = json_matches(hear(server, ""), "{'result':{'roots':" ALPHA "}}");

        call_finish(is_alpha ? p.a : p.b, server, hear_call(server), "2");
    }
}

TEST(a_call_waits_while_the_roots_are_being_settled)
{
    struct party p = party_start("", CAPABILITIES);

    say(p.server, "'id':'roots'," LIST_ROOTS);
    json_t *question = hear(p.b, LIST_ROOTS);

    say_call(p.b, "1");
    reply(p.b, question, "{'roots':" BETA "}");
    client_tell_roots(p.a, ALPHA);
    server_hear_roots(p.server, ALPHA);
    call_through(p.a, p.server);
    struct peer *server = server_accept_restored();

    say(server, "'id':'roots'," LIST_ROOTS);
    server_hear_roots(server, BETA);
    call_finish(p.b, server, hear_call(server), "1");
}

TEST(a_new_client_is_asked_before_it_is_placed)
{
    struct party p = party_start_in_alpha();
    struct peer *alike = client_join(CAPABILITIES);
    struct peer *other = client_join(CAPABILITIES);

    say_call(alike, "1");
    client_tell_roots(alike, ALPHA);
    call_finish(alike, p.server, hear_call(p.server), "1");
    client_tell_roots(other, BETA);
    call_on_new_server(other, BETA);
    party_hear_nothing(&p);
}

TEST(a_client_whose_roots_change_moves)
{
    struct party p = party_start_in_alpha();

    say(p.a, ROOTS_CHANGED);
    client_tell_roots(p.a, BETA);
    call_on_new_server(p.a, BETA);
    say(p.server, "'id':'roots'," LIST_ROOTS);
    server_hear_roots(p.server, ALPHA);
    hear_nothing(p.b, p.server);
}

TEST(a_change_to_the_same_roots_moves_nobody)
{
    struct party p = party_start_in_alpha();

    say(p.a, ROOTS_CHANGED);
    client_tell_roots(p.a, ALPHA);
    party_hear_nothing(&p);
}

/* The first two refuse, and do not share even with each other. The third stays silent. */
TEST(a_client_that_does_not_tell_gets_a_server_of_its_own)
{
    struct party p = party_start_in_alpha();

    for (int i = 0; i < 3; i++) {
        struct peer *client = client_join(CAPABILITIES);
        const char *id = json_text_at(hear(client, LIST_ROOTS), "id");

        if (i < 2)
            say(client, "'id':%s,'error':{'code':-32603,'message':'no'}", id);
        say_call(client, "1");
        hear_call(server_accept_restored());
    }
    party_hear_nothing(&p);
}

TEST(after_a_crash_the_new_server_has_the_roots_before_the_first_call)
{
    struct party p = party_start_in_alpha();

    call_open(p.a, p.server, "1");
    server_exit(p.server, 1);
    hear_failure(p.a, "1", "server_exited");
    call_through(p.b, call_on_new_server(p.a, ALPHA));
}

static const struct {
    int count;
    size_t size;
} backlogs[] = {{1, 1100000}, {3, 1100000}, {70, 1}};

TEST_LOOP(roots_are_read_from_behind_the_calls_that_wait_for_them, COUNT(backlogs))
{
    struct party p = party_start_in_alpha();
    struct peer *client = client_join(CAPABILITIES);
    const json_t *question = hear(client, LIST_ROOTS);

    for (int id = 0; id < backlogs[_i].count; id++)
        say(client, "'id':%d,'method':'tools/call','params':{'name':'%s'}", id,
            text_repeat("x", backlogs[_i].size));
    reply(client, question, "{'roots':" ALPHA "}");
    for (int id = 0; id < backlogs[_i].count; id++)
        hear_call(p.server);
    ck_assert(!server_is_waiting());
}

TEST(too_many_calls_ahead_of_the_roots_fail_rather_than_run_without_them)
{
    struct party p = party_start_in_alpha();
    struct peer *client = client_join(CAPABILITIES);

    hear(client, LIST_ROOTS);
    for (int id = 0; id < 4096; id++)
        say_call(client, text("%d", id));
    hear_failure(client, "0", "server_unavailable");
    party_hear_nothing(&p);
}

TEST(clients_that_declared_no_roots_are_not_asked_for_them)
{
    struct party p = party_start("", "{}");

    say(p.server, "'id':'roots'," LIST_ROOTS);
    hear(p.server, "'id':'roots','error':{'code':-32601}");
    party_hear_nothing(&p);
}
