/* What a listen is to hear of, and the notifications that the router writes on it. */
#pragma once

#include "router/core/request.h"

static inline bool request_is_listen(const struct request *request)
{
    return request->method == METHOD_LISTEN && request_is_awaited(request);
}

/* The `list_changed` methods that the result of a handshake or a probe says the server sends. */
uint64_t listen_changes_offered(const struct message *result);
/* Whether a listen asks for nothing but changes of lists. */
bool listen_is_for_lists(const struct message *listen);
/* Acknowledges such a listen as the server that gave this answer to a probe would. */
void listen_acknowledge(struct request *listen, const struct message *discovery);

/* From its server's acknowledgement: what both that and the listen itself name. */
void listen_filter_set(struct request *listen, const struct message *acknowledgement);
/* `uri` is that of a `resources/updated`, and otherwise absent. */
bool listen_wants(const struct request *listen, enum method method, struct text uri);
/* A listen for all that the clients' listens on a peer get, or for every list if that is NULL. */
struct message *listen_compose_union(const struct peer *server);

/* Sends one of the router's own messages on it, and frees that. */
void listen_tell(const struct request *listen, struct message *message);
void listen_tell_change(const struct request *listen, enum method method, struct text uri);
/* Says that each of its lists may have changed. */
void listen_tell_changes(const struct request *listen);
