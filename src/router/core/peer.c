#include "router/core/peer.h"

#include <stdlib.h>
#include <utlist.h>

#include "os/log.h"
#include "wire/trace.h"

enum {
    BACKLOG_LINES = 4,
    ANSWERS_UNREAD_MAX = 64,
    /* Where ids pass unchanged, the few that the router adds keep clear of the usual ones. */
    UNUSUAL_ID = 1 << 30,
};

void peer_init(struct peer *peer, struct router *router, bool is_server, void (*turn)(void *peer))
{
    *peer = (struct peer){
        .router = router,
        .is_server = is_server,
        .gets_own_ids = router->policy.rewrites_ids,
        .last_id = router->policy.rewrites_ids ? 0 : UNUSUAL_ID,
        .active_at = clock_now(),
        .turn = {.call = turn, .context = peer},
    };
}

/*
 * To pass on what has been read takes no more memory than to keep it, and keeps it in one write.
 * It stays where it is if it would be queued, answered by the router, or added to a long backlog.
 */
static void peer_update_pause(const struct peer *peer)
{
    const struct peer *full = peer->waits_for;

    if (peer->is_queue_full || peer->answers_unread > ANSWERS_UNREAD_MAX ||
        (full && link_backlog(full->link) >= peer->router->settings.line_limit))
        link_pause(peer->link, PAUSE_DELIVERING);
    else
        link_pause(peer->link, full ? PAUSE_READING : PAUSE_NONE);
}

void peer_stop_waiting(struct peer *peer)
{
    if (peer->waits_for)
        DL_DELETE2(peer->waits_for->waiters, peer, wait_prev, wait_next);
    peer->waits_for = NULL;
    peer_update_pause(peer);
}

static void waiter_release(struct peer *waiter)
{
    peer_stop_waiting(waiter);
    if (waiter->wakes_on_request_end)
        peer_wake(waiter);
}

/* The first to go on can fill the link alone, so the one that did so last time goes last. */
static void waiters_release(const struct peer *peer)
{
    struct peer *first = peer->waiters;
    struct peer *waiter;
    struct peer *next;

    if (!first)
        return;
    DL_FOREACH_SAFE2 (first->wait_next, waiter, next, wait_next)
        waiter_release(waiter);
    waiter_release(first);
}

void peer_clear(struct peer *peer)
{
    while (peer->queue)
        peer_dequeue(peer, peer->queue);
    peer->is_queue_full = false;
    peer->answers_unread = 0;
    peer_stop_waiting(peer);
    waiters_release(peer);
    timer_stop(&peer->turn);
    table_clear(&peer->table);
    free(peer->cancelled);
    peer->cancelled = NULL;
}

void peer_wake(struct peer *peer)
{
    timer_start(&peer->turn, 0);
}

void peer_sleep(struct peer *peer, int64_t until)
{
    if (until != NEVER && !peer->turn.armed)
        timer_start(&peer->turn, until - clock_now());
}

struct queued *peer_enqueue(struct peer *peer, const struct message *message)
{
    struct message *held = message_hold(message);

    if (!held) {
        log_warning("out of memory: dropped a waiting message of %s %ld", peer_role(peer),
                    peer->label);
        return NULL;
    }
    struct queued *queued = mem_zeroed(sizeof *queued);
    queued->message = held;
    DL_APPEND(peer->queue, queued);
    peer->queue_count++;
    peer->queue_bytes += message->line.end;
    return queued;
}

void peer_dequeue(struct peer *peer, struct queued *queued)
{
    DL_DELETE(peer->queue, queued);
    peer->queue_count--;
    peer->queue_bytes -= queued->message->line.end;
    message_release(queued->message);
    free(queued);
}

static __attribute__((cold)) void route_trace(const char *direction, const struct peer *one,
                                              const struct peer *other,
                                              const struct message *message,
                                              const struct edit *edits, size_t count)
{
    const struct peer *client = one->is_server ? other : one;
    const struct peer *server = one->is_server ? one : other;
    struct trace_route route = {direction, client ? client->label : 0, server ? server->label : 0};
    struct text parts[PARTS_MAX];

    trace_add(route, parts, message_splice(message, edits, count, parts));
}

void peer_trace(const struct peer *from, const struct peer *to, const struct message *message)
{
    if (message->kind != MESSAGE_BAD)
        route_trace(from->is_server ? "from_server" : "from_client", from, to, message, NULL, 0);
}

void peer_send(struct peer *to, const struct peer *from, const struct message *message,
               const struct edit *edits, size_t count)
{
    if (trace_is_on())
        route_trace(to->is_server ? "to_server" : "to_client", to, from, message, edits, count);
    link_send(to->link, message, edits, count);
    if (!to->is_server && peer_is_over_backlog(to))
        peer_wake(to);
}

void peer_send_own(struct peer *to, struct message *message)
{
    peer_send(to, NULL, message, NULL, 0);
    free(message);
}

static void peer_wait_for(struct peer *source, struct peer *destination)
{
    if (!source->waits_for) {
        source->waits_for = destination;
        DL_APPEND2(destination->waiters, source, wait_prev, wait_next);
    }
    peer_update_pause(source);
}

void peer_throttle(struct peer *source, struct peer *destination)
{
    if (link_is_full(destination->link) &&
        !(source->is_server && source->router->policy.guards_servers))
        peer_wait_for(source, destination);
}

/* A few are allowed, because the link may be full of something that the peer will read next. */
void peer_throttle_answers(struct peer *peer)
{
    if (link_is_full(peer->link) && ++peer->answers_unread > ANSWERS_UNREAD_MAX)
        peer_wait_for(peer, peer);
}

void peer_set_queue_full(struct peer *peer, bool is_queue_full)
{
    peer->is_queue_full = is_queue_full;
    peer_update_pause(peer);
}

void peer_on_drained(void *context)
{
    struct peer *peer = context;

    peer->answers_unread = 0;
    peer_update_pause(peer);
    waiters_release(peer);
    if (peer->wakes_on_request_end)
        peer_wake(peer);
}

bool peer_is_over_backlog(const struct peer *peer)
{
    return link_backlog(peer->link) > BACKLOG_LINES * peer->router->settings.line_limit;
}

const char *peer_role(const struct peer *peer)
{
    return peer->is_server ? "server" : "client";
}
