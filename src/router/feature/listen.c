#include "router/feature/listen.h"

#include <utlist.h>

#include "router/core/cancel.h"
#include "router/feature/era.h"
#include "router/feature/listen_filter.h"
#include "router/feature/listen_share.h"
#include "router/feature/relay.h"

/* Some servers give a numeric id as a string. */
static struct text subscription_id(const struct server *server, const struct message *message)
{
    struct text id = message_field(message, FIELD_META_SUBSCRIPTION);
    struct text inner = value_is_string(id) ? (struct text){id.data + 1, id.len - 2} : id;

    if (!value_is_number(inner) || request_find(&server->peer, SPACE_OWED, id) ||
        cancel_is_recent(&server->peer, id))
        return id;
    return inner;
}

/* Returns whether the client is to get the acknowledgement. */
static bool listen_on_acknowledged(struct request *listen, const struct message *message)
{
    bool is_second = listen->is_restoring;

    listen_filter_set(listen, message);
    listen->is_acknowledged = true;
    listen->is_restoring = false;
    if (is_second && !listen->is_held)
        listen_tell_changes(listen); /* the new server's lists may differ */
    listen->is_held = false;
    return !is_second;
}

void listen_deliver(struct server *server, const struct message *message)
{
    struct text id = subscription_id(server, message);
    struct request *stream = request_find(&server->peer, SPACE_OWED, id);

    if (!stream) {
        relay_stray(&server->peer, message, id);
        return;
    }
    if (stream->method == METHOD_LISTEN)
        listen_share_note(server, stream, message);
    if (!request_is_awaited(stream)) {
        if (server->peer.needs_envelope && method_has(message->method, TRAIT_LIST_CHANGED))
            relay_stray(&server->peer, message, id);
        return;
    }
    if (!method_has(stream->method, TRAIT_HANDSHAKE))
        era_settle(server);
    request_become_stream(stream);
    if (stream->method == METHOD_LISTEN && message->method == METHOD_ACKNOWLEDGED &&
        !listen_on_acknowledged(stream, message))
        return;
    request_tell(stream, message);
    peer_throttle(&server->peer, stream->from);
}

void listen_deliver_change(const struct server *server, enum method method)
{
    for (const struct request *request = server->peer.owed; request; request = request->next)
        if (request_is_listen(request) && request->changes & METHOD_BIT(method))
            listen_tell_change(request, method, (struct text){0});
}

void listen_forget_closed(struct server *server)
{
    request_free(server->closed_listen);
    server->closed_listen = NULL;
}

void listen_on_result(struct server *server, struct request *listen, const struct message *result)
{
    listen_forget_closed(server);
    request_answer_and_keep(listen, result);
    table_remove(&listen->by_token);
    server->closed_listen = listen;
}

void listen_on_cancelled(struct server *server, const struct message *message)
{
    struct text id = message_field(message, FIELD_REQUEST_ID);
    struct request *listen = request_find(&server->peer, SPACE_OWED, id);
    const struct request *closed = server->closed_listen;
    bool names_closed = closed && value_equal(id, closed->by_receiver.key.value);

    if (listen && listen->method == METHOD_LISTEN)
        listen_share_renew(server, listen);
    if (listen && request_ends_like_listen(listen)) {
        request_answer(listen, message);
    } else if (names_closed && !request_find(closed->from, SPACE_SENT, closed->id)) {
        request_tell(closed, message);
        listen_forget_closed(server);
    } else if (!listen && !names_closed && server->only_client &&
               !request_find(&server->only_client->peer, SPACE_OWED, id)) {
        relay_stray(&server->peer, message, id);
    }
}

void listen_recall(const struct client *client)
{
    for (struct request *request = client->peer.sent; request; request = request->sent_next)
        if (request_is_listen(request) && request->state == REQUEST_SENT)
            cancel_for_move(request);
}

bool listen_is_waiting(const struct client *client)
{
    for (const struct request *request = client->peer.sent; request; request = request->sent_next)
        if (request->state == REQUEST_RECALLED)
            return true;
    return false;
}

void listen_restore(const struct client *client)
{
    for (struct request *request = client->peer.sent; request; request = request->sent_next) {
        if (request->state != REQUEST_RECALLED)
            continue;
        era_probe_first(client->server, request->line);
        era_note_sent(client->server, request->line);
        request->is_restoring = request->is_acknowledged;
        request_send(request, &client->server->peer, request->line);
    }
}

void listen_end_all(const struct client *client, const char *reason)
{
    struct request *request;
    struct request *next;

    DL_FOREACH_SAFE2 (client->peer.sent, request, next, sent_next) {
        if (!request_is_listen(request))
            continue;
        listen_tell(request,
                    compose_result(json_pack("{s:o}", "_meta", compose_stream_meta()), true));
        listen_tell(request, compose_cancelled(reason, true));
        cancel_request(request, reason);
    }
}
