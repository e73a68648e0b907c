#include "router/legacy_handshake.h"

#include <stdlib.h>
#include <string.h>

#include "os/log.h"
#include "router/catalog.h"
#include "router/era.h"
#include "router/legacy_roots.h"
#include "router/legacy_state.h"
#include "router/move.h"
#include "router/offline.h"
#include "router/place.h"
#include "router/queue.h"

static void group_set_initialize(struct group *group, const struct message *message)
{
    const struct edit no_capabilities = {FIELD_CAPABILITIES, TEXT("{}")};
    bool is_single = group->router->settings.sharing == SHARING_SINGLE;

    free(group->initialize);
    group->initialize = compose_edited(message, &no_capabilities, is_single);
    if (!router_shares(group->router)) {
        group->era = ERA_LEGACY;
        group->profile = profile_of(message);
    }
}

void handshake_greet(struct client *client, struct request *request, const struct message *result)
{
    client->is_greeted = true;
    request_answer(request, result);
    peer_wake(&client->peer);
}

enum step handshake_on_initialize(struct client *client, struct request *request,
                                  const struct message *message)
{
    struct group *group = client->group;
    struct server *server;
    struct refusal refusal;

    if (!router_shares(group->router)) {
        if (!client->is_greeted)
            group_set_initialize(group, message);
        return STEP_ON;
    }
    for (server = group->servers; server; server = server->group_next) {
        if (server->state == SERVER_READY) {
            client->wants_server = !client->server && !group->router->settings.is_lazy;
            handshake_greet(client, request, server->greeting);
            return STEP_DONE;
        }
    }
    if (group->servers)
        return STEP_WAIT;
    group_set_initialize(group, message);
    if (offline_answer_lazily(client, request, message))
        return STEP_DONE;
    if (place_start(client, true, &server, &refusal) != STEP_DONE)
        return STEP_WAIT;
    offline_answer(client, request, message, &refusal);
    return STEP_DONE;
}

enum step handshake_on_initialized(struct client *client)
{
    const struct server *server = client->server;

    client->is_initialized = true;
    if (client->roots.state == ROOTS_WANTED)
        peer_wake(&client->peer);
    if (router_shares(client->peer.router))
        return STEP_DONE;
    if (!server)
        return client->is_greeted ? STEP_DONE : STEP_ON;
    return server->is_for_move ? STEP_DONE : STEP_ON;
}

/* `tasks/list` would show one client the tasks of all. */
static struct message *greeting_make(const struct router *router, const struct message *response)
{
    json_t *capabilities = value_parse(message_field(response, FIELD_CAPABILITIES));
    bool lists_tasks = json_object_get(json_object_get(capabilities, "tasks"), "list") != NULL;
    struct text raw = message_field(response, FIELD_CAPABILITIES);

    if (!router_shares(router) || !lists_tasks) {
        json_decref(capabilities);
        return message_copy(response);
    }
    /* Read it again with integers as integers, where they fit. */
    json_t *exact = value_load(raw, 0, NULL);
    json_t *kept = exact ? exact : capabilities;
    json_object_del(json_object_get(kept, "tasks"), "list");
    char *text = json_dumps(kept, JSON_COMPACT);
    struct message *greeting =
        compose_edited(response, &(struct edit){FIELD_CAPABILITIES, {text, strlen(text)}}, 1);
    free(text);
    json_decref(exact);
    json_decref(capabilities);
    return greeting;
}

static void handshake_refused(struct server *server, const struct message *response)
{
    json_t *error = error_parse(response);
    const char *said = json_string_value(json_object_get(error, "message"));

    if (!era_judge_refusal(server, error)) {
        char *text = mem_format("The server refused the handshake: %.500s", said ? said : "");

        log_warning("server %ld refused the handshake with error %d%s", server->peer.label,
                    error_code(error),
                    server->peer.router->settings.sharing == SHARING_SINGLE
                        ? "; if it speaks only the modern era, add --era modern"
                        : "");
        if (server->is_for_move || server->clients)
            place_note_crash(server->peer.router, clock_now(), text);
        handshake_fail_waiters(server, response, REASON_UNAVAILABLE, text);
        while (server->clients)
            move_detach(server->clients); /* only a request tries again */
        server_retire(server, 0);
        free(text);
    }
    json_decref(error);
}

static void handshake_on_reply(struct peer *from, struct peer *to, enum method method,
                               const struct message *response)
{
    struct server *server = server_of(to);

    (void)from, (void)method;
    if (server->state != SERVER_STARTING)
        return;
    if (message_has(response, FIELD_ERROR)) {
        handshake_refused(server, response);
        return;
    }
    server->greeting = greeting_make(to->router, response);
    peer_tell(to, compose_notification(method_name(METHOD_INITIALIZED), NULL));
    if (server->group->initialize)
        catalog_record(server, server->group->initialize, server->greeting);
    roots_await(server);
    server_become_ready(server);
}

void handshake_start(struct server *server, const struct client *for_client)
{
    struct router *router = server->peer.router;
    struct group *group = server->group;

    if (group->era != ERA_LEGACY || !(router_shares(router) || for_client->is_greeted)) {
        server_become_ready(server);
        return;
    }
    server->is_for_move = for_client->is_greeted;
    server->deadline = clock_now() + router->settings.start_timeout;
    request_issue(NULL, &server->peer,
                  group->initialize ? message_copy(group->initialize) : compose_initialize(),
                  handshake_on_reply);
    peer_wake(&server->peer);
}

void handshake_fail_waiters(const struct server *server, const struct message *refusal,
                            const char *reason, const char *text)
{
    for (struct client *client = server->group->clients; client; client = client->group_next) {
        struct request *first = client->peer.queue;
        bool is_greeting = first && first->method == METHOD_INITIALIZE && !client->server;

        if (client->server != server && !is_greeting)
            continue;
        if (is_greeting && refusal)
            request_answer(first, refusal);
        if (queue_fail(client, reason, text))
            state_note_told(client);
    }
}

unsigned handshake_list_changes(const struct server *server)
{
    static const char *const lists[] = {"tools", "prompts", "resources"};
    unsigned bits = 0;

    if (!server->greeting)
        return 0;
    json_t *capabilities = value_parse(message_field(server->greeting, FIELD_CAPABILITIES));
    for (size_t i = 0; i < COUNT(lists); i++)
        if (json_is_true(json_object_get(json_object_get(capabilities, lists[i]), "listChanged")))
            bits |= 1U << i;
    json_decref(capabilities);
    return bits;
}
