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

void setup_print_table(const struct plan *plans, size_t count);
/* The commands before and after, for --dry-run. */
void setup_print_difference(const struct plan *plan);
/* The lines for a file that the user has to edit. */
void setup_print_paste(const struct plan *plan);
/* Warns if others may share the file, or its host is running and may undo the change. */
void setup_print_warning(const struct plan *plan, const struct setup *setup);
