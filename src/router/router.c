#include "router/router.h"

#include <stdlib.h>
#include <utlist.h>

#include "os/log.h"
#include "router/client_turn.h"
#include "router/move.h"
#include "router/place.h"
#include "router/server_turn.h"

static void router_turn(void *context)
{
    struct router *router = context;

    restart_review(router);
    if (router->has_waiting_clients) {
        router->has_waiting_clients = false;
        for (struct client *client = router->clients; client; client = client->next)
            if (!client->server)
                peer_wake(&client->peer);
    }
    int64_t next = place_spares(router);
    if (next != NEVER)
        timer_start(&router->turn, next - clock_now());
    router->changed(router->context);
}

static void router_on_gone(void *context)
{
    router_wake(context);
}

struct router *router_new(const struct settings *settings, struct source *source,
                          void (*changed)(void *context), void *context)
{
    struct router *router = mem_alloc(sizeof *router);

    *router = (struct router){
        .settings = *settings,
        .policy = policy_of(settings),
        .source = source,
        .changed = changed,
        .context = context,
        .turn = {.call = router_turn, .context = router},
        .facts = {.is_modern_only = settings->is_modern_only},
    };
    source->gone = router_on_gone;
    source->context = router;
    router_wake(router);
    return router;
}

void router_free(struct router *router)
{
    if (!router)
        return;
    timer_stop(&router->turn);
    json_decref(router->facts.versions);
    free(router->facts.name);
    free(router->backoff.cause);
    free(router->patterns_matched);
    free(router->catalog.fault);
    free(router);
}

bool router_accept(struct router *router, struct stream stream, struct credentials credentials)
{
    if (router->client_count >= router->settings.max_connections) {
        router->counters.refused++;
        log_warning("refused a connection from pid %ld: the limit of %zu is reached; "
                    "raise --max-connections",
                    (long)credentials.pid, router->settings.max_connections);
        return false;
    }
    place_review_code(router);
    client_new(router, stream, credentials);
    return true;
}

void router_stop_servers(struct router *router)
{
    for (struct client *client = router->clients; client; client = client->next)
        move_stop(client, REASON_SHUTDOWN, "The server was stopped.");
    for (struct server *server = router->servers; server; server = server->next)
        server_retire(server, 0);
}

int64_t router_idle_since(const struct router *router)
{
    int64_t since = -1;

    for (const struct server *server = router->servers; server; server = server->next) {
        if (server_is_vacant(server))
            since = GREATER(since, server->vacated_at);
        else if (server->state == SERVER_SPARE && !router->clients)
            since = GREATER(since, GREATER(server->started_at, router->client_left_at));
    }
    return since;
}

void router_stop_idle(struct router *router)
{
    for (struct server *server = router->servers; server; server = server->next)
        if (server_is_vacant(server))
            server_retire(server, 0);
}

static void router_stop(struct router *router, void (*disconnect)(struct client *client))
{
    struct client *client;
    struct client *next;

    router->is_stopping = true;
    DL_FOREACH_SAFE (router->clients, client, next)
        disconnect(client);
    while (router->servers)
        server_free(router->servers);
    router_wake(router);
}

void router_shutdown(struct router *router)
{
    router_stop(router, client_dismiss);
}

void router_abort(struct router *router)
{
    router_stop(router, client_free);
}

bool router_is_done(const struct router *router)
{
    return router->is_stopping && !router->clients && !router->source->stopping;
}
