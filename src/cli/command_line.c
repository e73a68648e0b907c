#include "cli/command_line.h"

#include <stdlib.h>
#include <string.h>

#include "cli/commands.h"
#include "daemon/daemon.h"

static const struct {
    const char *name;
    enum command command;
    int (*run)(const struct invocation *invocation);
    const char *forms[2];
} commands[] = {
    /* clang-format off */
    {"serve", COMMAND_SERVE, daemon_run,
     {"[serve] --path PATH [options] -- COMMAND [ARG...]", "serve NAME [options]"}},
    {"connect", COMMAND_CONNECT, command_connect,
     {"connect TARGET", "connect [options] -- COMMAND [ARG...]"}},
    /* clang-format on */
    {"call",
     COMMAND_CALL,
     command_call,
     {"call TARGET [TOOL [NAME=VALUE... | JSON | --help]] [options]",
      "call [TOOL ...] [options] -- COMMAND [ARG...]"}},
    {"status", COMMAND_STATUS, command_status, {"status [TARGET] [--json]"}},
    {"logs", COMMAND_LOGS, command_logs, {"logs [TARGET] [-f] [--messages] [--json]"}},
    {"stop", COMMAND_STOP, command_stop, {"stop TARGET | --all"}},
    {"restart", COMMAND_RESTART, command_restart, {"restart TARGET | --all"}},
    {"setup", COMMAND_SETUP, command_setup, {"setup [--undo | --check] [options] [NAME...]"}},
    {"names", COMMAND_NAMES, command_names, {"names [--all]"}},
};

void invocation_print_help(FILE *out)
{
    fputs("Serve a stdio MCP server on a Unix socket.\n\nUsage:\n", out);
    for (size_t i = 0; i < COUNT(commands); i++)
        for (size_t form = 0; form < COUNT(commands[i].forms) && commands[i].forms[form]; form++)
            fprintf(out, "  mcp-sockd %s\n", commands[i].forms[form]);
    fputs("\nTARGET is --path PATH, or a NAME from ~/.config/mcp-sockd/servers.json.\n\nOptions:\n",
          out);
    options_print_help(out);
    fputs("\nSIZE takes K, M or G, and TIME takes ms, s, m or h. See mcp-sockd(1).\n", out);
}

bool invocation_wants_usage(const struct invocation *invocation)
{
    bool has_subject = invocation->operands.count || invocation->options.prompt;

    return invocation->options.help && !(invocation->command == COMMAND_CALL && has_subject);
}

/* Takes "--NAME", "--NAME=VALUE" or "--NAME VALUE", and moves *words past it. */
static bool option_take(struct invocation *invocation, char ***words, struct error *error)
{
    const char *word = *(*words)++;
    int len = (int)strcspn(word, "=");
    char name[32] = "help";

    if (strcmp(word, "-f") == 0)
        snprintf(name, sizeof name, "follow");
    else if (strcmp(word, "-h") != 0)
        snprintf(name, sizeof name, "%.*s", len - 2, word[1] == '-' ? word + 2 : "");
    const struct option_entry *option = option_find(name);
    const char *value = word[len] ? word + len + 1 : NULL;
    if (!option)
        return FAIL(error, "unknown option %.*s", len, word);
    if (!(option->places & invocation->command))
        return FAIL(error, "--%s does not go with this command", name);
    if (!value && option->type == OPTION_FLAG)
        value = "true";
    if (!value && **words && strcmp(**words, "--") != 0)
        value = *(*words)++;
    if (!value)
        return FAIL(error, "--%s needs a value: %s", name, option->value_name);
    invocation->given[invocation->given_count++] = (struct given){option, value};
    return option_set(&invocation->options, option, value, error) ||
           FAIL(error, "--%s: %s", name, error->text);
}

