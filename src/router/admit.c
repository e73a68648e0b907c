#include "router/admit.h"

#include <stdlib.h>

#include "os/log.h"
#include "router/core/cancel.h"
#include "router/feature/catalog.h"
#include "router/feature/catalog_record.h"
#include "router/feature/concurrency.h"
#include "router/feature/era.h"
#include "router/feature/handshake.h"
#include "router/feature/health.h"
#include "router/feature/hidden_tools.h"
#include "router/feature/lazy.h"
#include "router/feature/log_level.h"
#include "router/feature/lost_state.h"
#include "router/feature/offline.h"
#include "router/feature/owner.h"
#include "router/feature/relay.h"
#include "router/feature/roots.h"
#include "router/feature/subscription.h"
#include "router/move.h"
#include "router/place.h"
#include "router/server_start.h"

enum {
    PING_PATIENCE_MS = 5000
};

static void ping_expire(void *ping)
{
    cancel_and_fail(ping, REASON_TIMEOUT, "The server does not answer pings.");
}

/* Some servers ignore pings. At their limit the oldest is given up, or all behind would wait. */
static __attribute__((cold, noinline)) void client_note_limit(struct client *client,
                                                              const struct request *held)
{
    struct request *oldest = client->peer.sent;

    if (!client->has_met_limit)
        log_warning("client %ld has %zu requests open, so further ones wait; the limit is "
                    "--max-in-flight",
                    client->peer.label, client->peer.router->settings.max_in_flight);
    client->has_met_limit = true;
    while (held->method == METHOD_PING && oldest && oldest->method != METHOD_PING)
        oldest = oldest->sent_next;
    if (held->method == METHOD_PING && oldest && !oldest->timer.armed)
        request_set_timer(oldest, oldest->sent_at + PING_PATIENCE_MS - clock_now(), ping_expire);
}

/* A request is taken only when there is room for it and its answer. Pings are counted apart. */
static bool client_has_room(struct client *client, const struct request *request)
{
    const struct peer *peer = &client->peer;

    if (peer->in_flight[request->method == METHOD_PING] < peer->router->settings.max_in_flight)
        return !link_is_full(peer->link);
    client_note_limit(client, request);
    return false;
}

/* With one era for all, a modern client waits in the legacy group to see whether the server can be
 * so. */
static bool client_awaits_era(const struct client *client, const struct message *message)
{
    return client->peer.router->policy.has_one_era && message_is_modern(message) &&
           client->group->era == ERA_LEGACY && !client_is_legacy(client);
}

/* One that takes clients, and is ready if any such is. Or NULL. */
static const struct server *group_find_server(const struct group *group)
{
    const struct server *found = NULL;

    for (const struct server *server = group->servers; server; server = server->group_next)
        if (server_takes_clients(server) && (!found || found->state != SERVER_READY))
            found = server;
    return found;
}

/* A server that was started for a probe takes the handshake too, as on a direct connection. */
static void group_enter_legacy(struct client *client, const struct message *initialize)
{
    struct router *router = client->peer.router;
    struct profile profile = handshake_profile(router, initialize);
    struct server *probed = era_find_probed(client);

    move_to_group(client, group_get(router, client->credentials.uid, ERA_LEGACY, &profile));
    if (probed && !group_find_server(client->group)) {
        handshake_keep(client->group, initialize);
        server_start_again(probed, client);
    }
}

static enum step group_step(struct client *client, struct request *request,
                            const struct message *message)
{
    struct router *router = client->peer.router;
    enum era era;

    if (!request)
        return client->group && !method_has(message->method, TRAIT_HANDSHAKE) &&
                       !client_awaits_era(client, message)
                   ? STEP_ON
                   : STEP_DONE;
    enum step step = era_choose(client, request, message, &era);
    if (step != STEP_ON)
        return step;
    if (message->method == METHOD_INITIALIZE) {
        group_enter_legacy(client, message);
    } else if (!client->group || client->group->era != era) {
        move_to_group(client, group_get(router, client->credentials.uid, era, NULL));
    }
    if (request->is_modern && era == ERA_MODERN && message->method != METHOD_DISCOVER)
        client_enter_era(client, CLIENT_MODERN);
    return STEP_ON;
}

