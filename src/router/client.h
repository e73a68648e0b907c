/*
 * A client: one connection. Besides its requests, it holds all that has to be restored when it
 * moves to another server. It is freed only from its own turn or link, or when the router stops.
 */
#pragma once

#include "router/group.h"
#include "router/request.h"

#define CLIENT_IS_GONE "The client has gone, or can no longer answer."

enum client_state {
    CLIENT_OPEN,
    CLIENT_HALF_CLOSED, /* it sends no more, and still gets its replies */
    CLIENT_CLOSING,     /* it holds nothing, and its last lines are going out */
};

struct client_roots {
    enum {
        ROOTS_UNKNOWN,
        ROOTS_WANTED, /* it will be asked when it has finished its handshake */
        ROOTS_ASKED,
        ROOTS_KNOWN,
        ROOTS_WITHHELD,
    } state;
    int64_t deadline;
    struct request *question;
    struct digest uris;
    struct message *answer;
};

struct client {
    struct peer peer;
    enum client_state state;
    int64_t deadline; /* of being half-closed or closing */
    struct identity identity;
    char *name;

    struct group *group;   /* NULL until a shared client shows its era */
    struct server *server; /* where its next request goes */
    bool is_modern;        /* it has made a modern request other than a probe */
    bool wants_server;     /* even though no request waits */
    bool has_moved;        /* it has known another server, or the catalog */
    bool is_restored;      /* its server has its state */
    int64_t retry_at;      /* when to look for a server again */
    struct claim_list {
        struct claim *first;
        size_t count;
    } claims;
    struct lists_given *lists_given;

    /* Legacy state. */
    bool is_greeted;     /* it has had its `initialize` result */
    bool is_initialized; /* it has said so */
    enum {
        STATE_NONE,
        STATE_HELD, /* it has called tools on its server */
        STATE_LOST, /* that server died, and it has not been told */
    } server_state;
    unsigned char level;
    struct client_roots roots;
    struct subscription *subscriptions;
    size_t subscription_count;
    uint64_t last_update; /* marks the last `resources/updated` that it got, which it gets once */

    struct client *prev, *next;
    struct client *group_prev, *group_next;
    struct client *server_prev, *server_next;
};

static inline struct client *client_of(const struct peer *peer)
{
    return CONTAINER(peer, struct client, peer);
}

void client_new(struct router *router, struct stream stream, struct identity identity);
/* Disconnects it: its requests are cancelled. */
void client_free(struct client *client);
/* Lets its last lines go out, and then disconnects it. */
void client_close(struct client *client, int64_t patience);
/* Ends its streams and requests because the router stops, and closes it. */
void client_dismiss(struct client *client);

/* Takes over a reference to the group, or NULL. A client that changes groups leaves its server. */
void client_join(struct client *client, struct group *group);
