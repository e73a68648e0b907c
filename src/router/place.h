/* Finding a server for a client, or starting one: spares, the bounds on starting, and backoff. */
#pragma once

#include "router/core/server.h"

/* Gives the client a running server of its group that suits it, if there is one. */
bool place_join(struct client *client);

/*
 * Starts a server for the client's group. STEP_ON: here it is. STEP_WAIT: not yet, and the client
 * will get a turn. STEP_DONE: it is refused.
 */
enum step place_start(struct client *client, bool on_demand, struct server **server,
                      struct refusal *refusal);
/* The same, and gives the server to the client. */
enum step place_client(struct client *client, bool on_demand, struct refusal *refusal);

/* Starts a server that is in no group. Leaves the refusal as it is if there may be no more now. */
struct server *place_open(struct router *router, struct refusal *refusal);

/* Before a new client comes: keeps it from servers that run code which has since changed. */
void place_review_code(struct router *router);

/* In a client's turn: gets it a server if it has a use for one, and restores it there. */
void place_seek(struct client *client);

/* Starts the spares that are missing. Returns when to call again. */
int64_t place_spares(struct router *router);
