#include "os/clock.h"

#include <time.h>

static bool is_held;
static int64_t held_now, held_wall; /* 0 until they are asked for */

static __attribute__((noinline)) int64_t clock_read(clockid_t clock)
{
    struct timespec now;

    clock_gettime(clock, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

int64_t clock_now(void)
{
#ifdef CLOCK_MONOTONIC_COARSE
    return clock_read(CLOCK_MONOTONIC_COARSE); /* the one that libevent's timers go by */
#else
    return clock_read(CLOCK_MONOTONIC);
#endif
}

int64_t clock_wall(void)
{
    return clock_read(CLOCK_REALTIME);
}

int64_t clock_held_now(void)
{
    if (!is_held || !held_now)
        held_now = clock_now();
    return held_now;
}

int64_t clock_held_wall(void)
{
    if (!is_held || !held_wall)
        held_wall = clock_wall();
    return held_wall;
}

void clock_hold(bool holds)
{
    is_held = holds;
    held_now = held_wall = 0;
}
