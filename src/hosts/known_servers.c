#include "hosts/known_servers.h"

#include <stdlib.h>
#include <string.h>

#include "hosts/known_launch.h"
#include "hosts/known_table.h"
#include "hosts/npm_local.h"
#include "os/directories.h"
#include "os/file.h"
#include "os/linux_only.h"
#include "os/mem.h"
#include "os/patterns.h"

/* Alike for all hosts, and unlike the home it has no .env, package.json or node_modules. */
#define COMMON_DIRECTORY "/"
#define IDLE_STOP "10m"

/* Whether the name in NAME or NAME=VALUE matches one of the patterns. */
static bool name_matches(const char *patterns, const char *setting)
{
    char *name = env_name(setting);
    bool matches = patterns_match(patterns, name);

    free(name);
    return matches;
}

static bool any_matches(bool (*matches)(const char *, const char *), const char *patterns,
                        const struct words *settings)
{
    for (size_t i = 0; i < settings->count; i++)
        if (matches(patterns, settings->items[i]))
            return true;
    return false;
}

static bool server_is_launched(const struct known_server *server, const struct launch *launch)
{
    const char *const names[] = {[LAUNCH_PROGRAM] = server->programs,
                                 [LAUNCH_NPM] = server->npm,
                                 [LAUNCH_PYPI] = server->pypi,
                                 [LAUNCH_IMAGE] = server->images};
    const char *package = launch->package;

    if (launch->kind == LAUNCH_IMAGE && patterns_match("docker.io/*", package))
        package = strchr(package, '/') + 1;
    return patterns_match(names[launch->kind], package) &&
           (!launch->program || patterns_match(server->programs, launch->program));
}

static const struct known_server *server_find(const struct launch *launch)
{
    for (size_t i = 0; launch->is_certain && i < known_table_count; i++)
        if (server_is_launched(&known_table[i], launch))
            return &known_table[i];
    return NULL;
}

/* Lists the variables, flags and operands of an entry. It fails if the row does not cover them. */
static bool settings_list(const struct known_server *server, const struct launch *launch,
                          const struct known_entry *entry, struct words *settings)
{
    words_add_all(settings, entry->variables.items);
    for (size_t i = 0; i < launch->flags.count; i++) {
        const char *flag = launch->flags.items[i];

        words_add(settings, name_matches("-e --env", flag) ? strchr(flag, '=') + 1 : flag);
    }
    if (any_matches(name_matches, server->refused_variables, settings))
        return false;
    if (server->needs_volume && launch->kind == LAUNCH_IMAGE &&
        !any_matches(name_matches, "-v --volume --mount", &launch->flags))
        return false;
    for (char *const *words = launch->arguments; *words;) {
        char *argument = argument_take(server->arguments, &words);

        if (!argument)
            return false;
        words_add(settings, argument);
        free(argument);
    }
    return !*server->credential || any_matches(patterns_match, server->credential, settings);
}

/* Whether a value starts at the root or the home, in the spelling of any host, or is a URL. */
static bool value_is_absolute(const char *value)
{
    return patterns_match("/* $HOME/* ${HOME}/* ${userHome}/* ${env:HOME}/* {env:HOME}/* "
                          "http://* https://*",
                          value);
}

/* Whether a value has a directory, a suffix or a variable in it. */
static bool value_may_be_relative(const char *value)
{
    return !value_is_absolute(value) &&
           (strpbrk(value, "/${") || patterns_match("*. *.[!0-9]*", value));
}

/* For NAME=VALUE, a flag or an operand by itself, or a variable whose value the host supplies. */
static bool setting_may_be_relative(const char *setting)
{
    const char *equals = strchr(setting, '=');

    if (patterns_match(". .. ./* ../* *[=:,].[./]* *[=:,].", setting))
        return true;
    if (name_matches("*KEY *TOKEN *SECRET *PASSWORD *_ID *_IDS *_URL *_HEADERS --*-key --*-token "
                     "--*-timezone",
                     setting))
        return false;
    if (name_matches("*PATH* *FILE* *DIR* *CERT*", setting))
        return !equals || !value_is_absolute(equals + 1);
    return value_may_be_relative(equals ? equals + 1 : setting);
}

/* A copy of the package in the home directory is found from there, and not from the root. */
static const char *common_directory(const struct launch *launch)
{
    return launch->kind == LAUNCH_NPM && npm_has_copy(home_directory(), launch->package)
               ? home_directory()
               : COMMON_DIRECTORY;
}

