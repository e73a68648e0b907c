#include "router/feature/era.h"

#include "os/log.h"
#include "router/core/own_request.h"
#include "wire/probe.h"

enum {
    UNPROVEN_MS = 60 * 1000
};

static enum step refuse(struct request *request, enum code code, const char *text, json_t *data)
{
    request_answer_own(request, compose_error(code, text, data));
    return STEP_DONE;
}

static enum step refuse_modern(struct request *request)
{
    return refuse(request, CODE_NO_METHOD,
                  "This server runs in the legacy era: begin with initialize.", NULL);
}

static enum step refuse_bare(struct request *request)
{
    return refuse(request, CODE_INVALID_PARAMS,
                  "A modern request needs its protocol version in _meta.", NULL);
}

static enum step refuse_legacy(const struct router *router, struct request *request,
                               const struct message *message)
{
    json_t *versions = router->facts.versions ? json_incref(router->facts.versions)
                                              : json_pack("[s]", MODERN_VERSION);
    json_t *requested = value_parse(message_field(message, FIELD_VERSION));

    return refuse(request, CODE_UNSUPPORTED_VERSION,
                  "This server runs in the modern era only, which has no initialize.",
                  json_pack("{s:o, s:o*}", "supported", versions, "requested", requested));
}

/* A request from a client that has made no handshake, and gives no envelope either. */
static enum step bare_choose(const struct client *client, struct request *request, enum era *era)
{
    const struct router *router = client->peer.router;

    if (request->method == METHOD_PING && client->era != CLIENT_MODERN) {
        request_answer_own(request, compose_result(json_object(), false));
        return STEP_DONE;
    }
    if (client->era != CLIENT_MODERN && !router->facts.is_modern_only)
        *era = router->policy.has_one_era ? ERA_LEGACY : ERA_NONE;
    return STEP_ON;
}

enum step era_choose(const struct client *client, struct request *request,
                     const struct message *message, enum era *era)
{
    const struct router *router = client->peer.router;
    bool is_probe = message->method == METHOD_DISCOVER;
    bool tries_legacy = router->policy.has_one_era && !router->facts.is_modern_only;
    bool runs_legacy = tries_legacy && router->facts.speaks_legacy;

    *era = ERA_LEGACY;
    if (message->method == METHOD_INITIALIZE)
        return router->facts.is_modern_only ? refuse_legacy(router, request, message) : STEP_ON;
    if (is_probe ? client_is_legacy(client) || runs_legacy ||
                       clock_now() < router->facts.legacy_only_until
                 : request->is_modern && runs_legacy)
        return refuse_modern(request);
    if (client_is_legacy(client) || (tries_legacy && request->is_modern))
        return STEP_ON;
    *era = ERA_MODERN;
    if (request->is_modern)
        return STEP_ON;
    return is_probe ? refuse_bare(request) : bare_choose(client, request, era);
}

/* Only the refusal of a sound probe says anything about the server. */
static bool probe_is_sound(const struct message *probe)
{
    return value_is_string(message_field(probe, FIELD_META_VERSION)) &&
           value_is_object(message_field(probe, FIELD_META_CAPABILITIES));
}

enum step era_guard_server(struct server *server, struct request *request,
                           const struct message *message)
{
    if (!server_is_unsettled(server) || message_is_modern(message))
        return STEP_ON;
    return request ? refuse_bare(request) : STEP_DONE;
}

void era_probe_first(struct server *server, const struct message *next)
{
    if (server->era != SERVER_FRESH || !message_is_modern(next))
        return;
    server->era = SERVER_UNSETTLED;
    own_request_send(NULL, &server->peer, compose_probe(next), NULL);
}

void era_settle(struct server *server)
{
    server->era = SERVER_SETTLED;
}

void era_unsettle(struct server *server)
{
    server->era = SERVER_UNSETTLED;
}

void era_note_sent(struct server *server, const struct message *message)
{
    if (server->era == SERVER_SETTLED ||
        (server_is_only_probed(server) && method_has(message->method, TRAIT_HANDSHAKE)))
        return;
    if (server->era == SERVER_FRESH && message->method == METHOD_DISCOVER &&
        probe_is_sound(message)) {
        server->era = SERVER_PROBED;
        server->asked_at = clock_now();
        peer_wake(&server->peer);
    } else {
        server->era = server->group->era == ERA_MODERN ? SERVER_UNSETTLED : SERVER_SETTLED;
    }
}

