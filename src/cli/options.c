#include "cli/options.h"

#include <grp.h>
#include <stdlib.h>
#include <string.h>

#include "os/file.h"

#define AT(member) offsetof(struct options, member)

enum {
    SERVING = COMMAND_SERVE | COMMAND_CONNECT | IN_CONFIG,
    DIALLING = SERVING | COMMAND_CALL,
    TARGETED = DIALLING | COMMAND_STATUS | COMMAND_STOP | COMMAND_RESTART,
    ANY_COMMAND = (TARGETED | COMMAND_NAMES) & ~IN_CONFIG,
};

const struct option_entry option_table[] = {
    {"path", "PATH", OPTION_PATH, TARGETED, AT(path), 0, NULL, "the socket"},
    {"mode", "OCTAL", OPTION_OCTAL, SERVING, AT(mode), 0, "0600", "the socket's permissions"},
    {"group", "GROUP", OPTION_GROUP, SERVING, AT(group), 0, NULL, "the socket's group"},
    {"allow-uid", "UID", OPTION_UID, DIALLING, AT(allowed), 0, NULL,
     "another user to admit, or to trust as the listener"},
    {"shared", NULL, OPTION_FLAG, SERVING, AT(shared), 0, NULL,
     "let clients that are alike share a server"},
    {"single", NULL, OPTION_FLAG, SERVING, AT(single), 0, NULL, "run exactly one server for all"},
    {"era", "modern", OPTION_CHOICE, SERVING, AT(era), 0, NULL,
     "run a shared or single server as modern only"},
    {"cwd", "DIR", OPTION_PATH, SERVING, AT(cwd), 0, NULL, "the server's working directory"},
    {"env", "NAME=VALUE", OPTION_ASSIGNMENT, SERVING, AT(env), 0, NULL,
     "set a variable for the server"},
    {"unset", "NAME", OPTION_VARIABLE, SERVING, AT(unset), 0, NULL,
     "keep a variable from the server"},
    {"pipes", NULL, OPTION_FLAG, SERVING, AT(pipes), 0, NULL,
     "give the server pipes, not sockets, as stdio"},
    {"spare", "N", OPTION_COUNT, SERVING, AT(spare), 0, NULL, "keep N servers started ahead"},
    {"lazy", NULL, OPTION_FLAG, SERVING, AT(lazy), 0, NULL,
     "answer handshakes and lists without starting a server"},
    {"idle-stop", "TIME", OPTION_TIME, SERVING, AT(idle_stop), 0, NULL,
     "stop a server that is idle for this long"},
    {"idle-exit", "TIME", OPTION_TIME, SERVING, AT(idle_exit), 0, NULL,
     "exit after this long without a client"},
    {"max-connections", "N", OPTION_COUNT, SERVING, AT(max_connections), 1, "64",
     "clients at one time"},
    {"max-in-flight", "N", OPTION_COUNT, SERVING, AT(max_in_flight), 1, "256",
     "open requests of one client"},
    {"max-line-bytes", "SIZE", OPTION_SIZE, DIALLING, AT(max_line_bytes), 1, NULL,
     "the longest message (16M; 9M toward a shared server)"},
    {"request-timeout", "TIME", OPTION_TIME, DIALLING, AT(request_timeout), 0, NULL,
     "cancel and fail a request that takes longer"},
    {"start-timeout", "TIME", OPTION_TIME, DIALLING, AT(start_timeout), 1, "2m",
     "how long a server may take over the handshake"},
    {"drain", "TIME", OPTION_TIME, SERVING, AT(drain), 0, "30s",
     "wait for replies after end of input, or on restart"},
    {"grace", "TIME", OPTION_TIME, SERVING, AT(grace), 0, "2s", "each step of stopping a server"},
    {"config", "FILE", OPTION_PATH, ANY_COMMAND, AT(config), 0, NULL, "where NAME is defined"},
    {"log-level", "error|warning|info|debug", OPTION_CHOICE, DIALLING, AT(log_level), 0, "info",
     "how much to log"},
    {"log-file", "FILE", OPTION_PATH, SERVING, AT(log_file), 0, NULL,
     "log to a file of bounded size, not to stderr"},
    {"trace", "FILE", OPTION_PATH, SERVING, AT(trace), 0, NULL,
     "record every message as JSON Lines"},
    {"json", NULL, OPTION_FLAG, COMMAND_CALL | COMMAND_STATUS, AT(json), 0, NULL,
     "print the result of call or status as JSON"},
    {"help", NULL, OPTION_FLAG, ANY_COMMAND, AT(help), 0, NULL, "print this text"},
    {"version", NULL, OPTION_FLAG, ANY_COMMAND, AT(version), 0, NULL, "print the version"},
    {0},
};

struct unit {
    const char *suffix;
    int64_t factor;
};

/* How each type of number is written, and how large it may be. */
static const struct notation {
    const char *description;
    int base;
    int64_t most;
    struct unit units[5];
} notations[] = {
    [OPTION_COUNT] = {"a whole number up to 1000000", 10, 1000000, {{"", 1}}},
    [OPTION_SIZE] = {"a size up to 2G, such as 512K or 16M",
                     10,
                     INT64_C(1) << 31,
                     {{"", 1}, {"K", 1 << 10}, {"M", 1 << 20}, {"G", 1 << 30}}},
    [OPTION_TIME] = {"a time with its unit, such as 500ms, 30s, 10m or 1h",
                     10,
                     INT64_C(1) << 40,
                     {{"ms", 1}, {"s", 1000}, {"m", 60000}, {"h", 3600000}}},
    [OPTION_OCTAL] = {"an octal mode, such as 0660", 8, 0777, {{"", 1}}},
    [OPTION_GROUP] = {"a known group", 10, UINT32_MAX - 1, {{"", 1}}},
    [OPTION_UID] = {"a numeric uid", 10, UINT32_MAX - 1, {{"", 1}}},
};