/* Gets the client a new server, or its group one for the handshake, or else answers the request. */
static enum step start_step(struct client *client, struct request *request,
                            const struct message *message, bool is_for_group)
{
    struct refusal refusal;
    struct server *server;
    enum step step = request ? lazy_answer(client, request, message) : STEP_ON;

    if (step == STEP_WAIT)
        return step;
    if (step == STEP_ON) {
        step = is_for_group ? place_start(client, true, &server, &refusal)
                            : place_client(client, true, &refusal);

        if (step != STEP_DONE || !request || !offline_answer(client, request, message, &refusal))
            return step;
    }
    move_seek(client, client->peer.router->policy.looks_for_server);
    return STEP_DONE;
}

static enum step initialize_step(struct client *client, struct request *request,
                                 const struct message *message)
{
    struct group *group = client->group;

    if (!group->router->policy.makes_handshake) {
        if (!client_is_legacy(client))
            handshake_keep(group, message);
        return STEP_ON;
    }
    const struct server *server = group_find_server(group);
    if (server && server->state == SERVER_READY) {
        handshake_answer(client, request, message, server->initialize_result);
        if (!client->server && !place_join(client))
            move_seek(client, !router_is_lazy(group->router));
        return STEP_DONE;
    }
    if (server)
        return STEP_WAIT;
    handshake_keep(group, message);
    return start_step(client, request, message, true) == STEP_DONE ? STEP_DONE : STEP_WAIT;
}

static enum step era_step(struct client *client, struct request *request,
                          const struct message *message)
{
    struct router *router = client->peer.router;
    const struct server *server = group_find_server(client->group);

    if (server && server->state != SERVER_READY)
        return STEP_WAIT;
    struct message *initialize = compose_initialize();
    struct message *remembered = catalog_find(client, initialize, true);
    bool was_legacy = server || remembered;
    free(remembered);
    free(initialize);
    if (!was_legacy)
        return start_step(client, request, message, true) == STEP_DONE ? STEP_DONE : STEP_WAIT;
    router->facts.speaks_legacy = true;
    return group_step(client, request, message);
}

/* The messages that the router may deal with itself, before a server is needed. */
static enum step local_step(struct client *client, struct request *request,
                            const struct message *message)
{
    if (request && message->method != METHOD_INITIALIZE && client_awaits_era(client, message))
        return era_step(client, request, message);
    switch (message->method) {
    case METHOD_TOOLS_CALL:
        return filter_is_on(&client->peer.router->settings.filter)
                   ? hidden_tools_guard(client->peer.router, request, message)
                   : STEP_ON;
    case METHOD_INITIALIZE:
        return request ? initialize_step(client, request, message) : STEP_ON;
    case METHOD_INITIALIZED:
        catalog_record_fallback(client);
        return request ? STEP_ON : handshake_on_initialized(client);
    case METHOD_ROOTS_CHANGED:
        return request ? STEP_ON : roots_on_changed(client);
    case METHOD_TASKS_LIST:
        if (!request || !client->peer.router->policy.shares)
            return STEP_ON;
        request_answer_own(
            request,
            compose_error(CODE_NO_METHOD, "A shared server does not offer tasks/list.", NULL));
        return STEP_DONE;
    default:
        return STEP_ON;
    }
}

/* Only a client's very first message starts a server without being a request. */
static bool notification_needs_server(const struct client *client)
{
    const struct router *router = client->peer.router;

    return !router->policy.shares && !router->policy.looks_for_server && !client->has_moved &&
           !client_is_legacy(client);
}

/* Whether its next server needs a handshake depends on the answer that its last one still owes. */
static bool client_awaits_initialize(const struct client *client)
{
    for (const struct request *request = client->peer.sent; request; request = request->sent_next)
        if (request->method == METHOD_INITIALIZE && request->state == REQUEST_SENT)
            return true;
    return false;
}

static enum step place_step(struct client *client, struct request *request,
                            const struct message *message)
{
    if (client_awaits_initialize(client))
        return STEP_WAIT;
    if (place_join(client))
        return STEP_ON;
    if (!request && !notification_needs_server(client))
        return STEP_DONE;
    return start_step(client, request, message, false);
}

