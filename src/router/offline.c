#include "router/offline.h"

#include <stdlib.h>

#include "router/catalog.h"
#include "router/legacy_handshake.h"
#include "router/legacy_state.h"
#include "router/logging.h"

/* Sends the response and frees it. Returns false if there is none. */
static bool stand_in(struct client *client, struct request *request, const struct message *message,
                     struct message *response)
{
    if (!response)
        return false;
    catalog_note_given(client, message, response);
    if (request->method == METHOD_INITIALIZE)
        handshake_greet(client, request, response);
    else
        request_answer(request, response);
    free(response);
    client->has_moved |= client->lists_given != NULL;
    client->wants_server = client->is_greeted && client->peer.router->settings.dials;
    return true;
}

/* The requests whose answer is always the same. The log level is set when a server comes. */
static struct message *trivial_response(struct client *client, const struct message *message)
{
    if (message->method == METHOD_PING ||
        (message->method == METHOD_SET_LEVEL && logging_note(client, message)))
        return compose_result(json_object(), message_is_modern(message));
    return NULL;
}

bool offline_answer_lazily(struct client *client, struct request *request,
                           const struct message *message)
{
    if (!client->peer.router->settings.is_lazy || client->group->servers)
        return false;
    return stand_in(client, request, message, catalog_find(client, message, true)) ||
           stand_in(client, request, message, trivial_response(client, message));
}

static struct message *minimal_greeting(const struct client *client, const struct message *message)
{
    const char *fault = client->peer.router->catalog.fault;
    json_t *version = value_parse(message_field(message, FIELD_VERSION));

    if (!json_is_string(version)) {
        json_decref(version);
        version = json_string(LEGACY_VERSION);
    }
    return compose_result(
        json_pack("{s:o, s:{s:{s:b}, s:{s:b}, s:{s:b}}, s:o, s:o*}", "protocolVersion", version,
                  "capabilities", "tools", "listChanged", true, "prompts", "listChanged", true,
                  "resources", "listChanged", true, "serverInfo", compose_identity(),
                  "instructions", fault ? value_of_string(fault) : NULL),
        false);
}

static struct message *empty_list(const struct message *message)
{
    static const char *const keys[] = {"tools", "prompts", "resources", "resourceTemplates"};
    json_t *result = json_pack("{s:[]}", keys[message->method - METHOD_TOOLS_LIST]);

    if (message_is_modern(message)) {
        json_object_set_new(result, "ttlMs", json_integer(0));
        json_object_set_new(result, "cacheScope", json_string("private"));
    }
    return compose_result(result, message_is_modern(message));
}

static struct message *absence_notice(struct client *client, const struct message *message,
                                      const struct refusal *refusal)
{
    const char *fault = client->peer.router->catalog.fault;
    char *text = mem_format(
        "The server is not running: %s. Start it and try again.%s%s%s", refusal->error.text,
        state_note_told(client) ? " When it is restarted, any state from earlier calls is gone."
                                : "",
        fault ? " Also, " : "", fault ? fault : "");
    struct message *notice = compose_tool_error(text, message_is_modern(message));

    free(text);
    return notice;
}

/* What stands in for a server that the catalog does not know. */
static struct message *makeshift_response(struct client *client, const struct message *message,
                                          const struct refusal *refusal)
{
    if (message->method == METHOD_TOOLS_CALL)
        return absence_notice(client, message, refusal);
    if (method_is_list(message->method))
        return empty_list(message);
    /* If the daemon could not be started, an empty server would only hide why. */
    if (refusal->kind == REFUSAL_ABSENT && message->method == METHOD_INITIALIZE)
        return minimal_greeting(client, message);
    if (refusal->kind == REFUSAL_ABSENT && message->method == METHOD_DISCOVER)
        return compose_error(CODE_NO_METHOD, "The server is not running: use initialize.", NULL);
    return trivial_response(client, message);
}

void offline_answer(struct client *client, struct request *request, const struct message *message,
                    const struct refusal *refusal)
{
    peer_wake(&client->peer); /* its turn arranges the next try */
    if (refusal->kind != REFUSAL_FINAL &&
        (stand_in(client, request, message, catalog_find(client, message, false)) ||
         stand_in(client, request, message, makeshift_response(client, message, refusal))))
        return;

    char *text = mem_format("The server is unavailable: %s", refusal->error.text);
    if (request->method == METHOD_TOOLS_CALL)
        state_note_told(client);
    request_fail(request, REASON_UNAVAILABLE, text);
    free(text);
}
