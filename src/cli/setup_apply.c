#include "cli/setup_apply.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>

#include "cli/print.h"
#include "cli/setup_record.h"
#include "hosts/replace.h"
#include "hosts/wrap.h"
#include "os/digest.h"
#include "os/fd.h"
#include "os/file.h"
#include "os/log.h"

enum {
    TRIES = 10,
    TITLES_IN_LINE = 5,
};

/* Waits for any other run to finish. The lock lasts until the descriptor is closed. */
static int setup_lock(struct error *error)
{
    char *path = record_place("lock");
    int fd = file_make_parents(path) ? file_open_append(path) : -1;

    if (fd < 0 || flock(fd, LOCK_EX) < 0) {
        error_format(error, "cannot lock %s: %s", path, strerror(errno));
        fd_close(&fd);
    }
    free(path);
    return fd;
}

static char *backup_path(const struct host_file *file)
{
    char *name = mem_format("backups/%s-%.8s-%s", file->host->name, digest_of(file->path).hex,
                            file_name(file->path));
    char *path = record_place(name);

    free(name);
    return path;
}

static enum replacement plan_write(struct plan *plan, struct error *error)
{
    struct wrapping *wrappings = mem_zeroed(plan->count * sizeof *wrappings);
    char *backup = backup_path(&plan->file);
    enum replacement outcome = REPLACEMENT_FAILED;
    struct document new;
    size_t count = 0;

    for (const struct step *step = plan->steps; step < plan->steps + plan->count; step++)
        if (step_changes(step))
            wrappings[count++] = (struct wrapping){step->entry, step->wrapped, step->wrapper};
    if (wrap_entries(&plan->file, wrappings, count, &new, error))
        outcome = replace_host_file(&plan->file, &new, backup, error);
    document_clear(&new);
    free(wrappings);
    free(backup);
    return outcome;
}

/* Makes the plan again from a file that has changed, for the entries that the user was shown. */
static bool plan_renew(struct plan *plan, const struct setup *setup, struct error *error)
{
    char *path = mem_string(plan->file.path);
    json_t *shown = json_object();

    for (const struct step *step = plan->steps; step < plan->steps + plan->count; step++)
        if (step->action != ACTION_SKIP)
            record_set(shown, step->entry, json_pack("[b]", true));
    plan_clear(plan);
    bool is_made = plan_make(plan, setup, path, error);
    for (struct step *step = plan->steps; is_made && step < plan->steps + plan->count; step++)
        if (!record_get(shown, step->entry))
            step->action = ACTION_SKIP;
    json_decref(shown);
    free(path);
    return is_made;
}

static bool plan_apply(struct plan *plan, const struct setup *setup, struct error *error)
{
    for (int try = 0; try < TRIES; try++) {
        enum replacement outcome = plan_changes(plan) ? plan_write(plan, error) : REPLACEMENT_DONE;

        if (outcome != REPLACEMENT_OVERTAKEN)
            return outcome == REPLACEMENT_DONE;
        if (!plan_renew(plan, setup, error))
            return false;
    }
    return FAIL(error, "%s keeps changing; quit %s, and try again", plan->file.path,
                plan->file.host->title);
}

static void next_steps_print(const struct setup *setup, const struct words *titles)
{
    char *backups = record_place("backups");

    print_line(stdout, "The old files are in %s", backups);
    if (!setup->invocation->options.undo)
        puts("Run setup again after you add or edit an entry. Until then, a variable that you\n"
             "add to a shared one may not reach its server.");
    fputs("Restart", stdout);
    for (size_t i = 0; i < titles->count; i++)
        printf("%s%s%s",
               !i                      ? ""
               : i + 1 < titles->count ? ","
                                       : " and",
               i == TITLES_IN_LINE ? "\n" : " ", titles->items[i]);
    puts(".");
    free(backups);
}

static bool plans_apply(const struct setup *setup, struct plan *plans, size_t count)
{
    struct words titles = {0};
    bool is_done = true;
    struct error error;

    for (struct plan *plan = plans; plan < plans + count; plan++) {
        if (!plan_apply(plan, setup, &error)) {
            log_error("%s", error.text);
            is_done = false;
            continue;
        }
        if (plan->file.document.syntax != SYNTAX_YAML)
            plan_record(plan, setup);
        if (!plan_changes(plan))
            continue;
        print_line(stdout, "Changed %s", plan->file.path);
        fflush(stdout);
        words_add_once(&titles, plan->file.host->title);
    }
    if (titles.count)
        next_steps_print(setup, &titles);
    words_clear(&titles);
    return is_done;
}

bool setup_apply(struct setup *setup, struct plan *plans, size_t count)
{
    struct error error = {""};
    int lock = setup_lock(&error);
    json_t *stored = lock >= 0 ? record_load(&error) : NULL;
    bool is_done = false;

    if (stored) {
        json_decref(setup->record);
        setup->record = json_deep_copy(stored);
        is_done = plans_apply(setup, plans, count);
        if (!json_equal(stored, setup->record) && !record_save(setup->record, &error))
            is_done = false;
    }
    if (error.text[0])
        log_error("%s", error.text);
    fd_close(&lock);
    json_decref(stored);
    return is_done;
}
