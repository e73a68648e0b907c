#include "hosts/host_file.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "os/file.h"
#include "wire/member.h"

/* Where entries stand. In a file that is no host's, the key may tell whose form they have. */
static const struct {
    const char *key, *host;
} sections[] = {
    {"servers", NULL},          {"mcpServers", NULL}, {"mcp_servers", "codex"},
    {"context_servers", "zed"}, {"mcp", "opencode"},
};

/* Gemini CLI and Claude Code keep some of an entry's settings beside its section, in `holder`. */
static void entry_apply_settings(struct host_entry *entry, const json_t *holder)
{
    const json_t *mcp = json_object_get(holder, "mcp");

    entry->is_disabled = member_lists(holder, "disabledMcpServers", entry->name) ||
                         member_lists(mcp, "excluded", entry->name) ||
                         (json_array_size(json_object_get(mcp, "allowed")) &&
                          !member_lists(mcp, "allowed", entry->name));
}

/* `common` has the members that all of the section's entries share. */
static void section_add(struct host_file *file, json_t *section, const json_t *holder,
                        struct host_entry common)
{
    json_t *value;

    file->has_section |= json_is_object(section);
    json_object_foreach (section, common.name, value) {
        struct host_entry entry = common;

        if (!json_is_object(value))
            continue;
        entry.path = file->path;
        entry.value = value;
        /* VS Code's settings have "mcp" too, but no command that is an array. */
        if (file->host == &host_none && entry.host == host_find("opencode") &&
            json_is_string(json_object_get(value, "command")))
            entry.host = host_find("vscode");
        entry_apply_settings(&entry, holder);
        host_entry_examine(&entry);
        if (!(file->count & (file->count + 1))) /* it is full at 0, 1, 3, 7 and so on */
            file->entries = mem_resize(file->entries, (2 * file->count + 1) * sizeof entry);
        file->entries[file->count++] = entry;
    }
}

static bool value_is_entry(const json_t *value)
{
    const json_t *command = json_object_get(value, "command");

    return json_is_string(command) || json_is_array(command) ||
           json_is_string(json_object_get(value, "url"));
}

/* Some projects' files have no section, and are a bare map of entries. */
static bool root_is_section(const struct host_file *file)
{
    const char *key;
    const json_t *value;

    if (file->has_section ||
        (file->host != &host_none && strcmp(file_name(file->path), ".mcp.json") != 0))
        return false;
    json_object_foreach (file->document.root, key, value)
        if (value_is_entry(value))
            return true;
    return false;
}

static void entries_find(struct host_file *file)
{
    json_t *root = file->document.root;
    const struct host_entry common = {.project = file->project, .host = file->host};
    const char *project;
    const json_t *settings;

    for (size_t i = 0; i < COUNT(sections); i++) {
        json_t *section = json_object_get(root, sections[i].key);
        json_t *inner = json_object_get(section, "servers");
        struct host_entry own = common;

        if (strcmp(sections[i].key, "mcp") == 0 && json_is_object(inner) && !value_is_entry(inner))
            section = inner;
        if (file->host == &host_none && sections[i].host)
            own.host = host_find(sections[i].host);
        if (!value_is_entry(section)) /* in a bare map, an entry may have a section's name */
            section_add(file, section, root, own);
    }
    json_object_foreach (json_object_get(root, "projects"), project, settings) {
        json_t *section = json_object_get(settings, "mcpServers");

        file->has_projects |= section != NULL;
        section_add(file, section, settings,
                    (struct host_entry){.project = project, .host = file->host});
    }
    if (file->document.syntax == SYNTAX_YAML)
        section_add(file, json_object_get(root, "extensions"), root, common);
    if (root_is_section(file))
        section_add(file, root, NULL, common);
}

/* "gemini mcp disable" writes to a file of its own, with the names in lower case. */
static void entries_apply_enablement(struct host_file *file)
{
    json_t *states = document_load(host_home(file->host), ".gemini/mcp-server-enablement.json");
    const char *name;
    const json_t *state;

    json_object_foreach (states, name, state)
        for (size_t i = 0; i < file->count; i++)
            file->entries[i].is_disabled |= json_is_false(json_object_get(state, "enabled")) &&
                                            strcasecmp(file->entries[i].name, name) == 0;
    json_decref(states);
}

