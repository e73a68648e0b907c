/* The timed rules about servers that were only listed, that hang, or that are on trial. */
#include "scene.h"

static struct actor *client, *server;

static void lazy_listed(int sharing, unsigned roots)
{
    struct settings settings = world_defaults(sharing ? SHARING_SHARED : SHARING_NONE);

    settings.is_lazy = true;
    world_open(settings, (struct command){0});
    client = scene_legacy_client(roots);
    server = world.newest_server;
    scene_request(client, "tools/list");
}

START_TEST(a_server_that_was_only_listed_stops_after_30_s)
{
    lazy_listed(_i, 0);
    ASSERT_AFTER(30000, !scene_is_running(server));
    world_pass(60000);
    ck_assert_uint_eq(world.server_count, 1);
}
END_TEST

START_TEST(but_not_after_a_call_or_a_subscription_or_an_unprompted_word)
{
    lazy_listed(_i % 2, 0);
    if (_i / 2 == 0)
        scene_call(client);
    else if (_i / 2 == 1)
        actor_request(client, "resources/subscribe", ",'uri':'r:1'", "");
    else
        actor_notify(server, "mail", "{}");
    world_settle();
    actor_catch_up(server);
    world_pass(600000);
    ck_assert(scene_is_running(server));
}
END_TEST

START_TEST(a_server_that_has_ignored_roots_is_not_waited_for_again)
{
    lazy_listed(_i, 1);
    world_pass(31000);
    scene_call(client);
    ck_assert_uint_eq(world.server_count, 2);
    ck_assert_uint_eq(scene_heard(world.newest_server, "resources/read"), 1);
}
END_TEST

/* The client's roots begin to matter only when the list is looked at again. */
START_TEST(a_queued_list_is_answered_when_its_lazy_server_goes)
{
    struct settings settings = world_defaults(SHARING_NONE);

    settings.is_lazy = true;
    settings.keeps_clients = true;
    settings.max_in_flight = 1;
    world_open(settings, (struct command){.asks_for_roots = true});
    client = scene_legacy_client(1);
    server = world.newest_server;
    server->temper.is_slow = true;
    scene_call(client);
    const struct wish *list = scene_request(client, "tools/list");
    ck_assert(!scene_got(list, "tools"));
    scene_kill(server);
    world_pass(10000);
    ck_assert(scene_got(list, "tools"));
}
END_TEST

/* A server that has answered a ping stops answering, with a call open. */
static struct wish *server_hang(enum sharing sharing)
{
    struct settings settings = world_defaults(sharing);

    settings.watches_health = true;
    world_open(settings, (struct command){0});
    client = scene_legacy_client(0);
    server = world.newest_server;
    scene_request(client, "ping");
    world_pass(60000);
    server->temper.is_slow = true;
    return scene_call(client);
}

static bool server_is_reported_hung(void)
{
    json_t *status = router_status(world.router);
    bool is_hung = json_is_true(
        json_object_get(json_array_get(json_object_get(status, "servers"), 0), "hung"));

    json_decref(status);
    return is_hung;
}

START_TEST(a_silent_server_is_asked_after_10_s_and_hung_after_10_more)
{
    struct wish *call = server_hang(SHARING_SHARED);

    ASSERT_AFTER(10000, scene_heard(server, "ping") == 2);
    ASSERT_AFTER(10000 - SLACK_MS, server_is_reported_hung());
    scene_call(scene_legacy_client(0));
    ck_assert_uint_eq(scene_heard(world.newest_server, "resources/read"), 1);
    ck_assert_uint_eq(world.server_count, 2);
    ck_assert(scene_is_running(server));
    actor_cancel(client, call);
    world_pass(1000);
    ck_assert(!scene_is_running(server));
}
END_TEST

START_TEST(a_call_that_was_given_up_counts_as_silence_too)
{
    struct wish *call = server_hang(SHARING_SHARED);

    actor_cancel(client, call);
    ASSERT_AFTER(20000, !scene_is_running(server));
}
END_TEST

START_TEST(a_long_call_is_never_cut_short_and_its_server_recovers)
{
    const struct wish *call = server_hang(SHARING_SHARED);

    world_pass(3600000);
    actor_catch_up(server);
    world_pass(60000);
    ck_assert(scene_got(call, "result") && !server_is_reported_hung());
    scene_legacy_client(0);
    ck_assert_uint_eq(world.server_count, 1);
}
END_TEST

START_TEST(a_server_that_answers_during_a_long_call_is_not_hung)
{
    server_hang(SHARING_SHARED);
    server->temper.is_slow = false;
    world_pass(600000);
    scene_legacy_client(0);
    ck_assert_uint_eq(world.server_count, 1);
}
END_TEST

START_TEST(with_single_a_new_client_waits_until_the_hung_server_has_gone)
{
    struct wish *call = server_hang(SHARING_SINGLE);

    world_pass(21000);
    const struct actor *late = scene_legacy_client(0);
    world_pass(60000);
    ck_assert(!late->is_greeted && scene_is_running(server));
    actor_cancel(client, call);
    world_pass(1000);
    ck_assert(late->is_greeted && !scene_is_running(server));
}
END_TEST

START_TEST(a_stop_ends_a_trial)
{
    struct settings settings = world_defaults(SHARING_NONE);

    settings.keeps_clients = true;
    world_open(settings, (struct command){0});
    client = scene_legacy_client(0);
    world.command.is_slow = true;
    world_try();
    world_settle();
    world_stop_servers();
    actor_catch_up(world.newest_server);
    world.command.is_slow = false;
    scene_call(client);
    ck_assert(!world.is_trying);
    ck_assert_uint_eq(scene_heard(world.newest_server, "resources/read"), 1);
}
END_TEST

/* With a running server, and with one that has been stopped for idling. */
START_TEST(a_call_can_be_held_for_the_server_on_trial)
{
    struct settings settings = world_defaults(SHARING_SHARED);

    settings.idle_stop = 5000;
    world_open(settings, (struct command){0});
    client = scene_legacy_client(0);
    server = world.newest_server;
    world_pass(_i * 6000);
    world.command.is_slow = true;
    world_try();
    ck_assert(world.is_trying);
    router_hold_calls(world.router);
    scene_call(client);
    actor_catch_up(world.newest_server);
    world_settle();
    ck_assert_uint_eq(scene_heard(server, "resources/read"), 0);
    ck_assert_uint_eq(scene_heard(world.newest_server, "resources/read"), 1);
}
END_TEST

void timed_add_supervision(TCase *tests)
{
    tcase_add_loop_test(tests, a_call_can_be_held_for_the_server_on_trial, 0, 2);
    tcase_add_loop_test(tests, a_server_that_was_only_listed_stops_after_30_s, 0, 2);
    tcase_add_loop_test(tests, but_not_after_a_call_or_a_subscription_or_an_unprompted_word, 0, 6);
    tcase_add_loop_test(tests, a_server_that_has_ignored_roots_is_not_waited_for_again, 0, 2);
    tcase_add_test(tests, a_queued_list_is_answered_when_its_lazy_server_goes);
    tcase_add_test(tests, a_silent_server_is_asked_after_10_s_and_hung_after_10_more);
    tcase_add_test(tests, a_call_that_was_given_up_counts_as_silence_too);
    tcase_add_test(tests, a_long_call_is_never_cut_short_and_its_server_recovers);
    tcase_add_test(tests, a_server_that_answers_during_a_long_call_is_not_hung);
    tcase_add_test(tests, with_single_a_new_client_waits_until_the_hung_server_has_gone);
    tcase_add_test(tests, a_stop_ends_a_trial);
}