static void versions_learn(struct router *router, json_t *versions)
{
    if (!json_is_array(versions))
        return;
    json_decref(router->facts.versions);
    router->facts.versions = json_incref(versions);
}

/*
 * Returns false if the server is known to be better than that. One failure that a bad start would
 * explain counts only if the command has been seen to start, and then only for a while.
 */
static bool probe_fail(struct server *server, enum probe_verdict verdict, const char *how)
{
    struct router *router = server->peer.router;
    struct facts *facts = &router->facts;

    if (facts->speaks_modern || facts->is_modern_only)
        return false;
    if (server->state == SERVER_RETIRING)
        return true;
    if (verdict == PROBE_LEGACY || facts->has_failed_probe)
        facts->legacy_only_until = NEVER;
    else if (facts->speaks_legacy)
        facts->legacy_only_until = clock_now() + UNPROVEN_MS;
    facts->has_failed_probe = true;
    if (router->policy.shares || verdict != PROBE_LEGACY)
        log_info("server %ld %s at a probe, so it is taken for a legacy one", server->peer.label,
                 how);
    return true;
}

static void probe_learn(struct server *server, const struct message *response)
{
    struct router *router = server->peer.router;
    json_t *versions = value_parse(message_field(response, FIELD_SUPPORTED_VERSIONS));
    enum probe_verdict verdict = probe_judge(response);

    server->era = SERVER_UNSETTLED;
    versions_learn(router, versions);
    json_decref(versions);
    if (verdict == PROBE_MODERN || verdict == PROBE_REFUSED)
        router->facts.speaks_modern |= server->state != SERVER_RETIRING;
    else if (probe_fail(server, verdict, "gave an error"))
        server->era = SERVER_PROBE_REFUSED;
}

/* A server that refuses a request's envelope is no more settled than it was. */
void era_note_response(struct server *server, const struct request *request,
                       const struct message *response)
{
    if (request ? request->method == METHOD_INITIALIZE : message_has(response, FIELD_VERSION)) {
        era_settle(server);
    } else if (server->era == SERVER_PROBED) {
        probe_learn(server, response);
    } else if (request && request_is_awaited(request) && request->method != METHOD_DISCOVER) {
        int code = response_code(response);

        if (!code_is_modern(code) && code != CODE_INVALID_PARAMS)
            era_settle(server);
    }
}

struct server *era_find_probed(const struct client *client)
{
    for (struct server *server = client->peer.router->servers; server; server = server->next) {
        bool is_free = server == client->server ? server_is_only_probed(server)
                                                : server->era == SERVER_PROBE_REFUSED;

        if (is_free && server->state == SERVER_READY && server_takes_clients(server) &&
            server->group->uid == client->credentials.uid)
            return server;
    }
    return NULL;
}

bool era_judge_loss(struct server *server, const char *how)
{
    struct facts *facts = &server->peer.router->facts;
    struct peer *peer = &server->peer;

    if (!server_is_only_probed(server)) {
        /* A command that cannot even start as a legacy server has shown nothing at a probe. */
        if (server->state == SERVER_STARTING) {
            facts->legacy_only_until = 0;
            facts->has_failed_probe = false;
        }
        return false;
    }
    bool owes_initialize = peer->owed && peer->owed->prev->method == METHOD_INITIALIZE;
    if ((server->upstream->was_turned_away && !owes_initialize) ||
        (server->era == SERVER_PROBED && !probe_fail(server, PROBE_UNPROVEN, how)))
        return false;
    while (peer->owed) {
        struct request *last = peer->owed->prev;

        if (!request_is_awaited(last))
            request_finish(last, OUTCOME_ABANDONED, NULL);
        else if (last->method == METHOD_INITIALIZE)
            request_requeue(last);
        else
            refuse_modern(last);
    }
    return true;
}

bool era_judge_refusal(struct server *server, const struct message *response)
{
    struct router *router = server->peer.router;

    if (response_code(response) != CODE_UNSUPPORTED_VERSION)
        return false;
    json_t *error = error_parse(response);
    versions_learn(router, json_object_get(json_object_get(error, "data"), "supported"));
    json_decref(error);
    router->facts.legacy_only_until = 0;
    return true;
}
