#include "config/definition.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "config/config.h"
#include "config/variables.h"
#include "hosts/known_servers.h"
#include "hosts/npm_local.h"
#include "os/directories.h"
#include "os/file.h"

char *definition_given_path(const struct options *options)
{
    return options->config ? mem_string(options->config) : config_path("servers", ".json");
}

char *definition_config_path(const struct options *options)
{
    char *given = definition_given_path(options);
    char *real = config_resolve(given);

    free(given);
    return real;
}

/* What a named server starts from, whoever starts it. */
static void env_set_base(struct words *env)
{
    char *path = mem_format("%s/.local/bin:/usr/local/bin:/usr/bin:/bin", home_directory());

    env_set(env, "HOME", home_directory());
    env_set(env, "PATH", path);
    env_set(env, "LANG", "C.UTF-8");
    variables_set_account(env);
    free(path);
}

/* A name's own variables are in a file beside the one that defines it. */
static bool entry_load(struct definition *definition, const struct host_file *file,
                       struct error *error)
{
    char *directory = file_directory(file->path);
    char *env_path = mem_format("%s%s.env", directory, definition->name);
    struct entry_scope scope = {.env_path = env_path, .asked = &definition->asked};
    bool done = config_load_env(env_path, &scope.env, error) &&
                (entry_read(file, definition->name, &scope, &definition->program,
                            &definition->options, error) ||
                 FAIL(error, "%s: %s", file->path, error->text));

    definition->uses = scope.uses;
    words_clear(&scope.env);
    free(env_path);
    free(directory);
    return done;
}

static bool definition_read_entry(struct definition *definition, const struct options *given,
                                  struct error *error)
{
    char *path = definition_given_path(given);
    struct host_file file;
    bool is_read = config_load(&file, path, error);

    definition->config = config_resolve(path);
    definition->lacks_entry =
        is_read ? !config_find(&file, definition->name) : access(path, F_OK) < 0;
    if (!is_read)
        error_format(error, "cannot look up \"%s\": %s", definition->name, error->text);
    else if (!given->config)
        directory_remember_config();
    env_set_base(&definition->program.env);
    bool done = is_read && entry_load(definition, &file, error);
    options_add_filters(&definition->options, &definition->filters);
    host_file_clear(&file);
    free(path);
    return done;
}

/* An option at its default does not count, so that a new option renames no socket. */
static void definition_count_options(struct definition *definition)
{
    const struct options *options = &definition->options;
    struct options defaults;

    options_init(&defaults);
    if (options->idle_exit == ON_DEMAND_IDLE_EXIT_MS)
        defaults.idle_exit = ON_DEMAND_IDLE_EXIT_MS;
    for (const struct option_entry *option = option_table; *option->name; option++) {
        if (!option_counts(option) || option_shapes_program(option) ||
            option_is_same(option, options, &defaults))
            continue;
        struct words values = option_values(option, options);
        words_sort(&values);
        char *list = words_join(&values, "\n");
        words_add_format(&definition->counted, "--%s=%s", option->name, digest_of(list).hex);
        free(list);
        words_clear(&values);
    }
    options_clear(&defaults);
}

static void options_set_given(struct options *options, const struct invocation *invocation,
                              bool passed_on)
{
    struct error unused;

    for (size_t i = 0; i < invocation->given_count; i++)
        if (invocation_passes_on(invocation, invocation->given[i].option) == passed_on)
            option_set(options, invocation->given[i].option, invocation->given[i].value, &unused);
}

/* What is not passed on to a daemon governs this process only, and so must not count. */
static void definition_apply_given(struct definition *definition,
                                   const struct invocation *invocation)
{
    struct options *options = &definition->options;
    const char *hidden = invocation->command == COMMAND_SERVE ? getenv(ON_DEMAND_VARIABLE) : NULL;
    json_t *assignments = hidden ? json_loads(hidden, 0, NULL) : NULL;

    if (invocation->options.shared || invocation->options.single)
        options->shared = options->single = false;
    options_set_given(options, invocation, true);
    definition_count_options(definition);
    options_set_given(options, invocation, false);
    for (size_t i = 0; i < json_array_size(assignments); i++)
        if (json_is_string(json_array_get(assignments, i)))
            words_add(&options->env, json_string_value(json_array_get(assignments, i)));
    definition->is_on_demand = hidden != NULL;
    json_decref(assignments);
}

/* A command inherits its caller's variables. An entry gets only those that --keep asks for. */
static void definition_inherit(struct definition *definition, const struct invocation *invocation)
{
    const struct options *options = &definition->options;
    struct words *env = &definition->program.env;
    struct words callers = {0};
    bool is_for_others = options->shared || options->single || options->spare ||
                         definition->is_on_demand ||
                         (invocation->command == COMMAND_CONNECT && options->path);

    env_inherit(invocation->server ? env : &callers);
    definition->is_unshared =
        invocation->server && invocation->command != COMMAND_SERVE && !is_for_others;
    if (invocation->server && (is_for_others || options->clean_env))
        variables_select(env, options);
    for (size_t i = 0; i < callers.count; i++) {
        char *name = env_name(callers.items[i]);

        if (words_match(&options->keep, name)) {
            env_put(env, callers.items[i]);
            definition->uses.variables = true;
        }
        free(name);
    }
    words_clear(&callers);
}

