/* Timers fire once, whether they are near or distant. */
#include "os/loop.h"

#include "unit.h"

enum {
    TIMERS = 6
};

static struct timer timers[TIMERS];
static char fired[TIMERS + 2];

static void on_time(void *context)
{
    const struct timer *timer = context;

    fired[strlen(fired)] = (char)('a' + (timer - timers));
    if (timer == timers)
        loop_exit();
}

TEST(a_distant_timer_can_be_stopped_and_moved_and_outlasts_an_earlier_alarm)
{
    ck_assert(loop_open(false));
    for (size_t i = 0; i < TIMERS; i++)
        timers[i] = (struct timer){.call = on_time, .context = &timers[i]};
    timer_start(&timers[0], 3600);
    timer_start(&timers[1], 2000);
    timer_start(&timers[2], 2100);
    timer_start(&timers[3], 60000);
    timer_start(&timers[4], 1);
    timer_start(&timers[5], 60000);
    timer_stop(&timers[2]);
    timer_start(&timers[3], 1);
    timer_start(&timers[4], 2800);
    loop_run();

    /* A process that was held up finds several due at once, in any order. */
    ck_assert_uint_eq(strlen(fired), 4);
    ck_assert_uint_eq(strspn("abde", fired), 4);
    ck_assert(timers[5].armed);
    timer_stop(&timers[5]);
    loop_close();
}
