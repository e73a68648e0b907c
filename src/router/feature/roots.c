#include "router/feature/roots.h"

#include <stdlib.h>

#include "os/log.h"
#include "router/core/cancel.h"
#include "router/core/own_request.h"
#include "router/feature/catalog_record.h"
#include "router/feature/lists_given.h"

enum {
    ANSWER_PATIENCE_MS = 5000,
    DECISION_PATIENCE_MS = 10 * 1000,
    SETTLING_MS = 100 + 11, /* with room for the timers' coarse clock */
};

/* Without sharing they matter only to the catalog, while the client has no server to tell. */
static bool roots_matter(const struct client *client)
{
    const struct router *router = client->peer.router;

    return router->facts.asks_for_roots && client_is_legacy(client) &&
           client->group->profile.has_roots && (router->policy.shares || !client->server);
}

bool roots_are_settled(const struct client *client)
{
    return !roots_matter(client) || client->roots.state == ROOTS_KNOWN ||
           client->roots.state == ROOTS_WITHHELD;
}

bool roots_suit(const struct server *server, const struct client *client)
{
    if (!server->roots.answer && !server->roots.is_private)
        return client->roots.state != ROOTS_WITHHELD;
    return server->roots.answer && client->roots.state == ROOTS_KNOWN &&
           digest_equal(server->roots.uris, client->roots.uris);
}

