#include "router/feature/handshake.h"

#include <stdlib.h>
#include <string.h>

#include "router/core/own_request.h"
#include "router/feature/lost_state.h"

static bool capability_is_declared(const json_t *capabilities, const char *name)
{
    const json_t *details = json_object_get(capabilities, name);

    /* Empty details mean elicitation by form, so a client that takes only URLs lacks that. */
    return json_is_object(details) &&
           (json_object_get(details, "form") || !json_object_get(details, "url"));
}

/*
 * A client's `initialize` as its servers get it. With one version for all, that has the plain form
 * of each capability that is both allowed and declared.
 */
static struct message *initialize_for_servers(const struct router *router,
                                              const struct message *initialize)
{
    static const struct {
        enum capability bit;
        const char *name;
    } known[] = {{CAPABILITY_ROOTS, "roots"},
                 {CAPABILITY_SAMPLING, "sampling"},
                 {CAPABILITY_ELICITATION, "elicitation"}};

    if (!router->policy.has_one_version)
        return message_copy(initialize);
    json_t *declared = value_parse(message_field(initialize, FIELD_CAPABILITIES));
    json_t *offered = json_object();
    for (size_t i = 0; i < COUNT(known); i++)
        if (router->policy.capabilities & known[i].bit &&
            capability_is_declared(declared, known[i].name))
            json_object_set_new(offered, known[i].name, json_object());
    char *text = json_dumps(offered, JSON_COMPACT);
    const struct edit edits[] = {{FIELD_VERSION, TEXT("\"" LEGACY_VERSION "\"")},
                                 {FIELD_CAPABILITIES, {text, strlen(text)}}};
    struct message *common = compose_edited(initialize, edits, COUNT(edits));
    free(text);
    json_decref(offered);
    json_decref(declared);
    return common;
}

struct profile handshake_profile(const struct router *router, const struct message *initialize)
{
    struct message *common = initialize_for_servers(router, initialize);
    struct profile profile = profile_of(common);

    free(common);
    return profile;
}

void handshake_keep(struct group *group, const struct message *initialize)
{
    free(group->initialize);
    group->initialize = initialize_for_servers(group->router, initialize);
    if (!group->router->policy.shares) {
        group->era = ERA_LEGACY;
        group->profile = profile_of(initialize);
    }
}

/* Versions are dates, so they sort as text. Anything else is older than nothing. */
static bool version_is_older(struct text a, struct text b)
{
    const size_t len = sizeof LEGACY_VERSION + 1;
    char scratch[2][VALUE_SCRATCH];

    a = value_canonical(a, scratch[0]);
    b = value_canonical(b, scratch[1]);
    return a.len == len && b.len == len && memcmp(a.data, "\"20", 3) == 0 &&
           memcmp(a.data, b.data, len) < 0;
}

void handshake_answer(struct client *client, struct request *request,
                      const struct message *initialize, const struct message *result)
{
    struct text asked = message_field(initialize, FIELD_VERSION);
    bool is_lowered = client->peer.router->policy.has_one_version &&
                      version_is_older(asked, message_field(result, FIELD_VERSION));

    client_enter_era(client, CLIENT_INITIALIZING);
    request_answer_own(request,
                       compose_edited(result, &(struct edit){FIELD_VERSION, asked}, is_lowered));
    peer_wake(&client->peer);
}

enum step handshake_on_initialized(struct client *client)
{
    const struct server *server = client->server;

    client_enter_era(client, CLIENT_INITIALIZED);
    if (client->roots.state == ROOTS_WANTED)
        peer_wake(&client->peer);
    if (client->peer.router->policy.makes_handshake)
        return STEP_DONE;
    if (!server)
        return client_is_legacy(client) ? STEP_DONE : STEP_ON;
    return server->is_for_move ? STEP_DONE : STEP_ON;
}

/* `tasks/list` would show one client the tasks of all. */
static struct message *result_for_clients(const struct router *router,
                                          const struct message *response)
{
    struct text raw = message_field(response, FIELD_CAPABILITIES);
    json_auto_t *capabilities = value_parse(raw);

    if (!router->policy.shares || !json_object_get(json_object_get(capabilities, "tasks"), "list"))
        return message_copy(response);
    /* Read it again with integers as integers, where they fit. */
    json_auto_t *exact = value_load(raw, 0, NULL);
    json_t *kept = exact ? exact : capabilities;
    json_object_del(json_object_get(kept, "tasks"), "list");
    char *text = json_dumps(kept, JSON_COMPACT);
    struct message *result =
        compose_edited(response, &(struct edit){FIELD_CAPABILITIES, {text, strlen(text)}}, 1);
    free(text);
    return result;
}

void handshake_send(struct server *server, reply_handler *on_reply)
{
    struct group *group = server->group;

    if (!group->initialize)
        group->initialize = compose_initialize();
    server->asked_at = clock_now();
    own_request_send(NULL, &server->peer, message_copy(group->initialize), on_reply);
    peer_wake(&server->peer);
}

void handshake_complete(struct server *server, const struct message *response)
{
    server->peer.router->facts.speaks_legacy = true;
    server->initialize_result = result_for_clients(server->peer.router, response);
    peer_send_own(&server->peer, compose_notification(method_name(METHOD_INITIALIZED), NULL));
}

void handshake_fail_waiters(const struct server *server, const struct message *refusal,
                            const char *reason, const char *text)
{
    for (struct client *client = server->group->clients; client; client = client->group_next) {
        struct request *first = client->peer.queue ? client->peer.queue->request : NULL;
        bool is_initializing = first && first->method == METHOD_INITIALIZE && !client->server;
        bool awaits_era = first && first->is_modern && !client_is_legacy(client);

        if (client->server != server && !is_initializing && !awaits_era)
            continue;
        if (is_initializing && refusal)
            request_answer(first, refusal);
        if (requests_fail_queued(&client->peer, reason, text))
            lost_state_note_told(client);
    }
}
