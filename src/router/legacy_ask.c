#include "router/legacy_ask.h"

#include <utlist.h>

#include "os/log.h"
#include "router/claim.h"
#include "router/legacy_roots.h"
#include "router/relay.h"

enum {
    ASKS_MAX = 1024,
    ELIMINATION_MS = 10 * 1000,
    ABANDONED_MS = 5 * 1000,
};

static void ask_send(struct request *ask, struct client *client, const struct message *message)
{
    struct server *server = server_of(ask->from);

    if (!client || client->state != CLIENT_OPEN) {
        request_fail(ask, REASON_NO_CLIENT, CLIENT_IS_GONE);
        return;
    }
    timer_stop(&ask->timer);
    if (ask->method == METHOD_ROOTS_LIST)
        roots_note_asked(server);
    claims_note(server, client, message, true);
    request_send(ask, &client->peer, message);
    peer_throttle(&server->peer, &client->peer);
    if (client->peer.is_choked)
        peer_wake(&client->peer); /* it has more room now, for the answer's sake */
}

static void ask_refuse(struct request *ask)
{
    log_warning("cannot tell which client a request from server %ld is meant for; "
                "this server is better not shared",
                ask->from->label);
    request_fail(ask, REASON_NO_CLIENT,
                 "The server is shared, and no one client can be the cause of this request.");
}

static void ask_expire(void *context)
{
    struct request *ask = context;

    if (ask->method == METHOD_ROOTS_LIST)
        roots_give_up(server_of(ask->from));
    else
        ask_refuse(ask);
}

/* How many clients, up to two, have calls open that were sent before `serial`. */
static int callers_count(const struct server *server, uint64_t serial, struct client **caller)
{
    const struct request *call;

    *caller = NULL;
    for (call = server->peer.owed; call && call->serial < serial; call = call->next) {
        if (!call->from || !request_is_call(call))
            continue;
        if (*caller && *caller != client_of(call->from))
            return 2;
        *caller = client_of(call->from);
    }
    return *caller != NULL;
}

/* Returns false if several candidates are left, or if it is about a task that nobody has yet. */
static bool ask_eliminate(struct request *ask, const struct message *message)
{
    struct client *caller;

    if (claims_find_owner(server_of(ask->from), message, &caller)) {
        ask_send(ask, caller, message);
        return true;
    }
    if (message_has(message, FIELD_RELATED_TASK_ID))
        return false;
    int callers = callers_count(server_of(ask->from), ask->serial, &caller);
    if (callers + ask->has_nobody > 1)
        return false;
    if (caller)
        ask_send(ask, caller, message);
    else
        ask_refuse(ask);
    return true;
}

/* Returns false if the request has to wait. */
static bool ask_dispose(struct server *server, struct request *ask, const struct message *message)
{
    bool shares = router_shares(server->peer.router);

    if (shares && ask->method == METHOD_PING)
        request_settle(ask, compose_result(json_object(), server->group->era == ERA_MODERN));
    else if (server->peer.sent_count > ASKS_MAX ||
             server->peer.queue_bytes > server->peer.router->settings.line_limit)
        request_fail(ask, REASON_NO_CLIENT, "The server has too many requests open.");
    else if (shares && ask->method == METHOD_ROOTS_LIST && !server->roots.is_private)
        return roots_on_ask(server, ask);
    else if (!server->has_had_several)
        ask_send(ask, server->sole, message);
    else if (ask->method == METHOD_ROOTS_LIST)
        ask_send(ask, server->clients, message); /* the one that it is private to */
    else
        return ask_eliminate(ask, message);
    return true;
}

void asks_receive(struct server *server, const struct message *message)
{
    size_t open_before = server->peer.sent_count;
    struct request *ask = relay_open(&server->peer, message);

    if (!ask)
        return;
    ask->has_nobody = clock_now() < server->abandoned_until;
    if (ask_dispose(server, ask, message)) {
        if (server->peer.sent_count <= open_before) /* the router has answered it */
            peer_throttle_answers(&server->peer);
        return;
    }
    request_hold(&server->peer, ask, message);
    request_set_timer(ask, ELIMINATION_MS, ask_expire);
    server->peer.is_attentive = true;
    peer_wake(&server->peer);
}

void asks_route(struct server *server)
{
    struct request *ask;
    struct request *next;

    DL_FOREACH_SAFE (server->peer.queue, ask, next)
        if (ask->method != METHOD_ROOTS_LIST)
            ask_eliminate(ask, ask->line);
}

void asks_note_abandoned(struct peer *server_peer, const struct request *call)
{
    if (!request_is_call(call))
        return;
    server_of(server_peer)->abandoned_until = clock_now() + ABANDONED_MS;
    for (struct request *ask = server_peer->queue; ask; ask = ask->next)
        ask->has_nobody |= call->serial < ask->serial;
    if (server_peer->queue)
        peer_wake(server_peer);
}

struct client *asks_only_caller(const struct server *server)
{
    struct client *caller;

    if (callers_count(server, UINT64_MAX, &caller) != 1 || clock_now() < server->abandoned_until)
        return NULL;
    return caller;
}
