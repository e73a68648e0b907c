#include "cli/setup_check.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/print.h"
#include "cli/session_list.h"
#include "cli/setup_print.h"
#include "cli/setup_record.h"
#include "hosts/launch.h"
#include "os/fd.h"
#include "os/log.h"
#include "upstream/child.h"
#include "wire/compose.h"

enum {
    PATIENCE_MS = 60000,
    GRACE_MS = 2000,
    QUOTED_MAX = 1200,
    LINE_LIMIT = 16 * 1024 * 1024,
};

enum verdict {
    VERDICT_OK,
    VERDICT_SKIPPED,
    VERDICT_FAILED,
    VERDICT_INTERRUPTED,
};

static void env_inherit_as(const struct host *host, struct words *env)
{
    if (!*host->passes[0])
        env_inherit(env);
    for (size_t i = 0; i < COUNT(host->passes) && *host->passes[i]; i++) {
        const char *value = getenv(host->passes[i]);

        if (value)
            env_set(env, host->passes[i], value);
    }
}

static bool program_read(struct entry_scope *scope, struct program *program, struct error *error)
{
    const struct host_entry *entry = scope->entry;
    const json_t *cwd = host_entry_get(entry, "cwd");

    env_inherit_as(entry->host, &program->env);
    program->cwd = cwd ? launch_path(scope, cwd, error) : launch_directory(scope);
    return program->cwd ? launch_read(scope, &program->argv, &program->env, error)
                        : FAIL(error, "cwd: %s", error->text);
}

/*
 * A lazy server's lists may come from the catalog, but not a page that it has never given. The
 * server may refuse that or give any page; it has to answer, since it has declared the list.
 */
static bool server_wake(struct session *session)
{
    enum method method = METHOD_TOOLS_LIST;

    for (size_t i = LIST_KINDS; i--;)
        if (json_object_get(session->capabilities, list_kinds[i].capability))
            method = list_kinds[i].list;
    if (session_request(session, method, json_pack("{s:s}", "cursor", PACKAGE_NAME "-setup-check"),
                        NULL))
        return true;
    if (!session->response || !response_is_failure(session->response, NULL))
        return session->response != NULL;
    json_auto_t *failure = error_parse(session->response);
    return FAIL(session->error, "%s", member_string(failure, "message"));
}

/*
 * Standard error is a file meanwhile, and its last lines are added to the cause of a failure.
 * If `connect` has answered, what it has logged there only repeats that answer.
 */
static void stderr_quote(struct error *said, bool has_answered)
{
    char tail[QUOTED_MAX + 1] = "";
    off_t start = lseek(STDERR_FILENO, 0, SEEK_END) - QUOTED_MAX;
    char *rest = pread(STDERR_FILENO, tail, QUOTED_MAX, GREATER(start, 0)) > 0 ? tail : NULL;

    if (start > 0)
        strsep(&rest, "\n");
    for (const char *line; (line = strsep(&rest, "\n"));)
        if (*line && !(has_answered && strncmp(line, LOG_PREFIX, strlen(LOG_PREFIX)) == 0))
            error_format(said, "%s\n%s", said->text, line);
}

/* `said` gets the number of tools, or the cause. */
static enum verdict server_try(struct child_source *children, bool may_be_lazy, struct error *said)
{
    json_t *tools = json_array();
    struct session session = {&children->source, PATIENCE_MS, PATIENCE_MS, .error = said};
    bool works = session_open(&session) && (!may_be_lazy || server_wake(&session)) &&
                 session_list(&session, METHOD_TOOLS_LIST, tools);
    bool has_answered = session.response != NULL;
    size_t count = json_array_size(tools);

    session_close(&session);
    json_decref(tools);
    if (session.is_interrupted)
        return VERDICT_INTERRUPTED;
    if (works)
        error_format(said, "%zu tool%s", count, count == 1 ? "" : "s");
    else
        stderr_quote(said, has_answered);
    return works ? VERDICT_OK : VERDICT_FAILED;
}

/* Returns a copy of the old standard error, or -1. */
static int stderr_divert(void)
{
    FILE *file = tmpfile();
    int old = file ? fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1) : -1;

    if (old >= 0)
        dup2(fileno(file), STDERR_FILENO);
    if (file)
        fclose(file);
    return old;
}