static bool directory_matters(const struct known_server *server, const struct launch *launch,
                              const struct known_entry *entry, const struct words *settings)
{
    const char *command = entry->command.items[0];

    if (entry->cwd || entry->has_env_file || value_may_be_relative(command))
        return true;
    /* A container sees the caller's directory only through a mount, which is among the settings. */
    if (!server->ignores_directory && launch->kind != LAUNCH_IMAGE)
        return true;
    for (size_t i = 0; i < settings->count; i++)
        if (setting_may_be_relative(settings->items[i]))
            return true;
    return false;
}

static void option_add(struct words *options, const char *name, const char *value)
{
    if (!*value)
        return;
    words_add(options, name);
    words_add(options, value);
}

static void linux_flag_add(struct words *options, const char *flag)
{
    struct error unused;

    if (linux_only_check(flag + strlen("--"), &unused))
        words_add(options, flag);
}

/* The names are sorted, so that entries which list them in another order still share. */
static void environment_clean(const struct known_server *server, const struct known_entry *entry,
                              struct words *options)
{
    struct words kept = {0};

    patterns_split(server->reads, &kept);
    for (size_t i = 0; i < entry->variables.count; i++) {
        char *name = env_name(entry->variables.items[i]);

        if (!patterns_match(server->reads, name))
            words_add(&kept, name);
        free(name);
    }
    words_sort(&kept);
    words_add(options, "--clean-env");
    for (size_t i = 0; i < kept.count; i++)
        if (i == 0 || strcmp(kept.items[i], kept.items[i - 1]) != 0)
            option_add(options, "--keep", kept.items[i]);
    words_clear(&kept);
}

/* Whether --keep can name every variable that the server needs. */
static bool variables_are_known(const struct known_server *server, const struct launch *launch,
                                const struct known_entry *entry)
{
    /* A container engine runs helpers of the user's choice, and passes on only what -e names. */
    if (!*server->reads || entry->has_env_file || launch->kind == LAUNCH_IMAGE)
        return false;
    for (size_t i = 0; i < entry->variables.count; i++) {
        const char *variable = entry->variables.items[i];

        if (!name_matches("[A-Za-z_]*", variable) || name_matches("*[!A-Za-z0-9_.-]*", variable))
            return false;
    }
    return true;
}

static void sharing_add(const struct known_server *server, const struct launch *launch,
                        const struct known_entry *entry, const struct words *settings,
                        struct words *options)
{
    words_add(options, server->mode == KNOWN_SINGLE ? "--single" : "--shared");
    option_add(options, "--capabilities", server->capabilities);
    option_add(options, "--concurrency", server->concurrency);
    if (!directory_matters(server, launch, entry, settings)) {
        option_add(options, "--cwd", common_directory(launch));
        if (launch->kind == LAUNCH_NPM && server->mode != KNOWN_SINGLE)
            words_add(options, "--prefer-local");
    }
    if (variables_are_known(server, launch, entry))
        environment_clean(server, entry, options);
}

struct known_advice known_advise(const struct known_entry *entry)
{
    static const struct known_server unknown = {.reason = "not a known server"};
    static const struct known_server changed = {.reason = "known, but not with these settings"};
    struct launch launch = launch_parse(entry->command.items);
    const struct known_server *server = server_find(&launch);
    struct words options = {0}, settings = {0};

    if (!server)
        server = &unknown;
    else if (!settings_list(server, &launch, entry, &settings))
        server = &changed;
    if (server->mode != KNOWN_UNSHARED && !entry->must_be_unshared)
        sharing_add(server, &launch, entry, &settings, &options);
    if (!server->starts_at_once)
        words_add(&options, "--lazy");
    if (server->is_stateless)
        option_add(&options, "--idle-stop", IDLE_STOP);
    if (server->has_browser && launch.kind != LAUNCH_IMAGE)
        linux_flag_add(&options, "--stop-detached");
    if (launch.is_npx)
        linux_flag_add(&options, "--drop-launcher");
    words_clear(&settings);
    launch_clear(&launch);
    return (struct known_advice){options, server->reason};
}

/* A package's last part, and the one before it if the last says nothing, as in @playwright/mcp. */
static char *package_shorten(const char *package)
{
    const char *last = file_name(package), *scope = last;

    if (last == package || !patterns_match("mcp mcp-server server", last))
        return mem_string(last);
    for (scope--; scope > package && !strchr("/@", scope[-1]);)
        scope--;
    return mem_format("%.*s-%s", (int)(last - 1 - scope), scope, last);
}

char *known_name(char *const *argv)
{
    struct launch launch = launch_parse(argv);
    char *name = launch.package ? package_shorten(launch.package)
                                : mem_string(launch.program ? launch.program : file_name(argv[0]));

    launch_clear(&launch);
    return name;
}