const struct option_entry *option_find(const char *name)
{
    for (const struct option_entry *option = option_table; option->name; option++)
        if (strcmp(option->name, name) == 0)
            return option;
    return NULL;
}

static bool option_is_variables(const struct option_entry *option)
{
    return option->type == OPTION_ASSIGNMENT || option->type == OPTION_VARIABLE;
}

bool option_repeats(const struct option_entry *option)
{
    return option->type == OPTION_UID || option_is_variables(option);
}

bool option_shapes_program(const struct option_entry *option)
{
    return option_is_variables(option) || option->offset == AT(cwd);
}

static bool number_parse(const struct option_entry *option, const char *value, int64_t *number,
                         struct error *error)
{
    const struct notation *notation = &notations[option->type];
    char *suffix;
    int64_t count = strtoll(value, &suffix, notation->base);

    for (const struct unit *unit = notation->units; unit->suffix; unit++) {
        if (*value < '0' || *value > '9' || count > notation->most / unit->factor ||
            (strcmp(suffix, unit->suffix) != 0 && strcmp(value, "0") != 0))
            continue;
        *number = count * unit->factor;
        return *number >= option->least || FAIL(error, "\"%s\" must be more than 0", value);
    }
    return FAIL(error, "\"%s\" is not %s", value, notation->description);
}

static bool choice_parse(const char *choices, const char *value, int64_t *place,
                         struct error *error)
{
    *place = 1;
    for (const char *choice = choices; *choice; ++*place) {
        size_t len = strcspn(choice, "|");

        if (len == strlen(value) && strncmp(choice, value, len) == 0)
            return true;
        choice += len + (choice[len] == '|');
    }
    return FAIL(error, "\"%s\" is not one of %s", value, choices);
}

static bool uid_add(const struct option_entry *option, const char *value, struct uid_list *list,
                    struct error *error)
{
    int64_t uid;

    if (list->count == COUNT(list->uids))
        return FAIL(error, "at most %zu can be given", COUNT(list->uids));
    if (!number_parse(option, value, &uid, error))
        return false;
    list->uids[list->count++] = (uid_t)uid;
    return true;
}

static bool variable_add(enum option_type type, const char *value, struct words *list,
                         struct error *error)
{
    bool assigns = type == OPTION_ASSIGNMENT;

    if (!*value || *value == '=' || assigns != (strchr(value, '=') != NULL))
        return FAIL(error, "it takes %s", assigns ? "NAME=VALUE" : "a variable's name");
    words_add(list, value);
    return true;
}

static bool path_set(char **path, const char *value, struct error *error)
{
    if (!*value)
        return FAIL(error, "the path is empty");
    free(*path);
    *path = file_absolute(value);
    return true;
}

bool option_set(struct options *options, const struct option_entry *option, const char *value,
                struct error *error)
{
    void *member = (char *)options + option->offset;
    const struct group *group = option->type == OPTION_GROUP ? getgrnam(value) : NULL;

    switch (option->type) {
    case OPTION_FLAG:
        *(bool *)member = strcmp(value, "true") == 0;
        return *(bool *)member || strcmp(value, "false") == 0 ||
               FAIL(error, "it takes true or false");
    case OPTION_PATH:
        if (option->offset == AT(path))
            options->is_path_relative = value[0] != '/';
        return path_set(member, value, error);
    case OPTION_CHOICE:
        return choice_parse(option->value_name, value, member, error);
    case OPTION_UID:
        return uid_add(option, value, member, error);
    case OPTION_ASSIGNMENT:
    case OPTION_VARIABLE:
        return variable_add(option->type, value, member, error);
    default:
        if (group)
            *(int64_t *)member = group->gr_gid;
        return group || number_parse(option, value, member, error);
    }
}

void options_init(struct options *options)
{
    struct error unused;

    *options = (struct options){.group = -1, .idle_exit = -1};
    for (const struct option_entry *option = option_table; option->name; option++)
        if (option->initial)
            option_set(options, option, option->initial, &unused);
}

void options_clear(struct options *options)
{
    for (const struct option_entry *option = option_table; option->name; option++) {
        void *member = (char *)options + option->offset;

        if (option->type == OPTION_PATH)
            free(*(char **)member);
        else if (option_is_variables(option))
            words_clear(member);
    }
    *options = (struct options){0};
}

bool options_check(const struct options *options, struct error *error)
{
    if (options->shared && options->single)
        return FAIL(error, "--shared and --single exclude each other; choose one");
    if (options->era && !options->shared && !options->single)
        return FAIL(error, "--era needs --single or --shared");
    if (options->single && options->spare)
        return FAIL(error, "--single runs exactly one server, so it cannot have --spare");
    return true;
}

void options_print_help(FILE *out)
{
    for (const struct option_entry *option = option_table; option->name; option++) {
        int width =
            fprintf(out, "  --%s %s", option->name, option->value_name ? option->value_name : "");

        fprintf(out, "%*s%s", GREATER(26 - width, 2), "", option->help);
        if (option->initial)
            fprintf(out, " (%s)", option->initial);
        fputs(option_repeats(option) ? "; repeatable\n" : "\n", out);
    }
}
