#include "router/legacy_roots.h"

#include <stdlib.h>
#include <string.h>
#include <utlist.h>

#include "os/log.h"
#include "router/cancel.h"
#include "router/move.h"

enum {
    ANSWER_PATIENCE_MS = 5000,
    ASK_PATIENCE_MS = 1000,
    SETTLING_MS = 100 + 11, /* with room for the timers' coarse clock */
};

static bool roots_matter(const struct client *client)
{
    return client->peer.router->known.asks_for_roots && client->is_greeted &&
           client->group->profile.has_roots;
}

bool roots_are_settled(const struct client *client)
{
    return !roots_matter(client) || client->roots.state >= ROOTS_KNOWN;
}

static bool server_is_decided(const struct server *server)
{
    return server->roots.answer || server->roots.is_private;
}

bool roots_suit(const struct server *server, const struct client *client)
{
    if (!server_is_decided(server))
        return client->roots.state != ROOTS_WITHHELD;
    return server->roots.answer && client->roots.state == ROOTS_KNOWN &&
           strcmp(server->roots.uris.hex, client->roots.uris.hex) == 0;
}

void roots_assign(struct server *server, const struct client *client)
{
    if (!roots_matter(client))
        return;
    server->roots.is_private = client->roots.state == ROOTS_WITHHELD;
    if (client->roots.state == ROOTS_KNOWN) {
        server->roots.uris = client->roots.uris;
        server->roots.answer = message_copy(client->roots.answer);
    }
}

void roots_forget(struct client *client)
{
    if (client->roots.question)
        cancel_request(client->roots.question, NULL, "no longer needed");
    free(client->roots.answer);
    client->roots = (struct client_roots){0};
}

static bool uris_digest(const struct message *response, struct digest *digest)
{
    json_t *result = value_parse(message_field(response, FIELD_RESULT));
    const json_t *roots = json_object_get(result, "roots");
    bool is_valid = json_is_array(roots);
    struct digester digester;

    digest_start(&digester);
    for (size_t i = 0; i < json_array_size(roots); i++) {
        const json_t *uri = json_object_get(json_array_get(roots, i), "uri");

        is_valid &= json_is_string(uri);
        digest_add(&digester, json_string_value(uri), json_string_length(uri));
    }
    *digest = digest_finish(&digester);
    json_decref(result);
    return is_valid;
}

/* `response` is NULL if the client gave none. */
static void roots_settle(struct client *client, const struct message *response)
{
    struct server *server = client->server;

    roots_forget(client);
    client->roots.state = ROOTS_WITHHELD;
    if (response && uris_digest(response, &client->roots.uris)) {
        client->roots.state = ROOTS_KNOWN;
        client->roots.answer = message_copy(response);
    }
    /* While a decision is pending, it is the decision that moves clients. */
    if (server && server->holds_until != UNTIL_DECIDED && !roots_suit(server, client))
        move_away(client);
    else if (server)
        peer_wake(&server->peer);
    peer_wake(&client->peer);
}

static void roots_on_reply(struct peer *from, struct peer *to, enum method method,
                           const struct message *response)
{
    (void)from, (void)method;
    client_of(to)->roots.question = NULL;
    roots_settle(client_of(to), response);
}

int64_t roots_inquire(struct client *client)
{
    struct client_roots *roots = &client->roots;

    if (roots_are_settled(client))
        return NEVER;
    if (roots->state == ROOTS_UNKNOWN) {
        roots->state = ROOTS_WANTED;
        roots->deadline = clock_now() + ANSWER_PATIENCE_MS;
    }
    if (client->state != CLIENT_OPEN || clock_now() >= roots->deadline) {
        roots_settle(client, NULL);
        return NEVER;
    }
    if (roots->state == ROOTS_WANTED && (client->is_initialized || client->peer.queue)) {
        roots->state = ROOTS_ASKED;
        roots->question =
            request_issue(NULL, &client->peer,
                          compose_request(method_name(METHOD_ROOTS_LIST), NULL), roots_on_reply);
    }
    return roots->deadline;
}

