/*
 * Legacy resource subscriptions. Servers do not count them, so one `unsubscribe` would end
 * everyone's. A client keeps its subscriptions when it moves; a server's topics are the URIs that
 * its restored clients subscribe to.
 */
#pragma once

#include "router/server.h"

/* Passes on or answers a `resources/subscribe` or `resources/unsubscribe`. */
void topics_forward(struct client *client, struct request *request, const struct message *message);
/* A server has answered a request. Only a subscription that it granted is ever restored. */
void topics_settle(struct client *client, const struct request *request, bool is_granted);

void topics_deliver(struct server *server, const struct message *message);

void topics_leave(const struct client *client);
void topics_restore(const struct client *client);
void topics_forget(struct client *client);
