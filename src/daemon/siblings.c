#include "daemon/siblings.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "config/description.h"
#include "control/address.h"
#include "daemon/service.h"
#include "os/log.h"
#include "wire/member.h"

enum {
    RELEASE_DELAY_MS = 20 /* spares the search for siblings between two clients of a script */
};

static struct {
    struct timer release;
    struct survey comparing, releasing;
    json_t *description;
    json_t *differences; /* from the closest so far */
    pid_t closest;
    int64_t announced; /* the idle time that the siblings were last told of */
} self = {.announced = -1};

/* A daemon of the same directory is closer than any other. */
static size_t names_distance(const json_t *names)
{
    size_t distance = json_array_size(names);

    for (size_t i = 0; i < json_array_size(names); i++)
        if (strcmp(json_string_value(json_array_get(names, i)), "directory") == 0)
            distance += SIZE_MAX / 2;
    return distance;
}

static void sibling_compare(struct survey *survey, size_t index, const struct query *query)
{
    json_t *theirs = json_object_get(query->result, "description");

    (void)survey, (void)index;
    if (!json_equal(json_object_get(theirs, "command"),
                    json_object_get(self.description, "command")))
        return;
    json_t *names = description_compare(self.description, theirs);
    if (!self.differences || names_distance(names) < names_distance(self.differences)) {
        json_decref(self.differences);
        self.differences = json_incref(names);
        self.closest = query->pid;
    }
    json_decref(names);
}

static void comparing_clear(void)
{
    survey_clear(&self.comparing);
    json_decref(self.description);
    json_decref(self.differences);
    self.description = self.differences = NULL;
}

static void comparing_finish(struct survey *survey)
{
    (void)survey;
    if (json_array_size(self.differences)) {
        char *text = description_explain(self.differences);

        log_info("not sharing with the daemon %ld of the same command, which differs in: %s",
                 (long)self.closest, text);
        free(text);
    }
    comparing_clear();
}

void siblings_explain(void)
{
    self.description = description_of(&service.definition);
    self.comparing = (struct survey){
        .paths = address_list_siblings(&service.definition, service.path),
        .method = "status",
        .each = sibling_compare,
        .done = comparing_finish,
    };
    survey_start(&self.comparing);
}

static void release_start(struct survey *survey, int64_t before)
{
    survey_clear(survey);
    survey->paths = address_list_siblings(&service.definition, service.path);
    survey->method = "release";
    survey->params =
        json_pack("{s:s, s:I, s:i}", "family", description_family(&service.definition).hex,
                  "before", (json_int_t)before, "pid", (int)getpid());
    survey_start(survey);
}

/*
 * Like router_idle_since(). A server that its last client left before it was ready is idle too,
 * and the spares that wait for a daemon's first host are not.
 */
static int64_t service_idle_since(void)
{
    const struct router *router = service.router;
    int64_t since = router_idle_since(router);

    if (service_awaits_host())
        return -1;
    if (since < 0 && !router->client_count && router->servers && !router->trial.group)
        return router->client_left_at;
    return since;
}

static void release_on_time(void *context)
{
    (void)context;
    self.releasing.done = survey_clear;
    if (self.announced >= 0)
        release_start(&self.releasing, self.announced);
}

void siblings_note_change(void)
{
    int64_t since = service_idle_since();

    self.release.call = release_on_time;
    if (since > self.announced && !self.release.armed)
        timer_start(&self.release, RELEASE_DELAY_MS);
    self.announced = since;
}

void siblings_release_all(struct survey *survey)
{
    release_start(survey, NEVER);
}

bool siblings_are_family(const json_t *params)
{
    const char *family = member_string(params, "family");

    return !*family || strcmp(family, description_family(&service.definition).hex) == 0;
}

/* Of two that became idle at once, the pid decides, or each would stop for the other. */
bool siblings_want_release(const json_t *params)
{
    int64_t since = service_idle_since();
    int64_t before = member_number(params, "before");

    return since >= 0 && siblings_are_family(params) &&
           (since < before || (since == before && getpid() < member_number(params, "pid")));
}

void siblings_cancel(void)
{
    comparing_clear();
    timer_stop(&self.release);
    survey_clear(&self.releasing);
}
