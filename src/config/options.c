#include "config/options.h"

#include <grp.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "os/file.h"
#include "os/linux_only.h"

#define AT(member) offsetof(struct options, member)

enum {
    SERVING = COMMAND_SERVE | COMMAND_CONNECT | COMMAND_SETUP | IN_CONFIG,
    DIALLING = SERVING | COMMAND_CALL,
    MANAGING = COMMAND_STATUS | COMMAND_STOP | COMMAND_RESTART | COMMAND_LOGS,
    TARGETED = (DIALLING | MANAGING) & ~COMMAND_SETUP,
    ANY_COMMAND = (DIALLING | MANAGING | COMMAND_NAMES) & ~IN_CONFIG,
};

const struct option_entry option_table[] = {
    {"path", "PATH", OPTION_PATH, TARGETED, AT(path), 0, "", "the socket"},
    {"mode", "OCTAL", OPTION_OCTAL, SERVING, AT(mode), 0, "0600", "the socket's permissions"},
    {"group", "GROUP", OPTION_GROUP, SERVING, AT(group), 0, "", "the socket's group"},
    {"allow-uid", "UID", OPTION_UID, DIALLING, AT(allowed), 0, "",
     "another user to admit, or to trust as the listener"},
    {"shared", "", OPTION_FLAG, SERVING, AT(shared), 0, "",
     "let clients that are alike share a server"},
    {"single", "", OPTION_FLAG, SERVING, AT(single), 0, "", "run exactly one server for all"},
    {"era", "modern", OPTION_CHOICE, SERVING, AT(era), 0, "",
     "run a shared or single server as modern only"},
    {"capabilities", "roots,sampling,elicitation", OPTION_SET, SERVING, AT(capabilities), 0, "",
     "what a shared legacy server is offered, or none"},
    {"concurrency", "N", OPTION_COUNT, SERVING, AT(concurrency), 1, "",
     "let at most N calls into a server at once"},
    {"name", "LABEL", OPTION_TEXT, COMMAND_SERVE | COMMAND_CONNECT, AT(name), 0, "",
     "what to call a COMMAND in status, stop, restart and logs"},
    {"cwd", "DIR", OPTION_PATH, DIALLING, AT(cwd), 0, "", "the server's working directory"},
    {"prefer-local", "", OPTION_FLAG, SERVING, AT(prefer_local), 0, "",
     "ignore --cwd where npx has a project's own package"},
    {"env", "NAME=VALUE", OPTION_ASSIGNMENT, DIALLING, AT(env), 0, "",
     "set a variable for the server"},
    {"unset", "NAME", OPTION_VARIABLE, DIALLING, AT(unset), 0, "",
     "keep a variable from the server"},
    {"keep", "PATTERN", OPTION_VARIABLE, DIALLING, AT(keep), 0, "",
     "pass these variables to the server in any case"},
    {"clean-env", "", OPTION_FLAG, DIALLING, AT(clean_env), 0, "",
     "pass only basic variables, --keep and --env"},
    {"allow-tool", "PATTERN", OPTION_TEXTS, SERVING, AT(allow_tool), 0, "",
     "hide the tools that match no such pattern"},
    {"deny-tool", "PATTERN", OPTION_TEXTS, SERVING, AT(deny_tool), 0, "",
     "hide the tools that match"},
    {"watch", "PATH", OPTION_PATHS, SERVING, AT(watch), 0, "",
     "restart the server when this changes"},
    {"drop-launcher", "", OPTION_FLAG, SERVING, AT(drop_launcher), 0, "",
     "end an npx that only waits for the server"},
    {"stop-detached", "", OPTION_FLAG, SERVING, AT(stop_detached), 0, "",
     "also stop descendants that left the server's group"},
    {"pipes", "", OPTION_FLAG, DIALLING, AT(pipes), 0, "",
     "give the server pipes, not sockets, as stdio"},
    {"spare", "N", OPTION_COUNT, SERVING, AT(spare), 0, "", "keep N servers started ahead"},
    {"lazy", "", OPTION_FLAG, SERVING, AT(lazy), 0, "",
     "answer handshakes and lists without starting a server"},
    {"idle-stop", "TIME", OPTION_TIME, SERVING, AT(idle_stop), 0, "",
     "stop a server that is idle for this long"},
    {"idle-exit", "TIME", OPTION_TIME, SERVING, AT(idle_exit), 0, "",
     "exit after this long without a client"},
    {"max-connections", "N", OPTION_COUNT, SERVING, AT(max_connections), 1, "64",
     "clients at one time"},
    {"max-in-flight", "N", OPTION_COUNT, SERVING, AT(max_in_flight), 1, "256",
     "open requests of one client"},
    {"max-line-bytes", "SIZE", OPTION_SIZE, DIALLING, AT(max_line_bytes), 1, "",
     "the longest message (16M; 9M toward a shared server)"},
    {"request-timeout", "TIME", OPTION_TIME, DIALLING, AT(request_timeout), 0, "",
     "cancel and fail a request that takes longer"},
    {"start-timeout", "TIME", OPTION_TIME, DIALLING, AT(start_timeout), 1, "2m",
     "how long a server may take over the handshake"},
    {"drain", "TIME", OPTION_TIME, SERVING, AT(drain), 0, "30s",
     "wait for replies after end of input, or on restart"},
    {"grace", "TIME", OPTION_TIME, SERVING, AT(grace), 0, "2s", "each step of stopping a server"},
    {"config", "FILE", OPTION_PATH, ANY_COMMAND, AT(config), 0, "", "where NAME is defined"},
    {"log-level", "error|warning|info|debug", OPTION_CHOICE, DIALLING, AT(log_level), 0, "info",
     "how much to log"},
    {"log-file", "FILE", OPTION_PATH, SERVING, AT(log_file), 0, "",
     "log to a file of bounded size, not to stderr"},
    {"trace", "FILE", OPTION_PATH, SERVING, AT(trace), 0, "", "record every message as JSON Lines"},
    {"json", "", OPTION_FLAG, COMMAND_CALL | COMMAND_STATUS | COMMAND_LOGS, AT(json), 0, "",
     "call, status, logs: print JSON"},
    {"all", "", OPTION_FLAG, COMMAND_STOP | COMMAND_RESTART | COMMAND_NAMES, AT(all), 0, "",
     "stop, restart: every daemon; names: running ones too"},
    {"resources", "", OPTION_FLAG, COMMAND_CALL, AT(resources), 0, "", "call: list the resources"},
    {"read", "URI", OPTION_TEXT, COMMAND_CALL, AT(read), 0, "", "call: print a resource"},
    {"prompts", "", OPTION_FLAG, COMMAND_CALL, AT(prompts), 0, "", "call: list the prompts"},
    {"prompt", "NAME", OPTION_TEXT, COMMAND_CALL, AT(prompt), 0, "", "call: print a prompt"},
    {"save", "DIR", OPTION_PATH, COMMAND_CALL, AT(save), 0, "",
     "call: write binary content to files there"},
    {"follow", "", OPTION_FLAG, COMMAND_LOGS, AT(follow), 0, "",
     "logs: go on printing what happens (-f)"},
    {"messages", "", OPTION_FLAG, COMMAND_LOGS, AT(messages), 0, "",
     "logs: follow the full messages too"},
    {"host", "HOST", OPTION_TEXTS, COMMAND_SETUP, AT(hosts), 0, "", "setup: only this host"},
    {"file", "FILE", OPTION_PATHS, COMMAND_SETUP, AT(files), 0, "", "setup: this file"},
    {"dry-run", "", OPTION_FLAG, COMMAND_SETUP, AT(dry_run), 0, "",
     "setup: only show what would change"},
    {"yes", "", OPTION_FLAG, COMMAND_SETUP, AT(yes), 0, "", "setup: do not ask"},
    {"undo", "", OPTION_FLAG, COMMAND_SETUP, AT(undo), 0, "", "setup: unwrap the entries"},
    {"check", "", OPTION_FLAG, COMMAND_SETUP, AT(check), 0, "",
     "setup: start each entry, and report on it"},
    {"help", "", OPTION_FLAG, ANY_COMMAND, AT(help), 0, "", "print this text"},
    {"version", "", OPTION_FLAG, ANY_COMMAND, AT(version), 0, "", "print the version"},
    {.name = ""},
};

