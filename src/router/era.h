/* With sharing: which era a client and a server are in. No server is given messages of both. */
#pragma once

#include "router/server.h"

/* Puts the client in the group that a message belongs to, or answers what no server should get. */
enum step era_choose_group(struct client *client, struct request *request,
                           const struct message *message);

/* Keeps from a new modern server whatever would settle it on the legacy era. */
enum step era_guard_server(struct server *server, struct request *request,
                           const struct message *message);

/* Whether a message without an envelope could still settle a modern server on the legacy era. */
bool era_is_unsettled(const struct server *server);
void era_note_response(struct server *server, const struct request *request,
                       const struct message *response);
void era_note_stream(struct server *server);

/* Learns from a server's first response, which is to a probe. */
void era_judge_probe(struct server *server, const struct message *response);
/* Returns whether a server that is lost has only shown, by that, that it takes no probes. */
bool era_probe_ended(struct server *server, const char *how);

/* Learns from a refused handshake. Returns whether the server goes on as a modern one. */
bool era_judge_refusal(struct server *server, const json_t *error);
