/* Stands in for the loop's clock and timers. Time moves only when it is told to. */
#pragma once

#include "os/loop.h"

/* Starts again from the same time. No timer may be armed. */
void clock_reset(void);
void clock_set(int64_t time);

/* When the next timer is due, or NEVER. */
int64_t timers_next(void);
/* Runs the first timer that is due, if there is one. */
bool timers_run_one(void);
