#include "control/survey.h"

#include <stdlib.h>
#include <utlist.h>

enum {
    OPEN_MAX = 64
};

struct survey_slot {
    struct query query;
    struct survey *survey;
    size_t index;
    bool is_waiting; /* for the descriptor of another */
    struct survey_slot *prev, *next;
};

static void slot_ask(struct survey_slot *slot)
{
    struct survey *survey = slot->survey;

    slot->is_waiting = false;
    query_start(&slot->query, survey->paths.items[slot->index], survey->method, survey->params);
}

static void slot_free(struct survey *survey, struct survey_slot *slot)
{
    DL_DELETE(survey->slots, slot);
    query_clear(&slot->query);
    free(slot);
}

static void slot_on_heard(struct query *query, const struct message *message)
{
    struct survey_slot *slot = CONTAINER(query, struct survey_slot, query);

    slot->survey->heard(slot->survey, slot->index, message);
    if (!message)
        slot_free(slot->survey, slot);
}

/* One that follows does not count, since it keeps its descriptor. */
static bool survey_holds_descriptor(const struct survey *survey)
{
    for (const struct survey_slot *slot = survey->slots; slot; slot = slot->next)
        if (slot->query.link && !slot->query.is_following)
            return true;
    return false;
}

static void slot_on_done(struct query *query)
{
    struct survey_slot *slot = CONTAINER(query, struct survey_slot, query);
    struct survey *survey = slot->survey;

    slot->is_waiting = query->state == DAEMON_UNASKED && survey_holds_descriptor(survey);
    if (slot->is_waiting)
        return;
    if (survey->each)
        survey->each(survey, slot->index, query);
    if (!query->is_following)
        slot_free(survey, slot);
    survey->open--;
    survey_start(survey);
}

static void survey_advance(void *context)
{
    struct survey *survey = context;

    for (struct survey_slot *slot = survey->slots; slot; slot = slot->next)
        if (slot->is_waiting)
            slot_ask(slot);
    while (survey->next < survey->paths.count && survey->open < OPEN_MAX) {
        struct survey_slot *slot = mem_zeroed(sizeof *slot);

        slot->query = (struct query){.done = slot_on_done, .patience = CONTROL_PATIENCE_MS};
        slot->query.heard = survey->heard ? slot_on_heard : NULL;
        slot->survey = survey;
        slot->index = survey->next++;
        DL_APPEND(survey->slots, slot);
        survey->open++;
        slot_ask(slot);
    }
    if (!survey->open && survey->done)
        survey->done(survey);
}

void survey_start(struct survey *survey)
{
    survey->timer.call = survey_advance;
    survey->timer.context = survey;
    timer_start(&survey->timer, 0);
}

static void survey_exit(struct survey *survey)
{
    (void)survey;
    loop_exit();
}

void survey_run(struct survey *survey)
{
    survey->done = survey_exit;
    survey_start(survey);
    loop_run();
}

void survey_clear(struct survey *survey)
{
    while (survey->slots)
        slot_free(survey, survey->slots);
    survey->next = survey->open = 0;
    timer_stop(&survey->timer);
    words_clear(&survey->paths);
    json_decref(survey->params);
    survey->params = NULL;
}
