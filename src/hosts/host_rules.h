/* Settings in a host's other files that would mean something else if an entry were wrapped. */
#pragma once

#include "hosts/host_file.h"

struct host_rules {
    json_t *commands; /* those that Claude Code allows or denies, each an array of words */
    json_t *changed;  /* as keys, the entries into which Codex merges a project's settings */
};

struct host_rules host_rules_read(const struct host_file *file);
void host_rules_clear(struct host_rules *rules);

/* Why an entry with this command of its own is better left to its host, or NULL. */
const char *host_rules_conflict(const struct host_rules *rules, const struct host_entry *entry,
                                char *const *command);
