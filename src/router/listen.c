#include "router/listen.h"

#include <stdlib.h>
#include <utlist.h>

#include "router/cancel.h"
#include "router/era.h"

unsigned list_change_bit(enum method method)
{
    if (method < METHOD_TOOLS_CHANGED || method > METHOD_RESOURCES_CHANGED)
        return 0;
    return 1U << (method - METHOD_TOOLS_CHANGED);
}

/* The lists in a listen request's filter, or in its acknowledgement's. */
static unsigned changes_named(const struct message *message)
{
    static const char *const keys[] = {"toolsListChanged", "promptsListChanged",
                                       "resourcesListChanged"};
    json_t *params = value_parse(message_field(message, FIELD_PARAMS));
    const json_t *filter = json_object_get(params, "notifications");
    unsigned changes = 0;

    for (size_t i = 0; i < COUNT(keys); i++)
        if (json_is_true(json_object_get(filter, keys[i])))
            changes |= 1U << i;
    json_decref(params);
    return changes;
}

static bool request_is_stream(const struct request *request)
{
    return request && request->method == METHOD_LISTEN && request_is_awaited(request);
}

static void stream_tell(const struct request *stream, struct message *message)
{
    request_tell(stream, message);
    free(message);
}

static void stream_tell_change(const struct request *stream, enum method method)
{
    if (stream->changes & list_change_bit(method))
        stream_tell(stream,
                    compose_notification(method_name(method),
                                         json_pack("{s:o}", "_meta", compose_stream_meta())));
}

void listen_deliver(struct server *server, const struct message *message)
{
    struct request *stream =
        request_find(&server->peer, SPACE_OWED, message_field(message, FIELD_META_SUBSCRIPTION));

    if (!request_is_stream(stream))
        return;
    era_note_stream(server);
    if (message->method == METHOD_ACKNOWLEDGED)
        stream->changes = changes_named(stream->line) & changes_named(message);
    if (message->method == METHOD_ACKNOWLEDGED && stream->is_acknowledged) {
        /* The stream has been restored on another server, whose lists may differ. */
        for (enum method method = METHOD_TOOLS_CHANGED; method <= METHOD_RESOURCES_CHANGED;
             method++)
            stream_tell_change(stream, method);
        return;
    }
    stream->is_acknowledged |= message->method == METHOD_ACKNOWLEDGED;
    request_tell(stream, message);
    peer_throttle(&server->peer, stream->from);
}

void listen_deliver_change(const struct server *server, enum method method)
{
    for (const struct request *request = server->peer.owed; request; request = request->next)
        if (request_is_stream(request) && request->is_acknowledged)
            stream_tell_change(request, method);
}

void listen_forget_closed(struct server *server)
{
    request_free(server->closed_stream);
    server->closed_stream = NULL;
}

void listen_on_result(struct server *server, struct request *stream, const struct message *result)
{
    listen_forget_closed(server);
    request_tell(stream, result);
    request_outlive(stream);
    table_remove(&stream->by_token);
    server->closed_stream = stream;
}

void listen_on_cancelled(struct server *server, const struct message *message)
{
    struct text id = message_field(message, FIELD_REQUEST_ID);
    struct request *stream = request_find(&server->peer, SPACE_OWED, id);
    const struct request *closed = server->closed_stream;

    if (request_is_stream(stream)) {
        request_answer(stream, message);
    } else if (closed && value_equal(id, closed->by_receiver.key.value) &&
               !request_find(closed->from, SPACE_SENT, closed->id.text)) {
        request_tell(closed, message);
        listen_forget_closed(server);
    }
}

void listen_recall(const struct client *client)
{
    for (struct request *request = client->peer.sent; request; request = request->sent_next)
        if (request_is_stream(request) && request->to)
            cancel_for_move(request);
}

static bool stream_is_recalled(const struct request *request)
{
    return request_is_stream(request) && request->keeps_line && !request->to;
}

bool listen_is_waiting(const struct client *client)
{
    for (const struct request *request = client->peer.sent; request; request = request->sent_next)
        if (stream_is_recalled(request))
            return true;
    return false;
}

void listen_restore(const struct client *client)
{
    for (struct request *request = client->peer.sent; request; request = request->sent_next) {
        if (stream_is_recalled(request))
            request_send(request, &client->server->peer, request->line);
    }
}

void listen_end_all(const struct client *client, const char *reason)
{
    struct request *request;
    struct request *next;

    DL_FOREACH_SAFE2 (client->peer.sent, request, next, sent_next) {
        if (!request_is_stream(request))
            continue;
        stream_tell(request,
                    compose_result(json_pack("{s:o}", "_meta", compose_stream_meta()), true));
        stream_tell(request, compose_cancelled(reason, true));
        cancel_request(request, NULL, reason);
    }
}
