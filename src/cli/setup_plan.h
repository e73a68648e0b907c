/* Decides what becomes of each entry in a file. It changes nothing. */
#pragma once

#include "config/invocation.h"
#include "hosts/host_rules.h"

struct setup {
    const struct invocation *invocation;
    char *self;       /* the absolute path that hosts are to run */
    bool has_choices; /* whether options for the servers were given */
    json_t *record;
};

enum action {
    ACTION_SKIP,
    ACTION_KEEP, /* it is wrapped as it should be */
    ACTION_WRAP, /* for the first time, or in another way */
    ACTION_UNWRAP,
};

struct step {
    const struct host_entry *entry;
    struct words command; /* as it stands */
    size_t wrapped;       /* how many of those words are a wrapper */
    bool is_by_hand;      /* it runs this program in some other form */
    const char *conflict; /* why wrapping would change what other settings mean, or NULL */

    enum action action;
    const char *why;
    struct words options; /* of the wrapper that it is to have */
    struct words wrapper; /* all of that wrapper; none if it is to be unwrapped */
    json_t *chosen;       /* the user's choices among them */
    bool is_edited;       /* whether they come from the entry, not from the table */
    bool is_stale;        /* it is wrapped, with other options than these */
    struct words lost;    /* the entry's variables that its wrapper keeps from the server */
};

struct plan {
    struct host_file file;
    struct host_rules rules;
    struct step *steps; /* for the entries that were asked for */
    size_t count;
};

/* Whether it succeeds or not, the plan has to be cleared. */
bool plan_make(struct plan *plan, const struct setup *setup, const char *path, struct error *error);
void plan_clear(struct plan *plan);

bool step_changes(const struct step *step);
/* How many steps change the file. Goose's is never changed. */
size_t plan_changes(const struct plan *plan);

/* Brings the record up to date with a plan that has been carried out. */
void plan_record(const struct plan *plan, const struct setup *setup);
