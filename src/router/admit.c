#include "router/admit.h"

#include "router/catalog.h"
#include "router/claim.h"
#include "router/era.h"
#include "router/legacy_handshake.h"
#include "router/legacy_roots.h"
#include "router/legacy_state.h"
#include "router/legacy_topic.h"
#include "router/logging.h"
#include "router/move.h"
#include "router/offline.h"
#include "router/place.h"
#include "router/relay.h"
#include "router/server.h"

/* A request is taken only when there is room for it and for its answer. */
static bool client_has_room(const struct client *client)
{
    return client->peer.in_flight < client->peer.router->settings.max_in_flight &&
           !link_is_full(client->peer.link);
}

/* The messages that the router may deal with itself, before a server is needed. */
static enum step local_step(struct client *client, struct request *request,
                            const struct message *message)
{
    switch (message->method) {
    case METHOD_INITIALIZE:
        return request ? handshake_on_initialize(client, request, message) : STEP_ON;
    case METHOD_INITIALIZED:
        return request ? STEP_ON : handshake_on_initialized(client);
    case METHOD_ROOTS_CHANGED:
        return request ? STEP_ON : roots_on_changed(client);
    case METHOD_TASKS_LIST:
        if (!request || !router_shares(client->peer.router))
            return STEP_ON;
        request_settle(request, compose_error(CODE_NO_METHOD,
                                              "A shared server does not offer tasks/list.", NULL));
        return STEP_DONE;
    default:
        return STEP_ON;
    }
}

/* Only a client's very first message starts a server without being a request. */
static bool notification_needs_server(const struct client *client)
{
    const struct router *router = client->peer.router;

    return !router_shares(router) && !router->settings.dials && !client->has_moved &&
           !client->is_greeted;
}

/* Whether its next server has to be greeted depends on the answer that its last one still owes. */
static bool client_awaits_greeting(const struct client *client)
{
    for (const struct request *request = client->peer.sent; request; request = request->sent_next)
        if (request->method == METHOD_INITIALIZE && request->to)
            return true;
    return false;
}

static enum step place_step(struct client *client, struct request *request,
                            const struct message *message)
{
    struct refusal refusal;

    if (client_awaits_greeting(client))
        return STEP_WAIT;
    if (place_join(client))
        return STEP_ON;
    if (!request && !notification_needs_server(client))
        return STEP_DONE;
    if (request && offline_answer_lazily(client, request, message))
        return STEP_DONE;
    enum step step = place_client(client, true, &refusal);
    if (step == STEP_DONE && request)
        offline_answer(client, request, message, &refusal);
    return step;
}

static enum step ready_step(struct client *client, struct request *request)
{
    if (request && state_tell_loss(client, request))
        return STEP_DONE;
    /* Streams that have just been restored are in flight again. */
    if (!move_complete(client) || (request && !client_has_room(client)))
        return STEP_WAIT;
    if (!peer_is_swamped(&client->server->peer))
        return STEP_ON;
    peer_throttle(&client->peer, &client->server->peer);
    return STEP_WAIT;
}

static void request_forward(struct client *client, struct request *request,
                            const struct message *message)
{
    struct server *server = client->server;

    server->was_used = true;
    state_note_call(client, request);
    request->level = logging_level(message_field(message, FIELD_META_LEVEL));
    request->keeps_line =
        request->method == METHOD_LISTEN || catalog_wants(client->peer.router, request->method);
    if (request->method == METHOD_SUBSCRIBE || request->method == METHOD_UNSUBSCRIBE)
        topics_forward(client, request, message);
    else if (request->method == METHOD_SET_LEVEL)
        logging_forward(client, request, message);
    else
        request_send(request, &server->peer, message);
    peer_throttle(&client->peer, &server->peer);
}

enum step admit(struct client *client, struct request *request, const struct message *message)
{
    bool shares = router_shares(client->peer.router);
    enum step step = !request || client_has_room(client) ? STEP_ON : STEP_WAIT;

    if (step == STEP_ON && shares)
        step = era_choose_group(client, request, message);
    if (step == STEP_ON)
        step = local_step(client, request, message);
    if (step == STEP_ON && !client->server)
        step = place_step(client, request, message);
    if (step == STEP_ON)
        step = ready_step(client, request);
    if (step == STEP_ON && shares)
        step = era_guard_server(client->server, request, message);
    if (step != STEP_ON)
        return step;

    claims_note(client->server, client, message, false);
    if (request)
        request_forward(client, request, message);
    else
        relay_notification(&client->peer, &client->server->peer, message);
    return STEP_DONE;
}
