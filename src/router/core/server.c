#include "router/core/server.h"

#include <utlist.h>

enum {
    ABANDONED_MS = 5 * 1000
};

static void server_leave_group(struct server *server)
{
    if (server->state == SERVER_STARTING || server->state == SERVER_READY)
        DL_DELETE2(server->group->servers, server, group_prev, group_next);
}

void server_join(struct server *server, struct group *group)
{
    struct group *old = server->group;

    server_leave_group(server);
    server->group = group_hold(group);
    DL_APPEND2(group->servers, server, group_prev, group_next);
    group_release(old);
    server->state = SERVER_STARTING;
    server->peer.active_at = clock_now();
    link_pause(server->peer.link, PAUSE_NONE);
}

void server_become_ready(struct server *server)
{
    server->state = SERVER_READY;
    server->peer.active_at = clock_now();
    clients_wake_group(server->group);
    peer_wake(&server->peer);
}

void server_become_retiring(struct server *server, int64_t deadline)
{
    if (server->state != SERVER_RETIRING || deadline < server->retire_by)
        server->retire_by = deadline;
    server_leave_group(server);
    server->state = SERVER_RETIRING;
}

void server_note_abandoned(struct server *server, const struct request *call)
{
    if (method_has(call->method, TRAIT_INERT))
        return;
    server->abandoned_until = clock_now() + ABANDONED_MS;
    for (struct queued *queued = server->peer.queue; queued; queued = queued->next)
        queued->request->may_be_orphan |= call->serial < queued->request->serial;
    if (server->peer.queue)
        peer_wake(&server->peer);
}

void server_wake_clients(const struct server *server)
{
    for (struct client *client = server->clients; client; client = client->server_next)
        peer_wake(&client->peer);
}

bool server_fail_trial(const struct server *server, const char *text)
{
    struct router *router = server->peer.router;

    if (!server_is_on_trial(server))
        return false;
    router->trial.server = NULL;
    router->trial.failure = mem_string(text);
    router_wake(router);
    return true;
}
