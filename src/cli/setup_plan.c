#include "cli/setup_plan.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/setup_options.h"
#include "cli/setup_record.h"
#include "hosts/expand.h"
#include "hosts/known_servers.h"
#include "hosts/wrap.h"
#include "os/file.h"

static json_t *words_pack(const struct words *words)
{
    json_t *array = json_array();

    for (size_t i = 0; i < words->count; i++)
        json_array_append_new(array, json_string(words->items[i]));
    return array;
}

/* Some hosts split a command at its spaces, and would not split it as an argument. */
static bool command_is_line(const char *command)
{
    return strpbrk(command, " \t") && access(command, X_OK) < 0;
}

/* Why an entry is not to be wrapped, or NULL. */
static const char *step_obstacle(const struct step *step)
{
    const struct host_entry *entry = step->entry;

    if (step->wrapped)
        return NULL;
    if (host_entry_obstacle(entry))
        return host_entry_obstacle(entry);
    if (!step->command.count)
        return "its command or args are malformed";
    if (json_object_get(host_entry_get(entry, "dev"), "debug"))
        return "its host runs it in a debugger";
    if (step->is_by_hand)
        return "uses " PACKAGE_NAME ", written by hand";
    if (step->conflict)
        return step->conflict;
    if (command_is_line(step->command.items[0]))
        return "move its command's arguments to args";
    if (!*entry->name || strcmp(entry->name, "--") == 0 ||
        expand_may_change(entry->host, entry->name))
        return "its name cannot be a label";
    return NULL;
}

static void variables_list(const struct host_entry *entry, struct words *variables)
{
    const char *name;
    const json_t *value;

    json_object_foreach (host_entry_env(entry), name, value) {
        const char *text = json_string_value(value);

        words_add_format(variables, "%s=%s", name, text ? text : "");
    }
    host_entry_passed(entry, variables);
}

/* Returns whether the options have changed. */
static bool chosen_apply(const json_t *chosen, struct words *options)
{
    bool has_changed = false;
    const char *name;
    const char *value;

    for (size_t i = 0; i < json_array_size(chosen); i++)
        if (json_unpack(json_array_get(chosen, i), "[ss]", &name, &value) == 0)
            has_changed |= setup_options_set(options, name, value);
    return has_changed;
}

static bool chosen_end_sharing(const json_t *chosen)
{
    struct words options = {0};

    words_add(&options, "--shared");
    chosen_apply(chosen, &options);
    bool is_unshared = strcmp(setup_options_mode(&options), "unshared") == 0;
    words_clear(&options);
    return is_unshared;
}

static void step_advise(struct step *step, const struct words *variables)
{
    const json_t *env = host_entry_env(step->entry);
    const struct known_entry entry = {
        .command = {step->command.items + step->wrapped, step->command.count - step->wrapped},
        .variables = *variables,
        .cwd = json_string_value(host_entry_get(step->entry, "cwd")),
        .has_env_file = host_entry_get(step->entry, "envFile") || (env && !json_is_object(env)),
        .must_be_unshared = chosen_end_sharing(step->chosen),
    };
    struct known_advice advice = known_advise(&entry);

    words_clear(&step->options);
    step->options = advice.options;
    bool has_changed = chosen_apply(step->chosen, &step->options);
    step->why = has_changed || entry.must_be_unshared ? "with your options" : advice.reason;
}

static void step_choose(struct step *step, const struct given *given)
{
    const struct option_entry *option = given->option;
    bool is_path = option->type == OPTION_PATH || option->type == OPTION_PATHS;
    char *value = is_path ? file_absolute(given->value) : mem_string(given->value);
    json_t *choice = json_pack("[ss]", option->name, value);
    bool has_changed = setup_options_set(&step->options, option->name, value);
    bool is_known = false;

    for (size_t i = 0; i < json_array_size(step->chosen); i++)
        is_known |= json_equal(json_array_get(step->chosen, i), choice);
    if (has_changed || !is_known)
        json_array_append(step->chosen, choice);
    if (has_changed)
        step->why = "with your options";
    json_decref(choice);
    free(value);
}

