/*
 * A server: the router's side of one upstream. It is freed only from its own turn, when its
 * upstream is lost, or when the router stops. Everything else that ends a server retires it.
 */
#pragma once

#include "router/client.h"

enum server_state {
    SERVER_SPARE,    /* started ahead, and in no group */
    SERVER_STARTING, /* it has yet to answer the router's handshake */
    SERVER_READY,
    SERVER_RETIRING, /* it has no clients, and stops when its open requests have ended */
};

/* In `holds_until`: the server has asked for roots, and it is not yet settled whose it gets. */
#define UNTIL_DECIDED NEVER

struct server_roots {
    bool is_private; /* its one client withheld its roots */
    bool is_told;
    struct digest uris;
    struct message *answer; /* NULL until it is settled whose roots it gets */
};

struct server {
    struct peer peer;
    struct upstream *upstream;
    enum server_state state;
    int64_t started_at;
    int64_t deadline;    /* of its handshake, of a first probe, or of retiring */
    int64_t holds_until; /* it takes no requests before then; 0 if it does */
    bool has_answered;
    bool was_used; /* a client's request has gone to it */

    struct group *group;
    struct client *clients; /* oldest first */
    bool has_had_client, has_had_several;
    struct client *sole; /* the only client that it ever had, while that one is connected */
    uint64_t vacated;    /* the router's serial when its last client left, or 0 */
    int64_t vacated_at;

    struct claim *claims;
    struct claim_list orphans; /* the claims of clients that have left */
    struct early *early;       /* notifications about tasks that no client has been given yet */

    /* Modern state. */
    struct request *closed_stream; /* the last that got its result */
    bool is_probed;                /* it got a well-formed probe before anything else */
    bool is_pinned; /* it has taken up a request, which settles it on the modern era */

    /* Legacy state. */
    struct message *greeting; /* its answer to the router's handshake */
    bool is_for_move;         /* it was started for a client that had finished its handshake */
    int64_t abandoned_until;  /* a call that was given up may still be running until then */
    unsigned char level;
    size_t topic_count;
    struct server_roots roots;

    struct server *prev, *next;
    struct server *group_prev, *group_next;
};

static inline struct server *server_of(const struct peer *peer)
{
    return CONTAINER(peer, struct server, peer);
}

/* A new server is a spare until it joins a group. */
struct server *server_new(struct router *router, struct upstream *upstream);
void server_join(struct server *server, struct group *group);
void server_become_ready(struct server *server);

/* Moves its clients away. Requests that are still open at the deadline fail. */
void server_retire(struct server *server, int64_t deadline);
/* Stops its upstream. It must have no clients, and owe none a response. */
void server_free(struct server *server);

void server_wake_clients(const struct server *server);
void servers_forget_client(const struct client *client);
