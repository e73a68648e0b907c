/* The daemons that `status`, `logs`, `stop` and `restart` are about. All this needs the loop. */
#pragma once

#include <jansson.h>

#include "config/invocation.h"

/*
 * The report of each of the user's daemons, and of the socket that the target names, in a new
 * array. One that does not answer has a `path`, a `state` and a `problem`. Without `with_others`,
 * a target that is a path is the only one asked.
 */
json_t *daemons_gather(const struct invocation *invocation, bool with_others);

/*
 * Takes over the reports, and gives those that the target means: all without a target, and for a
 * name every daemon of that name. If there is none, it has a report of that, or is NULL and the
 * reason has been logged.
 */
json_t *daemons_select(json_t *reports, const struct invocation *invocation);
/* The same with no report of an absent name, for the notes of logs too. */
json_t *daemons_filter(json_t *reports, const struct invocation *invocation);

/*
 * What to call a daemon, as a new string that works as a target. One that the user started on a
 * socket in the runtime directory, and gave no name, goes by that socket's.
 */
char *daemon_name(const json_t *report);

/*
 * If the target is a name that no entry has, finds the socket of the one running daemon of that
 * name, preferring the current directory's, as a new string; otherwise NULL. Fails if several
 * remain, or if what has the name cannot be called.
 */
bool daemons_find_label(const struct invocation *invocation, char **path, struct error *error);
