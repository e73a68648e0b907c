/* `status`: asks the daemons, adds what they do not know, and shows it. */
#include <stdlib.h>

#include "cli/commands.h"
#include "cli/daemons.h"
#include "cli/print.h"
#include "cli/status_closest.h"
#include "cli/status_detail.h"
#include "cli/status_memory.h"
#include "cli/status_print.h"
#include "os/log.h"
#include "os/loop.h"

static void reports_print(const json_t *reports, bool has_target)
{
    status_print_rows(reports);
    status_print_remarks(reports, has_target);
    if (has_target) {
        status_print_daemons(reports);
        status_print_tools(reports);
    } else {
        status_print_totals(reports);
    }
}

/* The digests of variables are for comparing, and are not shown. */
static void reports_print_json(const json_t *reports, bool has_target)
{
    for (size_t i = 0; i < json_array_size(reports); i++)
        json_object_del(json_array_get(reports, i), "description");
    print_json(has_target && json_array_size(reports) == 1 ? json_array_get(reports, 0) : reports);
}

/* Returns whether any daemon answered. */
static bool problems_log(const json_t *reports)
{
    bool is_up = false;

    fflush(stdout);
    for (size_t i = 0; i < json_array_size(reports); i++) {
        const json_t *report = json_array_get(reports, i);

        if (json_object_get(report, "problem"))
            log_error("%s", member_string(report, "problem"));
        else
            is_up = true;
    }
    return is_up;
}

int command_status(const struct invocation *invocation)
{
    bool has_target = invocation->name || invocation->options.path;

    if (!loop_open(false))
        return EXIT_FAILURE;
    json_t *reports = daemons_gather(invocation, true);
    loop_close();
    reports_add_closest(reports);

    json_auto_t *selected = daemons_select(reports, invocation);
    if (!selected)
        return EXIT_FAILURE;
    reports_measure(selected);
    if (invocation->options.json)
        reports_print_json(selected, has_target);
    else if (json_array_size(selected))
        reports_print(selected, has_target);
    else
        puts("No daemon is running.");
    return !has_target || problems_log(selected) ? EXIT_SUCCESS : EXIT_FAILURE;
}
