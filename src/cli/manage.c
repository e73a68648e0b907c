/* `stop` and `restart`. */
#include <stdlib.h>
#include <string.h>

#include "cli/commands.h"
#include "cli/daemons.h"
#include "control/survey.h"
#include "os/log.h"
#include "os/patterns.h"
#include "wire/member.h"

struct order {
    bool may_vanish; /* a daemon that goes meanwhile is no failure */
    bool succeeded;
};

static void order_on_answer(struct survey *survey, size_t index, const struct query *query)
{
    struct order *order = survey->context;

    (void)index;
    if (member_is_true(query->result, "was_stopping"))
        log_info("the daemon on %s was already stopping", query->path);
    if (query->result || (query->state == DAEMON_ABSENT && order->may_vanish))
        return;
    char *text = query->state == DAEMON_RUNNING && survey->paths.count > 1
                     ? mem_format("%s: %s", query->path, query->error.text)
                     : mem_string(query->error.text);
    for (char *rest = text; rest;) /* a server's last words have several lines */
        log_error("%s", strsep(&rest, "\n"));
    free(text);
    order->succeeded = false;
}

/* A socket with no daemon is a failure only if the target means nothing else. */
static bool report_is_vacant(const json_t *report)
{
    return patterns_match("stale no-daemon absent", member_string(report, "state"));
}

static bool daemons_order(const json_t *reports, const char *method, bool needs_one)
{
    struct order order = {.may_vanish = !needs_one || strcmp(method, "stop") == 0,
                          .succeeded = true};
    struct survey survey = {.method = method, .each = order_on_answer, .context = &order};

    for (size_t i = 0; i < json_array_size(reports); i++)
        if (!report_is_vacant(json_array_get(reports, i)))
            needs_one = false;
    for (size_t i = 0; i < json_array_size(reports); i++) {
        const json_t *report = json_array_get(reports, i);

        if (!json_object_get(report, "problem")) {
            words_add(&survey.paths, member_string(report, "path"));
        } else if (needs_one || !report_is_vacant(report)) {
            log_error("%s", member_string(report, "problem"));
            order.succeeded = false;
        }
    }
    survey_run(&survey);
    survey_clear(&survey);
    return order.succeeded;
}

static int command_order(const struct invocation *invocation, const char *method)
{
    if (!loop_open(false))
        return EXIT_FAILURE;
    json_t *selected = daemons_select(daemons_gather(invocation, false), invocation);
    bool succeeded = selected && daemons_order(selected, method, !invocation->options.all);

    json_decref(selected);
    loop_close();
    return succeeded ? EXIT_SUCCESS : EXIT_FAILURE;
}

int command_stop(const struct invocation *invocation)
{
    return command_order(invocation, "stop");
}

int command_restart(const struct invocation *invocation)
{
    return command_order(invocation, "restart");
}