struct unit {
    char suffix[4];
    int64_t factor;
};

/* How each type of number is written, and how large it may be. */
static const struct notation {
    char description[64];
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
    for (const struct option_entry *option = option_table; *option->name; option++)
        if (strcmp(option->name, name) == 0)
            return option;
    return NULL;
}

static bool option_is_variables(const struct option_entry *option)
{
    return option->type == OPTION_ASSIGNMENT || option->type == OPTION_VARIABLE;
}

static bool option_is_words(const struct option_entry *option)
{
    return option_is_variables(option) || option->type == OPTION_TEXTS ||
           option->type == OPTION_PATHS;
}

bool option_repeats(const struct option_entry *option)
{
    return option->type == OPTION_UID || option_is_words(option);
}

bool option_shapes_program(const struct option_entry *option)
{
    return option_is_variables(option) || option->offset == AT(cwd) ||
           option->offset == AT(prefer_local) || option->offset == AT(clean_env);
}

bool option_is_filter(const struct option_entry *option)
{
    return option->offset == AT(allow_tool) || option->offset == AT(deny_tool);
}

bool option_counts(const struct option_entry *option)
{
    return (option->places & IN_CONFIG) && option->offset != AT(path) && !option_is_filter(option);
}

struct words option_values(const struct option_entry *option, const struct options *options)
{
    const void *member = (const char *)options + option->offset;
    struct words values = {0};

