#include "router/client_turn.h"

#include <stdlib.h>
#include <utlist.h>

#include "os/log.h"
#include "router/core/cancel.h"
#include "router/feature/catalog.h"
#include "router/feature/listen.h"
#include "router/feature/lists_given.h"
#include "router/feature/relay.h"
#include "router/feature/roots.h"
#include "router/move.h"
#include "router/place.h"
#include "router/queue.h"
#include "wire/trace.h"

void client_free(struct client *client)
{
    struct router *router = client->peer.router;

    log_debug("client %ld is gone", client->peer.label);
    move_release(client);
    link_free(client->peer.link);
    DL_DELETE(router->clients, client);
    router->client_count--;
    router->client_left_at = clock_now();
    lists_given_forget(client);
    catalog_forget_client(client);
    free(client->name);
    free(client);
    router_wake(router);
}

enum {
    START_SLACK_MS = 50,   /* lets a server's own deadline, which says more, come first */
    CLOSING_MIN_MS = 1000, /* for a client's last lines to go out, however short --drain is */
};

static void client_abort_requests(struct client *client, const char *reason, const char *text)
{
    while (client->peer.sent)
        cancel_and_fail(client->peer.sent, reason, text);
    while (client->peer.queue)
        peer_dequeue(&client->peer, client->peer.queue);
}

void client_dismiss(struct client *client)
{
    listen_end_all(client, "server shutdown");
    client_abort_requests(client, REASON_SHUTDOWN, "The daemon is shutting down.");
    move_out(client, client->peer.router->settings.grace);
}

/* On a shared server, a client that does not read cannot be waited for. */
static bool client_has_stopped_reading(struct client *client)
{
    if (!client->peer.router->policy.guards_servers || !peer_is_over_backlog(&client->peer))
        return false;
    link_flush(client->peer.link);
    if (!peer_is_over_backlog(&client->peer))
        return false;
    log_warning(
        "disconnected client %ld (pid %ld): it is not reading, and its backlog is %zu bytes",
        client->peer.label, (long)client->credentials.pid, link_backlog(client->peer.link));
    return true;
}

static void client_on_roots(const struct request *request, const struct message *response)
{
    if (!roots_record(client_of(request->to), response))
        move_away(client_of(request->to));
}

static void client_turn(void *context)
{
    struct client *client = client_of(context);
    bool is_overdue = client->state != CLIENT_OPEN && clock_now() >= client->deadline;

    if (client->state == CLIENT_CLOSING ? is_overdue : client_has_stopped_reading(client)) {
        client_free(client);
        return;
    }
    if (client->state == CLIENT_CLOSING) {
        peer_sleep(&client->peer, client->deadline);
        return;
    }
    if (is_overdue)
        client_abort_requests(client, REASON_TIMEOUT,
                              "No response came within --drain of the end of the client's input.");
    if (!roots_request(client, client_on_roots) && !roots_record(client, NULL))
        move_away(client);
    place_seek(client);
    queue_pass_on(client);
    /* Roots that have only now begun to matter have no deadline yet, so they are due at once. */
    int64_t roots_due = roots_are_settled(client) ? NEVER : client->roots.deadline;
    if (client->state == CLIENT_HALF_CLOSED && !client->peer.sent && !client->peer.queue)
        move_out(client, GREATER(client->peer.router->settings.drain, CLOSING_MIN_MS));
    else
        peer_sleep(&client->peer, LESSER(LESSER(roots_due, client->retry_at), client->deadline));
}

/*
 * When a request's time runs out. A handshake or a probe has --start-timeout. So has the start of
 * a server that another request waits for, which does not count toward that one's own time.
 */
