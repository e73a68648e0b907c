#include "router/move.h"

#include <utlist.h>

#include "router/core/cancel.h"
#include "router/feature/concurrency.h"
#include "router/feature/lazy.h"
#include "router/feature/listen.h"
#include "router/feature/listen_filter.h"
#include "router/feature/lists_given.h"
#include "router/feature/log_level.h"
#include "router/feature/lost_state.h"
#include "router/feature/owner.h"
#include "router/feature/roots.h"
#include "router/feature/subscription.h"

void move_detach(struct client *client)
{
    struct server *server = client->server;

    if (!server)
        return;
    if (client->placement == PLACEMENT_RESTORED)
        subscriptions_leave(client);
    listen_recall(client);
    concurrency_leave(client);
    if (client->peer.waits_for == &server->peer)
        peer_stop_waiting(&client->peer);
    DL_DELETE2(server->clients, client, server_prev, server_next);
    client->server = NULL;
    client->has_moved |= client->placement == PLACEMENT_RESTORED;
    client->placement = PLACEMENT_NONE;
    lost_state_note_move(client);
    /* Its answer to the old server must not be taken for an answer to the next. */
    client->peer.gets_own_ids = true;
    peer_wake(&client->peer);
    if (!server->clients || server->peer.wakes_on_request_end || server->hold == HOLD_UNDECIDED)
        peer_wake(&server->peer);
}

void move_seek(struct client *client, bool is_wanted)
{
    if (!client->server)
        client->placement =
            is_wanted && client_is_legacy(client) ? PLACEMENT_SEEKING : PLACEMENT_NONE;
}

void move_away(struct client *client)
{
    move_detach(client);
    move_seek(client, !router_is_lazy(client->peer.router));
}

void move_stop(struct client *client, const char *reason, const char *text)
{
    struct request *request;
    struct request *next;

    move_detach(client);
    client->placement = PLACEMENT_STOPPED;
    DL_FOREACH_SAFE2 (client->peer.sent, request, next, sent_next)
        if (request->state != REQUEST_RECALLED && request_is_awaited(request))
            cancel_and_fail(request, reason, text);
}

void move_attach(struct client *client, struct server *server)
{
    if (server->only_client != client) {
        server->has_had_several = server->has_had_client;
        server->only_client = server->has_had_client ? NULL : client;
    }
    server->has_had_client = true;
    if (server->vacated)
        router_wake(server->peer.router);
    server->vacated = 0;
    DL_APPEND2(server->clients, client, server_prev, server_next);
    client->server = server;
    client->placement = PLACEMENT_ATTACHED;
    client->retry_at = NEVER;
    if (server->peer.queue || server->hold == HOLD_UNDECIDED)
        peer_wake(&client->peer);
    if (server->peer.wakes_on_request_end || server->hold == HOLD_UNDECIDED)
        peer_wake(&server->peer);
}

static void client_restore(struct client *client)
{
    const struct message *result =
        client_is_legacy(client) ? client->server->initialize_result : NULL;

    client->placement = PLACEMENT_RESTORED;
    lazy_note_restore(client);
    subscriptions_restore(client);
    log_level_restore(client);
    listen_restore(client);
    lists_given_compare(client, result ? listen_changes_offered(result) : 0);
}

bool move_complete(struct client *client)
{
    const struct server *server = client->server;

    if (server->state != SERVER_READY || server->hold != HOLD_NONE || !roots_are_settled(client))
        return false;
    if (client->placement != PLACEMENT_RESTORED)
        client_restore(client);
    return true;
}

void move_to_group(struct client *client, struct group *group)
{
    if (group == client->group) {
        group_release(group);
        return;
    }
    move_detach(client);
    roots_forget(client);
    client->has_moved = false;
    client->placement = PLACEMENT_NONE;
    client_set_group(client, group);
}

static void servers_forget_client(const struct client *client)
{
    for (struct server *server = client->peer.router->servers; server; server = server->next) {
        if (server->only_client == client)
            server->only_client = NULL;
        if (server->closed_listen && server->closed_listen->from == &client->peer)
            listen_forget_closed(server);
    }
}

void move_release(struct client *client)
{
    struct peer *peer = &client->peer;

    roots_forget(client);
    while (peer->sent)
        cancel_request(peer->sent, "client disconnected");
    while (peer->owed)
        request_fail(peer->owed, REASON_NO_CLIENT, CLIENT_IS_GONE);
    move_to_group(client, NULL);
    subscriptions_forget(client);
    owners_forget_client(client);
    servers_forget_client(client);
    peer_clear(peer);
}

void move_out(struct client *client, int64_t patience)
{
    move_release(client);
    client_set_state(client, CLIENT_CLOSING, patience);
    link_finish(client->peer.link);
    peer_sleep(&client->peer, client->deadline);
}

void server_retire(struct server *server, int64_t deadline)
{
    server_fail_trial(server, "The new server was stopped.");
    server_become_retiring(server, deadline);
    while (server->clients)
        move_away(server->clients);
    if (server->group)
        clients_wake_group(server->group);
    peer_wake(&server->peer);
}
