#include "hosts/host_rules.h"

#include <stdlib.h>
#include <string.h>

#include "os/directories.h"
#include "os/file.h"
#include "os/mem.h"

static void commands_add(json_t *commands, const char *directory, const char *name)
{
    static const char *const lists[] = {"allowedMcpServers", "deniedMcpServers"};
    json_auto_t *settings = document_load(directory, name);

    for (size_t i = 0; i < COUNT(lists); i++) {
        const json_t *list = json_object_get(settings, lists[i]);

        for (size_t at = 0; at < json_array_size(list); at++)
            json_array_append(commands, json_object_get(json_array_get(list, at), "serverCommand"));
    }
}

static void commands_add_managed(json_t *commands)
{
    struct words parts = {0};

    commands_add(commands, "/etc/claude-code", "managed-settings.json");
    commands_add(commands, "/Library/Application Support/ClaudeCode", "managed-settings.json");
    file_matches_add(&parts, "/etc/claude-code/managed-settings.d", "*.json");
    for (size_t i = 0; i < parts.count; i++)
        commands_add(commands, "", parts.items[i]);
    words_clear(&parts);
}

static void commands_add_project(json_t *commands, const char *project)
{
    commands_add(commands, project, ".claude/settings.json");
    commands_add(commands, project, ".claude/settings.local.json");
}

static void claude_read(json_t *commands, const struct host_file *file)
{
    const char *moved = host_directory(file->host);
    const char *project;
    const json_t *unused;

    commands_add_managed(commands);
    if (moved)
        commands_add(commands, moved, "settings.json");
    else
        commands_add(commands, home_directory(), ".claude/settings.json");
    if (file->project)
        commands_add_project(commands, file->project);
    json_object_foreach (json_object_get(file->document.root, "projects"), project, unused)
        commands_add_project(commands, project);
}

/* A table with both a command and arguments replaces the whole wrapper, which is harmless. */
static bool table_changes_launch(const json_t *table)
{
    if (json_object_get(table, "command") || json_object_get(table, "args"))
        return !json_object_get(table, "command") || !json_object_get(table, "args");
    return json_object_get(table, "cwd") || json_object_get(table, "env") ||
           json_object_get(table, "env_vars");
}

/* Codex reads the files of the projects that the user's lists. In the home, that is the same. */
static void codex_read(json_t *changed, const struct host_file *file)
{
    const char *project;
    const char *name;
    const json_t *table;

    json_object_foreach (json_object_get(file->document.root, "projects"), project, table) {
        char *path = mem_format("%s/%s", project, file->host->project_files[0]);
        json_auto_t *settings = file_is_same(path, file->path) ? NULL : document_load("", path);

        json_object_foreach (json_object_get(settings, "mcp_servers"), name, table)
            if (table_changes_launch(table))
                json_object_set_new(changed, name, json_true());
        free(path);
    }
}

struct host_rules host_rules_read(const struct host_file *file)
{
    struct host_rules rules = {json_array(), json_object()};

    if (file->host == host_find("claude-code"))
        claude_read(rules.commands, file);
    else if (file->host == host_find("codex"))
        codex_read(rules.changed, file);
    return rules;
}

void host_rules_clear(struct host_rules *rules)
{
    json_decref(rules->commands);
    json_decref(rules->changed);
}

/* A word with a variable in it may come to be any other. */
static bool command_may_match(const json_t *words, char *const *command)
{
    size_t i = 0;

    for (const char *word; command[i] && (word = json_string_value(json_array_get(words, i))); i++)
        if (strcmp(word, command[i]) != 0 && !strstr(word, "${") && !strstr(command[i], "${"))
            return false;
    return !command[i] && i == json_array_size(words);
}

const char *host_rules_conflict(const struct host_rules *rules, const struct host_entry *entry,
                                char *const *command)
{
    for (size_t i = 0; i < json_array_size(rules->commands); i++)
        if (command_may_match(json_array_get(rules->commands, i), command))
            return "its host has a rule for its command";
    return json_object_get(rules->changed, entry->name) ? "a project sets part of it" : NULL;
}
