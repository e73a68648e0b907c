/*
 * Puts a wrapper in front of an entry's command, changes it, or takes it away. A wrapper is the
 * words /PATH/mcp-sockd connect --name NAME OPTIONS --.
 *
 * The file alone must give back the original bytes, in every later release too:
 * - The old command moves into the arguments as it was spelt, and back.
 * - The new words go directly before the first argument, or directly after "[" if there is none.
 * - An "args" that was not there goes directly after the command's value, and opens with "[ ".
 */
#pragma once

#include "hosts/host_file.h"

enum {
    WRAPPER_OPTIONS = 4 /* where the options start */
};

struct wrapping {
    const struct host_entry *entry;
    size_t old_count;     /* of the words of the wrapper that it has */
    struct words wrapper; /* none, to unwrap */
};

/* How many of a command's words are a wrapper. `self` counts as this program whatever its name. */
size_t wrapper_count(const struct words *command, const char *self);

/*
 * Gives the file's new bytes, once they have been read back and found to hold what was meant.
 * Each entry must have a command. Afterwards the file's values are the new ones, without extents.
 * `result` has to be cleared in any case.
 */
bool wrap_entries(struct host_file *file, const struct wrapping *wrappings, size_t count,
                  struct document *result, struct error *error);