static enum verdict step_start(const struct step *step, struct child_source *children,
                               struct error *said)
{
    const char *start = step->entry->host->start;
    struct entry_scope scope = {.entry = step->entry, .start = *start ? start : NULL};
    struct program program = {0};
    enum verdict verdict = VERDICT_FAILED;
    int old_stderr = -1;

    if (!program_read(&scope, &program, said)) {
        verdict = scope.needs_host ? VERDICT_SKIPPED : VERDICT_FAILED;
    } else if ((old_stderr = stderr_divert()) < 0) {
        error_format(said, "cannot make a file for its stderr: %s", strerror(errno));
    } else {
        children->program = &program;
        children->name = step->entry->name;
        verdict = server_try(children, step->wrapped || step->is_by_hand, said);
        children->program = NULL;
        dup2(old_stderr, STDERR_FILENO);
    }
    fd_close(&old_stderr);
    program_clear(&program);
    return verdict;
}

/* Fails if the entry is no longer as setup has left it, or would leave it. */
static bool step_is_current(const struct step *step, const struct setup *setup, struct error *said)
{
    if (step->wrapped && step->entry->is_sandboxed)
        return FAIL(said, "its host now runs it in a sandbox; run setup --undo for it");
    if (step->wrapped && step->conflict)
        return FAIL(said, "%s; run setup --undo for it", step->conflict);
    if (step->wrapped && access(step->command.items[0], X_OK) < 0)
        return FAIL(said, "%s is missing; run setup again", step->command.items[0]);
    if (step->lost.count)
        return FAIL(said, "%s does not reach the server; run setup again", step->lost.items[0]);
    if (step->is_stale)
        return FAIL(said, "its options no longer fit it; run setup again");
    if (!step->wrapped && step->action == ACTION_WRAP && record_get(setup->record, step->entry))
        return FAIL(said, "its host has unwrapped it; run setup again");
    return true;
}

/* Why an entry is not started, or NULL. Claude Code keeps the entries of deleted projects. */
static const char *step_excuse(const struct step *step)
{
    const struct host_entry *entry = step->entry;

    if (host_entry_obstacle(entry))
        return host_entry_obstacle(entry);
    if (step->action == ACTION_SKIP && !step->is_by_hand)
        return step->why;
    return entry->project && access(entry->project, F_OK) < 0 ? "its project is gone" : NULL;
}

static enum verdict step_check(const struct step *step, const struct setup *setup,
                               struct child_source *children, struct error *said)
{
    const char *excuse = step_excuse(step);

    if (!step->entry->is_disabled && !step_is_current(step, setup, said))
        return VERDICT_FAILED;
    if (excuse) {
        error_format(said, "%s", excuse);
        return VERDICT_SKIPPED;
    }
    enum verdict verdict = step_start(step, children, said);
    if (verdict == VERDICT_OK && step->action == ACTION_WRAP)
        error_format(said, "%s; %s", said->text, step->wrapped ? step->why : "not wrapped");
    return verdict;
}

bool setup_check(const struct setup *setup, const struct plan *plans, size_t count)
{
    static const char *const words[] = {"ok", "skipped", "FAILED", "stopped"};
    static struct child_source children; /* its signal handler lasts as long as the loop */
    struct widths widths = setup_print_heading(plans, count, "RESULT", "DETAIL");
    enum verdict worst = VERDICT_OK;

    if (!loop_open(false))
        return false;
    log_set_level(LEVEL_ERROR);
    children =
        (struct child_source){.passes_stderr = true, .grace = GRACE_MS, .line_limit = LINE_LIMIT};
    child_source_init(&children);
    for (const struct plan *plan = plans; plan < plans + count; plan++) {
        for (size_t i = 0; i < plan->count && worst != VERDICT_INTERRUPTED; i++) {
            struct error said;

            fflush(stdout);
            enum verdict verdict = step_check(&plan->steps[i], setup, &children, &said);
            setup_print_row(widths, plan->steps[i].entry, words[verdict], said.text);
            worst = GREATER(worst, verdict);
        }
    }
    loop_close();
    return worst < VERDICT_FAILED;
}