/* --cwd removes --prefer-local, so one that is given with it is taken after it. */
static void step_choose_all(struct step *step, const struct invocation *invocation)
{
    const struct given *last = NULL;

    for (size_t i = 0; i < invocation->given_count; i++) {
        const struct given *given = &invocation->given[i];

        if (given->option == option_find("prefer-local"))
            last = given;
        else if (given->option->places & IN_CONFIG)
            step_choose(step, given);
    }
    if (last)
        step_choose(step, last);
}

static json_t *chosen_recall(const struct step *step, const struct setup *setup, const json_t *note)
{
    const json_t *chosen = json_object_get(note, "chosen");

    if (!note && !step->wrapped) {
        char *package = known_name(step->command.items);

        chosen = record_get_chosen(setup->record, step->entry->name, package);
        free(package);
    }
    return json_is_array(chosen) ? json_deep_copy(chosen) : json_array();
}

static void step_make_wrapper(struct step *step, const char *self)
{
    words_add(&step->wrapper, self);
    words_add(&step->wrapper, "connect");
    words_add(&step->wrapper, "--name");
    words_add(&step->wrapper,
              step->wrapped ? step->command.items[WRAPPER_OPTIONS - 1] : step->entry->name);
    words_add_all(&step->wrapper, step->options.items);
    words_add(&step->wrapper, "--");
}

/*
 * Options that are still as they were written are chosen afresh, since the entry or the table may
 * have changed. Any others were edited by hand, or the record is gone: those are only added to.
 */
static void step_decide_wrapping(struct step *step, const struct setup *setup, const json_t *note)
{
    const struct invocation *invocation = setup->invocation;
    json_t *old = words_pack(&step->options);
    struct words variables = {0};

    variables_list(step->entry, &variables);
    setup_options_find_lost(&step->options, &variables, &step->lost);
    step->chosen = chosen_recall(step, setup, note);
    step->is_edited = step->wrapped && !json_equal(old, json_object_get(note, "options"));
    step->why = "its entry has new variables";
    if (!step->is_edited)
        step_advise(step, &variables);
    step_choose_all(step, invocation);
    if (!step->is_edited && setup->has_choices) /* they may have ended or restored sharing */
        step_advise(step, &variables);
    setup_options_keep(&step->options, &variables);
    step_make_wrapper(step, setup->self);
    json_t *new = words_pack(&step->options);
    step->action = ACTION_WRAP;
    step->is_stale = step->wrapped && !json_equal(new, old);
    if (step->wrapped && !step->is_stale) {
        bool has_moved = !file_is_same(step->command.items[0], setup->self);

        step->action = has_moved ? ACTION_WRAP : ACTION_KEEP;
        step->why = has_moved ? "it runs another " PACKAGE_NAME : "already wrapped";
    }
    if (step->entry->is_sandboxed)
        step->why = "now sandboxed by its host; undo it";
    else if (step->conflict)
        step->why = "at odds with other settings; undo it";
    words_clear(&variables);
    json_decref(new);
    json_decref(old);
}

static void step_decide(struct step *step, const struct setup *setup,
                        const struct host_rules *rules)
{
    if (!host_entry_is_stdio(step->entry) || !host_entry_command(step->entry, &step->command))
        words_clear(&step->command);
    step->wrapped = wrapper_count(&step->command, setup->self);
    for (size_t i = WRAPPER_OPTIONS; i + 1 < step->wrapped; i++)
        words_add(&step->options, step->command.items[i]);
    step->is_by_hand = !step->wrapped && step->command.count &&
                       strcmp(file_name(step->command.items[0]), PACKAGE_NAME) == 0;
    if (step->command.count)
        step->conflict =
            host_rules_conflict(rules, step->entry, step->command.items + step->wrapped);
    step->why = step_obstacle(step);
    if (step->why)
        return;
    if (!setup->invocation->options.undo) {
        step_decide_wrapping(step, setup, record_get(setup->record, step->entry));
        return;
    }
    step->action = step->wrapped ? ACTION_UNWRAP : ACTION_SKIP;
    step->why = step->wrapped ? "its host starts it again" : "not wrapped";
}

