#include "router/queue.h"

#include <utlist.h>

#include "router/admit.h"

enum {
    QUEUE_MAX = 64,
    QUEUE_BYTES_MAX = 1024 * 1024, /* behind the first message, whatever the size of that */
    OWING_QUEUE_MAX = 4096,
};

/* A client that owes an answer gets more room: the answer is behind whatever it sent before. */
static bool queue_is_full(const struct peer *peer)
{
    size_t count_max = peer->owed ? OWING_QUEUE_MAX : QUEUE_MAX;
    size_t bytes_max = QUEUE_BYTES_MAX + (peer->owed ? peer->router->settings.line_limit : 0);

    return peer->queue && (peer->queue_count >= count_max ||
                           peer->queue_bytes - peer->queue->line->line.end >= bytes_max);
}

static bool peer_owes_roots(const struct peer *peer)
{
    for (const struct request *request = peer->owed; request; request = request->next)
        if (request->method == METHOD_ROOTS_LIST)
            return true;
    return false;
}

static void queue_account(struct client *client)
{
    struct peer *peer = &client->peer;

    /* Unless the answer can be read, the requests would end up running without their roots. */
    if (queue_is_full(peer) && peer_owes_roots(peer))
        queue_fail(client, REASON_UNAVAILABLE,
                   "Too many requests were waiting for the client's answer to roots/list.");
    peer_choke(peer, queue_is_full(peer) || peer_is_swamped(peer));
    peer->is_attentive = peer->queue || peer->is_choked || client->state == CLIENT_HALF_CLOSED;
}

void queue_submit(struct client *client, struct request *request, const struct message *message)
{
    if (!client->peer.queue && admit(client, request, message) != STEP_WAIT)
        return;
    request_hold(&client->peer, request, message);
    queue_account(client);
    peer_wake(&client->peer);
}

void queue_pass_on(struct client *client)
{
    for (struct request *first; (first = client->peer.queue);) {
        bool is_notification = first->is_notification;

        if (admit(client, is_notification ? NULL : first, first->line) == STEP_WAIT)
            break;
        if (is_notification)
            request_free(first);
    }
    queue_account(client);
}

bool queue_fail(struct client *client, const char *reason, const char *text)
{
    struct request *request;
    struct request *next;
    bool any = false;

    DL_FOREACH_SAFE (client->peer.queue, request, next) {
        if (request->is_notification)
            continue;
        any = true;
        request_fail(request, reason, text);
    }
    return any;
}
