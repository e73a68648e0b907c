/* Reading a log file, and the older one beside it, into the records of `logs`. */
#pragma once

#include <sys/types.h>

#include "cli/logs_print.h"

struct log_part {
    const char *path;
    off_t end;           /* what comes after this is followed instead; -1 if nothing is */
    off_t most;          /* only the last so many bytes are read */
    int64_t since;       /* earlier lines are left out */
    int64_t calls_since; /* failed calls from this time on are records already; or 0 */
};

/* Returns false if there is no such file. */
bool log_part_read(struct log_part part, const json_t *origin);
