#include "router/feature/owner.h"

#include <stdlib.h>
#include <utlist.h>

enum {
    OWNED_MAX = 1024,
    TASK_TTL_MAX_MS = 24 * 60 * 60 * 1000,
    EARLY_MAX = 64,
    EARLY_BYTES_MAX = 64 * 1024,
};

#define NAMING_FIELDS                                                                              \
    (FIELD_BIT(FIELD_TASK_ID) | FIELD_BIT(FIELD_NEW_TASK_ID) | FIELD_BIT(FIELD_RELATED_TASK_ID) |  \
     FIELD_BIT(FIELD_ELICITATION_ID))

/* A task or an elicitation. */
struct owned {
    struct slot slot;
    struct server *server;
    struct client *client;    /* NULL once it has left */
    struct request *progress; /* the answered request whose token the task still uses */
    int64_t works_until;      /* a task that has not been seen to end, or else 0 */
    struct owned *prev, *next;
    struct owned *server_prev, *server_next;
    char id[];
};

struct name {
    enum space space;
    struct text id;
};

/*
 * Both sides can run tasks, each with ids of its own. A request names one that its receiver runs.
 */
static struct name message_name(const struct message *message, bool is_from_server)
{
    bool runs_on_server = is_from_server != (message->kind == MESSAGE_REQUEST);
    enum space space = runs_on_server ? SPACE_SERVER_TASK : SPACE_CLIENT_TASK;

    if (message_has(message, FIELD_NEW_TASK_ID))
        return (struct name){space, message_field(message, FIELD_NEW_TASK_ID)};
    if (message_has(message, FIELD_TASK_ID))
        return (struct name){space, message_field(message, FIELD_TASK_ID)};
    if (message_has(message, FIELD_RELATED_TASK_ID) && is_from_server)
        return (struct name){SPACE_SERVER_TASK, message_field(message, FIELD_RELATED_TASK_ID)};
    return (struct name){SPACE_ELICITATION, message_field(message, FIELD_ELICITATION_ID)};
}

static struct owned *owned_find(const struct server *server, struct name name)
{
    struct slot *slot =
        name.id.len ? table_find(&server->peer.table, key_of(name.space, name.id)) : NULL;

    return slot ? CONTAINER(slot, struct owned, slot) : NULL;
}

static struct owned_list *owned_list_of(struct owned *owned)
{
    return owned->client ? &owned->client->owned : &owned->server->orphans;
}

static void owned_unlist(struct owned *owned)
{
    struct owned_list *list = owned_list_of(owned);

    DL_DELETE(list->first, owned);
    list->count--;
}

static void owned_free(struct owned *owned)
{
    owned_unlist(owned);
    DL_DELETE2(owned->server->owned, owned, server_prev, server_next);
    table_remove(&owned->slot);
    request_free(owned->progress);
    free(owned);
}

static void owned_give(struct owned *owned, struct client *client)
{
    if (owned->prev)
        owned_unlist(owned);
    if (owned->client != client) {
        request_free(owned->progress);
        owned->progress = NULL;
    }
    owned->client = client;

    struct owned_list *list = owned_list_of(owned);
    DL_APPEND(list->first, owned);
    if (++list->count > OWNED_MAX && list->first != owned)
        owned_free(list->first);
}

static void early_free(struct server *server, struct queued *early)
{
    DL_DELETE(server->early, early);
    free(early->message);
    free(early);
}

static void early_deliver(const struct owned *owned)
{
    struct server *server = owned->server;
    struct queued *early;
    struct queued *next;

    DL_FOREACH_SAFE (server->early, early, next) {
        if (owned_find(server, message_name(early->message, true)) != owned)
            continue;
        peer_send(&owned->client->peer, &server->peer, early->message, NULL, 0);
        early_free(server, early);
    }
}

/* A server may report on a task before the response that gives it to a client. */
static void early_keep(struct server *server, const struct message *message)
{
    struct queued *early;
    size_t count;

    if (message->line.end > EARLY_BYTES_MAX)
        return;
    DL_COUNT(server->early, early, count);
    if (count == EARLY_MAX)
        early_free(server, server->early);
    early = mem_zeroed(sizeof *early);
    early->message = message_copy(message);
    DL_APPEND(server->early, early);
}

static struct owned *owned_make(struct server *server, struct client *client, struct name name)
{
    struct owned *owned = owned_find(server, name);

    if (!value_is_id(name.id))
        return NULL;
    if (!owned) {
        owned = mem_zeroed(sizeof *owned + name.id.len);
        owned->server = server;
        table_add(&server->peer.table, &owned->slot,
                  key_of(name.space, text_copy(owned->id, name.id)));
        DL_APPEND2(server->owned, owned, server_prev, server_next);
        if (server->peer.queue)
            peer_wake(&server->peer);
    }
    owned_give(owned, client);
    early_deliver(owned);
    return owned;
}

