/*
 * How `connect` and `call` get to their target. A bare --path is simply dialled. For a NAME or a
 * COMMAND the right daemon is searched for (search.h), and started if need be.
 */
#pragma once

#include "config/definition.h"
#include "dialer/search.h"
#include "upstream/dial.h"

struct target {
    const struct invocation *invocation;
    struct definition definition;
    struct dial_source dial;
    bool cannot_start; /* it can be neither reached nor started as things stand */
    /* Called when the definition has been resolved again, or a search has ended. May be NULL. */
    void (*changed)(struct target *target);

    bool is_resolved;
    char *problem; /* what is wrong with the definition, or NULL */
    bool is_fresh; /* it has not been used since it was resolved */
    int64_t resolved_at;
    enum {
        SEARCH_IDLE,
        SEARCH_RUNNING,
        SEARCH_DONE,
    } state;
    struct search *search; /* NULL until the first */
    struct timer expiry;   /* of an outcome that nobody came for */
};

/* A target that cannot be started is logged, and is no failure yet: it may be mended or appear. */
void target_init(struct target *target, const struct invocation *invocation);
/* Ends a search. Call it before the loop closes. */
void target_cancel(struct target *target);
void target_clear(struct target *target);
