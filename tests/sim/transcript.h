/* The account of a history, which also stands in for the log, and the way a history fails. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "os/mem.h"

extern bool transcript_is_on;
/* Of the history that is running, or 0. */
extern uint64_t transcript_seed;

void transcript_add(const char *format, ...) PRINTF(1, 2);
/* Says which rule is broken, and aborts. */
_Noreturn void transcript_fail(const char *format, ...) PRINTF(1, 2);

#define REQUIRE(condition, ...) ((condition) ? (void)0 : transcript_fail(__VA_ARGS__))
