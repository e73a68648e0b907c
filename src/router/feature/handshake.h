/*
 * The legacy handshake. A client with a server of its own makes it directly. The router makes it
 * for a shared server, and for any server that a client moves to.
 */
#pragma once

#include "router/core/server.h"

/* The profile by which a client's `initialize` is grouped. */
struct profile handshake_profile(const struct router *router, const struct message *initialize);
/* Keeps a client's `initialize` as the handshake for its group's servers. */
void handshake_keep(struct group *group, const struct message *initialize);
/* Gives a client its `initialize` result. */
void handshake_answer(struct client *client, struct request *request,
                      const struct message *initialize, const struct message *result);
enum step handshake_on_initialized(struct client *client);

/* The two halves of the router's own handshake. */
void handshake_send(struct server *server, reply_handler *on_reply);
void handshake_complete(struct server *server, const struct message *response);

/*
 * Fails the queues of the clients that wait for a server's handshake. An `initialize` gets
 * `refusal`, if there is one.
 */
void handshake_fail_waiters(const struct server *server, const struct message *refusal,
                            const char *reason, const char *text);
