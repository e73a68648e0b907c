/* The bounds that are too far out for a random history to reach. */
#include <stdio.h>

#include "model.h"
#include "scene.h"

static struct actor *client, *server;

static void pair_meet(void)
{
    world_open(world_defaults(SHARING_SHARED), (struct command){0});
    /* The model looks at every request after every step, which is too slow for so many. */
    model_distrust(TRUST_NONE);
    scene_legacy_client(0);
    client = scene_legacy_client(0);
    server = world.newest_server;
}

static void task_give(unsigned number)
{
    char task[48];

    scene_request(client, "tools/call");
    snprintf(task, sizeof task, ",'task':{'taskId':'t%u'}", number);
    job_answer(server, server->jobs, task);
    world_settle();
}

static void task_report(unsigned number)
{
    actor_notify(server, "tasks/status", "{'taskId':'t%u'}", number);
    world_settle();
}

START_TEST(a_client_keeps_its_latest_1024_tasks)
{
    pair_meet();
    for (unsigned number = 0; number < 1100; number++)
        task_give(number);
    /* Each has its id and its progress token. */
    ck_assert_uint_eq(world_table_size(), 2 * 1024);
    task_report(1100 - 1025);
    ck_assert_uint_eq(scene_heard(client, "tasks/status"), 0);
    task_report(1100 - 1024);
    ck_assert_uint_eq(scene_heard(client, "tasks/status"), 1);
}
END_TEST

START_TEST(the_latest_64_reports_on_unknown_tasks_are_kept)
{
    pair_meet();
    for (unsigned number = 0; number <= 64; number++)
        task_report(number);
    task_give(0);
    ck_assert_uint_eq(scene_heard(client, "tasks/status"), 0);
    task_give(1);
    ck_assert_uint_eq(scene_heard(client, "tasks/status"), 1);
}
END_TEST

START_TEST(a_client_has_at_most_4096_subscriptions)
{
    char uri[32];

    pair_meet();
    for (unsigned number = 1; number <= 4097; number++) {
        snprintf(uri, sizeof uri, ",'uri':'r:%u'", number);
        actor_request(client, "resources/subscribe", uri, "");
        world_settle();
    }
    ck_assert(scene_got(client->wishes, "error"));
    ck_assert_uint_eq(scene_heard(server, "resources/subscribe"), 4096);
}
END_TEST

START_TEST(a_server_that_asks_and_does_not_read_is_not_read)
{
    pair_meet();
    server->wire->is_stalled = true;
    for (unsigned count = 0; count < 2000; count++)
        actor_request(server, "ping", "", "");
    world_settle();
    ck_assert_uint_lt(server->wire->backlog, 2 * world.settings.line_limit);
    server->wire->is_stalled = false;
    world_settle();
    ck_assert_uint_eq(scene_heard(server, "result"), 2000);
}
END_TEST

void bounds_add(TCase *tests)
{
    tcase_add_test(tests, a_client_keeps_its_latest_1024_tasks);
    tcase_add_test(tests, the_latest_64_reports_on_unknown_tasks_are_kept);
    tcase_add_test(tests, a_client_has_at_most_4096_subscriptions);
    tcase_add_test(tests, a_server_that_asks_and_does_not_read_is_not_read);
}
