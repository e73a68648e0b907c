/*
 * The legacy handshake. A client with a server of its own makes it directly. The router makes it
 * for a shared server, and for any server that a client moves to.
 */
#pragma once

#include "router/server.h"

enum step handshake_on_initialize(struct client *client, struct request *request,
                                  const struct message *message);
enum step handshake_on_initialized(struct client *client);

/* Gives a client its `initialize` result. */
void handshake_greet(struct client *client, struct request *request, const struct message *result);

/* Makes a new server ready: at once, or by the router's handshake. */
void handshake_start(struct server *server, const struct client *for_client);

/*
 * Fails the queues of the clients that wait for a server's handshake. An `initialize` gets
 * `refusal`, if there is one.
 */
void handshake_fail_waiters(const struct server *server, const struct message *refusal,
                            const char *reason, const char *text);

/* The list_change_bit() of each list whose changes the server says that it announces. */
unsigned handshake_list_changes(const struct server *server);
