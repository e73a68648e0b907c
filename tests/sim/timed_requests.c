/* The timed rules about requests: cancelling, elimination, roots, timeouts, and ids that wrap. */
#include "scene.h"

#define CALL "resources/read"
#define ASK "elicitation/create"
#define CANCELLED "notifications/cancelled"

static struct actor *first, *second, *server;

/* Two clients with a call each on one server. The first's is `server->jobs->next`. */
static void callers_meet(void)
{
    world_open(world_defaults(SHARING_SHARED), (struct command){0});
    first = scene_legacy_client(0);
    second = scene_legacy_client(0);
    server = world.newest_server;
    scene_call(first);
    scene_call(second);
}

START_TEST(a_cancellation_waits_50_ms)
{
    callers_meet();
    world_pass(20);
    actor_cancel(first, first->wishes);
    ASSERT_AFTER(30, scene_heard(server, CANCELLED));
    actor_cancel(second, second->wishes);
    world_settle();
    ck_assert_uint_eq(scene_heard(server, CANCELLED), 2);
}
END_TEST

/* The first client cancels, and the second has the server answer it every 40 ms for that long. */
static void cancel_meets_busy_server(int64_t time)
{
    callers_meet();
    actor_cancel(first, first->wishes);
    for (; time > 0; time -= 40) {
        world_pass(40);
        scene_request(second, "tools/list");
    }
}

START_TEST(a_cancellation_waits_until_the_server_has_been_quiet_for_50_ms)
{
    cancel_meets_busy_server(400);
    ASSERT_AFTER(50, scene_heard(server, CANCELLED));
}
END_TEST

START_TEST(a_cancellation_waits_2_s_at_most)
{
    cancel_meets_busy_server(1960);
    ASSERT_AFTER(40, scene_heard(server, CANCELLED));
}
END_TEST

START_TEST(a_reply_makes_the_cancellation_needless)
{
    callers_meet();
    actor_cancel(second, second->wishes);
    world_pass(49);
    job_do(server, server->jobs);
    world_pass(1000);
    ck_assert_uint_eq(scene_heard(server, CANCELLED), 0);
    ck_assert_ptr_null(second->wishes->response);
}
END_TEST

START_TEST(elimination_gives_up_after_10_s)
{
    callers_meet();
    const struct wish *ask = server_ask(server, server->jobs);
    ASSERT_AFTER(10000, scene_got(ask, "no_client"));
    ck_assert_uint_eq(scene_heard(first, ASK) + scene_heard(second, ASK), 0);
}
END_TEST

START_TEST(elimination_can_end_at_the_last_moment)
{
    callers_meet();
    const struct wish *ask = server_ask(server, server->jobs);
    world_pass(9999);
    job_do(server, server->jobs->next);
    world_pass(60000);
    ck_assert_uint_eq(scene_heard(second, ASK), 1);
    ck_assert_ptr_null(ask->response);
}
END_TEST

START_TEST(a_caller_that_left_stays_in_as_nobody_for_5_s)
{
    callers_meet();
    scene_kill(first);
    world_pass(4999);
    const struct wish *doubtful = server_ask(server, server->jobs);
    world_pass(1);
    ck_assert_uint_eq(scene_heard(second, ASK), 0);
    server_ask(server, server->jobs);
    world_settle();
    ck_assert_uint_eq(scene_heard(second, ASK), 1);
    ASSERT_AFTER(9999, scene_got(doubtful, "no_client"));
}
END_TEST

START_TEST(a_client_has_5_s_to_give_its_roots)
{
    world_open(world_defaults(SHARING_SHARED), (struct command){.asks_for_roots = true});
    scene_legacy_client(1);
    server = world.newest_server;
    world_pass(1000);
    second = world_connect((struct temper){.roots = 1, .is_slow = true});
    client_begin(second);
    world_settle();
    scene_call(second);
    ck_assert_uint_eq(scene_heard(second, "roots/list"), 1);
    ASSERT_AFTER(5000, world.server_count == 2);
    world_pass(1000);
    ck_assert_uint_eq(scene_heard(world.newest_server, CALL), 1);
    ck_assert_uint_eq(scene_heard(server, CALL), 0);
}
END_TEST

