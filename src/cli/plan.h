/* What an invocation comes to, once its entry, its options and the environment are combined. */
#pragma once

#include "cli/invocation.h"
#include "os/process.h"
#include "router/router.h"

struct plan {
    struct options options; /* `path` is the target's socket */
    struct program program; /* the server; without arguments if there is none */
    char *name;             /* for logs and tables */
};

/* After a failure the plan still has the target's usual path, and has to be cleared. */
bool plan_make(struct plan *plan, const struct invocation *invocation, struct error *error);
/* The same, and fails too if the plan has a server whose command cannot be run. */
bool plan_make_runnable(struct plan *plan, const struct invocation *invocation,
                        struct error *error);
void plan_clear(struct plan *plan);

/* The settings for a daemon's router. */
struct settings plan_settings(const struct plan *plan);
void plan_set_log_level(const struct plan *plan);

/* The file that defines names, as a new string. */
char *plan_config_path(const struct options *options);
