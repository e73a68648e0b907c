/* Chooses the options of `connect` for a host's entry. What is in doubt is not shared. */
#pragma once

#include <stdbool.h>

#include "os/words.h"

enum {
    KNOWN_REASON_MAX = 36 /* columns */
};

/* An entry as its file has it, with no variable expanded. It owns nothing. */
struct known_entry {
    struct words command;   /* the program and its arguments */
    struct words variables; /* each NAME=VALUE, or NAME alone if the host passes its own value */
    const char *cwd;        /* NULL if it names none */
    bool has_env_file;      /* whether the host adds variables that are not listed */
    bool must_be_unshared;  /* the user's choice: it gets none of the options that serve sharing */
};

struct known_advice {
    struct words options; /* the caller clears them */
    const char *reason;
};

struct known_advice known_advise(const struct known_entry *entry);

/*
 * What to call a command: its package, image, script or program, without scope, directory or
 * version, as a new string. It is never another argument, which could be a secret.
 */
char *known_name(char *const *argv);
