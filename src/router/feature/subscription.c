#include "router/feature/subscription.h"

#include <stdlib.h>
#include <utlist.h>

#include "router/core/own_request.h"
#include "wire/uri.h"

enum {
    SUBSCRIPTIONS_MAX = 4096,
};

struct subscription {
    struct slot slot; /* by its client */
    struct client *client;
    struct resource *resource; /* NULL between servers */
    bool is_granted;
    struct subscription *prev, *next;
    struct subscription *resource_prev, *resource_next;
    char uri[];
};

struct resource {
    struct slot slot; /* by its server, under the normalised URI */
    struct server *server;
    struct subscription *subscriptions;
    char uri[];
};

static struct subscription *subscription_find(const struct client *client, struct text uri)
{
    struct slot *slot = table_find(&client->peer.table, key_of(SPACE_URI, uri));

    return slot ? CONTAINER(slot, struct subscription, slot) : NULL;
}

static struct resource *resource_find(const struct server *server, struct text uri)
{
    struct slot *slot = table_find(&server->peer.table, key_of(SPACE_URI, uri));

    return slot ? CONTAINER(slot, struct resource, slot) : NULL;
}

static void server_send(struct server *server, enum method method, struct text uri)
{
    own_request_send(NULL, &server->peer, compose_request_with(method, "uri", uri), NULL);
}

/* Returns whether it is the first with its spelling, which a server may take for another URI. */
static bool resource_enter(struct subscription *subscription)
{
    struct server *server = subscription->client->server;
    char scratch[URI_SCRATCH];
    struct text uri = uri_normalize(subscription->slot.key.value, scratch);
    struct resource *resource = resource_find(server, uri);
    bool is_first = true;

    if (!resource) {
        resource = mem_zeroed(sizeof *resource + uri.len);
        resource->server = server;
        table_add(&server->peer.table, &resource->slot,
                  key_of(SPACE_URI, text_copy(resource->uri, uri)));
        server->resource_count++;
    }
    for (const struct subscription *each = resource->subscriptions; each;
         each = each->resource_next)
        is_first &= !key_equal(&each->slot.key, &subscription->slot.key);
    subscription->resource = resource;
    DL_APPEND2(resource->subscriptions, subscription, resource_prev, resource_next);
    return is_first;
}

/* Returns whether the subscription was its resource's last. */
static bool resource_leave(struct subscription *subscription)
{
    struct resource *resource = subscription->resource;

    if (!resource)
        return false;
    subscription->resource = NULL;
    DL_DELETE2(resource->subscriptions, subscription, resource_prev, resource_next);
    if (resource->subscriptions)
        return false;
    resource->server->resource_count--;
    resource->server->peer.active_at = clock_now();
    table_remove(&resource->slot);
    free(resource);
    return true;
}

static void subscription_add(struct client *client, struct text uri)
{
    struct subscription *subscription = mem_zeroed(sizeof *subscription + uri.len);

    subscription->client = client;
    table_add(&client->peer.table, &subscription->slot,
              key_of(SPACE_URI, text_copy(subscription->uri, uri)));
    DL_APPEND(client->subscriptions, subscription);
    client->subscription_count++;
    resource_enter(subscription);
}

static void subscription_free(struct subscription *subscription)
{
    if (!subscription)
        return;
    resource_leave(subscription);
    table_remove(&subscription->slot);
    DL_DELETE(subscription->client->subscriptions, subscription);
    subscription->client->subscription_count--;
    free(subscription);
}

void subscriptions_forward(struct client *client, struct request *request,
                           const struct message *message)
{
    struct text uri = message_field(message, FIELD_URI);
    struct subscription *known = subscription_find(client, uri);
    char scratch[URI_SCRATCH];

    if (request->method == METHOD_UNSUBSCRIBE) {
        subscription_free(known);
        if (resource_find(client->server, uri_normalize(uri, scratch))) {
            request_answer_own(request, compose_result(json_object(), false));
            return;
        }
    } else if (!known && value_is_string(uri) && !request->is_modern) {
        if (client->subscription_count == SUBSCRIPTIONS_MAX || uri.len > URI_MAX) {
            request_fail(request, REASON_INVALID,
                         "A client can subscribe to 4096 resources, with URIs of up to 8 KiB.");
            return;
        }
        subscription_add(client, uri);
    }
    request_send(request, &client->server->peer, message);
}

/* Frees a subscription that was never granted, unless an open request may still have it granted. */
static void subscription_review(struct subscription *subscription, const struct request *ending)
{
    const struct request *open = subscription->client->peer.sent;

    if (subscription->is_granted)
        return;
    for (; open; open = open->sent_next)
        if (open != ending && open->method == METHOD_SUBSCRIBE && open->state == REQUEST_SENT &&
            value_equal(message_field(open->line, FIELD_URI), subscription->slot.key.value))
            return;
    subscription_free(subscription);
}

void subscriptions_settle(struct client *client, const struct request *request, bool is_granted)
{
    if (request->method != METHOD_SUBSCRIBE)
        return;
    struct text uri = message_field(request->line, FIELD_URI);
    struct subscription *subscription = subscription_find(client, uri);
    if (!subscription)
        return;
    subscription->is_granted |= is_granted;
    subscription_review(subscription, request);
}

static void resource_deliver(const struct resource *resource, const struct message *message,
                             uint64_t stamp)
{
    const struct subscription *each = resource ? resource->subscriptions : NULL;

    for (; each; each = each->resource_next) {
        if (each->client->last_update != stamp)
            peer_send(&each->client->peer, &resource->server->peer, message, NULL, 0);
        each->client->last_update = stamp;
    }
}

/* An update may name something inside the resource that was subscribed to. */
void subscriptions_deliver(struct server *server, const struct message *message)
{
    char scratch[URI_SCRATCH];
    struct text uri = uri_normalize(message_field(message, FIELD_URI), scratch);
    uint64_t stamp = ++server->peer.router->serial;
    char parent[VALUE_MAX];

    resource_deliver(resource_find(server, uri), message, stamp);
    for (size_t len = 2; len + 2 < LESSER(uri.len, sizeof parent); len++) {
        if (uri.data[len] != '/' && uri.data[len - 1] != '/')
            continue;
        memcpy(parent, uri.data, len);
        parent[len] = '"';
        resource_deliver(resource_find(server, (struct text){parent, len + 1}), message, stamp);
    }
}

void subscriptions_leave(const struct client *client)
{
    struct server *server = client->server;
    bool serves_others = server->peer.router->policy.keeps_servers &&
                         server->state == SERVER_READY && !server->peer.router->is_stopping;
    struct subscription *each;
    struct subscription *next;

    DL_FOREACH_SAFE (client->subscriptions, each, next) {
        if (resource_leave(each) && serves_others)
            server_send(server, METHOD_UNSUBSCRIBE, each->slot.key.value);
        subscription_review(each, NULL);
    }
}

void subscriptions_restore(const struct client *client)
{
    for (struct subscription *each = client->subscriptions; each; each = each->next)
        if (resource_enter(each))
            server_send(client->server, METHOD_SUBSCRIBE, each->slot.key.value);
}

void subscriptions_forget(struct client *client)
{
    struct subscription *each;
    struct subscription *next;

    DL_FOREACH_SAFE (client->subscriptions, each, next)
        subscription_free(each);
}
