/*
 * How `connect` and `call` reach their target: by dialling it, and starting its daemon if need be.
 */
#pragma once

#include "cli/plan.h"
#include "upstream/dial.h"

struct reach {
    const struct invocation *invocation;
    struct plan plan;
    struct dial_source dial;
    struct error problem; /* why the daemon could not be started from here */
    bool is_hopeless;     /* the target can be neither reached nor started as things stand */
};

/* A target that cannot be started is logged, and is no failure yet: it may be mended or appear. */
void reach_init(struct reach *reach, const struct invocation *invocation);
void reach_clear(struct reach *reach);