/* A client with roots makes a call after its server has died, in each mode that restores it. */
static void client_outlives_server(int mode, bool asks_for_roots)
{
    struct settings settings = world_defaults(mode ? SHARING_SHARED : SHARING_NONE);

    settings.dials = !mode;
    world_open(settings, (struct command){.asks_for_roots = asks_for_roots});
    first = scene_legacy_client(1);
    world_pass(20000);
    scene_kill(world.newest_server);
    scene_call(first);
    ck_assert_uint_eq(world.server_count, 2);
}

START_TEST(calls_are_held_for_100_ms_after_the_roots)
{
    client_outlives_server(_i, true);
    ck_assert_uint_eq(scene_heard(world.newest_server, "file:///1"), 1);
    ASSERT_AFTER(100, scene_heard(world.newest_server, CALL));
}
END_TEST

START_TEST(calls_are_held_for_1_s_if_the_server_does_not_ask)
{
    client_outlives_server(_i, false);
    ASSERT_AFTER(1000, scene_heard(world.newest_server, CALL));
}
END_TEST

START_TEST(a_request_times_out_and_a_stream_does_not)
{
    struct settings settings = world_defaults(SHARING_SHARED);

    settings.request_timeout = 7000;
    world_open(settings, (struct command){0});
    first = scene_modern_client();
    const struct wish *stream = scene_request(first, "subscriptions/listen");
    const struct wish *call = scene_call(first);
    ASSERT_AFTER(7000, scene_got(call, "timeout"));
    world_pass(60000);
    ck_assert_uint_eq(scene_heard(world.newest_server, CANCELLED), 1);
    ck_assert_ptr_null(stream->response);
}
END_TEST

START_TEST(a_half_closed_client_waits_for_the_drain_time)
{
    callers_meet();
    first->wire->state = WIRE_ENDING;
    ASSERT_AFTER(30000, scene_got(first->wishes, "timeout"));
    ck_assert_uint_eq(scene_heard(server, CANCELLED), 1);
    ck_assert_ptr_null(second->wishes->response);
}
END_TEST

START_TEST(ids_wrap_around_those_that_are_in_use)
{
    static const json_int_t expected[] = {INT32_MAX, 1, 5};

    /* The handshake had id 1. Of the two calls, one is open and one about to be cancelled. */
    callers_meet();
    actor_cancel(second, second->wishes);
    actor_request(first, "tools/call", ",'task':{}", "");
    world_settle();
    /* The token of the task's call, 4, outlives the response. */
    job_answer(server, server->jobs, ",'task':{'taskId':'t'}");
    world_set_last_id(server, INT32_MAX - 1);
    for (size_t i = 0; i < COUNT(expected); i++) {
        scene_call(first);
        ck_assert_int_eq(json_integer_value(server->jobs->request->id), expected[i]);
    }
}
END_TEST

void timed_add_requests(TCase *tests)
{
    tcase_add_test(tests, a_cancellation_waits_50_ms);
    tcase_add_test(tests, a_cancellation_waits_until_the_server_has_been_quiet_for_50_ms);
    tcase_add_test(tests, a_cancellation_waits_2_s_at_most);
    tcase_add_test(tests, a_reply_makes_the_cancellation_needless);
    tcase_add_test(tests, elimination_gives_up_after_10_s);
    tcase_add_test(tests, elimination_can_end_at_the_last_moment);
    tcase_add_test(tests, a_caller_that_left_stays_in_as_nobody_for_5_s);
    tcase_add_test(tests, a_client_has_5_s_to_give_its_roots);
    tcase_add_loop_test(tests, calls_are_held_for_100_ms_after_the_roots, 0, 2);
    tcase_add_loop_test(tests, calls_are_held_for_1_s_if_the_server_does_not_ask, 0, 2);
    tcase_add_test(tests, a_request_times_out_and_a_stream_does_not);
    tcase_add_test(tests, a_half_closed_client_waits_for_the_drain_time);
    tcase_add_test(tests, ids_wrap_around_those_that_are_in_use);
}