static int64_t request_deadline(const struct request *request)
{
    const struct settings *settings = &request->from->router->settings;
    const struct server *server =
        request->to ? server_of(request->to) : client_of(request->from)->server;
    const struct request *oldest = server ? server->peer.owed : request->from->sent;
    int64_t last_start = request->opened_at + settings->start_timeout;
    int64_t start = request->opened_at;

    if (method_has(request->method, TRAIT_HANDSHAKE))
        return last_start + START_SLACK_MS;
    if (oldest && method_has(oldest->method, TRAIT_HANDSHAKE) && !(server && server->has_answered))
        start = clock_now();
    else if (server)
        start = GREATER(start, GREATER(server->start_ended_at, server->hold_ends));
    return LESSER(start, last_start) + settings->request_timeout;
}

static void request_time_out(void *context)
{
    struct request *request = context;
    int64_t left = request_deadline(request) - clock_now();

    if (left > 0)
        request_set_timer(request, left, request_time_out);
    else if (method_has(request->method, TRAIT_HANDSHAKE))
        cancel_and_fail(request, REASON_TIMEOUT, "No response came within --start-timeout.");
    else
        cancel_and_fail(request, REASON_TIMEOUT, "No response came within --request-timeout.");
}

static void client_on_request(struct client *client, const struct message *message)
{
    struct router *router = client->peer.router;
    struct request *request = relay_open(&client->peer, message);

    if (!request)
        return;
    router->counters.requests++;
    client->request_count++;
    if (!client->name && message_has(message, FIELD_CLIENT_INFO))
        client->name = value_name(message_field(message, FIELD_CLIENT_INFO));
    if (router->observer && method_has(message->method, TRAIT_CALL))
        request_observe(request, message);
    if (router->settings.request_timeout && message->method != METHOD_LISTEN)
        request_set_timer(request, router->settings.request_timeout, request_time_out);
    queue_submit(client, request, message);
}

static void client_on_response(struct client *client, const struct message *message)
{
    struct request *request =
        request_find(&client->peer, SPACE_OWED, message_field(message, FIELD_ID));

    if (!request)
        return;
    if (request->method == METHOD_ROOTS_LIST && request->from)
        roots_note_answer(server_of(request->from), message);
    relay_response(request, message);
}

static void client_on_message(void *context, const struct message *message)
{
    struct client *client = context;

    if (trace_is_on())
        peer_trace(&client->peer, client->server ? &client->server->peer : NULL, message);
    if (message->kind == MESSAGE_REQUEST)
        client_on_request(client, message);
    else if (message->kind == MESSAGE_RESPONSE)
        client_on_response(client, message);
    else if (message->kind == MESSAGE_BAD)
        relay_reject(&client->peer, message);
    else if (message->method == METHOD_CANCELLED)
        relay_cancel(&client->peer, message);
    else if (message->method == METHOD_PROGRESS)
        relay_progress(&client->peer, message);
    else
        queue_submit(client, NULL, message);
}

static void client_on_ended(void *context)
{
    struct client *client = context;

    client_set_state(client, CLIENT_HALF_CLOSED, client->peer.router->settings.drain);
    listen_end_all(client, "the client's input ended");
    while (client->peer.owed)
        request_fail(client->peer.owed, REASON_NO_CLIENT, CLIENT_IS_GONE);
    peer_wake(&client->peer);
}

static void client_on_closed(void *context)
{
    client_free(context);
}

void client_new(struct router *router, struct stream stream, struct credentials credentials)
{
    static const struct link_handler handler = {client_on_message, peer_on_drained, client_on_ended,
                                                client_on_closed};
    struct client *client = mem_zeroed(sizeof *client);

    peer_init(&client->peer, router, false, client_turn);
    client->peer.label = (long)++router->counters.connections;
    client->peer.link = link_open(stream, router->settings.client_line_limit, &handler, client);
    client->credentials = credentials;
    client->deadline = client->retry_at = NEVER;
    DL_APPEND(router->clients, client);
    router->client_count++;
    if (!router->policy.shares) {
        /* A shared server's replies come many to a read, and so go out together anyway. */
        link_allow_delay(client->peer.link);
        move_to_group(client, group_get(router, credentials.uid, ERA_NONE, NULL));
    }
    log_debug("client %ld connected: pid %ld, uid %u", client->peer.label, (long)credentials.pid,
              (unsigned)credentials.uid);
    router_wake(router);
}
