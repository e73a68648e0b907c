#include "hosts/expand.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "hosts/document.h"
#include "os/directories.h"
#include "os/file.h"

#define UPPER_CASE "ABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789"
#define NAME_CHARACTERS UPPER_CASE "abcdefghijklmnopqrstuvwxyz"

struct expansion {
    struct entry_scope *scope;
    unsigned expands;
    bool is_argument;
    FILE *out;
    struct error *error;
};

/* A variable as it is written in a string. */
struct reference {
    const char *start, *end;
    const char *name, *name_end;
    const char *fallback; /* it lasts until the closing brace; NULL if there is none */
    bool is_env;          /* written with "env:" */
};

const char *scope_get(struct entry_scope *scope, const char *name)
{
    const char *value = env_get(&scope->env, name);

    if (value)
        return value;
    value = getenv(name);
    if (strcmp(name, "HOME") == 0)
        return value;
    if (scope->asked)
        words_add_once(scope->asked, name);
    scope->uses.variables |= value != NULL;
    return value;
}

char *scope_workspace(struct entry_scope *scope)
{
    if (scope->entry->project)
        return mem_string(scope->entry->project);
    scope->uses.directory = true;
    return file_absolute(".");
}

char *expand_tilde(char *path)
{
    if (path[0] != '~' || (path[1] && path[1] != '/'))
        return path;
    char *whole = mem_format("%s%s", home_directory(), path + 1);
    free(path);
    return whole;
}

bool expand_may_change(const struct host *host, const char *argument)
{
    return (host->expands & (EXPANDS_BRACED | EXPANDS_EDITOR) && strstr(argument, "${")) ||
           (host->expands & EXPANDS_BARE && strchr(argument, '$')) ||
           (host->expands & EXPANDS_TILDE && argument[0] == '~') ||
           (host->expands & EXPANDS_OPENCODE &&
            (strstr(argument, "{env:") || strstr(argument, "{file:")));
}

static bool prefix_take(const char **at, const char *prefix)
{
    bool has_it = strncmp(*at, prefix, strlen(prefix)) == 0;

    *at += has_it ? strlen(prefix) : 0;
    return has_it;
}

/* Whether a variable starts here, in a form that the host knows. ${1} and ${A%b} are none. */
static bool reference_find(const char *at, unsigned expands, struct reference *reference)
{
    const char *start = at;
    bool is_env = (expands & EXPANDS_EDITOR && prefix_take(&at, "${env:")) ||
                  (expands & EXPANDS_OPENCODE && prefix_take(&at, "{env:"));
    bool is_braced =
        is_env || (expands & (EXPANDS_BRACED | EXPANDS_EDITOR) && prefix_take(&at, "${"));

    if (!is_braced && !(expands & EXPANDS_BARE && prefix_take(&at, "$")))
        return false;
    *reference = (struct reference){.start = start, .is_env = is_env};
    reference->name = at;
    reference->end = reference->name_end = at += strspn(at, NAME_CHARACTERS);
    if (at == reference->name || *reference->name <= '9')
        return false;
    if (is_braced && expands & EXPANDS_BRACED && prefix_take(&at, ":-")) {
        reference->fallback = at;
        at += strcspn(at, "}");
    }
    reference->end = at + is_braced;
    return !is_braced || *at == '}';
}

/* The value of a name that the host itself defines, as a new string, or NULL. */
static char *builtin_get(struct entry_scope *scope, const char *name)
{
    bool is_base = strcmp(name, "workspaceFolderBasename") == 0;

    if (strcmp(name, "userHome") == 0)
        return mem_string(home_directory());
    if (strcmp(name, "pathSeparator") == 0)
        return mem_string("/");
    if (!is_base && strcmp(name, "workspaceFolder") != 0 && strcmp(name, "workspaceRoot") != 0 &&
        (scope->entry->host != host_find("claude-code") ||
         (strcmp(name, "CLAUDE_PROJECT_DIR") != 0 && strcmp(name, "CLAUDE_PLUGIN_ROOT") != 0)))
        return NULL;
    char *directory = scope_workspace(scope);
    char *value = mem_string(is_base ? file_name(directory) : directory);
    free(directory);
    return value;
}

static bool variable_refuse(const struct expansion *expansion, const struct reference *reference,
                            const char *name)
{
    const char *env_path = expansion->scope->env_path;
    struct error *error = expansion->error;

    error_format(error, "%.*s is not set; set it%s%s", (int)(reference->end - reference->start),
                 reference->start, env_path ? " in " : "", env_path ? env_path : "");
    if (expansion->expands & EXPANDS_BRACED)
        error_format(error, "%s, or write ${%s:-default}", error->text, name);
    return false;
}