/* A word that the entry has already was the user's to write, variables and all. */
static bool step_verify(const struct step *step, struct error *error)
{
    const struct host *host = step->entry->host;
    char *const *word = step->wrapper.items;

    if (!setup_options_check(&step->options, error))
        return false;
    for (size_t i = 0; word[i]; i++)
        if (expand_may_change(host, word[i]) && !words_have(&step->command, word[i]))
            return FAIL(error,
                        "%s would take part of %s for a variable; if you mean that, write it "
                        "in the file yourself",
                        host->title, word[i ? i - 1 : 0]);
    return true;
}

bool plan_make(struct plan *plan, const struct setup *setup, const char *path, struct error *error)
{
    const struct words *names = &setup->invocation->operands;

    *plan = (struct plan){0};
    if (!host_file_read(&plan->file, path, error))
        return false;
    if (!setup->invocation->options.undo)
        plan->rules = host_rules_read(&plan->file);
    plan->steps = mem_zeroed((plan->file.count + 1) * sizeof *plan->steps);
    for (size_t i = 0; i < plan->file.count; i++) {
        const struct host_entry *entry = &plan->file.entries[i];

        if (names->count && !words_have(names, entry->name))
            continue;
        struct step *step = &plan->steps[plan->count++];
        step->entry = entry;
        step_decide(step, setup, &plan->rules);
        if (step->action != ACTION_WRAP || step_verify(step, error))
            continue;
        if (setup->has_choices || step->wrapped || !json_array_size(step->chosen))
            return FAIL(error, "%s: %s: %s", path, entry->name, error->text);
        step->action = ACTION_SKIP;
        step->why = "your earlier options do not fit it";
    }
    return true;
}

void plan_clear(struct plan *plan)
{
    for (size_t i = 0; i < plan->count; i++) {
        words_clear(&plan->steps[i].command);
        words_clear(&plan->steps[i].options);
        words_clear(&plan->steps[i].wrapper);
        words_clear(&plan->steps[i].lost);
        json_decref(plan->steps[i].chosen);
    }
    free(plan->steps);
    host_rules_clear(&plan->rules);
    host_file_clear(&plan->file);
    *plan = (struct plan){0};
}

bool step_changes(const struct step *step)
{
    return step->action == ACTION_WRAP || step->action == ACTION_UNWRAP;
}

size_t plan_changes(const struct plan *plan)
{
    size_t count = 0;

    for (size_t i = 0; i < plan->count; i++)
        count += step_changes(&plan->steps[i]);
    return plan->file.document.syntax == SYNTAX_YAML ? 0 : count;
}

void plan_record(const struct plan *plan, const struct setup *setup)
{
    const struct options *asked = &setup->invocation->options;
    bool is_for_all = !asked->hosts.count && !asked->files.count;

    for (const struct step *step = plan->steps; step < plan->steps + plan->count; step++) {
        json_t *note = NULL;

        if (!step->command.count || (step->action == ACTION_SKIP && !asked->undo))
            continue;
        if (!asked->undo)
            note = json_pack("{s:o*, s:O}", "options",
                             step->is_edited ? NULL : words_pack(&step->options), "chosen",
                             step->chosen);
        record_set(setup->record, step->entry, note);

        char *package = known_name(step->command.items + step->wrapped);
        if (is_for_all && (asked->undo || setup->has_choices))
            record_set_chosen(setup->record, step->entry->name, package, json_incref(step->chosen));
        free(package);
    }
    if (asked->undo && !setup->invocation->operands.count)
        json_object_del(json_object_get(setup->record, "files"), plan->file.path);
}
