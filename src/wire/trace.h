/* The trace file: every message that comes in or goes out, as JSON Lines. */
#pragma once

#include "os/error.h"
#include "wire/value.h"

struct trace_route {
    const char *direction;
    long client; /* its number, or 0 */
    long server; /* its pid, or 0 */
};

bool trace_open(const char *path, struct error *error);
void trace_close(void);
bool trace_is_on(void);

/* The parts make one line, with its LF. */
void trace_add(struct trace_route route, const struct text *parts, size_t count);