static bool variable_expand(const struct expansion *expansion, const struct reference *reference,
                            const char *name)
{
    struct entry_scope *scope = expansion->scope;
    bool is_variable = reference->is_env || expansion->expands & EXPANDS_BRACED;
    const char *value = is_variable ? scope_get(scope, name) : NULL;
    const char *fallback = reference->fallback;
    size_t fallback_len = fallback ? (size_t)(reference->end - 1 - fallback) : 0;
    bool is_bare = reference->end == reference->name_end;

    if (fallback && memmem(fallback, fallback_len, "${", 2))
        return FAIL(expansion->error,
                    "a default cannot have another ${...} in it; write its value out");
    if (fallback && (!value || !*value))
        fwrite(fallback, 1, fallback_len, expansion->out);
    else if (value)
        fputs(value, expansion->out);
    else if (!is_variable || (expansion->is_argument && !reference->is_env &&
                              (is_bare || json_object_get(host_entry_env(scope->entry), name))))
        fwrite(reference->start, 1, (size_t)(reference->end - reference->start), expansion->out);
    else
        return variable_refuse(expansion, reference, name);
    return true;
}

static bool reference_expand(const struct expansion *expansion, const struct reference *reference)
{
    char *name = mem_format("%.*s", (int)(reference->name_end - reference->name), reference->name);
    char *builtin = reference->is_env ? NULL : builtin_get(expansion->scope, name);
    bool is_done =
        builtin ? fputs(builtin, expansion->out) >= 0 : variable_expand(expansion, reference, name);

    free(builtin);
    free(name);
    return is_done;
}

/* opencode's {file:PATH} is the file's text without the blanks around it. */
static bool file_expand(const struct expansion *expansion, const char *start, const char *end)
{
    char *given = expand_tilde(mem_format("%.*s", (int)(end - start), start));
    char *directory = file_directory(expansion->scope->entry->path);
    char *path = mem_format("%s%s", given[0] == '/' ? "" : directory, given);
    size_t len;
    char *data = document_read(path, DOCUMENT_MAX, &len, &(struct stat){0}, expansion->error);
    bool is_read = data != NULL;

    if (is_read) {
        const char *text = data + strspn(data, " \t\r\n");

        for (len = strlen(text); len && strchr(" \t\r\n", text[len - 1]);)
            len--;
        fwrite(text, 1, len, expansion->out);
    }
    free(data);
    free(path);
    free(directory);
    free(given);
    return is_read;
}

/* Whether what starts here is a value that the host would ask for, or take from its own state. */
static bool reference_needs_host(const char *at)
{
    static const char *const kinds[] = {
        "${input:", "${command:", "${config:", "${workspaceFolder:"};

    for (size_t i = 0; i < COUNT(kinds); i++)
        if (prefix_take(&at, kinds[i]))
            return *at != '-';
    return false;
}

static bool text_expand(const struct expansion *expansion, const char *at)
{
    unsigned expands = expansion->expands;
    const char *last_brace = strrchr(at, '}');
    struct reference reference;

    while (*at) {
        unsigned possible = last_brace && at < last_brace ? expands : expands & EXPANDS_BARE;

        if (expands & (EXPANDS_BRACED | EXPANDS_EDITOR) && reference_needs_host(at)) {
            expansion->scope->needs_host = true;
            return FAIL(expansion->error,
                        "%.*s:...} needs a host to ask; use a variable or the value itself",
                        (int)strcspn(at, ":"), at);
        }
        if (possible & EXPANDS_OPENCODE && prefix_take(&at, "{file:")) {
            if (!file_expand(expansion, at, strchr(at, '}')))
                return false;
            at = strchr(at, '}') + 1;
        } else if (possible & EXPANDS_EDITOR && prefix_take(&at, "${/}")) {
            fputc('/', expansion->out);
        } else if (reference_find(at, possible, &reference)) {
            if (!reference_expand(expansion, &reference))
                return false;
            at = reference.end;
        } else {
            fputc(*at++, expansion->out);
        }
    }
    return true;
}

/* No shell reads servers.json, so the server would get these very characters. */
static bool spelling_check(const struct entry_scope *scope, const char *text, struct error *error)
{
    if (scope->entry->host != &host_none || text[0] != '$' || text[1] <= '9' ||
        text[1 + strspn(text + 1, UPPER_CASE)])
        return true;
    return FAIL(error, "%s is not replaced; write ${%s}", text, text + 1);
}

char *expand_value(struct entry_scope *scope, const json_t *value, bool is_argument,
                   struct error *error)
{
    char *text = host_scalar(value, error);
    char *result = NULL;
    size_t len;

    if (!text)
        return NULL;
    const struct expansion expansion = {scope, scope->entry->host->expands, is_argument,
                                        mem_stream_open(&result, &len), error};
    bool is_done = spelling_check(scope, text, error) && text_expand(&expansion, text);
    mem_stream_close(expansion.out);
    free(text);
    if (is_done)
        return expansion.expands & EXPANDS_TILDE && is_argument ? expand_tilde(result) : result;
    free(result);
    return NULL;
}
