/*
 * The router: clients on one side, upstreams on the other. A server for each client is a pool in
 * which nobody shares, and `connect` is one client with a dialled upstream.
 *
 * It makes no system calls. It reaches the world only through links, its source of upstreams,
 * timers, the clock, the cache and the log, so a test can stand in for all of them.
 */
#pragma once

#include "os/socket.h"
#include "router/restart.h"

struct router *router_new(const struct settings *settings, struct source *source,
                          void (*changed)(void *context), void *context);
/* Only once router_is_done(). */
void router_free(struct router *router);

/* Adds a client, or returns false at the connection limit and leaves the stream to the caller. */
bool router_accept(struct router *router, struct stream stream, struct credentials credentials);

/* Fails the open requests and stops the servers. Clients stay, and a request starts another. */
void router_stop_servers(struct router *router);

/*
 * When its latest server without clients became so, or -1 if it has none. Spares count only while
 * it has no client at all.
 */
int64_t router_idle_since(const struct router *router);
/* Stops the servers without clients, but not the spares. */
void router_stop_idle(struct router *router);

/* Ends each client's requests in good order, closes the connections and stops the servers. */
void router_shutdown(struct router *router);
/* The same, as if every client had disconnected. */
void router_abort(struct router *router);
bool router_is_done(const struct router *router);

/* The clients, servers and counters, without any payload. */
json_t *router_status(const struct router *router);
