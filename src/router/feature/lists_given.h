/* The lists that a client was given without a server, and telling it when they prove wrong. */
#pragma once

#include "router/core/server.h"

/* Remembers a page. */
void lists_given_note(struct client *client, const struct message *question,
                      const struct message *response);

/*
 * For a client that has been restored on a server. It is told of each list that it was given if the
 * real one differs, and of the others if they are in `announced`, a set of `list_changed` methods.
 */
void lists_given_compare(struct client *client, uint64_t announced);

/* Tells a client without a server that they may all have changed. */
void lists_given_revoke(struct client *client);
void lists_given_forget(struct client *client);
