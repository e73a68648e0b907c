#include "config/entry.h"

#include <stdlib.h>
#include <string.h>

#include "config/config.h"
#include "hosts/host_filters.h"
#include "hosts/launch.h"
#include "os/patterns.h"

enum {
    NEAR_LEN_MAX = 32,
    NAMES_SHOWN = 12,
};

struct reader {
    struct entry_scope *scope;
    struct options *options;
    struct error *error;
};

static bool option_read(const struct reader *reader, const struct option_entry *option,
                        const json_t *value)
{
    bool is_path = option->type == OPTION_PATH || option->type == OPTION_PATHS;
    char *text = is_path ? launch_path(reader->scope, value, reader->error)
                         : expand_value(reader->scope, value, false, reader->error);
    bool done = text && option_set(reader->options, option, text, reader->error);

    free(text);
    return done;
}

/* Whether at most two characters have to be added, removed or changed to make one the other. */
static bool words_are_near(const char *a, const char *b)
{
    size_t costs[NEAR_LEN_MAX + 1];
    size_t len = strlen(b);

    if (len > NEAR_LEN_MAX)
        return false;
    for (size_t j = 0; j <= len; j++)
        costs[j] = j;
    for (; *a; a++) {
        size_t diagonal = costs[0]++;

        for (size_t j = 1; j <= len; j++) {
            size_t changed = diagonal + (*a != b[j - 1]);
            diagonal = costs[j];
            costs[j] = LESSER(changed, LESSER(costs[j], costs[j - 1]) + 1);
        }
    }
    return costs[len] <= 2;
}

static bool key_refuse(const char *key, struct error *error)
{
    for (const struct option_entry *option = option_table; *option->name; option++)
        if ((option->places & IN_CONFIG) && words_are_near(option->name, key))
            return FAIL(error, "there is no such option; did you mean \"%s\"?", option->name);
    return FAIL(error, "there is no such option; the keys are those of mcp-sockd --help");
}

static bool sockd_read(const struct reader *reader, json_t *sockd)
{
    struct error *error = reader->error;
    const char *key;
    const json_t *value;

    if (sockd && !json_is_object(sockd))
        return FAIL(error, "sockd: it must be an object, such as {\"shared\":true}");
    json_object_foreach (sockd, key, value) {
        const struct option_entry *option = option_find(key);
        bool is_list = option && option_repeats(option) && json_is_array(value);
        bool done = (option && (option->places & IN_CONFIG)) || key_refuse(key, error);

        for (size_t i = 0; done && option && i < (is_list ? json_array_size(value) : 1); i++)
            done = option_read(reader, option, is_list ? json_array_get(value, i) : value);
        if (!done)
            return FAIL(error, "sockd.%s: %s", key, error->text);
    }
    return true;
}

/*
 * An entry of servers.json that names no directory is left without one. One that says "." was
 * written for a project, and would be given the whole home directory.
 */
static bool directory_read(const struct reader *reader)
{
    struct entry_scope *scope = reader->scope;
    const json_t *cwd = host_entry_get(scope->entry, "cwd");

    if (reader->options->cwd) /* from "sockd" */
        return true;
    if (scope->start && !scope->entry->project && json_is_string(cwd) &&
        patterns_match(". ./", json_string_value(cwd)))
        return FAIL(reader->error,
                    "cwd: \".\" would be the home directory; write \"${workspaceFolder}\" for the "
                    "caller's directory, or \"${HOME}\"");
    if (cwd)
        return option_read(reader, option_find("cwd"), cwd) ||
               FAIL(reader->error, "cwd: %s", reader->error->text);
    if (scope->entry->project || !scope->start)
        reader->options->cwd = launch_directory(scope);
    return true;
}

/*
 * Hosts have keys of their own, so only those that were plainly meant for this program are faults.
 */
static bool strays_check(json_t *entry, struct error *error)
{
    const char *key;
    const json_t *value;

    json_object_foreach (entry, key, value) {
        const struct option_entry *option = option_find(key);

        if (strcmp(key, "sockd") != 0 && json_is_object(value) &&
            (words_are_near("sockd", key) || strcmp(key, PACKAGE_NAME) == 0))
            return FAIL(error, "%s: unknown key; did you mean \"sockd\"?", key);
        if (option && (option->places & IN_CONFIG) &&
            (option->type == OPTION_FLAG || strchr(key, '-')))
            return FAIL(error, "%s: move it into the entry's \"sockd\" object", key);
    }
    return true;
}

static bool name_refuse(const struct host_file *file, const char *name, struct error *error)
{
    size_t shown = 0;

    error_format(error, "no server is named \"%s\"%s; add it", name,
                 file->has_projects ? " in this project" : "");
    for (size_t i = 0; i < file->count && shown < NAMES_SHOWN; i++)
        if (!host_entry_obstacle(&file->entries[i]))
            error_format(error, "%s%s%s", error->text,
                         shown++ ? ", " : ", or use one of: ", file->entries[i].name);
    return false;
}

static bool entry_may_start(const struct host_entry *entry, struct error *error)
{
    const char *obstacle = host_entry_obstacle(entry);

    if (host_entry_is_stdio(entry))
        return !obstacle || FAIL(error, "\"%s\" is not started: %s", entry->name, obstacle);
    if (!host_entry_get(entry, entry->command_key) && !host_entry_has_url(entry))
        return FAIL(error, "%s.command: it is missing; add the program to run", entry->name);
    return FAIL(error,
                "\"%s\" is not a stdio server; only an entry with a \"command\", and no "
                "HTTP \"url\" in its place, can be served",
                entry->name);
}

bool entry_read(const struct host_file *file, const char *name, struct entry_scope *scope,
                struct program *program, struct options *options, struct error *error)
{
    const struct reader reader = {scope, options, error};
    const struct host_entry *entry = config_find(file, name);

    if (!entry)
        return name_refuse(file, name, error);
    if (!entry_may_start(entry, error))
        return false;
    scope->entry = entry;
    scope->start = file->host == &host_none ? "~" : NULL;
    scope->uses.directory = file->has_projects;
    bool done = strays_check(entry->value, error) &&
                sockd_read(&reader, json_object_get(entry->value, "sockd")) &&
                directory_read(&reader) &&
                host_filters_read(file, entry, &options->allow_tool, &options->deny_tool, error) &&
                launch_read(scope, &program->argv, &program->env, error);
    return done || FAIL(error, "%s.%s", name, error->text);
}
