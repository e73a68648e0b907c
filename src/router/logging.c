#include "router/logging.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "os/log.h"
#include "router/legacy_ask.h"

static const char *const levels[] = {
    NULL,          "\"emergency\"", "\"alert\"", "\"critical\"", "\"error\"",
    "\"warning\"", "\"notice\"",    "\"info\"",  "\"debug\"",
};

static struct text level_text(unsigned char level)
{
    return (struct text){levels[level], strlen(levels[level])};
}

unsigned char logging_level(struct text value)
{
    for (size_t level = 1; value.len && level < COUNT(levels); level++)
        if (value_equal(value, level_text((unsigned char)level)))
            return (unsigned char)level;
    return 0;
}

bool logging_note(struct client *client, const struct message *message)
{
    unsigned char level = logging_level(message_field(message, FIELD_LEVEL));

    if (level)
        client->level = level;
    return level != 0;
}

static struct message *level_edited(const struct message *message, unsigned char level)
{
    return compose_edited(message, &(struct edit){FIELD_LEVEL, level_text(level)}, 1);
}

void logging_forward(struct client *client, struct request *request, const struct message *message)
{
    struct server *server = client->server;
    struct message *raised = NULL;

    if (logging_note(client, message) && router_shares(client->peer.router)) {
        server->level = GREATER(server->level, client->level);
        if (server->level > client->level)
            raised = level_edited(message, server->level);
    }
    request_send(request, &server->peer, raised ? raised : message);
    free(raised);
}

void logging_restore(const struct client *client)
{
    struct server *server = client->server;

    if (client->level <= server->level)
        return;
    server->level = client->level;
    struct message *blank =
        compose_request(method_name(METHOD_SET_LEVEL), json_pack("{s:i}", "level", 0));
    request_issue(NULL, &server->peer, level_edited(blank, server->level), NULL);
    free(blank);
}

/* A modern client asks for a level on each request. */
static unsigned char level_asked(const struct server *server, const struct client *client)
{
    unsigned char level = client->level;

    for (const struct request *request = client->peer.sent; request; request = request->sent_next)
        if (request->to == &server->peer)
            level = GREATER(level, request->level);
    return level;
}

void logging_deliver(struct server *server, const struct message *message)
{
    struct client *client = server->has_had_several ? asks_only_caller(server) : server->sole;
    unsigned char level = logging_level(message_field(message, FIELD_LEVEL));
    struct text params = message_field(message, FIELD_PARAMS);
    char source[48];

    if (client && level && level <= level_asked(server, client)) {
        peer_send(&client->peer, &server->peer, message, NULL, 0);
        return;
    }
    snprintf(source, sizeof source, "log message from server %ld", server->peer.label);
    log_quote(source, params.data, params.len);
    log_flush();
}