enum step roots_on_changed(struct client *client)
{
    if (client->peer.router->settings.sharing == SHARING_SINGLE)
        return STEP_DONE;
    if (!roots_matter(client))
        return STEP_ON;
    roots_forget(client);
    peer_wake(&client->peer);
    return STEP_DONE;
}

static void server_hold(struct server *server, int64_t until)
{
    server->holds_until = until;
    peer_wake(&server->peer);
}

void roots_await(struct server *server)
{
    if (server->group->profile.has_roots && !server->holds_until && !server->roots.is_told &&
        (server->is_for_move || server->peer.router->known.asks_for_roots))
        server_hold(server, clock_now() + ASK_PATIENCE_MS);
}

void roots_note_asked(struct server *server)
{
    if (server->holds_until && !server->roots.is_private)
        server_hold(server, clock_now() + ANSWER_PATIENCE_MS);
}

void roots_note_told(struct server *server)
{
    if (!server->roots.is_told && (server->holds_until || router_shares(server->peer.router)))
        server_hold(server, clock_now() + SETTLING_MS);
    server->roots.is_told = true;
}

bool roots_on_ask(struct server *server, struct request *ask)
{
    if (!server->group->profile.has_roots) {
        request_settle(ask, compose_error(CODE_NO_METHOD, "The client has no roots.", NULL));
    } else if (server->roots.answer) {
        request_answer(ask, server->roots.answer);
        roots_note_told(server);
    } else if (server->state == SERVER_RETIRING) {
        request_fail(ask, REASON_NO_CLIENT, "The server is being replaced.");
    } else {
        server->peer.router->known.asks_for_roots = true;
        server->holds_until = UNTIL_DECIDED;
        server_wake_clients(server);
        return false;
    }
    return true;
}

static void asks_settle(struct server *server)
{
    struct request *ask;
    struct request *next;

    DL_FOREACH_SAFE (server->peer.queue, ask, next) {
        if (ask->method != METHOD_ROOTS_LIST)
            continue;
        if (server->roots.answer)
            request_answer(ask, server->roots.answer);
        else
            request_fail(ask, REASON_NO_CLIENT, "There is no one set of roots for this server.");
    }
}

void roots_give_up(struct server *server)
{
    server->holds_until = 0;
    asks_settle(server);
    server_retire(server, NEVER);
}

static bool clients_agree(const struct client *a, const struct client *b)
{
    return a == b || (a->roots.state == ROOTS_KNOWN && b->roots.state == ROOTS_KNOWN &&
                      strcmp(a->roots.uris.hex, b->roots.uris.hex) == 0);
}

static bool request_may_use_roots(const struct request *request)
{
    return request_is_call(request) || request->method == METHOD_RESOURCES_LIST ||
           request->method == METHOD_OTHER;
}

/* The client whose calls are open, or else the oldest. NULL if roots would reach another's call. */
static const struct client *roots_winner(const struct server *server)
{
    const struct client *winner = NULL;

    if (server->has_had_several && clock_now() < server->abandoned_until)
        return NULL;
    for (const struct request *call = server->peer.owed; call; call = call->next) {
        if (!request_is_awaited(call) || !request_may_use_roots(call))
            continue;
        const struct client *caller = client_of(call->from);
        if (caller->server != server || (winner && !clients_agree(winner, caller)))
            return NULL;
        winner = caller;
    }
    return winner ? winner : server->clients;
}

void roots_decide(struct server *server)
{
    struct client *client;
    struct client *next;

    if (server->holds_until != UNTIL_DECIDED)
        return;
    if (!server->clients && server->state != SERVER_RETIRING) {
        if (!server->peer.queue)
            server->holds_until = 0; /* it has withdrawn its question */
        return;
    }
    for (client = server->clients; client; client = client->server_next)
        if (!roots_are_settled(client))
            return;
    const struct client *winner = server->clients ? roots_winner(server) : NULL;
    if (!winner) {
        log_info("server %ld asked for roots while it had no one set; it is replaced",
                 server->peer.label);
        roots_give_up(server);
        return;
    }
    roots_assign(server, winner);
    server->roots.is_private = !server->roots.answer;
    DL_FOREACH_SAFE2 (server->clients, client, next, server_next)
        if (!clients_agree(client, winner))
            move_away(client);
    asks_settle(server);
    roots_note_told(server);
}
