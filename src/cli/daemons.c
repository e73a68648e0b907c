#include "cli/daemons.h"

#include <stdlib.h>
#include <unistd.h>

#include "control/address.h"
#include "control/survey.h"
#include "os/directories.h"
#include "os/file.h"
#include "os/log.h"
#include "os/notes.h"
#include "wire/member.h"

static json_t *report_of_failure(const char *path, enum daemon_state state, pid_t pid,
                                 const char *problem)
{
    static const char *const states[] = {
        [DAEMON_RUNNING] = "unreadable", [DAEMON_HUNG] = "hung",
        [DAEMON_STALE] = "stale",        [DAEMON_UNMANAGED] = "no-daemon",
        [DAEMON_ABSENT] = "absent",      [DAEMON_FORBIDDEN] = "forbidden",
        [DAEMON_UNASKED] = "unasked",
    };

    return json_pack("{s:o, s:s, s:o?, s:o}", "path", value_of_string(path), "state", states[state],
                     "pid", pid ? json_integer(pid) : NULL, "problem", value_of_string(problem));
}

/* A `connect` that was killed leaves its control socket, which nothing would ever replace. */
static bool query_is_leftover(const struct query *query)
{
    if (query->state != DAEMON_STALE || access(query->path, F_OK) == 0)
        return false;
    char *control = mem_format("%s" CONTROL_SUFFIX, query->path);
    unlink(control);
    free(control);
    return true;
}

static void report_take(struct survey *survey, size_t index, const struct query *query)
{
    json_t *report = json_incref(query->result);

    if (!report)
        report =
            report_of_failure(query->path, query_is_leftover(query) ? DAEMON_ABSENT : query->state,
                              query->pid, query->error.text);
    else if (query->pid && query->pid != member_number(report, "pid"))
        json_object_set_new(report, "other_pid_namespace", json_true());
    json_object_set_new(report, "path", value_of_string(query->path));
    json_array_set_new(survey->context, index, report);
}

/* A daemon that cannot answer has left a note of its names, if it has a log. */
static void reports_add_names(const json_t *reports)
{
    static const char *const keys[] = {"name", "names", "directory", "config", "configs"};
    json_t *unnamed = json_object();

    for (size_t i = 0; i < json_array_size(reports); i++) {
        json_t *report = json_array_get(reports, i);

        if (json_object_get(report, "problem"))
            json_object_set(unnamed, member_string(report, "path"), report);
    }
    json_t *notes = json_object_size(unnamed) ? notes_read(NOTE_LOG) : NULL;
    for (size_t i = 0; i < json_array_size(notes); i++) {
        const json_t *note = json_array_get(notes, i);

        for (size_t key = 0; key < COUNT(keys); key++)
            json_object_set(json_object_get(unnamed, member_string(note, "path")), keys[key],
                            json_object_get(note, keys[key]));
    }
    json_decref(notes);
    json_decref(unnamed);
}

/* The socket that was given, or that the name's entry gives, as a new string; or NULL. */
static char *target_own_path(const struct invocation *invocation)
{
    struct definition definition;
    struct error unused;

    definition_resolve(&definition, invocation, &unused);
    char *path = definition.options.path ? mem_string(definition.options.path) : NULL;
    definition_clear(&definition);
    return path;
}

json_t *daemons_gather(const struct invocation *invocation, bool with_others)
{
    char *own = target_own_path(invocation);
    struct words all =
        with_others || !invocation->options.path ? address_list() : (struct words){0};
    json_t *reports = json_array();
    struct survey survey = {.method = "status", .each = report_take, .context = reports};

    if (own)
        words_add(&survey.paths, own);
    for (size_t i = 0; i < all.count; i++)
        if (!own || !file_is_same(own, all.items[i]))
            words_add(&survey.paths, all.items[i]);
    for (size_t i = 0; i < survey.paths.count; i++)
        json_array_append_new(reports, json_null());
    survey_run(&survey);
    survey_clear(&survey);
    reports_add_names(reports);
    if (own)
        json_object_set_new(json_array_get(reports, 0), "is_target", json_true());
    words_clear(&all);
    free(own);
    return reports;
}

static bool report_has(const json_t *report, const char *key, const char *list_key,
                       const char *text)
{
    json_auto_t *value = value_of_string(text);

    return member_is(report, key, json_string_value(value)) ||
           member_lists(report, list_key, json_string_value(value));
}

/* With --config, a daemon that is known to come from another file is not meant. */
static bool report_is_named(const json_t *report, const char *name, const char *config)
{
    bool is_named = member_is_true(report, "is_target") ||
                    address_is_of_name(member_string(report, "path"), name) ||
                    report_has(report, "name", "names", name);

    return is_named && (!config || json_object_get(report, "problem") ||
                        report_has(report, "config", "configs", config));
}