    if (option_is_words(option)) {
        words_add_all(&values, ((const struct words *)member)->items);
    } else if (option->type == OPTION_UID) {
        for (size_t i = 0; i < options->allowed.count; i++)
            words_add_format(&values, "%u", (unsigned)options->allowed.uids[i]);
    } else if (option->type == OPTION_PATH || option->type == OPTION_TEXT) {
        words_add_all(&values, (char *[]){*(char *const *)member, NULL});
    } else if (option->type == OPTION_FLAG) {
        words_add(&values, *(const bool *)member ? "true" : "false");
    } else {
        words_add_format(&values, "%" PRId64, *(const int64_t *)member);
    }
    return values;
}

bool option_is_same(const struct option_entry *option, const struct options *a,
                    const struct options *b)
{
    const char *one = (const char *)a + option->offset;
    const char *other = (const char *)b + option->offset;

    if (option->type == OPTION_FLAG)
        return *one == *other;
    if (option->type >= OPTION_SET && option->type <= OPTION_GROUP)
        return memcmp(one, other, sizeof(int64_t)) == 0;
    struct words ours = option_values(option, a);
    struct words theirs = option_values(option, b);
    bool is_same = ours.count == theirs.count;

    for (size_t i = 0; is_same && i < ours.count; i++)
        is_same = strcmp(ours.items[i], theirs.items[i]) == 0;
    words_clear(&ours);
    words_clear(&theirs);
    return is_same;
}

void options_add_filters(const struct options *options, struct words *words)
{
    for (size_t i = 0; i < options->allow_tool.count; i++)
        words_add_format(words, "--allow-tool=%s", options->allow_tool.items[i]);
    for (size_t i = 0; i < options->deny_tool.count; i++)
        words_add_format(words, "--deny-tool=%s", options->deny_tool.items[i]);
}

