#include "router/move.h"

#include <string.h>
#include <utlist.h>

#include "router/catalog.h"
#include "router/legacy_handshake.h"
#include "router/legacy_roots.h"
#include "router/legacy_topic.h"
#include "router/listen.h"
#include "router/logging.h"

void move_detach(struct client *client)
{
    struct server *server = client->server;

    if (!server)
        return;
    if (client->is_restored)
        topics_leave(client);
    listen_recall(client);
    if (client->peer.waits_for == &server->peer)
        peer_stop_waiting(&client->peer);
    DL_DELETE2(server->clients, client, server_prev, server_next);
    client->server = NULL;
    client->has_moved |= client->is_restored;
    client->is_restored = client->has_called_tools = false;
    /* Its answer to the old server must not be taken for an answer to the next. */
    client->peer.gets_own_ids = true;
    peer_wake(&client->peer);
    if (!server->clients || server->peer.is_attentive)
        peer_wake(&server->peer);
}

void move_away(struct client *client)
{
    move_detach(client);
    client->wants_server = client->is_greeted && !client->peer.router->settings.is_lazy;
}

void move_attach(struct client *client, struct server *server)
{
    if (server->sole != client) {
        server->has_had_several = server->has_had_client;
        server->sole = server->has_had_client ? NULL : client;
    }
    server->has_had_client = true;
    server->vacated = 0;
    server->peer.is_attentive = server->peer.queue != NULL;
    DL_APPEND2(server->clients, client, server_prev, server_next);
    client->server = server;
    client->wants_server = false;
    client->retry_at = NEVER;
    if (server->peer.queue || server->holds_until == NEVER) {
        peer_wake(&client->peer);
        peer_wake(&server->peer);
    }
}

static void client_restore(struct client *client)
{
    client->is_restored = true;
    topics_restore(client);
    logging_restore(client);
    listen_restore(client);
    if (client->has_moved && client->is_greeted)
        catalog_announce(client, handshake_list_changes(client->server));
}

bool move_complete(struct client *client)
{
    const struct server *server = client->server;

    if (server->state != SERVER_READY || server->holds_until || !roots_are_settled(client))
        return false;
    if (!client->is_restored)
        client_restore(client);
    return true;
}

bool move_tell_lost_state(struct client *client, struct request *request)
{
    if (!client->has_lost_state || request->method != METHOD_TOOLS_CALL)
        return false;
    client->has_lost_state = false;
    request_settle(request,
                   compose_tool_error("The server was restarted, and any state from earlier calls "
                                      "is gone. This call was not run. It can be made again.",
                                      false));
    return true;
}

static bool member_is(const json_t *object, const char *key, const char *wanted)
{
    const char *value = json_string_value(json_object_get(object, key));

    return value && strcmp(value, wanted) == 0;
}

void move_note_error(struct client *client, const struct message *response)
{
    if (!client->has_called_tools || !client->peer.router->settings.dials)
        return;
    json_t *error = error_parse(response);
    const json_t *data = json_object_get(error, "data");
    if (member_is(data, "source", PACKAGE_NAME) &&
        (member_is(data, "reason", REASON_EXITED) || member_is(data, "reason", REASON_SHUTDOWN)))
        client->has_called_tools = false;
    json_decref(error);
}
