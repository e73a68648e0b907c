#include "router/server_turn.h"

#include <stdlib.h>
#include <utlist.h>

#include "os/log.h"
#include "router/core/cancel.h"
#include "router/deliver.h"
#include "router/feature/backoff.h"
#include "router/feature/catalog.h"
#include "router/feature/catalog_record.h"
#include "router/feature/era.h"
#include "router/feature/handshake.h"
#include "router/feature/health.h"
#include "router/feature/lazy.h"
#include "router/feature/listen.h"
#include "router/feature/listen_share.h"
#include "router/feature/lost_state.h"
#include "router/feature/owner.h"
#include "router/feature/roots.h"
#include "router/feature/server_request.h"
#include "router/move.h"

void server_free(struct server *server)
{
    struct peer *peer = &server->peer;
    struct router *router = peer->router;

    server_fail_trial(server, "The new server has ended.");
    server_become_retiring(server, 0);
    while (peer->owed)
        cancel_flush(peer->owed);
    while (peer->sent)
        cancel_request(peer->sent, "the server is gone");
    owners_forget_server(server);
    catalog_forget_server(server);
    listen_forget_closed(server);
    listen_share_forget(server);
    group_release(server->group);
    peer_clear(peer);
    upstream_stop(server->upstream);
    DL_DELETE(router->servers, server);
    free(server->initialize_result);
    free(server->refusal);
    free(server->roots.answer);
    free(server);
    router_wake(router);
}

/* Whether a client waits for a response from it. */
static bool server_is_awaited(const struct server *server)
{
    for (const struct request *request = server->peer.owed; request; request = request->next)
        if (request_is_awaited(request))
            return true;
    return false;
}

/*
 * Fails what clients wait for. A listen that was acknowledged can be kept, to be restored. One
 * that was not may be what killed the server.
 */
static void server_fail_requests(struct server *server, bool keeps_listens, const char *text)
{
    struct request *request;
    struct request *next;

    DL_FOREACH_SAFE (server->peer.owed, request, next) {
        if (!request_is_awaited(request) || (keeps_listens && request->is_acknowledged))
            continue;
        struct client *client = client_of(request->from);
        if (client->server == server)
            lost_state_note_told(client);
        /* Of a connection that was turned away, at least the last line has not been read. */
        bool is_unread = server->upstream->was_turned_away &&
                         (!next || method_has(request->method, TRAIT_HANDSHAKE));
        request_fail(request, is_unread ? REASON_UNAVAILABLE : REASON_EXITED, text);
    }
}

static void server_release_clients(struct server *server, const char *text)
{
    struct router *router = server->peer.router;
    bool clients_stay = router->policy.keeps_clients;
    const char *reason = server->upstream->was_turned_away ? REASON_UNAVAILABLE : REASON_EXITED;

    server_fail_requests(server, clients_stay, text);
    if (server->state == SERVER_STARTING)
        handshake_fail_waiters(server, NULL, reason, text);
    while (server->clients) {
        struct client *client = server->clients;

        /* Waiting requests try the next server only if this one showed that one can work. */
        if ((!clients_stay || !server->was_used) &&
            requests_fail_queued(&client->peer, reason, text))
            lost_state_note_told(client);
        lost_state_note_crash(client);
        move_detach(client);
        move_seek(client, router->policy.looks_for_server);
        if (!clients_stay)
            move_out(client, router->settings.drain);
    }
}

static void server_on_lost(void *context, const char *how, const char *last_words)
{
    struct server *server = context;
    struct router *router = server->peer.router;

    server->peer.label = server->upstream->pid;
    if (era_judge_loss(server, how)) {
        server_retire(server, 0);
        server_free(server);
        return;
    }
    bool quotes = !server->has_answered && last_words[0];
    char *text = mem_format("The server %s.%s%s", how, quotes ? " Its last output:\n" : "",
                            quotes ? last_words : "");
    if (server->peer.label)
        log_warning("server %ld %s", server->peer.label, how);
    else
        log_warning("the server %s", how);
    if (!server_fail_trial(server, text) && server->state != SERVER_RETIRING) {
        backoff_note_crash(router, server->started_at, text);
        if (!server->has_answered || server->state == SERVER_STARTING)
            catalog_end(router, METHOD_OTHER);
    }
    server_release_clients(server, text);
    free(text);
    server_free(server);
}

/* Of two vacant servers, the one that was left last is kept, unless it has only been probed. */
static bool server_is_kept_before(const struct server *a, const struct server *b)
{
    if (server_is_unsettled(a) != server_is_unsettled(b))
        return server_is_unsettled(b);
    return a->vacated > b->vacated;
}

