/* Which era a client and a server are in. No shared server is given requests of both. */
#pragma once

#include "router/core/server.h"

/* Finds the era of a request's group, or answers a request that no server should get. */
enum step era_choose(const struct client *client, struct request *request,
                     const struct message *message, enum era *era);

/* Keeps from a new modern server whatever would settle it on the legacy era. */
enum step era_guard_server(struct server *server, struct request *request,
                           const struct message *message);
/* Sends a probe of the router's own, if the server has been sent nothing yet. */
void era_probe_first(struct server *server, const struct message *next);
void era_note_sent(struct server *server, const struct message *message);
/* For a server that is not settled. `request` is NULL if the response names none. */
void era_note_response(struct server *server, const struct request *request,
                       const struct message *response);
void era_settle(struct server *server);
/* It has refused the handshake, and goes on as a modern server. */
void era_unsettle(struct server *server);

/* A server that has only been probed, and that can take this client's handshake. Or NULL. */
struct server *era_find_probed(const struct client *client);
/*
 * Returns whether a server that is lost has only shown, by that, that it takes no probes. They have
 * then been refused, and an `initialize` that followed is in its client's queue again.
 */
bool era_judge_loss(struct server *server, const char *how);
/* Learns from a refused handshake. Returns whether the refusal says that it is modern-only. */
bool era_judge_refusal(struct server *server, const struct message *response);
