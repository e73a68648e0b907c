#include "router/feature/listen_share.h"

#include <stdlib.h>
#include <utlist.h>

#include "router/core/cancel.h"
#include "router/core/own_request.h"
#include "router/feature/listen_filter.h"
#include "wire/uri.h"

enum {
    SETTLING_MS = 200, /* for a server to send its own copies, or to act on cancellations */
    CHANGES_MAX = 64,
    UNUSED_MAX = 256, /* listens; TypeScript's SDK takes 1024 in all */
};

struct change {
    enum method method;
    struct text uri;
    int64_t due;
    uint64_t *untold; /* the serials of the listens that want it and have not had it, ascending */
    size_t untold_count;
    struct change *prev, *next;
    char room[];
};

static void change_free(struct server *server, struct change *change)
{
    DL_DELETE(server->changes, change);
    free(change->untold);
    free(change);
}

/* A server's open requests are in the order of their serials too. */
static void change_copy(struct server *server, struct change *change)
{
    const struct request *each = server->peer.owed;

    for (size_t i = 0; i < change->untold_count; i++) {
        while (each && each->serial < change->untold[i])
            each = each->next;
        if (each && each->serial == change->untold[i] && request_is_listen(each))
            listen_tell_change(each, change->method, change->uri);
    }
    change_free(server, change);
}

static struct change *change_add(struct server *server, enum method method, struct text uri)
{
    struct change *change = mem_zeroed(sizeof *change + uri.len);

    change->method = method;
    change->uri = text_copy(change->room, uri);
    change->due = clock_now() + SETTLING_MS;
    for (const struct request *each = server->peer.owed; each; each = each->next) {
        if (!request_is_listen(each) || !listen_wants(each, method, uri))
            continue;
        change->untold =
            mem_resize(change->untold, (change->untold_count + 1) * sizeof *change->untold);
        change->untold[change->untold_count++] = each->serial;
    }
    DL_APPEND(server->changes, change);
    peer_wake(&server->peer);
    return change;
}

void listen_share_note(struct server *server, const struct request *listen,
                       const struct message *message)
{
    bool is_update = message->method == METHOD_UPDATED;
    struct text uri = is_update ? message_field(message, FIELD_URI) : (struct text){0};
    struct change *change = server->changes;
    size_t count = 0;

    if (!server->peer.router->policy.shares ||
        !(is_update ? uri.len && uri.len <= URI_MAX
                    : method_has(message->method, TRAIT_LIST_CHANGED)))
        return;
    for (; change && (change->method != message->method || !text_equal(change->uri, uri));
         change = change->next)
        count++;
    if (count == CHANGES_MAX)
        change_copy(server, server->changes);
    if (!change)
        change = change_add(server, message->method, uri);
    for (size_t i = 0; i < change->untold_count; i++)
        if (change->untold[i] == listen->serial)
            change->untold[i] = 0;
}

/* Not for the router's own, which has no id of a client's: that could go on for ever. */
void listen_share_renew(struct server *server, const struct request *ended)
{
    if (server->peer.router->policy.shares && (!ended || ended->id.len)) {
        server->renew_listens_at = clock_now() + SETTLING_MS;
        peer_wake(&server->peer);
    }
}

static bool listen_is_unused(const struct request *request)
{
    return request->method == METHOD_LISTEN && !request->from && !request->timer.armed;
}

static void unused_cancel(struct server *server)
{
    struct request *each;
    struct request *next;

    DL_FOREACH_SAFE (server->peer.owed, each, next)
        if (listen_is_unused(each))
            cancel_flush(each);
}

/* The router's own listen starts out as one that nobody uses. */
static void listens_renew(struct server *server)
{
    for (const struct request *each = server->peer.owed; each; each = each->next)
        if (request_is_listen(each))
            listen_tell_changes(each);
    cancel_request(own_request_send(NULL, &server->peer, listen_compose_union(&server->peer), NULL),
                   "no longer needed");
}

int64_t listen_share_review(struct server *server)
{
    int64_t now = clock_now();
    size_t used = 0;
    size_t unused = 0;

    if (!server->peer.router->policy.shares)
        return NEVER;
    while (server->changes && now >= server->changes->due)
        change_copy(server, server->changes);
    for (const struct request *each = server->peer.owed; each; each = each->next) {
        used += request_is_listen(each);
        unused += listen_is_unused(each);
    }
    if (!used || unused > UNUSED_MAX) {
        unused_cancel(server);
        server->renew_listens_at = used ? now + SETTLING_MS : 0;
    }
    if (server->renew_listens_at && now >= server->renew_listens_at) {
        server->renew_listens_at = 0;
        listens_renew(server);
    }
    int64_t next = server->renew_listens_at ? server->renew_listens_at : NEVER;
    return server->changes ? LESSER(server->changes->due, next) : next;
}

void listen_share_forget(struct server *server)
{
    while (server->changes)
        change_free(server, server->changes);
}
