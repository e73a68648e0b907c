/* One server's entry, in any host's form. It points into its file's values, and owns nothing. */
#pragma once

#include <jansson.h>

#include "hosts/host.h"
#include "os/error.h"

struct host_entry {
    const char *name;
    const char *path;    /* of its file */
    const char *project; /* the directory that it is for, or NULL */
    const struct host *host;
    json_t *value;

    json_t *launch;          /* the object that has the command: `value`, or one inside it */
    const char *command_key; /* its value is a string, or an array that has the arguments too */
    bool is_disabled, is_sandboxed;
};

/* Sets the members after `value`. */
void host_entry_examine(struct host_entry *entry);

/* A member of the entry, whichever level holds it. NULL if it is missing, null or "". */
json_t *host_entry_get(const struct host_entry *entry, const char *key);
json_t *host_entry_env(const struct host_entry *entry);

/* Whether it runs as a command, as opposed to being behind a URL. */
bool host_entry_is_stdio(const struct host_entry *entry);
bool host_entry_has_url(const struct host_entry *entry);
/* Why its command is not to be started by anyone but its host, or NULL. */
const char *host_entry_obstacle(const struct host_entry *entry);

/* Adds the command and its arguments, unexpanded. False if they are not all words. */
bool host_entry_command(const struct host_entry *entry, struct words *command);

/* Adds the names of the variables that the entry has its host pass on from its own. */
void host_entry_passed(const struct host_entry *entry, struct words *names);

/* The text of a string, number or boolean as a new string, or NULL. */
char *host_scalar(const json_t *value, struct error *error);