void owners_note(struct server *server, struct client *client, const struct message *message,
                 bool is_from_server)
{
    if (!(message->present & NAMING_FIELDS))
        return;
    struct name name = message_name(message, is_from_server);
    owned_make(server, client, name);
    if (name.space != SPACE_ELICITATION)
        owned_make(server, client,
                   (struct name){SPACE_ELICITATION, message_field(message, FIELD_ELICITATION_ID)});
}

/* A legacy server can also begin elicitations by listing them in an error. */
static void owners_note_error(struct server *server, struct client *client,
                              const struct message *response)
{
    json_t *error = error_parse(response);
    const json_t *list = json_object_get(json_object_get(error, "data"), "elicitations");

    for (size_t i = 0; error_code(error) == CODE_ELICITATION_REQUIRED && i < json_array_size(list);
         i++) {
        char *id =
            json_dumps(json_object_get(json_array_get(list, i), "elicitationId"), JSON_ENCODE_ANY);
        if (id)
            owned_make(server, client, (struct name){SPACE_ELICITATION, {id, strlen(id)}});
        free(id);
    }
    json_decref(error);
}

void owners_note_status(struct server *server, const struct message *message)
{
    struct owned *task = owned_find(server, message_name(message, true));
    enum field body = message->kind == MESSAGE_RESPONSE ? FIELD_RESULT : FIELD_PARAMS;

    if (!task)
        return;
    /* Only a finished task's message can be too large to parse, or be its result with no status. */
    json_t *state =
        value_parse(message_field(message, message_has(message, FIELD_TASK) ? FIELD_TASK : body));
    const char *status = json_string_value(json_object_get(state, "status"));
    const json_t *ttl = json_object_get(state, json_object_get(state, "ttl") ? "ttl" : "ttlMs");
    double life = json_is_number(ttl) ? json_number_value(ttl) : TASK_TTL_MAX_MS;

    task->works_until = 0;
    if (status && (strcmp(status, "working") == 0 || strcmp(status, "input_required") == 0))
        task->works_until = clock_now() + (int64_t)GREATER(LESSER(life, TASK_TTL_MAX_MS), 0);
    server->peer.active_at = clock_now();
    json_decref(state);
}

bool owners_have_working_task(const struct server *server)
{
    int64_t now = clock_now();

    for (const struct owned *owned = server->owned; owned; owned = owned->server_next)
        if (now < owned->works_until)
            return true;
    return false;
}

bool owners_adopt(struct request *request, const struct message *response)
{
    bool is_from_server = request->to->is_server;
    struct server *server = server_of(is_from_server ? request->to : request->from);
    struct client *client = client_of(is_from_server ? request->from : request->to);

    if (message_has(response, FIELD_ERROR) && is_from_server && server->initialize_result)
        owners_note_error(server, client, response);
    if (!(response->present & NAMING_FIELDS))
        return false;
    struct owned *owned = owned_make(server, client, message_name(response, is_from_server));
    bool is_task = message_has(response, FIELD_NEW_TASK_ID) || message_has(response, FIELD_TASK_ID);
    if (is_from_server && (is_task || request->method == METHOD_TASKS_RESULT))
        owners_note_status(server, response);
    if (!owned || owned->progress || !request->token.len || !is_task)
        return false;
    owned->progress = request;
    return true;
}

bool owners_find_owner(const struct server *server, const struct message *message,
                       struct client **owner)
{
    struct name name = message_name(message, true);
    /* A request that carries an elicitation id begins that elicitation. */
    bool begins = name.space == SPACE_ELICITATION && message->kind == MESSAGE_REQUEST;
    const struct owned *owned = begins ? NULL : owned_find(server, name);

    *owner = owned ? owned->client : NULL;
    return owned != NULL;
}

bool owners_deliver(struct server *server, const struct message *message)
{
    struct client *owner;

    if (!(message->present & NAMING_FIELDS))
        return false;
    if (!owners_find_owner(server, message, &owner)) {
        owner = server->only_client;
        if (server->has_had_several)
            early_keep(server, message);
    }
    if (owner)
        peer_send(&owner->peer, &server->peer, message, NULL, 0);
    return true;
}

/* The records stay, so that what names them is dropped rather than taken for someone else's. */
void owners_forget_client(struct client *client)
{
    while (client->owned.first)
        owned_give(client->owned.first, NULL);
}

void owners_forget_server(struct server *server)
{
    struct owned *owned;
    struct owned *next;

    DL_FOREACH_SAFE2 (server->owned, owned, next, server_next)
        owned_free(owned);
    while (server->early)
        early_free(server, server->early);
}
