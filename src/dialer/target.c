#include "dialer/target.h"

#include <stdlib.h>
#include <unistd.h>

#include "config/description.h"
#include "config/settings.h"
#include "control/address.h"
#include "os/log.h"

enum {
    FRESH_MS = 1000
};

static void target_resolve(struct target *target)
{
    struct definition *definition = &target->definition;
    struct error problem;

    definition_clear(definition);
    target->is_resolved = definition_resolve(definition, target->invocation, &problem) &&
                          (!definition->program.argv.count || definition->is_unshared ||
                           description_is_complete(definition, &problem));
    bool is_runnable = target->is_resolved && definition_is_runnable(definition, &problem);
    free(target->problem);
    target->problem = is_runnable ? NULL : mem_string(problem.text);
    definition_set_log_level(definition);
    target->dial.path = definition->options.path;
    target->dial.line_limit = definition_settings(definition).line_limit;
    target->resolved_at = clock_now();
}

void target_cancel(struct target *target)
{
    if (target->state == SEARCH_RUNNING)
        search_clear(target->search);
    if (target->state == SEARCH_DONE)
        fd_close(&target->search->fd);
    timer_stop(&target->expiry);
    target->state = SEARCH_IDLE;
}

static void target_on_expiry(void *context)
{
    target_cancel(context);
}

/* Only `connect` has other things to do meanwhile. */
static bool target_waits(const struct target *target)
{
    return target->invocation->command != COMMAND_CONNECT;
}

static void target_on_searched(struct search *search)
{
    struct target *target = search->context;

    target->state = SEARCH_DONE;
    if (search->may_start)
        target->cannot_start = search->fd < 0;
    if (target->changed)
        target->changed(target);
    timer_start(&target->expiry, FRESH_MS);
    if (target_waits(target))
        loop_exit();
    else
        target->dial.source.gone(target->dial.source.context);
}

static void target_resolve_again(struct search *search)
{
    struct target *target = search->context;

    target_resolve(target);
    search->is_resolved = target->is_resolved;
    search->problem = target->problem;
    if (target->changed)
        target->changed(target);
}

/* It is large, and neither a bare path nor an unshared command needs one. */
static struct search *target_get_search(struct target *target)
{
    if (!target->search) {
        target->search = mem_alloc(sizeof *target->search);
        *target->search = (struct search){.invocation = target->invocation,
                                          .definition = &target->definition,
                                          .is_resolved = target->is_resolved,
                                          .problem = target->problem,
                                          .resolve = target_resolve_again,
                                          .done = target_on_searched,
                                          .context = target};
    }
    return target->search;
}

/* A request resolves afresh, so that a mended or edited entry works without a new host. */
static void target_search(struct target *target, bool on_demand)
{
    target_cancel(target);
    if (on_demand && (!target->is_fresh || clock_now() - target->resolved_at > FRESH_MS))
        target_resolve_again(target->search);
    target->is_fresh = false;
    target->state = SEARCH_RUNNING;
    target->search->may_start = on_demand;
    search_start(target->search);
}

static int target_find(struct dial_source *dial, bool on_demand, struct refusal *refusal)
{
    struct target *target = CONTAINER(dial, struct target, dial);
    struct search *search = target_get_search(target);
    bool is_found = target->state == SEARCH_DONE && search->fd >= 0;

    if (!is_found && (target->state == SEARCH_IDLE || (on_demand && !search->may_start)))
        target_search(target, on_demand);
    if (target_waits(target))
        loop_run();
    if (target->state == SEARCH_RUNNING) {
        refusal->kind = REFUSAL_PENDING;
        error_format(&refusal->error, "interrupted while %s", search->refusal.error.text);
        if (target_waits(target))
            target_cancel(target);
        return -1;
    }
    int fd = search->fd;
    *refusal = search->refusal;
    search->fd = -1;
    target_cancel(target);
    return fd;
}

/* The user may be serving a name whose entry cannot be resolved here. */
static bool target_has_socket(const struct definition *definition)
{
    if (definition->options.path || !definition->config)
        return definition->options.path && access(definition->options.path, F_OK) == 0;

    struct words paths = {0};
    bool exists = false;
    address_add_everywhere(&paths, address_of_name(definition->name));
    for (size_t i = 0; i < paths.count; i++)
        exists |= access(paths.items[i], F_OK) == 0;
    words_clear(&paths);
    return exists;
}

void target_init(struct target *target, const struct invocation *invocation)
{
    *target = (struct target){
        .invocation = invocation,
        .dial = {.trusted = &target->definition.options.allowed,
                 .find = invocation->name || invocation->server ? target_find : NULL,
                 .suspicion = "it is at --max-connections, or does not admit this user"},
        .is_fresh = true,
        .expiry = {.call = target_on_expiry, .context = target},
    };
    dial_source_init(&target->dial);
    target_resolve(target);
    target->cannot_start = target->problem && !target_has_socket(&target->definition);
    if (target->cannot_start)
        log_error("%s", target->problem);
}

void target_clear(struct target *target)
{
    definition_clear(&target->definition);
    free(target->problem);
    free(target->search);
}
