/* What `setup` shows. No value of a variable appears, and old arguments only in Goose's lines. */
#pragma once

#include "cli/setup_plan.h"

struct widths {
    int host, server;
};

/* A table of host, server, one word and a text. A text that does not fit goes below its row. */
struct widths setup_print_heading(const struct plan *plans, size_t count, const char *third,
                                  const char *fourth);
void setup_print_row(struct widths widths, const struct host_entry *entry, const char *word,
                     const char *text);

/* The table of what becomes of each entry, then what the user has to see, do or beware of. */
void setup_print_plans(const struct setup *setup, const struct plan *plans, size_t count);