void roots_assign(struct server *server, const struct client *client)
{
    if (!client || !roots_matter(client) || !server->peer.router->policy.shares)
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
        cancel_request(client->roots.question, "no longer needed");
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

bool roots_record(struct client *client, const struct message *response)
{
    struct server *server = client->server;

    if (response)
        client->roots.question = NULL;
    roots_forget(client);
    client->roots.state = ROOTS_WITHHELD;
    if (response && uris_digest(response, &client->roots.uris)) {
        client->roots.state = ROOTS_KNOWN;
        client->roots.answer = message_copy(response);
    }
    if (server)
        peer_wake(&server->peer);
    peer_wake(&client->peer);
    /* While a decision is pending, it is the decision that moves clients. */
    return !server || server->hold == HOLD_UNDECIDED || roots_suit(server, client);
}

bool roots_request(struct client *client, reply_handler *on_reply)
{
    struct client_roots *roots = &client->roots;

    if (roots_are_settled(client))
        return true;
    if (roots->state == ROOTS_UNKNOWN) {
        roots->state = ROOTS_WANTED;
        roots->deadline = clock_now() + ANSWER_PATIENCE_MS;
    }
    if (client->state != CLIENT_OPEN || clock_now() >= roots->deadline)
        return false;
    if (roots->state == ROOTS_WANTED && (client->era == CLIENT_INITIALIZED || client->peer.queue)) {
        roots->state = ROOTS_ASKED;
        roots->question = own_request_send(
            NULL, &client->peer, compose_request(method_name(METHOD_ROOTS_LIST), NULL), on_reply);
    }
    return true;
}

enum step roots_on_changed(struct client *client)
{
    if (client->peer.router->policy.has_one_version && !client->group->profile.has_roots)
        return STEP_DONE;
    bool did_matter = roots_matter(client);

    roots_forget(client);
    if (!did_matter)
        return STEP_ON;
    if (!client->server)
        lists_given_revoke(client);
    peer_wake(&client->peer);
    return STEP_DONE;
}

static void server_hold(struct server *server, int64_t time)
{
    server->hold = HOLD_TIMED;
    server->hold_ends = clock_now() + time;
    peer_wake(&server->peer);
}

void roots_await(struct server *server)
{
    unsigned habits = server->peer.router->catalog.habits;

    if (habits & HABIT_IGNORES_ROOTS && !(habits & HABIT_ASKS_FOR_ROOTS))
        return;
    if (server->group->profile.has_roots && server->hold == HOLD_NONE && !server->roots.is_told &&
        (server->is_for_move || server->peer.router->facts.asks_for_roots))
        server_hold(server, ROOTS_ASK_PATIENCE_MS);
}

void roots_note_asked(struct server *server)
{
    if (server->hold != HOLD_NONE && !server->roots.is_private)
        server_hold(server, ANSWER_PATIENCE_MS);
}

static void roots_note_told(struct server *server)
{
    if (!server->roots.is_told && (server->hold != HOLD_NONE || server->peer.router->policy.shares))
        server_hold(server, SETTLING_MS);
    server->roots.is_told = true;
    if (server->peer.router->settings.is_lazy)
        catalog_note_roots(server);
}

void roots_note_answer(struct server *server, const struct message *response)
{
    if (server->peer.router->settings.is_lazy && !uris_digest(response, &server->roots.uris))
        server->roots.uris = (struct digest){{0}};
    roots_note_told(server);
}

bool roots_on_request(struct server *server, struct request *request)
{
    if (!server->group->profile.has_roots) {
        request_answer_own(request,
                           compose_error(CODE_NO_METHOD, "The client has no roots.", NULL));
    } else if (server->roots.answer) {
        request_answer(request, server->roots.answer);
        roots_note_told(server);
    } else if (server->state == SERVER_RETIRING) {
        request_fail(request, REASON_NO_CLIENT, "The server is being replaced.");
    } else {
        server->peer.router->facts.asks_for_roots = true;
        server->hold = HOLD_UNDECIDED;
        server_wake_clients(server);
        return false;
    }
    return true;
}

static struct request *request_waiting(const struct server *server)
{
    for (const struct queued *queued = server->peer.queue; queued; queued = queued->next)
        if (queued->request->method == METHOD_ROOTS_LIST)
            return queued->request;
    return NULL;
}

bool roots_agree(const struct client *a, const struct client *b)
{
    return a == b || (a->roots.state == ROOTS_KNOWN && b->roots.state == ROOTS_KNOWN &&
                      digest_equal(a->roots.uris, b->roots.uris));
}

/* The client whose calls are open, or else the oldest. NULL if roots would reach another's call. */
static const struct client *roots_winner(const struct server *server)
{
    const struct client *winner = NULL;

    if (server->has_had_several && clock_now() < server->abandoned_until)
        return NULL;
    for (const struct request *call = server->peer.owed; call; call = call->next) {
        if (!request_is_awaited(call) || !method_has(call->method, TRAIT_USES_ROOTS))
            continue;
        const struct client *caller = client_of(call->from);
        if (caller->server != server || (winner && !roots_agree(winner, caller)))
            return NULL;
        winner = caller;
    }
    return winner ? winner : server->clients;
}

static int64_t decision_deadline(const struct server *server)
{
    const struct request *request = request_waiting(server);

    return request ? request->opened_at + DECISION_PATIENCE_MS : NEVER;
}

static bool decision_is_ready(struct server *server)
{
    if (!server->clients && server->state != SERVER_RETIRING) {
        if (!server->peer.queue)
            server->hold = HOLD_NONE; /* it has withdrawn its question */
        return false;
    }
    for (const struct client *client = server->clients; client; client = client->server_next)
        if (!roots_are_settled(client))
            return false;
    return true;
}

bool roots_decide(struct server *server, const struct client **winner)
{
    struct request *request;

    if (server->hold != HOLD_UNDECIDED)
        return false;
    bool is_late = clock_now() >= decision_deadline(server);
    if (!is_late && !decision_is_ready(server))
        return false;
    *winner = !is_late && server->clients ? roots_winner(server) : NULL;
    if (*winner) {
        roots_assign(server, *winner);
        server->roots.is_private = !server->roots.answer;
        roots_note_told(server);
    } else {
        log_info("server %ld asked for roots while it had no one set; it is replaced",
                 server->peer.label);
        server->hold = HOLD_NONE;
    }
    while ((request = request_waiting(server))) {
        if (server->roots.answer)
            request_answer(request, server->roots.answer);
        else
            request_fail(request, REASON_NO_CLIENT,
                         "There is no one set of roots for this server.");
    }
    return true;
}

int64_t roots_review_hold(struct server *server)
{
    if (server->hold == HOLD_TIMED && clock_now() >= server->hold_ends) {
        server->hold = HOLD_NONE;
        server->peer.active_at = clock_now();
        server_wake_clients(server);
    }
    return server->hold == HOLD_TIMED ? server->hold_ends : decision_deadline(server);
}
