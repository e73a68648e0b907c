#include "router/feature/lazy.h"

#include <stdlib.h>

#include "router/feature/catalog.h"
#include "router/feature/catalog_record.h"
#include "router/feature/listen_filter.h"
#include "router/feature/offline.h"
#include "router/feature/owner.h"
#include "router/feature/roots.h"

enum {
    LISTED_ONLY_MS = 30 * 1000
};

static enum step listen_hold(struct client *client, struct request *listen,
                             const struct message *message)
{
    bool has_room = client->peer.sent_count <= client->peer.router->settings.max_in_flight;
    bool may_hold = has_room && message_is_modern(message) && listen_is_for_lists(message);
    struct message *probe = may_hold ? compose_probe(message) : NULL;
    struct message *discovery = probe ? catalog_find(client, probe, true) : NULL;
    bool is_held = discovery && message_has(discovery, FIELD_RESULT);

    if (is_held && request_keep_line(listen, message)) {
        request_hold_listen(listen);
        listen_acknowledge(listen, discovery);
    }
    free(discovery);
    free(probe);
    return is_held ? STEP_DONE : STEP_ON;
}

enum step lazy_answer(struct client *client, struct request *request, const struct message *message)
{
    struct router *router = client->peer.router;

    if (!router->settings.is_lazy || method_has(request->method, TRAIT_CALL))
        return STEP_ON;
    struct digest code = source_stamp(router->source);
    catalog_load_habits(router, code);
    router->facts.asks_for_roots |= (router->catalog.habits & HABIT_ASKS_FOR_ROOTS) != 0;
    if (!router_is_lazy(router))
        return STEP_ON;
    if (request->method == METHOD_LISTEN)
        return listen_hold(client, request, message);
    if (method_has(request->method, TRAIT_LIST) && !roots_are_settled(client))
        return STEP_WAIT;
    if (offline_give(client, request, message, catalog_find(client, message, true)) ||
        offline_give(client, request, message, offline_trivial_response(client, message)))
        return STEP_DONE;
    if (request->method == METHOD_DISCOVER && message_is_modern(message))
        client->probe_key = catalog_key(client->group, message, code, NULL);
    return STEP_ON;
}

static bool listens_are_for_lists(const struct client *client)
{
    for (const struct request *request = client->peer.sent; request; request = request->sent_next)
        if (request->state == REQUEST_RECALLED && !listen_is_for_lists(request->line))
            return false;
    return true;
}

bool lazy_holds_listens(const struct client *client)
{
    if (!router_is_lazy(client->peer.router))
        return false;
    for (const struct request *request = client->peer.sent; request; request = request->sent_next)
        if (request->state == REQUEST_RECALLED && !request->is_acknowledged)
            return false;
    return listens_are_for_lists(client);
}

void lazy_note_restore(const struct client *client)
{
    if (client->peer.router->settings.is_lazy)
        client->server->has_had_call |= client->subscriptions || !listens_are_for_lists(client);
}

/* Whether it leaves nothing behind in a server, and gives it no cause to speak. */
static bool method_only_looks(enum method method)
{
    return method_has(method, TRAIT_HANDSHAKE | TRAIT_LIST) || method == METHOD_PING ||
           method == METHOD_SET_LEVEL || method == METHOD_LISTEN;
}

void lazy_note_request(struct server *server, const struct request *request,
                       const struct message *message)
{
    server->has_had_call = !method_only_looks(request->method) ||
                           (request->method == METHOD_LISTEN && !listen_is_for_lists(message));
}

static bool server_has_cause(const struct server *server)
{
    for (const struct request *request = server->peer.owed; request; request = request->next)
        if (!method_only_looks(request->method))
            return true;
    return clock_now() < server->abandoned_until || owners_have_working_task(server);
}

/* Whether it is about something that a client began, or is as harmless as a log line. */
static bool message_is_prompted(const struct message *message)
{
    enum method method = message->method;

    return method == METHOD_LOG || method == METHOD_PING || method == METHOD_PROGRESS ||
           method == METHOD_CANCELLED || method == METHOD_UPDATED ||
           message_has(message, FIELD_META_SUBSCRIPTION) || message_has(message, FIELD_TASK_ID) ||
           message_has(message, FIELD_ELICITATION_ID);
}

void lazy_note_message(struct server *server, const struct message *message)
{
    if (server->state == SERVER_RETIRING)
        return;
    if (method_has(message->method, TRAIT_LIST_CHANGED)) {
        catalog_note_change(server, message->method);
    } else if (message->method == METHOD_ROOTS_LIST) {
        if (!server->has_had_call && server->group->profile.has_roots)
            catalog_add_habit(server, HABIT_ASKS_FOR_ROOTS);
    } else if (!message_is_prompted(message) && !server_has_cause(server)) {
        catalog_add_habit(server, HABIT_SPEAKS_UNPROMPTED);
    }
}

int64_t lazy_review(const struct server *server)
{
    const struct router *router = server->peer.router;
    int64_t due = server->first_answer_at + ROOTS_ASK_PATIENCE_MS;

    if (!router->settings.is_lazy || server->state != SERVER_READY || !server->first_answer_at ||
        !server->group->profile.has_roots || server->roots.has_asked)
        return NEVER;
    if (clock_now() < due)
        return due;
    catalog_add_habit(server, HABIT_IGNORES_ROOTS);
    return NEVER;
}

static bool server_is_at_work(const struct server *server)
{
    for (const struct request *request = server->peer.owed; request; request = request->next)
        if (request_is_awaited(request) && request->method != METHOD_LISTEN)
            return true;
    for (const struct client *client = server->clients; client; client = client->server_next)
        if (client->peer.queue)
            return true;
    return server->peer.sent || server->changes;
}

int64_t lazy_stop_time(const struct server *server)
{
    if (!lazy_may_stop(server) || !server->first_answer_at || server_is_at_work(server))
        return NEVER;
    return server->first_answer_at + LISTED_ONLY_MS;
}