/* The first operand is the target's name, unless the target was given in another way. */
static bool operands_take(struct invocation *invocation, char *const *operands, struct error *error)
{
    enum command command = invocation->command;
    bool has_path = invocation->options.path != NULL;
    bool takes_name = !(command & (COMMAND_NAMES | COMMAND_SETUP)) && !invocation->server &&
                      (!has_path || command == COMMAND_SERVE);

    if (*operands && takes_name)
        invocation->name = *operands++;
    if (*operands && !(command & (COMMAND_CALL | COMMAND_SETUP)))
        return FAIL(error, "unexpected argument \"%s\"%s", *operands,
                    command & (COMMAND_SERVE | COMMAND_CONNECT) ? "; put the command after --"
                                                                : "");
    words_add_all(&invocation->operands, operands);
    return true;
}

static bool target_check(const struct invocation *invocation, struct error *error)
{
    const char *name = invocation->name;

    if (invocation->server &&
        !(invocation->command & (COMMAND_SERVE | COMMAND_CONNECT | COMMAND_CALL)))
        return FAIL(error, "only serve, connect and call take a command after --");
    if (invocation->server && !invocation->server[0])
        return FAIL(error, "no COMMAND after --");
    if (name &&
        (!name[0] || strchr("./~", name[0]) || (strchr(name, '/') && strstr(name, ".sock"))))
        return FAIL(error, "\"%s\" is not a server's name; give a socket as --path PATH", name);
    if (invocation->server && invocation->command == COMMAND_SERVE && !invocation->options.path &&
        !getenv("LISTEN_FDS"))
        return FAIL(error, "no socket to serve on: give --path PATH");
    if (name && invocation->options.name)
        return FAIL(error, "--name is for a COMMAND; \"%s\" has its name already", name);
    if (invocation->options.all && (name || invocation->options.path))
        return FAIL(error, "--all means every daemon, and so takes no target");
    if (name || invocation->server || invocation->options.all ||
        (invocation->command & (COMMAND_STATUS | COMMAND_LOGS | COMMAND_NAMES | COMMAND_SETUP)))
        return true;
    if (invocation->command == COMMAND_SERVE)
        return FAIL(error, "nothing to serve: give a NAME, or --path PATH -- COMMAND");
    return invocation->options.path || FAIL(error, "no target: give a NAME, or --path PATH");
}

static bool command_take(struct invocation *invocation, char ***words, struct error *error)
{
    const char *word = **words;

    if (word && word[0] != '-')
        ++*words;
    else
        word = "serve";
    for (size_t i = 0; i < COUNT(commands); i++) {
        invocation->command = commands[i].command;
        invocation->run = commands[i].run;
        if (strcmp(commands[i].name, word) == 0)
            return true;
    }
    return FAIL(error, "unknown command \"%s\"", word);
}

static bool words_take(struct invocation *invocation, char **words, char **operands,
                       struct error *error)
{
    while (*words && !invocation->server) {
        if (strcmp(*words, "--") == 0)
            invocation->server = words + 1;
        else if (**words != '-' || !(*words)[1])
            *operands++ = *words++;
        else if (!option_take(invocation, &words, error))
            return false;
    }
    return true;
}

bool invocation_parse(struct invocation *invocation, int argc, char **argv, struct error *error)
{
    char **operands = mem_zeroed(((size_t)argc + 1) * sizeof *operands);
    char **words = argv + (argc > 0);

    *invocation = (struct invocation){
        .argv0 = argc ? argv[0] : PACKAGE_NAME,
        .given = mem_alloc((size_t)argc * sizeof *invocation->given),
    };
    options_init(&invocation->options);
    bool is_read =
        command_take(invocation, &words, error) && words_take(invocation, words, operands, error);
    bool is_whole = is_read && operands_take(invocation, operands, error);
    free(operands);
    if (is_read && (invocation_wants_usage(invocation) || invocation->options.version))
        return true;
    /* With a name, an option may go with one in the entry, which is checked when that is read. */
    return is_whole && target_check(invocation, error) &&
           (invocation->name || options_check(&invocation->options, error));
}

void invocation_clear(struct invocation *invocation)
{
    free(invocation->given);
    words_clear(&invocation->operands);
    options_clear(&invocation->options);
}
