/*
 * The usual scene, one client in touch with one server, and the steps that many tests take in it.
 */
#ifndef TESTS_DAEMON_PAIR_H
#define TESTS_DAEMON_PAIR_H

#include "mcp.h"

#define PAIR_SUBSCRIPTION(id) "'_meta':{" SUBSCRIPTION_ID ":" id "}"
#define PAIR_CANCELLED(id) "'method':'notifications/cancelled','params':{'requestId':" id "}"
#define PAIR_PROGRESS(token)                                                                       \
    "'method':'notifications/progress','params':{'progressToken':" token ",'progress':1}"

struct pair {
    struct peer *daemon, *client, *server;
};

/* Starts a daemon, and then does as pair_connect. */
struct pair pair_serve(const char *options, ...) PRINTF(1);
/* Connects a client and makes one round trip to the server that it causes. */
struct pair pair_connect(struct peer *daemon);
struct pair pair_around(struct peer *daemon, struct peer *client);
/* Opens a call, or an acknowledged listen stream. A call's id is its progress token too. */
json_t *pair_call(struct pair pair, const char *id);
void pair_listen(struct pair pair, const char *id);
/* Connects a client and shakes hands with the server that it causes. */
struct pair pair_initialize(struct peer *daemon);

/* Says members, whose %d counts from 0, until the peer is no longer read. Returns how many. */
int peer_flood(struct peer *peer, const char *members);
/* Runs a command that must end with this status, and with a short message that has these words. */
char *assert_refused(int status, const char *words, const char *command, ...) PRINTF(3);

#endif
