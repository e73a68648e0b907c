/* The time, in milliseconds. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define NEVER INT64_MAX

int64_t clock_now(void);  /* monotonic, in steps of up to 10 ms */
int64_t clock_wall(void); /* since 1970 */

/* The same two, but they stand still while they are held: the lines of one read came at once. */
int64_t clock_held_now(void);
int64_t clock_held_wall(void);
void clock_hold(bool holds);
