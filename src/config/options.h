/* The one table of options. It serves the command line, the configuration and --help. */
#pragma once

#include <stdint.h>
#include <stdio.h>

#include "os/socket.h"
#include "os/words.h"

enum command {
    COMMAND_SERVE = 1 << 0,
    COMMAND_CONNECT = 1 << 1,
    COMMAND_CALL = 1 << 2,
    COMMAND_STATUS = 1 << 3,
    COMMAND_STOP = 1 << 4,
    COMMAND_RESTART = 1 << 5,
    COMMAND_NAMES = 1 << 6,
    COMMAND_LOGS = 1 << 7,
    COMMAND_SETUP = 1 << 8,
    IN_CONFIG = 1 << 9, /* not a command: under `sockd` in an entry */
};

/* The bits of `capabilities`. */
enum {
    OFFER_ROOTS = 1 << 0,
    OFFER_SAMPLING = 1 << 1,
    OFFER_ELICITATION = 1 << 2,
};

/* Times are milliseconds. Until they are set, `group`, `idle_exit` and `capabilities` are -1. */
struct options {
    char *path, *config, *cwd, *trace, *log_file, *name;
    bool is_path_relative; /* as it was given; every path is stored absolute */
    bool shared, single, pipes, lazy, clean_env, stop_detached, drop_launcher, prefer_local;
    bool json, all, help, version;
    int64_t era, mode, group, log_level, capabilities;
    int64_t max_connections, max_in_flight, max_line_bytes, spare, concurrency;
    int64_t grace, drain, request_timeout, start_timeout, idle_stop, idle_exit;
    struct uid_list allowed;
    struct words env, unset, keep, watch, allow_tool, deny_tool;

    /* Of `call`. */
    bool resources, prompts;
    char *read, *prompt, *save;
    /* Of `logs`. */
    bool follow, messages;
    /* Of `setup`. */
    bool dry_run, yes, undo, check;
    struct words hosts, files;
};

enum option_type {
    OPTION_FLAG,
    OPTION_PATH,
    OPTION_TEXT,
    /* From here to OPTION_GROUP, each is stored as an int64_t. */
    OPTION_SET,    /* "none", or choices with commas between them; stored as a bit for each */
    OPTION_CHOICE, /* stored as its place among the choices, from 1 */
    OPTION_COUNT,
    OPTION_SIZE,
    OPTION_TIME,
    OPTION_OCTAL,
    OPTION_GROUP,
    OPTION_UID,
    OPTION_ASSIGNMENT,
    OPTION_VARIABLE,
    OPTION_TEXTS,
    OPTION_PATHS,
};

struct option_entry {
    char name[20], value_name[32];
    enum option_type type;
    unsigned places; /* the commands that take it, and IN_CONFIG */
    size_t offset;
    int64_t least;
    char initial[8]; /* its default, as it would be typed */
    char help[64];
};

/* Ended by an entry with no name. */
extern const struct option_entry option_table[];

const struct option_entry *option_find(const char *name);
bool option_repeats(const struct option_entry *option);
/* Whether all that an option does is to set the server's directory or environment. */
bool option_shapes_program(const struct option_entry *option);
bool option_is_filter(const struct option_entry *option);
/* Whether two servers can differ by it. Where a server is reached, and by what name, plays no part.
 */
bool option_counts(const struct option_entry *option);

/* An option's values in one spelling, whichever way they were given. */
struct words option_values(const struct option_entry *option, const struct options *options);
bool option_is_same(const struct option_entry *option, const struct options *a,
                    const struct options *b);
/* Adds the filters, as words of a command line. */
void options_add_filters(const struct options *options, struct words *words);

void options_init(struct options *options);
void options_clear(struct options *options);

/* A flag's value is "true" or "false". The error does not name the option, nor show a secret. */
bool option_set(struct options *options, const struct option_entry *option, const char *value,
                struct error *error);
/* Refuses options that contradict each other. */
bool options_check(const struct options *options, struct error *error);

void options_print_help(FILE *out);