static enum step ready_step(struct client *client, struct request *request,
                            const struct message *message)
{
    if (request && lost_state_tell(client, request, message))
        return STEP_DONE;
    if (request && client->peer.router->trial.holds_calls &&
        !method_has(request->method, TRAIT_INERT))
        return STEP_WAIT;
    /* Listens that have just been restored are in flight again. */
    if (!move_complete(client) || (request && !client_has_room(client, request)))
        return STEP_WAIT;
    if (!peer_is_over_backlog(&client->server->peer))
        return STEP_ON;
    peer_throttle(&client->peer, &client->server->peer);
    return STEP_WAIT;
}

/* What the modern era lacks, a translated client gets from the router. */
static enum step translate_step(struct client *client, struct request *request,
                                const struct message *message)
{
    if (request && message->method != METHOD_PING && message->method != METHOD_SET_LEVEL)
        return STEP_ON;
    if (!request)
        return STEP_DONE;
    if (message->method == METHOD_SET_LEVEL)
        log_level_note(client, message);
    request_answer_own(request, compose_result(json_object(), false));
    return STEP_DONE;
}

static bool request_needs_line(const struct server *server, const struct request *request)
{
    return method_has(request->method, TRAIT_RESTORED) ||
           (request->method == METHOD_INITIALIZE && server_is_only_probed(server)) ||
           catalog_wants(server->peer.router, request->method);
}

/*
 * Rust's SDK hangs if its first request is a listen, so it gets one only from a client that would
 * have sent it so directly. With --request-timeout, the answer to a probe tells when a start is
 * over.
 */
static bool request_needs_probe(const struct client *client, const struct request *request)
{
    if (request->method == METHOD_LISTEN)
        return client->request_count > 1;
    return client->peer.router->settings.request_timeout &&
           !method_has(request->method, TRAIT_HANDSHAKE);
}

static void request_forward(struct client *client, struct request *request,
                            const struct message *message)
{
    struct server *server = client->server;

    server->was_used = true;
    if (!server->has_had_call && server->peer.router->settings.is_lazy)
        lazy_note_request(server, request, message);
    if (server->peer.router->policy.watches_health)
        health_note_request(server, request);
    lost_state_note_call(client, request);
    if (message_has(message, FIELD_META_LEVEL))
        request->level = log_level_parse(message_field(message, FIELD_META_LEVEL));
    if (request->method == METHOD_SUBSCRIBE || request->method == METHOD_UNSUBSCRIBE)
        subscriptions_forward(client, request, message);
    else if (request->method == METHOD_SET_LEVEL)
        log_level_forward(client, request, message);
    else
        request_send(request, &server->peer, message);
    peer_throttle(&client->peer, &server->peer);
}

enum step admit(struct client *client, struct request *request, const struct message *message)
{
    bool shares = client->peer.router->policy.shares;
    enum step step = !request || client_has_room(client, request) ? STEP_ON : STEP_WAIT;

    if (step == STEP_ON && shares)
        step = group_step(client, request, message);
    if (step == STEP_ON)
        step = local_step(client, request, message);
    if (step == STEP_ON && !client->server)
        step = place_step(client, request, message);
    if (step == STEP_ON)
        step = ready_step(client, request, message);
    if (step == STEP_ON && shares)
        step = era_guard_server(client->server, request, message);
    if (step == STEP_ON && client->server->peer.needs_envelope)
        step = translate_step(client, request, message);
    if (step == STEP_ON && request && request_needs_line(client->server, request) &&
        !request_keep_line(request, message))
        step = STEP_DONE;
    if (step == STEP_ON && request && client->peer.router->settings.concurrency)
        step = concurrency_admit(client, request);
    if (step != STEP_ON)
        return step;

    if (client->server->era != SERVER_SETTLED) {
        if (request && request_needs_probe(client, request))
            era_probe_first(client->server, message);
        era_note_sent(client->server, message);
    }
    owners_note(client->server, client, message, false);
    if (request)
        request_forward(client, request, message);
    else
        relay_notification(&client->peer, &client->server->peer, message);
    return STEP_DONE;
}