static bool number_parse(const struct option_entry *option, const char *value, int64_t *number,
                         struct error *error)
{
    const struct notation *notation = &notations[option->type];
    char *suffix;
    int64_t count = strtoll(value, &suffix, notation->base);

    for (const struct unit *unit = notation->units; unit->factor; unit++) {
        if (*value < '0' || *value > '9' || count > notation->most / unit->factor ||
            (strcmp(suffix, unit->suffix) != 0 && strcmp(value, "0") != 0))
            continue;
        *number = count * unit->factor;
        return *number >= option->least || FAIL(error, "\"%s\" must be more than 0", value);
    }
    return FAIL(error, "\"%s\" is not %s", value, notation->description);
}

static bool choice_parse(const char *choices, const char *value, size_t value_len, int64_t *place,
                         struct error *error)
{
    *place = 1;
    for (const char *choice = choices; *choice; ++*place) {
        size_t len = strcspn(choice, "|,");

        if (len == value_len && strncmp(choice, value, len) == 0)
            return true;
        choice += len + (choice[len] != '\0');
    }
    return FAIL(error, "\"%.*s\" is not one of %s", (int)value_len, value, choices);
}

static bool set_parse(const char *choices, const char *value, int64_t *bits, struct error *error)
{
    int64_t place;

    *bits = 0;
    if (strcmp(value, "none") == 0)
        return true;
    do {
        size_t len = strcspn(value, ",");

        if (!choice_parse(choices, value, len, &place, error))
            return FAIL(error, "%s; give some of these, or none", error->text);
        *bits |= INT64_C(1) << (place - 1);
        value += len;
    } while (*value++);
    return true;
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

static bool string_set(const struct option_entry *option, const char *value, void *member,
                       struct error *error)
{
    bool is_path = option->type == OPTION_PATH || option->type == OPTION_PATHS;

    if (!*value)
        return FAIL(error, "the %s is empty", is_path ? "path" : "value");
    char *string = is_path ? file_absolute(value) : mem_string(value);
    if (option_is_words(option)) {
        words_add(member, string);
        free(string);
    } else {
        free(*(char **)member);
        *(char **)member = string;
    }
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
    case OPTION_PATHS:
    case OPTION_TEXT:
    case OPTION_TEXTS:
        if (option->offset == AT(path))
            options->is_path_relative = value[0] != '/';
        return string_set(option, value, member, error);
    case OPTION_SET:
        return set_parse(option->value_name, value, member, error);
    case OPTION_CHOICE:
        return choice_parse(option->value_name, value, strlen(value), member, error);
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

    *options = (struct options){.group = -1, .idle_exit = -1, .capabilities = -1};
    for (const struct option_entry *option = option_table; *option->name; option++)
        if (*option->initial)
            option_set(options, option, option->initial, &unused);
}

void options_clear(struct options *options)
{
    for (const struct option_entry *option = option_table; *option->name; option++) {
        void *member = (char *)options + option->offset;

        if (option->type == OPTION_PATH || option->type == OPTION_TEXT)
            free(*(char **)member);
        else if (option_is_words(option))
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
    if (options->single && options->prefer_local)
        return FAIL(error, "--single runs exactly one server, so it cannot have --prefer-local");
    return (!options->watch.count || linux_only_check("watch", error)) &&
           (!options->drop_launcher || linux_only_check("drop-launcher", error)) &&
           (!options->stop_detached || linux_only_check("stop-detached", error));
}

void options_print_help(FILE *out)
{
    for (const struct option_entry *option = option_table; *option->name; option++) {
        int width = fprintf(out, "  --%s %s", option->name, option->value_name);

        fprintf(out, "%*s%s", GREATER(26 - width, 2), "", option->help);
        if (*option->initial)
            fprintf(out, " (%s)", option->initial);
        fputs(option_repeats(option) ? "; repeatable\n" : "\n", out);
    }
}
