/* `setup`: wraps the entries in hosts' files, unwraps them, or checks them. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/commands.h"
#include "cli/print.h"
#include "cli/setup_apply.h"
#include "cli/setup_check.h"
#include "cli/setup_print.h"
#include "cli/setup_record.h"
#include "os/file.h"
#include "os/inspect.h"
#include "os/log.h"
#include "os/process.h"

static bool usage_check(const struct setup *setup, struct error *error)
{
    const struct options *options = &setup->invocation->options;

    if (options->dry_run && options->yes)
        return FAIL(error, "--dry-run and --yes exclude each other; choose one");
    if (options->check && (options->undo || options->dry_run))
        return FAIL(error, "--check goes with neither --undo nor --dry-run");
    if (setup->has_choices && (options->undo || options->check))
        return FAIL(error, "--undo and --check take no options for the servers");
    if (options->config)
        return FAIL(error, "setup takes a host's file as --file, not as --config");
    for (size_t i = 0; i < options->hosts.count; i++) {
        if (host_find(options->hosts.items[i]))
            continue;
        error_format(error, "--host: \"%s\" is not one of", options->hosts.items[i]);
        for (const struct host *host = host_table; *host->name; host++)
            error_format(error, "%s%s %s", error->text, host == host_table ? "" : ",", host->name);
        return false;
    }
    return true;
}

/* A link on PATH is preferred to the file behind it, which an upgrade may put elsewhere. */
static char *self_find(const char *argv0)
{
    char *own = inspect_own_path(argv0);
    struct program program = {.cwd = mem_string("/")};
    struct error unused;

    words_add(&program.argv, argv0);
    env_inherit(&program.env);
    char *link = program_locate(&program, &unused);
    program_clear(&program);
    bool is_usable = link && link[0] == '/' && strcmp(file_name(link), PACKAGE_NAME) == 0 &&
                     (own[0] != '/' || file_is_same(link, own));
    free(is_usable ? own : link);
    return is_usable ? link : own;
}

static void paths_list(const struct options *options, struct words *paths)
{
    struct words all = {0};

    for (const struct host *host = host_table; *host->name; host++)
        if (words_have(&options->hosts, host->name) ||
            (!options->hosts.count && !options->files.count))
            host_list_files(host, &all);
    words_add_all(&all, options->files.items);
    for (size_t i = 0; i < all.count; i++) {
        bool is_listed = false;

        for (size_t j = 0; j < paths->count; j++)
            is_listed |= file_is_same(paths->items[j], all.items[i]);
        if (!is_listed)
            words_add(paths, all.items[i]);
    }
    words_clear(&all);
}

static bool name_is_planned(const struct plan *plans, size_t count, const char *name)
{
    for (const struct plan *plan = plans; plan < plans + count; plan++)
        for (size_t i = 0; i < plan->count; i++)
            if (strcmp(plan->steps[i].entry->name, name) == 0)
                return true;
    return false;
}

/* Plans for the files that can be read and have something to show. Clears *is_whole on a fault. */
static size_t plans_make(struct plan *plans, const struct setup *setup, const struct words *paths,
                         bool *is_whole)
{
    const struct words *names = &setup->invocation->operands;
    size_t count = 0;
    struct error error;

    for (size_t i = 0; i < paths->count; i++) {
        bool is_made = plan_make(&plans[count], setup, paths->items[i], &error);

        if (!is_made)
            log_error("%s (the file is left alone)", error.text);
        *is_whole &= is_made;
        if (is_made && plans[count].count)
            count++;
        else
            plan_clear(&plans[count]);
    }
    for (size_t i = 0; i < names->count; i++) {
        if (!name_is_planned(plans, count, names->items[i])) {
            log_error("no entry is named \"%s\"", names->items[i]);
            *is_whole = false;
        }
    }
    return count;
}

static bool user_agrees(size_t entries, size_t files)
{
    char answer[16] = "";

    printf("\nChange %zu %s in %zu %s? [y/N] ", entries, entries == 1 ? "entry" : "entries", files,
           files == 1 ? "file" : "files");
    fflush(stdout);
    if (!fgets(answer, sizeof answer, stdin))
        putchar('\n');
    answer[strcspn(answer, " \r\n")] = '\0';
    return strcasecmp(answer, "y") == 0 || strcasecmp(answer, "yes") == 0;
}

static int plans_run(struct setup *setup, struct plan *plans, size_t count)
{
    const struct options *options = &setup->invocation->options;
    size_t entries = 0;
    size_t files = 0;

    setup_print_plans(setup, plans, count);
    for (size_t i = 0; i < count; i++) {
        entries += plan_changes(&plans[i]);
        files += plan_changes(&plans[i]) != 0;
    }
    if (!entries)
        puts("\nNo file needs a change.");
    fflush(stdout);
    if (options->dry_run || (!entries && !options->yes))
        return EXIT_SUCCESS;
    if (!options->yes && !isatty(STDIN_FILENO)) {
        log_error("there is no terminal to ask on; add --yes to make these changes");
        return EXIT_USAGE;
    }
    if (!options->yes && !user_agrees(entries, files)) {
        puts("Nothing was changed.");
        return EXIT_FAILURE;
    }
    if (entries)
        putchar('\n');
    return setup_apply(setup, plans, count) ? EXIT_SUCCESS : EXIT_FAILURE;
}

/* A project's file is changed only when it is named, so --undo tells of those that it leaves. */
static void leftovers_print(const struct setup *setup, const struct words *paths)
{
    const char *path;
    const json_t *notes;

    json_object_foreach (json_object_get(setup->record, "files"), path, notes)
        if (!words_have(paths, path) && access(path, F_OK) == 0)
            print_line(stdout, "Still wrapped; undo it with --file %s", path);
}

static int setup_run(struct setup *setup)
{
    const struct options *options = &setup->invocation->options;
    struct words paths = {0};
    bool is_whole = true;
    int status = EXIT_SUCCESS;

    paths_list(options, &paths);

    struct plan *plans = mem_zeroed((paths.count + 1) * sizeof *plans);
    size_t count = plans_make(plans, setup, &paths, &is_whole);
    if (count && options->check)
        is_whole &= setup_check(setup, plans, count);
    else if (count)
        status = plans_run(setup, plans, count);
    else if (is_whole)
        puts("No servers were found in the hosts' files.");
    if (options->undo && !options->hosts.count && !options->files.count &&
        !setup->invocation->operands.count)
        leftovers_print(setup, &paths);
    while (count)
        plan_clear(&plans[--count]);
    free(plans);
    words_clear(&paths);
    return status == EXIT_SUCCESS && !is_whole ? EXIT_FAILURE : status;
}

int command_setup(const struct invocation *invocation)
{
    struct setup setup = {invocation, self_find(invocation->argv0), false, NULL};
    struct error error;
    int status = EXIT_USAGE;

    for (size_t i = 0; i < invocation->given_count; i++)
        setup.has_choices |= (invocation->given[i].option->places & IN_CONFIG) != 0;
    if (usage_check(&setup, &error)) {
        status = EXIT_FAILURE;
        setup.record = record_load(&error);
    }
    if (setup.record)
        status = setup_run(&setup);
    else
        log_error("%s", error.text);
    json_decref(setup.record);
    free(setup.self);
    return status;
}
