/* What the router shows of itself. */
#include "router/core/server.h"

#include "router/router.h"

static size_t awaited_count(const struct client *client)
{
    size_t count = 0;

    for (const struct request *request = client->peer.sent; request; request = request->sent_next)
        count += request_is_awaited(request) && request->state == REQUEST_SENT;
    return count;
}

static json_t *client_status(const struct client *client)
{
    return json_pack(
        "{s:I, s:I, s:I, s:s, s:I, s:I, s:I, s:o?}", "id", (json_int_t)client->peer.label, "pid",
        (json_int_t)client->credentials.pid, "uid", (json_int_t)client->credentials.uid, "name",
        client->name ? client->name : "", "in_flight", (json_int_t)awaited_count(client), "queued",
        (json_int_t)client->peer.queue_count, "backlog_bytes",
        (json_int_t)link_backlog(client->peer.link), "server",
        client->server ? json_integer(client->server->upstream->pid) : NULL);
}

/* Why a server's clients are not on the first server. */
static json_t *server_differences(const struct server *server, const struct server *first)
{
    const struct group *a = server->group;
    const struct group *b = first->group;
    bool same_era = a->era == b->era;
    const struct {
        const char *name;
        bool differs;
    } reasons[] = {
        {"uid", a->uid != b->uid},
        {"era", !same_era},
        {"version", same_era && !digest_equal(a->profile.version, b->profile.version)},
        {"capabilities",
         same_era && !digest_equal(a->profile.capabilities, b->profile.capabilities)},
        {"roots", a == b && server != first},
    };
    json_t *names = json_array();

    for (size_t i = 0; i < COUNT(reasons); i++)
        if (reasons[i].differs)
            json_array_append_new(names, json_string(reasons[i].name));
    return names;
}

/* The version that the server agreed to, or else the one that its clients asked for. */
static json_t *server_protocol(const struct server *server)
{
    const struct message *handshake = server->initialize_result;

    if (!handshake && server->group)
        handshake = server->group->initialize;
    json_auto_t *version = handshake ? value_parse(message_field(handshake, FIELD_VERSION)) : NULL;
    if (json_is_string(version) && json_string_length(version) <= strlen(LEGACY_VERSION) &&
        strspn(json_string_value(version), "0123456789-") == json_string_length(version))
        return json_incref(version);
    return json_string(server->group && server->group->era == ERA_MODERN ? "modern" : "-");
}

static json_t *server_status(const struct server *server, const struct server *first)
{
    static const char *const states[] = {"spare", "starting", "ready", "retiring"};
    json_int_t clients = 0;
    json_int_t in_flight = 0;
    int64_t now = clock_now();
    int64_t oldest = now;

    for (const struct client *client = server->clients; client; client = client->server_next)
        clients++;
    for (const struct request *request = server->peer.owed; request; request = request->next) {
        in_flight += request_is_awaited(request);
        if (request->method != METHOD_LISTEN && !request->is_stream)
            oldest = LESSER(oldest, request->opened_at);
    }
    return json_pack("{s:I, s:s, s:o, s:I, s:I, s:I, s:I, s:b, s:b, s:o}", "pid",
                     (json_int_t)server->upstream->pid, "state", states[server->state], "protocol",
                     server_protocol(server), "uptime_ms", (json_int_t)(now - server->started_at),
                     "clients", clients, "in_flight", in_flight, "oldest_request_ms",
                     (json_int_t)(now - oldest), "hung", server->health.state == HEALTH_HUNG,
                     "out_of_date",
                     !digest_equal(server->code, source_stamp(server->peer.router->source)),
                     "differs_in", first ? server_differences(server, first) : json_array());
}

static json_t *counters_status(const struct counters *counters)
{
    return json_pack("{s:I, s:I, s:I, s:I, s:I, s:I, s:I, s:I}", "connections",
                     (json_int_t)counters->connections, "refused", (json_int_t)counters->refused,
                     "requests", (json_int_t)counters->requests, "cancelled",
                     (json_int_t)counters->cancelled, "failed", (json_int_t)counters->failed,
                     "bad_lines", (json_int_t)counters->bad_lines, "starts",
                     (json_int_t)counters->starts, "crashes", (json_int_t)counters->crashes);
}

json_t *router_status(const struct router *router)
{
    static const char *const modes[] = {"none", "shared", "single"};
    const struct server *first = NULL;
    json_t *clients = json_array();
    json_t *servers = json_array();

    for (const struct client *client = router->clients; client; client = client->next)
        json_array_append_new(clients, client_status(client));
    for (const struct server *server = router->servers; server; server = server->next) {
        bool is_shared = router->policy.shares &&
                         (server->state == SERVER_STARTING || server->state == SERVER_READY);
        if (is_shared && !first)
            first = server;
        json_array_append_new(servers, server_status(server, is_shared ? first : NULL));
    }
    return json_pack("{s:s?, s:s, s:o, s:o, s:I, s:o}", "server_name", router->facts.name,
                     "sharing", modes[router->settings.sharing], "clients", clients, "servers",
                     servers, "servers_stopping", (json_int_t)router->source->stopping, "counters",
                     counters_status(&router->counters));
}
