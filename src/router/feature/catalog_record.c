#include "router/feature/catalog_record.h"

#include <stdlib.h>

#include "os/cache.h"
#include "router/core/own_request.h"
#include "router/feature/catalog.h"
#include "wire/parts.h"

enum {
    REFRESH_DELAY_MS = 120, /* for a burst of changes to end, or for roots to take effect */
    REFRESHES_MAX = 32,     /* of one list: a server may announce a change whenever it is listed */
};

/* What one server has said of one kind of list. */
struct list_record {
    struct message *question; /* for its first page */
    struct digest key;
    struct digest known;     /* the items from before any call: in the entry, or on this server */
    bool is_due, is_checked; /* it is to be fetched; a difference then ends the entry */
    unsigned refreshes;

    /* The pages so far. `data` is NULL between lists. */
    bool has_items;
    struct digest items, cursor;
    char *data;
    size_t len, size;
};

struct server_lists {
    struct list_record lists[LIST_KINDS];
    int64_t due_at;
};

static struct list_record *record_of(struct server *server, enum method list)
{
    if (!server->lists) {
        server->lists = mem_zeroed(sizeof *server->lists);
        server->lists->due_at = NEVER;
    }
    return &server->lists->lists[list_kind_of(list) - list_kinds];
}

static void record_close(struct list_record *record)
{
    free(record->data);
    record->data = NULL;
    record->len = record->size = 0;
    record->has_items = false;
    record->items = (struct digest){{0}};
}

static void record_set_question(struct list_record *record, struct message *question)
{
    free(record->question);
    record->question = question;
}

/* Returns false if the list cannot be filed now: it is not clear under which roots. */
static bool record_find_key(const struct server *server, struct list_record *record)
{
    const struct router *router = server->peer.router;
    const struct server_roots *roots = &server->roots;
    bool has_roots =
        router->settings.is_lazy && roots->is_told && catalog_needs_roots(server->group);
    struct digest key =
        catalog_key(server->group, record->question, server->code, has_roots ? &roots->uris : NULL);

    if (router->settings.is_lazy && !digest_equal(key, record->key) && !record->known.hex[0])
        record->known = catalog_digest_entry(key);
    record->key = key;
    if (!router->settings.is_lazy)
        return !roots->is_told || record->question->method != METHOD_RESOURCES_LIST;
    return has_roots ? roots->uris.hex[0]
                     : !roots->has_asked && !catalog_needs_roots(server->group);
}

static void record_finish(struct server *server, struct list_record *record)
{
    const struct router *router = server->peer.router;
    enum method list = record->question->method;
    bool has_key = record_find_key(server, record);
    bool is_lazy = router->settings.is_lazy;

    if (!is_lazy || !server->has_had_call)
        record->known = record->items;
    if (!digest_equal(record->known, record->items)) {
        if (record->is_checked)
            catalog_end(router, list);
    } else if (is_lazy && list == METHOD_TOOLS_LIST && !record->has_items) {
        cache_remove_all(record->key.hex); /* its tools may be yet to come */
    } else if (has_key && record->refreshes <= REFRESHES_MAX) {
        cache_write(record->key.hex, record->data, record->len);
    }
    record->is_checked = false;
    record_close(record);
}

static void record_append(struct list_record *record, const struct message *page, bool is_lazy)
{
    struct message *kept = catalog_line(page);
    struct text line = message_text(kept, kept->line);
    struct text items = message_field(page, FIELD_ITEMS);
    struct part first = {0};

    /* Of a list that is too long to keep, only so much that the cache will refuse it. */
    line.len = LESSER(line.len, CACHE_ENTRY_MAX + 1 - record->len);
    if (record->len + line.len > record->size)
        record->data = mem_resize(record->data, record->size = 2 * record->len + line.len);
    record->len += text_copy(record->data + record->len, line).len;
    /* Only --lazy compares lists. Elsewhere it is enough to know that there has been one. */
    record->items = is_lazy ? catalog_digest_page(record->items, page) : (struct digest){"seen"};
    record->cursor = catalog_digest_cursor(message_field(page, FIELD_NEXT_CURSOR));
    record->has_items |= !items.len || (part_next(items, &first) && first.value.len);
    free(kept);
}

static void page_record(struct server *server, const struct message *question,
                        const struct message *page)
{
    struct list_record *record = record_of(server, question->method);
    struct text cursor = message_field(question, FIELD_CURSOR);

    if (!value_is_string(cursor)) {
        record_close(record);
        record_set_question(record, message_copy(question));
    } else if (!record->data || !digest_equal(record->cursor, catalog_digest_cursor(cursor))) {
        return;
    }
    if (!catalog_would_keep(question, page)) {
        record_close(record);
        return;
    }
    record_append(record, page, server->peer.router->settings.is_lazy);
    if (!value_is_string(message_field(page, FIELD_NEXT_CURSOR)))
        record_finish(server, record);
}

/* A capability that is not known here may be one for speaking unprompted. */
static bool capabilities_are_known(const struct message *response)
{
    static const char *const standard[] = {"tools",       "prompts", "resources",    "logging",
                                           "completions", "tasks",   "experimental", "extensions"};
    json_auto_t *offered = value_parse(message_field(response, FIELD_CAPABILITIES));
    json_t *extensions = json_object_get(offered, "extensions");

    json_object_del(extensions, META_KEY("tasks"));
    json_object_del(extensions, META_KEY("ui"));
    if (json_object_size(extensions) || json_object_size(json_object_get(offered, "experimental")))
        return false;
    for (size_t i = 0; i < COUNT(standard); i++)
        json_object_del(offered, standard[i]);
    return !json_object_size(offered);
}

