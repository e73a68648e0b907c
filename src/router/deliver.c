#include "router/deliver.h"

#include <stdlib.h>

#include "os/log.h"
#include "router/feature/catalog.h"
#include "router/feature/catalog_record.h"
#include "router/feature/era.h"
#include "router/feature/health.h"
#include "router/feature/hidden_tools.h"
#include "router/feature/lazy.h"
#include "router/feature/listen.h"
#include "router/feature/listen_share.h"
#include "router/feature/log_level.h"
#include "router/feature/lost_state.h"
#include "router/feature/owner.h"
#include "router/feature/relay.h"
#include "router/feature/server_request.h"
#include "router/feature/subscription.h"
#include "wire/trace.h"

/* What the router learns from a response on its way to a client. */
static void response_observe(const struct request *request, const struct message *response)
{
    struct client *client = client_of(request->from);

    if (message_has(response, FIELD_ERROR))
        lost_state_note_error(client, response);
    else if (request->method == METHOD_INITIALIZE)
        client_enter_era(client, CLIENT_INITIALIZING);
    else if (request->method == METHOD_DISCOVER)
        client->probe_key.hex[0] = '\0';
    subscriptions_settle(client, request, !message_has(response, FIELD_ERROR));
}

/* The catalog is written once the response has gone out, so that the client does not wait. */
static void response_pass_on(struct server *server, struct request *request,
                             const struct message *response)
{
    struct link *link = request->from->link;
    struct message *question = NULL;

    if (request_ends_like_listen(request) && message_has(response, FIELD_RESULT) &&
        !message_has(response, FIELD_TASK_ID) && !message_has(response, FIELD_NEW_TASK_ID)) {
        listen_on_result(server, request, response);
        return;
    }
    if (request->line && catalog_wants(server->peer.router, request->method))
        question = message_copy(request->line);
    struct message *filtered = hidden_tools_remove(request, response);
    relay_response(request, filtered ? filtered : response);
    if (filtered)
        free(filtered);
    if (question) {
        link_flush(link);
        catalog_record(server, question, response);
        free(question);
    }
}

static void listen_note_end(struct server *server, const struct request *request,
                            const struct message *response)
{
    if (request ? request->method == METHOD_LISTEN : message_has(response, FIELD_META_SUBSCRIPTION))
        listen_share_renew(server, request);
}

static void deliver_bad(struct server *server, const struct message *line)
{
    struct text id = message_field(line, FIELD_ID);

    if (value_is_id(id))
        listen_note_end(server, request_find(&server->peer, SPACE_OWED, id), line);
    relay_reject(&server->peer, line);
}

static void deliver_response(struct server *server, const struct message *response)
{
    struct request *request =
        request_find(&server->peer, SPACE_OWED, message_field(response, FIELD_ID));
    struct facts *facts = &server->peer.router->facts;

    if (!server->has_answered) {
        server->first_answer_at = clock_now();
        peer_wake(&server->peer);
    }
    if (server->health.is_watched)
        health_note_message(server, request);
    if (!server->has_answered && request && method_has(request->method, TRAIT_HANDSHAKE))
        server->start_ended_at = clock_now();
    server->has_answered = true;
    if (server->era != SERVER_SETTLED)
        era_note_response(server, request, response);
    if (message_has(response, FIELD_SERVER_INFO) && !facts->name)
        facts->name = value_name(message_field(response, FIELD_SERVER_INFO));
    if (server->peer.router->policy.guards_servers)
        server->peer.answered_at = clock_held_now();
    listen_note_end(server, request, response);
    if (request && request_is_awaited(request)) {
        response_observe(request, response);
        response_pass_on(server, request, response);
    } else if (request) {
        relay_response(request, response);
    } else {
        log_debug("dropped a response from server %ld to no open request", server->peer.label);
    }
}

static void deliver_to_all(struct server *server, const struct message *message)
{
    for (struct client *client = server->clients; client; client = client->server_next)
        peer_send(&client->peer, &server->peer, message, NULL, 0);
}

/* On a shared server, a notification that names no request, listen, task or elicitation. */
static void deliver_unnamed(struct server *server, const struct message *message)
{
    bool is_modern = server->group->era == ERA_MODERN;

    if (message->method == METHOD_LOG)
        log_level_deliver(server, message);
    else if (message->method == METHOD_UPDATED)
        subscriptions_deliver(server, message);
    else if (is_modern && method_has(message->method, TRAIT_LIST_CHANGED))
        listen_deliver_change(server, message->method);
    else if (server->state == SERVER_READY)
        deliver_to_all(server, message);
}

static void deliver_notification(struct server *server, const struct message *message)
{
    if (message_has(message, FIELD_TASK_ID))
        owners_note_status(server, message);
    if (message->method == METHOD_PROGRESS) {
        relay_progress(&server->peer, message);
    } else if (message->method == METHOD_CANCELLED) {
        if (!relay_cancel(&server->peer, message))
            listen_on_cancelled(server, message);
    } else if (message_has(message, FIELD_META_SUBSCRIPTION)) {
        listen_deliver(server, message);
    } else if (!server->peer.router->policy.shares) {
        if (server->only_client)
            relay_notification(&server->peer, &server->only_client->peer, message);
    } else if (!owners_deliver(server, message)) {
        deliver_unnamed(server, message);
    }
}

/* A request or a notification. */
static void deliver_unasked(struct server *server, const struct message *message)
{
    if (server->health.is_watched)
        health_note_message(server, NULL);
    if (server->peer.router->settings.is_lazy)
        lazy_note_message(server, message);
    if (message->kind == MESSAGE_REQUEST)
        server_requests_receive(server, message);
    else
        deliver_notification(server, message);
}

static void deliver_trace(const struct server *server, const struct message *message)
{
    const struct request *request =
        message->kind == MESSAGE_RESPONSE
            ? request_find(&server->peer, SPACE_OWED, message_field(message, FIELD_ID))
            : NULL;
    const struct peer *only_client = server->only_client ? &server->only_client->peer : NULL;

    peer_trace(&server->peer, request ? request->from : only_client, message);
}

void deliver(void *context, const struct message *message)
{
    struct server *server = context;

    if (trace_is_on())
        deliver_trace(server, message);
    if (message->kind == MESSAGE_BAD)
        deliver_bad(server, message);
    else if (!server->group)
        return; /* a spare that is being stopped */
    else if (message->kind == MESSAGE_RESPONSE)
        deliver_response(server, message);
    else
        deliver_unasked(server, message);
}
