#include "router/router.h"

#include <stdlib.h>
#include <utlist.h>

#include "os/log.h"
#include "router/client.h"
#include "router/place.h"
#include "router/server.h"

static void router_turn(void *context)
{
    struct router *router = context;

    if (router->is_starved) {
        router->is_starved = false;
        for (struct client *client = router->clients; client; client = client->next)
            if (!client->server)
                peer_wake(&client->peer);
    }
    int64_t next = place_spares(router);
    if (next != NEVER)
        timer_start(&router->turn, next - clock_now());
    router->changed(router->context);
}

void router_wake(struct router *router)
{
    timer_start(&router->turn, 0);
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
        .source = source,
        .changed = changed,
        .context = context,
        .turn = {.call = router_turn, .context = router},
        .known = {.is_modern_only = settings->is_modern_only},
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
    json_decref(router->known.versions);
    free(router->known.name);
    free(router->backoff.cause);
    free(router->catalog.fault);
    free(router->catalog.last);
    free(router);
}

bool router_accept(struct router *router, struct stream stream, struct identity identity)
{
    if (router->client_count >= router->settings.max_connections) {
        router->counters.refused++;
        log_warning("refused a connection from pid %ld: the limit of %zu is reached; "
                    "raise --max-connections",
                    (long)identity.pid, router->settings.max_connections);
        return false;
    }
    client_new(router, stream, identity);
    return true;
}

static bool router_has_modern_client(const struct router *router)
{
    for (const struct group *group = router->groups; group; group = group->next)
        if (group->era == ERA_MODERN && group->clients)
            return true;
    return false;
}

void router_restart(struct router *router, const struct settings *settings)
{
    struct known *known = &router->known;

    router->settings = *settings;
    known->is_legacy_only = known->speaks_modern = false;
    /* The command may be another now, but the clients that are connected stay in their era. */
    known->is_modern_only =
        settings->is_modern_only || (known->is_modern_only && router_has_modern_client(router));
    free(known->name);
    known->name = NULL;
    router->backoff.crashes = 0;
    router->backoff.until = router->spares_at = 0;
    for (struct server *server = router->servers; server; server = server->next)
        server_retire(server, clock_now() + settings->drain);
    for (struct client *client = router->clients; client; client = client->next)
        peer_wake(&client->peer);
    router_wake(router);
}

static void router_stop(struct router *router, void (*part_with)(struct client *client))
{
    struct client *client;
    struct client *next;

    router->is_stopping = true;
    DL_FOREACH_SAFE (router->clients, client, next)
        part_with(client);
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
