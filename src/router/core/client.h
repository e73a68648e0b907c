/*
 * A client: one connection. Besides its requests, it holds all that has to be restored when it
 * moves to another server. It is freed only from its own turn or link, or when the router stops.
 */
#pragma once

#include "os/socket.h"
#include "router/core/group.h"
#include "router/core/request.h"

#define CLIENT_IS_GONE "The client has gone, or can no longer answer."

/* Written by client.c, like the era. */
enum client_state {
    CLIENT_OPEN,
    CLIENT_HALF_CLOSED, /* it sends no more, and still gets its replies */
    CLIENT_CLOSING,     /* it holds nothing, and its last lines are going out */
};

enum client_era {
    CLIENT_UNDECIDED,
    CLIENT_MODERN,       /* it has made a modern request other than a probe */
    CLIENT_INITIALIZING, /* it has had its `initialize` result */
    CLIENT_INITIALIZED,  /* and has said so */
};

/* Written by move.c. */
enum placement {
    PLACEMENT_NONE,     /* its next request gets it a server */
    PLACEMENT_STOPPED,  /* only a request does, even if it has subscriptions */
    PLACEMENT_SEEKING,  /* it gets one without a request */
    PLACEMENT_ATTACHED, /* it has one, which has yet to be given its state */
    PLACEMENT_RESTORED,
};

/* Written by roots.c. */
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
    enum client_era era;
    enum placement placement;
    int64_t deadline; /* of being half-closed or closing */
    struct credentials credentials;
    char *name;

    struct group *group;   /* NULL until a shared client shows its era */
    struct server *server; /* where its next request goes */
    bool has_moved;        /* it has been restored on an earlier server */
    int64_t retry_at;      /* when to look for a server again */
    bool has_met_limit;    /* --max-in-flight has held a request, which is logged once */
    uint64_t request_count;
    struct owned_list {
        struct owned *first;
        size_t count;
    } owned;
    struct lists_given *lists_given;
    struct catalog_pages *pages;
    struct digest probe_key; /* of a probe that the catalog could not answer, until a server does */

    /* Legacy state. */
    enum {
        STATE_NONE,
        STATE_HELD, /* it has called tools on its server */
        STATE_LOST, /* that server died, and it has not been told */
    } lost_state;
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

static inline bool client_is_legacy(const struct client *client)
{
    return client->era == CLIENT_INITIALIZING || client->era == CLIENT_INITIALIZED;
}

/* The state lasts for `patience` at most. */
void client_set_state(struct client *client, enum client_state state, int64_t patience);
/* Takes over a reference to a new group, or NULL. The client's era is undecided again. */
void client_set_group(struct client *client, struct group *group);
/* Does nothing unless the era can follow the one that the client is in. */
void client_enter_era(struct client *client, enum client_era era);

void clients_wake_group(const struct group *group);
