#include "clock.h"

#include <string.h>

#include "os/mem.h"
#include "transcript.h"

enum {
    START_MS = 1000 * 1000,
    TIMERS_MAX = 4096,
};

static int64_t now = START_MS;

/* The next to run is last. */
static struct armed {
    struct timer *timer;
    int64_t due;
} armed[TIMERS_MAX];
static size_t armed_count;

int64_t clock_now(void)
{
    return now;
}

int64_t clock_wall(void)
{
    return now;
}

void clock_reset(void)
{
    REQUIRE(!armed_count, "%zu timers are still armed", armed_count);
    now = START_MS;
}

void clock_set(int64_t time)
{
    now = time;
}

void timer_stop(struct timer *timer)
{
    size_t at = armed_count;

    if (!timer->armed)
        return;
    while (at && armed[at - 1].timer != timer)
        at--;
    REQUIRE(at, "an armed timer was copied");
    memmove(&armed[at - 1], &armed[at], (armed_count - at) * sizeof *armed);
    armed_count--;
    timer->armed = false;
}

void timer_start(struct timer *timer, int64_t delay)
{
    int64_t due = now + GREATER(delay, 0);

    timer_stop(timer);
    REQUIRE(armed_count < TIMERS_MAX, "timers pile up");
    size_t at = armed_count++;
    for (; at && armed[at - 1].due <= due; at--)
        armed[at] = armed[at - 1];
    armed[at] = (struct armed){timer, due};
    timer->armed = true;
}

int64_t timers_next(void)
{
    return armed_count ? armed[armed_count - 1].due : NEVER;
}

bool timers_run_one(void)
{
    if (timers_next() > now)
        return false;
    struct timer *timer = armed[--armed_count].timer;
    timer->armed = false;
    timer->call(timer->context);
    return true;
}

int64_t clock_held_now(void)
{
    return clock_now();
}

int64_t clock_held_wall(void)
{
    return clock_wall();
}