static void definition_finish_env(struct definition *definition)
{
    const struct options *options = &definition->options;
    struct words *env = &definition->program.env;

    if (options->cwd)
        env_unset(env, "PWD");
    for (size_t i = 0; i < options->unset.count; i++)
        env_unset(env, options->unset.items[i]);
    for (size_t i = 0; i < options->env.count; i++)
        env_put(env, options->env.items[i]);
    if (definition->is_unshared)
        return;
    env_unset(env, "LISTEN_*");
    env_unset(env, "NOTIFY_SOCKET");
    env_unset(env, ON_DEMAND_VARIABLE);
}

static void options_prefer_local(struct options *options, char *const *command)
{
    if (!options->cwd || !npm_is_local(command))
        return;
    free(options->cwd);
    options->cwd = NULL;
}

/* A directory that cannot be opened is reported when the command is looked for. */
static void definition_open_directory(struct definition *definition)
{
    struct program *program = &definition->program;
    const char *directory = definition->options.cwd;

    if (!directory)
        directory = definition->config ? home_directory() : ".";
    program->cwd = file_resolve(directory);
    program->directory = file_open_directory(directory);
    program->has_directory = program->directory >= 0;
}

/* A host's own file has an entry like that once the host has been pointed at the daemon. */
static bool definition_leads_back(const struct definition *definition)
{
    const struct words *argv = &definition->program.argv;
    const char *given = definition->options.path;
    char *usual = runtime_path(definition->name, ".sock");
    bool leads_back = false;

    if (argv->count >= 3 && strcmp(file_name(argv->items[0]), PACKAGE_NAME) == 0 &&
        strcmp(argv->items[1], "connect") == 0) {
        for (size_t i = 2; i < argv->count && strcmp(argv->items[i], "--") != 0; i++) {
            const char *word = argv->items[i] + (strncmp(argv->items[i], "--path=", 7) ? 0 : 7);

            if (strcmp(word, "--name") == 0)
                i++;
            else if (strcmp(word, definition->name) == 0 ||
                     strcmp(word, given ? given : usual) == 0)
                leads_back = true;
        }
    }
    free(usual);
    return leads_back;
}

static bool word_is_relative(const char *word)
{
    size_t dots = strspn(word, ".");

    return (dots == 1 || dots == 2) && (!word[dots] || word[dots] == '/');
}

/* Its writer had some directory in mind, and it was hardly the home directory. */
static bool entry_needs_directory(const struct program *program, struct error *error)
{
    static const char advice[] =
        "is a relative path, and the entry has no \"cwd\"; add \"cwd\": \"${workspaceFolder}\" for "
        "the caller's directory, or \"cwd\": \"${HOME}\" or another fixed one";

    for (size_t i = 0; i < program->argv.count; i++) {
        if (!word_is_relative(program->argv.items[i]))
            continue;
        if (i)
            error_format(error, "args[%zu] %s", i - 1, advice);
        else
            error_format(error, "the command %s", advice);
        return true;
    }
    for (size_t i = 0; i < program->env.count; i++) {
        const char *assignment = program->env.items[i];

        if (word_is_relative(env_value(assignment))) {
            error_format(error, "env.%.*s %s", (int)strcspn(assignment, "="), assignment, advice);
            return true;
        }
    }
    return false;
}

static bool entry_check(const struct definition *definition, struct error *error)
{
    if (definition->options.prefer_local)
        return FAIL(error,
                    "prefer-local is for a COMMAND, which has a caller's directory to stay in");
    if (definition_leads_back(definition))
        return FAIL(error, "it leads back to its own socket; give the server's own command");
    return (definition->options.cwd || !entry_needs_directory(&definition->program, error)) &&
           options_check(&definition->options, error);
}

static bool definition_check(const struct definition *definition, struct error *error)
{
    const char *path = definition->options.path;

    if (definition->config && !entry_check(definition, error))
        return FAIL(error, "%s: %s: %s", definition->config, definition->name, error->text);
    if (path && !*file_name(path))
        return FAIL(error, "%s names a directory; add the socket's own name", path);
    return !path || definition->options.is_path_relative || socket_path_fits(path, error);
}

bool definition_resolve(struct definition *definition, const struct invocation *invocation,
                        struct error *error)
{
    const char *name = invocation->name ? invocation->name : invocation->options.name;

    *definition = (struct definition){0};
    options_init(&definition->options);
    if (name || invocation->server)
        definition->name = name ? mem_string(name) : known_name(invocation->server);
    bool is_read =
        !invocation->name || definition_read_entry(definition, &invocation->options, error);
    definition_apply_given(definition, invocation);
    words_add_all(&definition->program.argv, invocation->server);
    if (definition->options.prefer_local && invocation->server)
        options_prefer_local(&definition->options, invocation->server);
    if (definition->program.argv.count) {
        definition_inherit(definition, invocation);
        definition_finish_env(definition);
        definition_open_directory(definition);
    }
    return is_read && definition_check(definition, error);
}

bool definition_is_runnable(const struct definition *definition, struct error *error)
{
    if (!definition->program.argv.count)
        return true;
    char *path = program_locate(&definition->program, error);
    bool is_runnable = path != NULL;
    free(path);
    return is_runnable;
}

bool definition_resolve_runnable(struct definition *definition, const struct invocation *invocation,
                                 struct error *error)
{
    return definition_resolve(definition, invocation, error) &&
           definition_is_runnable(definition, error);
}

void definition_clear(struct definition *definition)
{
    options_clear(&definition->options);
    program_clear(&definition->program);
    words_clear(&definition->counted);
    words_clear(&definition->asked);
    words_clear(&definition->filters);
    free(definition->name);
    free(definition->config);
    *definition = (struct definition){0};
}