/* Where Gemini CLI's settings choose a sandbox, or NULL. Older ones have it at the top. */
static const json_t *sandbox_find(const json_t *settings)
{
    const json_t *sandbox = json_object_get(json_object_get(settings, "tools"), "sandbox");

    return sandbox ? sandbox : json_object_get(settings, "sandbox");
}

/* GEMINI_SANDBOX comes before the file's own setting, and that before the user's. */
static void entries_apply_sandbox(struct host_file *file)
{
    const char *variable = getenv("GEMINI_SANDBOX");
    const json_t *sandbox = sandbox_find(file->document.root);
    json_t *user = !sandbox && file->project
                       ? document_load(host_home(file->host), ".gemini/settings.json")
                       : NULL;

    if (user)
        sandbox = sandbox_find(user);
    bool is_on =
        json_is_true(sandbox) || json_string_length(sandbox) || member_is_true(sandbox, "enabled");
    if (variable && *variable)
        is_on = strcmp(variable, "0") != 0 && strcasecmp(variable, "false") != 0;
    for (size_t i = 0; i < file->count; i++)
        file->entries[i].is_sandboxed |= is_on;
    json_decref(user);
}

/* Claude Code keeps the project's entries that the user has refused in the project's settings. */
static void entries_apply_refusals(struct host_file *file, const char *name)
{
    json_t *settings = document_load(file->project, name);

    for (size_t i = 0; i < file->count; i++)
        file->entries[i].is_disabled |=
            member_lists(settings, "disabledMcpjsonServers", file->entries[i].name);
    json_decref(settings);
}

bool host_file_parse(struct host_file *file, const char *path, char *data, size_t len,
                     struct error *error)
{
    char *project;

    *file =
        (struct host_file){.path = mem_string(path),
                           .document = {.syntax = syntax_of_path(path), .data = data, .len = len}};
    file->host = host_of_file(path, &project);
    file->project = project ? file_resolve(project) : NULL;
    free(project);
    if (!document_parse(&file->document, path, error))
        return false;
    entries_find(file);
    if (file->host == host_find("gemini")) {
        entries_apply_enablement(file);
        entries_apply_sandbox(file);
    }
    if (file->host == host_find("claude-code") && file->project) {
        entries_apply_refusals(file, ".claude/settings.json");
        entries_apply_refusals(file, ".claude/settings.local.json");
    }
    return true;
}

bool host_file_read(struct host_file *file, const char *path, struct error *error)
{
    struct stat info;
    size_t len;
    char *data = document_read(path, DOCUMENT_MAX, &len, &info, error);

    *file = (struct host_file){0};
    if (!data)
        return false;
    bool is_read = host_file_parse(file, path, data, len, error);
    file->info = info;
    return is_read;
}

/* Claude Code's project is the top of the git repository, or else the directory itself. */
static char *project_find(void)
{
    char *here = file_absolute(".");

    for (int len = (int)strlen(here); len > 0; len--) {
        if (here[len] && here[len] != '/')
            continue;
        char *git = mem_format("%.*s/.git", len, here);
        bool is_top = access(git, F_OK) == 0;
        free(git);
        if (is_top) {
            here[len] = '\0';
            break;
        }
    }
    return here;
}

void host_file_narrow(struct host_file *file)
{
    char *project = file->has_projects ? project_find() : mem_string("");
    const json_t *settings =
        json_object_get(json_object_get(file->document.root, "projects"), project);
    json_t *places = json_object(); /* of the entries that are kept, by name */
    size_t kept = 0;

    for (size_t i = 0; i < file->count; i++) {
        struct host_entry entry = file->entries[i];
        const json_t *place = json_object_get(places, entry.name);

        if (entry.project != file->project && strcmp(entry.project, project) != 0)
            continue;
        entry.is_disabled |= member_lists(settings, "disabledMcpServers", entry.name);
        if (!place)
            json_object_set_new(places, entry.name, json_integer((json_int_t)kept));
        file->entries[place ? (size_t)json_integer_value(place) : kept++] = entry;
    }
    file->count = kept;
    json_decref(places);
    free(project);
}

void host_file_clear(struct host_file *file)
{
    free(file->path);
    free(file->project);
    free(file->entries);
    document_clear(&file->document);
    *file = (struct host_file){0};
}
