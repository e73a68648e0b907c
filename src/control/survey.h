/* One request to each of many daemons, as many at once as there are descriptors for. */
#pragma once

#include "control/query.h"
#include "os/words.h"

struct survey {
    /* Set by the caller. The survey takes over `paths` and `params`, which may be NULL. */
    struct words paths;
    const char *method;
    json_t *params;
    void (*each)(struct survey *survey, size_t index, const struct query *query);
    /* May be NULL. As for a query; one that goes on following counts as answered. */
    void (*heard)(struct survey *survey, size_t index, const struct message *message);
    void (*done)(struct survey *survey); /* may be NULL; may clear the survey */
    void *context;

    size_t next, open;
    struct survey_slot *slots;
    struct timer timer;
};

/* Asks the paths that have not been asked yet. The callbacks come from the loop. */
void survey_start(struct survey *survey);
/* The same, and runs the loop until all have answered. */
void survey_run(struct survey *survey);
/* Ends it, done or not. Safe on one that was never started. */
void survey_clear(struct survey *survey);
