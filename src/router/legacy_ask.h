/*
 * A server's own requests: sampling, elicitation and the like. Nothing in one says which call
 * caused it, so on a shared server its client is found by elimination. That call cannot be answered
 * before the request is, so a client whose calls have all been answered is not the one.
 */
#pragma once

#include "router/server.h"

void asks_receive(struct server *server, const struct message *message);
/*
 * In the server's turn: passes on or refuses each waiting request whose candidates are down to one.
 */
void asks_route(struct server *server);

/* A call that is given up may go on running, and asking, on behalf of nobody. */
void asks_note_abandoned(struct peer *server_peer, const struct request *call);

/* The one client that can be the cause of what the server does now, or NULL. */
struct client *asks_only_caller(const struct server *server);