/* Whether a server without clients stays, warm for the next. Only one does. */
static bool server_stays_vacant(struct server *server)
{
    struct router *router = server->peer.router;
    bool is_news = !server->vacated;

    if (!router->policy.keeps_servers || server->roots.is_private || server->is_outdated ||
        server->era == SERVER_PROBE_REFUSED)
        return false;
    if (is_news) {
        server->vacated = ++router->serial;
        server->vacated_at = clock_now();
        router_wake(router);
    }
    for (struct server *other = router->servers; other; other = other->next) {
        if (other == server || !server_is_vacant(other))
            continue;
        if (server_is_kept_before(other, server))
            return false;
        if (is_news)
            peer_wake(&other->peer);
    }
    return true;
}

static bool server_is_busy(const struct server *server)
{
    return server->peer.owed || server->peer.sent || server->resource_count ||
           server->hold != HOLD_NONE || owners_have_working_task(server);
}

/* When the server is to stop, or to be looked at again, if nothing happens meanwhile. */
static int64_t server_stop_time(struct server *server, int64_t now)
{
    int64_t idle_stop = server->peer.router->settings.idle_stop;

    if (server->state == SERVER_SPARE || server_is_on_trial(server))
        return NEVER;
    if (server->state == SERVER_RETIRING)
        return server_is_awaited(server) ? server->retire_by : 0;
    if (server->state == SERVER_STARTING && server->peer.router->policy.keeps_servers)
        return NEVER;
    if (!server->clients && !server_is_awaited(server) && !server_stays_vacant(server))
        return 0;
    int64_t time = lazy_stop_time(server);
    if (!idle_stop)
        return time;
    return LESSER(time, (server_is_busy(server) ? now : server->peer.active_at) + idle_stop);
}

static void server_stop(struct server *server)
{
    struct request *request;
    struct request *next;

    log_debug("stopping server %ld", server->peer.label);
    if (server->was_used)
        backoff_note_life(server->peer.router, server->started_at);
    while (server->clients)
        move_detach(server->clients);
    DL_FOREACH_SAFE (server->peer.owed, request, next)
        if (request_is_awaited(request))
            cancel_and_fail(request, REASON_TIMEOUT,
                            "The server was restarted, and no response came within --drain.");
    server_free(server);
}

static int64_t server_answer_deadline(const struct server *server)
{
    bool is_asked = server->state == SERVER_STARTING ||
                    (server_is_on_trial(server) && !server->has_answered) ||
                    (server->state == SERVER_READY && server->era == SERVER_PROBED &&
                     server->group->era == ERA_MODERN);

    return is_asked ? server->asked_at + server->peer.router->settings.start_timeout : NEVER;
}

static void server_place_by_roots(struct server *server)
{
    const struct client *winner;
    struct client *client;
    struct client *next;

    if (!roots_decide(server, &winner))
        return;
    if (!winner)
        server_retire(server, NEVER);
    DL_FOREACH_SAFE2 (server->clients, client, next, server_next)
        if (!roots_agree(client, winner))
            move_away(client);
}

static int64_t time_earlier(int64_t a, int64_t b)
{
    return LESSER(a, b);
}

static void server_turn(void *context)
{
    struct server *server = server_of(context);
    int64_t now = clock_now();

    if (now >= server_answer_deadline(server)) {
        server_on_lost(server, "did not answer within --start-timeout", "");
        return;
    }
    int64_t next = health_review(server);
    if (health_is_given_up(server)) {
        server_on_lost(server, "stopped answering", "");
        return;
    }
    if (server_is_on_trial(server))
        router_wake(server->peer.router);
    server_place_by_roots(server);
    next = time_earlier(next, server_requests_route(server));
    next = time_earlier(next, catalog_review(server));
    next = time_earlier(next, lazy_review(server));
    int64_t hold_ends = roots_review_hold(server);
    int64_t listens_due = listen_share_review(server);
    int64_t stop_time = server_stop_time(server, now);
    if (now >= stop_time) {
        server_stop(server);
        return;
    }
    server->peer.wakes_on_request_end = server->peer.queue || !server->clients ||
                                        server->health.state == HEALTH_HUNG ||
                                        lazy_may_stop(server);
    next = LESSER(LESSER(next, listens_due), server_answer_deadline(server));
    peer_sleep(&server->peer, LESSER(LESSER(stop_time, hold_ends), next));
}

struct server *server_new(struct router *router, struct upstream *upstream, struct digest code)
{
    static const struct upstream_handler handler = {deliver, peer_on_drained, server_on_lost};
    struct server *server = mem_zeroed(sizeof *server);

    peer_init(&server->peer, router, true, server_turn);
    server->peer.link = upstream->link;
    server->peer.label = upstream->pid;
    server->upstream = upstream;
    server->code = code;
    server->started_at = clock_now();
    upstream->handler = &handler;
    upstream->context = server;
    /* What a spare says is kept for the client that will get it. */
    link_pause(upstream->link, PAUSE_DELIVERING);
    DL_APPEND(router->servers, server);
    router->counters.starts++;
    return server;
}
