#include "wire/pace.h"

#include <sched.h>

#include "os/clock.h"

enum {
    /* Even a fast processor falls behind a peer so, and no other program writes this much. */
    SHORT_STEP = 15 * 1024,
    SHORT_STEPS = 1024, /* after each small message; they must last until the next large line */
    EXPECTED_MAX = 32,
    BUSY_MS = 2,      /* to be without the core for so long shows that other programs want it */
    BUSY_FACTOR = 20, /* short steps are then left off for so many times as long */
};

static bool is_midway;
static unsigned short_steps_left;
/* A large line's own request or reply is small. So many of those are yet to be passed over. */
static unsigned smalls_expected;
static int64_t busy_until;

size_t pace_step_size(bool is_large)
{
    return is_large && short_steps_left ? SHORT_STEP : PACE_STEP;
}

bool pace_is_peers_short_step(size_t len)
{
    return len == SHORT_STEP && !short_steps_left;
}

void pace_note_step(bool is_unfinished)
{
    is_midway = is_unfinished;
    smalls_expected += !is_unfinished && smalls_expected < EXPECTED_MAX;
    if (!short_steps_left)
        return;
    int64_t before = clock_wall();
    sched_yield();
    int64_t away = clock_wall() - before;
    short_steps_left--;
    if (away >= BUSY_MS) {
        short_steps_left = 0;
        busy_until = clock_now() + BUSY_FACTOR * away;
    }
}

void pace_note_small(void)
{
    if (smalls_expected)
        smalls_expected--;
    else if (is_midway && clock_now() >= busy_until)
        short_steps_left = SHORT_STEPS;
}