static void entry_write(struct digest key, const struct message *response)
{
    struct message *kept = catalog_line(response);
    struct text line = message_text(kept, kept->line);

    cache_write(key.hex, line.data, line.len);
    free(kept);
}

void catalog_record(struct server *server, const struct message *question,
                    const struct message *response)
{
    const struct router *router = server->peer.router;

    if (!catalog_wants(router, question->method) || server->state == SERVER_RETIRING ||
        server_is_on_trial(server))
        return;
    if (method_has(question->method, TRAIT_LIST))
        page_record(server, question, response);
    else if (router->settings.is_lazy && !capabilities_are_known(response))
        catalog_add_habit(server, HABIT_SPEAKS_UNPROMPTED);
    else if (catalog_would_keep(question, response) &&
             (!router->settings.is_lazy || !server->has_had_call))
        entry_write(catalog_key(server->group, question, server->code, NULL), response);
}

/* A legacy server may refuse a probe with any error, ignore it, or exit. */
void catalog_record_fallback(struct client *client)
{
    if (!client->probe_key.hex[0] || !client_is_legacy(client))
        return;
    struct message *refusal = compose_error(
        CODE_NO_METHOD, "This server runs in the legacy era: begin with initialize.", NULL);
    entry_write(client->probe_key, refusal);
    free(refusal);
    client->probe_key = (struct digest){{0}};
}

void catalog_fetch(struct server *server, struct peer *for_peer, const struct message *question,
                   const struct message *page, reply_handler *on_reply)
{
    struct text cursor = page ? message_field(page, FIELD_NEXT_CURSOR) : (struct text){0};
    struct message *request = compose_list_request(question, cursor);

    /* The entry to compare with is chosen now: a call and roots may come before the reply. */
    if (!page && !server->has_had_call) {
        struct list_record *record = record_of(server, request->method);

        record_set_question(record, message_copy(request));
        record_find_key(server, record);
        record->is_checked = true;
    }
    own_request_send(for_peer, &server->peer, message_copy(request), on_reply)->line = request;
}

static void refresh_on_reply(const struct request *request, const struct message *response)
{
    struct server *server = server_of(request->to);
    const struct list_record *record = record_of(server, request->method);
    size_t len_before = record->len;

    catalog_record(server, request->line, response);
    /* It ends with the list, when that is too long to keep, or when another fetch is ahead. */
    if (record->data && record->len != len_before && record->len <= CACHE_ENTRY_MAX)
        catalog_fetch(server, NULL, request->line, response, refresh_on_reply);
}

/* Returns NULL if it is not known how to ask this server for that list. */
static struct list_record *record_with_question(struct server *server, enum method list)
{
    struct list_record *record = record_of(server, list);

    if (!record->question && server->group->era == ERA_LEGACY)
        record_set_question(record, compose_request(method_name(list), NULL));
    if (!record->question)
        return NULL;
    record_find_key(server, record);
    return record;
}

static void refresh_soon(struct server *server, struct list_record *record)
{
    record->is_due = true;
    server->lists->due_at = LESSER(server->lists->due_at, clock_now() + REFRESH_DELAY_MS);
    peer_wake(&server->peer);
}

void catalog_note_change(struct server *server, enum method change)
{
    for (const struct list_kind *kind = list_kinds; kind < list_kinds + LIST_KINDS; kind++) {
        if (kind->changed != change || record_of(server, kind->list)->is_due ||
            record_of(server, kind->list)->refreshes > REFRESHES_MAX)
            continue;
        struct list_record *record = record_with_question(server, kind->list);

        if (!record || (server->has_had_call && !record->known.hex[0]))
            catalog_end(server->peer.router, kind->list);
        if (!record)
            continue;
        cache_remove_all(record->key.hex);
        record_close(record);
        if (++record->refreshes <= REFRESHES_MAX)
            refresh_soon(server, record);
    }
}

void catalog_note_roots(struct server *server)
{
    for (size_t i = 0; server->lists && catalog_needs_roots(server->group) && i < LIST_KINDS; i++)
        if (server->lists->lists[i].question)
            refresh_soon(server, &server->lists->lists[i]);
}

static void record_refresh(struct server *server, struct list_record *record)
{
    if (!record->known.hex[0])
        return;
    record->is_checked = true;
    catalog_fetch(server, NULL, record->question, NULL, refresh_on_reply);
}

void catalog_check(struct server *server, uint64_t fetched)
{
    for (const struct list_kind *kind = list_kinds; kind < list_kinds + LIST_KINDS; kind++) {
        if (fetched & METHOD_BIT(kind->list) || record_of(server, kind->list)->question)
            continue;
        struct list_record *record = record_with_question(server, kind->list);
        if (record)
            record_refresh(server, record);
    }
}

int64_t catalog_review(struct server *server)
{
    struct server_lists *lists = server->lists;

    if (!lists || server->state != SERVER_READY)
        return NEVER;
    if (clock_now() < lists->due_at)
        return lists->due_at;
    lists->due_at = NEVER;
    for (struct list_record *record = lists->lists; record < lists->lists + LIST_KINDS; record++) {
        if (record->is_due)
            record_refresh(server, record);
        record->is_due = false;
    }
    return NEVER;
}

void catalog_forget_server(struct server *server)
{
    for (size_t i = 0; server->lists && i < LIST_KINDS; i++) {
        record_close(&server->lists->lists[i]);
        free(server->lists->lists[i].question);
    }
    free(server->lists);
}
