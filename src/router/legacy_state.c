#include "router/legacy_state.h"

#include <string.h>

void state_note_call(struct client *client, const struct request *request)
{
    if (request->method == METHOD_TOOLS_CALL && client->is_greeted)
        client->server_state = STATE_HELD;
}

void state_note_crash(struct client *client)
{
    if (client->server_state == STATE_HELD)
        client->server_state = STATE_LOST;
}

void state_note_move(struct client *client)
{
    if (client->server_state == STATE_HELD)
        client->server_state = STATE_NONE;
}

bool state_note_told(struct client *client)
{
    bool was_owed = client->server_state == STATE_LOST;

    client->server_state = STATE_NONE;
    return was_owed;
}

static bool member_is(const json_t *object, const char *key, const char *wanted)
{
    const char *value = json_string_value(json_object_get(object, key));

    return value && strcmp(value, wanted) == 0;
}

void state_note_error(struct client *client, const struct message *response)
{
    if (client->server_state != STATE_HELD || !client->peer.router->settings.dials)
        return;
    json_t *error = error_parse(response);
    const json_t *data = json_object_get(error, "data");
    if (member_is(data, "source", PACKAGE_NAME) &&
        (member_is(data, "reason", REASON_EXITED) || member_is(data, "reason", REASON_SHUTDOWN)))
        state_note_told(client);
    json_decref(error);
}

bool state_tell_loss(struct client *client, struct request *request)
{
    if (client->server_state != STATE_LOST || request->method != METHOD_TOOLS_CALL)
        return false;
    state_note_told(client);
    request_settle(request,
                   compose_tool_error("The server was restarted, and any state from earlier calls "
                                      "is gone. This call was not run. It can be made again.",
                                      false));
    return true;
}