static json_t *report_of_absent_name(const struct invocation *invocation)
{
    struct definition definition;
    struct error error;
    char *address = address_of_name(invocation->name);
    char *path = runtime_path(address, "");
    json_t *report = NULL;

    if (!definition_resolve(&definition, invocation, &error) && definition.lacks_entry) {
        log_error("no daemon is named \"%s\", and %s", invocation->name, error.text);
    } else {
        error_format(&error, "no daemon is running for %s, as %s defines it", invocation->name,
                     definition.config);
        report = report_of_failure(path, DAEMON_ABSENT, 0, error.text);
    }
    definition_clear(&definition);
    free(path);
    free(address);
    return report;
}

json_t *daemons_filter(json_t *reports, const struct invocation *invocation)
{
    const struct options *options = &invocation->options;
    char *config = options->config ? definition_config_path(options) : NULL;
    json_t *selected = json_array();

    for (size_t i = 0; i < json_array_size(reports); i++) {
        json_t *report = json_array_get(reports, i);
        bool is_meant = options->path ? member_is_true(report, "is_target") ||
                                            report_has(report, "path", "", options->path)
                                      : !member_is(report, "state", "absent") &&
                                            (!invocation->name ||
                                             report_is_named(report, invocation->name, config));

        json_object_del(report, "is_target");
        if (is_meant)
            json_array_append(selected, report);
    }
    free(config);
    json_decref(reports);
    return selected;
}

json_t *daemons_select(json_t *reports, const struct invocation *invocation)
{
    json_auto_t *selected = daemons_filter(reports, invocation);

    if (invocation->name && !json_array_size(selected))
        return json_pack("[o]", report_of_absent_name(invocation));
    return json_incref(selected);
}

char *daemon_name(const json_t *report)
{
    const char *path = member_string(report, "path");
    const char *name = member_string(report, "name");
    bool is_by_hand = json_is_false(json_object_get(report, "on_demand")) &&
                      !member_is_true(report, "in_connect") && !member_is_true(report, "is_named");

    return !*name || (is_by_hand && address_is_in_runtime_directory(path)) ? file_stem(path)
                                                                           : mem_string(name);
}

/* A new array of those that can be called: the current directory's, if it has any. */
static json_t *reports_callable(const json_t *reports)
{
    json_t *here = json_array();
    json_t *elsewhere = json_array();

    for (size_t i = 0; i < json_array_size(reports); i++) {
        json_t *report = json_array_get(reports, i);

        if (!member_is_true(report, "in_connect") && member_is(report, "state", "running"))
            json_array_append(
                file_is_same(member_string(report, "directory"), ".") ? here : elsewhere, report);
    }
    if (!json_array_size(here))
        json_array_extend(here, elsewhere);
    json_decref(elsewhere);
    return here;
}

static bool reports_refuse_choice(const json_t *reports, const char *name, struct error *error)
{
    error_format(error, "%zu daemons are named %s; give one of:", json_array_size(reports), name);
    for (size_t i = 0; i < json_array_size(reports); i++)
        error_format(error, "%s\n  --path %s (in %s)", error->text,
                     member_string(json_array_get(reports, i), "path"),
                     member_string(json_array_get(reports, i), "directory"));
    return false;
}

/* Fails if one of them is alive, though it cannot be called. */
static bool reports_are_vacant(const json_t *reports, const char *name, struct error *error)
{
    for (size_t i = 0; i < json_array_size(reports); i++) {
        const json_t *report = json_array_get(reports, i);

        if (member_is_true(report, "in_connect"))
            return FAIL(error,
                        "%s is not shared, so only its host can call it; "
                        "to try it, run mcp-sockd call -- COMMAND",
                        name);
        if (member_is(report, "state", "hung"))
            return FAIL(error, "%s", member_string(report, "problem"));
    }
    return true;
}

bool daemons_find_label(const struct invocation *invocation, char **path, struct error *error)
{
    struct definition definition;
    struct error unused;
    bool is_label = invocation->name && !definition_resolve(&definition, invocation, &unused) &&
                    definition.lacks_entry;

    if (invocation->name)
        definition_clear(&definition);
    *path = NULL;
    if (!is_label)
        return true;
    json_auto_t *named = daemons_filter(daemons_gather(invocation, false), invocation);
    json_auto_t *callable = reports_callable(named);
    if (!json_array_size(callable))
        return reports_are_vacant(named, invocation->name, error);
    if (json_array_size(callable) > 1)
        return reports_refuse_choice(callable, invocation->name, error);
    *path = mem_string(member_string(json_array_get(callable, 0), "path"));
    return true;
}
