#include "router/place.h"

#include "os/log.h"
#include "router/feature/backoff.h"
#include "router/feature/catalog.h"
#include "router/feature/lazy.h"
#include "router/feature/listen.h"
#include "router/feature/roots.h"
#include "router/move.h"
#include "router/server_start.h"
#include "router/server_turn.h"

enum {
    BACKOFF_WAITED_MS = 1000, /* requests wait out a backoff up to this long, and fail otherwise */
    LOOK_AGAIN_MS = 1000,
    STOPPING_MIN = 8,     /* so many servers may be stopping, however low --max-connections is */
    SPARE_DELAY_MS = 200, /* a new spare must not slow the handshake of the one just taken */
};

bool place_join(struct client *client)
{
    struct server *best = NULL;

    for (struct server *server = client->group->servers; server; server = server->group_next)
        if (server_takes_clients(server) && roots_suit(server, client) &&
            (!best || server->roots.answer))
            best = server;
    if (best)
        move_attach(client, best);
    return best != NULL;
}

/* Servers that are still stopping count against a bound, which for --single is none at all. */
static bool router_may_start(const struct router *router)
{
    if (router->policy.has_one_server)
        return !router->servers && !router->source->stopping;
    return router->source->stopping < GREATER(router->settings.max_connections, STOPPING_MIN);
}

/* Backoff guards against a loop. Without sharing, a client's own request cannot make one. */
static int64_t backoff_left(const struct router *router, bool on_demand)
{
    bool applies = router->policy.guards_servers || !on_demand;

    return applies ? router->backoff.until - clock_now() : 0;
}

static struct server *server_open(struct router *router, bool on_demand, struct refusal *refusal)
{
    struct digest code = source_stamp(router->source);
    struct upstream *upstream = router->source->open(router->source, on_demand, refusal);

    if (upstream) {
        router->has_logged_absence = false;
        if (router->settings.is_lazy)
            catalog_load_habits(router, code);
        return server_new(router, upstream, code);
    }
    if (refusal->kind == REFUSAL_PENDING)
        return NULL;
    if (!router->has_logged_absence || (on_demand && refusal->kind != REFUSAL_ABSENT))
        log_warning("%s", refusal->error.text);
    router->has_logged_absence = true;
    if (!router->policy.looks_for_server && refusal->kind != REFUSAL_BUSY) {
        backoff_note_crash(router, clock_now(), refusal->error.text);
        catalog_end(router, METHOD_OTHER);
    }
    return NULL;
}

struct server *place_open(struct router *router, struct refusal *refusal)
{
    return router_may_start(router) ? server_open(router, true, refusal) : NULL;
}

void place_review_code(struct router *router)
{
    if (!router->servers || router->trial.group ||
        (!router->policy.shares && !router->settings.spares))
        return;
    struct digest code = source_stamp(router->source);

    for (struct server *server = router->servers; server; server = server->next) {
        if (server->is_outdated || server->state == SERVER_RETIRING ||
            digest_equal(server->code, code))
            continue;
        log_info("server %ld is out of date: its command or script has changed",
                 server->peer.label);
        server->is_outdated = true;
        if (!server->clients)
            server_retire(server, NEVER);
    }
}

static struct server *spare_take(struct router *router)
{
    for (struct server *server = router->servers; router->settings.spares && server;
         server = server->next) {
        if (server->state == SERVER_SPARE) {
            router->spares_at = clock_now() + SPARE_DELAY_MS;
            router_wake(router);
            return server;
        }
    }
    return NULL;
}

static enum step server_obtain(struct client *client, bool on_demand, struct server **server,
                               struct refusal *refusal)
{
    struct router *router = client->peer.router;
    int64_t wait = backoff_left(router, on_demand);

    if ((*server = spare_take(router)))
        return STEP_ON;
    if (wait > 0) {
        client->retry_at = router->backoff.until;
        refusal->kind = REFUSAL_FINAL;
        error_format(&refusal->error, "it keeps failing, and is next tried in %d s. %s",
                     (int)((wait + 999) / 1000), router->backoff.cause);
        return wait > BACKOFF_WAITED_MS ? STEP_DONE : STEP_WAIT;
    }
    if (router_may_start(router) && !router->trial.group) {
        if ((*server = server_open(router, on_demand, refusal)))
            return STEP_ON;
        if (refusal->kind != REFUSAL_PENDING) {
            client->retry_at = clock_now() + LOOK_AGAIN_MS;
            return STEP_DONE;
        }
    }
    client->retry_at = NEVER;
    router->has_waiting_clients = true;
    return STEP_WAIT;
}

enum step place_start(struct client *client, bool on_demand, struct server **server,
                      struct refusal *refusal)
{
    enum step step = server_obtain(client, on_demand, server, refusal);

    if (step == STEP_ON)
        server_start(*server, client->group, client);
    return step;
}

enum step place_client(struct client *client, bool on_demand, struct refusal *refusal)
{
    struct server *server;
    enum step step =
        roots_are_settled(client) ? place_start(client, on_demand, &server, refusal) : STEP_WAIT;

    if (step == STEP_ON)
        move_attach(client, server);
    return step;
}

static bool client_needs_server(const struct client *client)
{
    return client->state == CLIENT_OPEN && client->placement != PLACEMENT_STOPPED &&
           (client->placement == PLACEMENT_SEEKING || client->subscriptions ||
            (listen_is_waiting(client) && !lazy_holds_listens(client)));
}

void place_seek(struct client *client)
{
    struct refusal refusal;
    bool is_early = client->retry_at != NEVER && clock_now() < client->retry_at;

    if (!is_early)
        client->retry_at = NEVER;
    if (!client->server && client->group) {
        bool needs = client_needs_server(client);

        if ((needs || client_is_legacy(client) || listen_is_waiting(client)) &&
            !place_join(client) && needs && !client->peer.queue &&
            !(is_early && client->peer.router->policy.looks_for_server))
            place_client(client, false, &refusal);
    }
    if (client->server)
        move_complete(client);
}

int64_t place_spares(struct router *router)
{
    struct refusal refusal;
    size_t count = 0;

    if (!router->settings.spares || router->is_stopping || router->trial.group)
        return NEVER;
    for (const struct server *server = router->servers; server; server = server->next)
        count += server->state == SERVER_SPARE;
    while (count < router->settings.spares && router_may_start(router)) {
        int64_t due = GREATER(router->spares_at, router->backoff.until);

        if (clock_now() < due)
            return due;
        if (server_open(router, false, &refusal))
            count++;
        else if (refusal.kind != REFUSAL_FINAL)
            return refusal.kind == REFUSAL_PENDING ? NEVER : clock_now() + LOOK_AGAIN_MS;
    }
    return NEVER;
}
