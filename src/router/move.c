#include "router/move.h"

#include <utlist.h>

#include "router/catalog.h"
#include "router/legacy_handshake.h"
#include "router/legacy_roots.h"
#include "router/legacy_state.h"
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
    client->is_restored = false;
    state_note_move(client);
    /* Its answer to the old server must not be taken for an answer to the next. */
    client->peer.gets_own_ids = true;
    peer_wake(&client->peer);
    if (!server->clients || server->peer.is_attentive || server->holds_until == UNTIL_DECIDED)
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
    if (server->peer.queue || server->holds_until == UNTIL_DECIDED) {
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
