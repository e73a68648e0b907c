#include "router/feature/catalog.h"

#include <stdlib.h>

#include "os/cache.h"
#include "os/log.h"
#include "wire/probe.h"
#include "wire/scan/scan.h"

enum {
    FRESH_MS = 24 * 60 * 60 * 1000,
    /* A key starts with these and its list's, so that entries can be ended. */
    DEFINITION_DIGITS = 12,
};

/* The entry that a client is paging through. */
struct catalog_pages {
    enum method method;
    char *data;
    size_t len, offset;
    struct digest cursor; /* which asks for the line at `offset` */
};

static struct digest key_prefix(const struct router *router, enum method method)
{
    struct digest prefix = router->settings.catalog;

    prefix.hex[DEFINITION_DIGITS] =
        method_has(method, TRAIT_LIST) ? (char)('0' + (list_kind_of(method) - list_kinds)) : 'f';
    prefix.hex[DEFINITION_DIGITS + (method != METHOD_OTHER)] = '\0';
    return prefix;
}

struct digest catalog_key(const struct group *group, const struct message *question,
                          struct digest code, const struct digest *roots)
{
    bool is_modern = message_is_modern(question) && question->method != METHOD_INITIALIZE;
    struct profile profile = is_modern ? profile_of(question) : group->profile;
    struct digester digester;

    digest_start(&digester);
    digest_add_string(&digester, group->router->settings.catalog.hex);
    digest_add_string(&digester, code.hex);
    digest_add(&digester, &group->uid, sizeof group->uid);
    digest_add_string(&digester, is_modern ? "modern" : "legacy");
    digest_add_string(&digester, profile.version.hex);
    digest_add_string(&digester, profile.capabilities.hex);
    digest_add_string(&digester, roots ? roots->hex : "no roots");
    digest_add_string(&digester, method_name(question->method));

    struct digest key = digest_finish(&digester);
    memcpy(key.hex, key_prefix(group->router, question->method).hex, DEFINITION_DIGITS + 1);
    return key;
}

bool catalog_needs_roots(const struct group *group)
{
    return group->era == ERA_LEGACY && group->profile.has_roots &&
           group->router->catalog.habits & HABIT_ASKS_FOR_ROOTS;
}

/* That a server lacks a method, or refuses probes, is worth knowing too. Other errors are not. */
bool catalog_would_keep(const struct message *question, const struct message *response)
{
    if (question->method == METHOD_INITIALIZE)
        return message_has(response, FIELD_VERSION);
    if (message_has(response, FIELD_RESULT))
        return question->method == METHOD_DISCOVER || message_has(response, FIELD_ITEMS);
    if (question->method == METHOD_DISCOVER)
        return probe_judge(response) == PROBE_LEGACY;
    return response_code(response) == CODE_NO_METHOD;
}

/* Without its id, the same response is the same entry, which need not be written again. */
struct message *catalog_line(const struct message *response)
{
    return compose_edited(response, &(struct edit){FIELD_ID, TEXT("0")}, 1);
}

static struct digest digest_extend(struct digest before, struct text more)
{
    struct digester digester;

    digest_start(&digester);
    digest_add_string(&digester, before.hex);
    digest_add(&digester, more.data, more.len);
    return digest_finish(&digester);
}

/* A list that the server does not have counts as an empty one. */
struct digest catalog_digest_page(struct digest before, const struct message *page)
{
    struct text items = message_field(page, FIELD_ITEMS);

    return digest_extend(before, items.data ? items : TEXT("[]"));
}

struct digest catalog_digest_cursor(struct text cursor)
{
    char scratch[VALUE_SCRATCH];

    cursor = value_is_string(cursor) ? value_canonical(cursor, scratch) : TEXT("");
    return digest_extend((struct digest){{0}}, cursor);
}

static struct text pages_next_line(struct catalog_pages *pages)
{
    const char *start = pages->data + pages->offset;
    const char *end = memchr(start, '\n', pages->len - pages->offset);
    struct text line = {start, end ? (size_t)(end + 1 - start) : pages->len - pages->offset};

    pages->offset += line.len;
    return line;
}

struct digest catalog_digest_entry(struct digest key)
{
    struct catalog_pages pages = {0};
    struct digest digest = {{0}};
    struct error unused;
    int64_t age;

    pages.data = cache_read(key.hex, &pages.len, &age, &unused);
    while (pages.data && pages.offset < pages.len) {
        struct message *page = scan_text(pages_next_line(&pages));

        digest = catalog_digest_page(digest, page);
        free(page);
    }
    free(pages.data);
    return digest;
}

/* The scanner does not check all of a nested value's grammar, so jansson has a look too. */
static struct message *line_parse(const struct message *question, struct text line)
{
    struct message *response = scan_text(line);
    json_auto_t *whole = value_load(line, JSON_DECODE_INT_AS_REAL, NULL);

    if (whole && response->kind == MESSAGE_RESPONSE && catalog_would_keep(question, response))
        return response;
    free(response);
    return NULL;
}

static void catalog_note_fault(struct router *router, struct digest key, const char *problem)
{
    free(router->catalog.fault);
    router->catalog.fault =
        mem_format("the catalog entry %s.json in the cache is ignored: %s", key.hex, problem);
    log_warning("%s", router->catalog.fault);
}

void catalog_forget_client(struct client *client)
{
    if (client->pages)
        free(client->pages->data);
    free(client->pages);
    client->pages = NULL;
}

static struct digest client_key(const struct client *client, const struct message *question)
{
    bool has_roots = method_has(question->method, TRAIT_LIST) && catalog_needs_roots(client->group);

    return catalog_key(client->group, question, source_stamp(client->peer.router->source),
                       has_roots ? &client->roots.uris : NULL);
}

static bool pages_open(struct client *client, const struct message *question, bool must_be_fresh)
{
    struct catalog_pages pages = {.method = question->method,
                                  .cursor = catalog_digest_cursor((struct text){0})};
    struct digest key = client_key(client, question);
    struct error error;
    int64_t age;

    catalog_forget_client(client);
    pages.data = cache_read(key.hex, &pages.len, &age, &error);
    if (!pages.data && error.text[0])
        catalog_note_fault(client->peer.router, key, error.text);
    if (!pages.data || (must_be_fresh && (age < 0 || age >= FRESH_MS))) {
        free(pages.data);
        return false;
    }
    client->pages = memcpy(mem_alloc(sizeof pages), &pages, sizeof pages);
    return true;
}

/* Reads on to the page that the question asks for, which is usually the next. */
static struct message *pages_find(struct client *client, const struct message *question,
                                  struct digest cursor)
{
    struct catalog_pages *pages = client->pages;

    do {
        bool is_wanted = digest_equal(pages->cursor, cursor);
        struct message *page = line_parse(question, pages_next_line(pages));

        if (!page) {
            catalog_note_fault(client->peer.router, client_key(client, question), "it is damaged");
            pages->offset = pages->len;
            return NULL;
        }
        pages->cursor = catalog_digest_cursor(message_field(page, FIELD_NEXT_CURSOR));
        if (is_wanted)
            return page;
        free(page);
    } while (pages->offset < pages->len);
    return NULL;
}

struct message *catalog_find(struct client *client, const struct message *question,
                             bool must_be_fresh)
{
    /* An answer from the catalog must not be cached again by the client. */
    static const struct edit uncached[] = {{FIELD_TTL, {"0", 1}},
                                           {FIELD_CACHE_SCOPE, {"\"private\"", 9}}};
    const struct catalog_pages *pages = client->pages;

    if (!catalog_wants(client->peer.router, question->method))
        return NULL;
    struct digest cursor = catalog_digest_cursor(message_field(question, FIELD_CURSOR));
    bool goes_on =
        pages && pages->method == question->method && digest_equal(pages->cursor, cursor);
    if (!goes_on && !pages_open(client, question, must_be_fresh))
        return NULL;
    struct message *page = pages_find(client, question, cursor);
    struct message *found = page ? compose_edited(page, uncached, COUNT(uncached)) : NULL;
    if (client->pages->offset == client->pages->len)
        catalog_forget_client(client);
    free(page);
    return found;
}

void catalog_end(const struct router *router, enum method list)
{
    if (router->settings.is_lazy)
        cache_remove_all(key_prefix(router, list).hex);
}

/* They have no definition's prefix, and so outlast its entries. */
static struct digest habits_key(const struct router *router, struct digest code)
{
    return digest_extend(router->settings.catalog, (struct text){code.hex, strlen(code.hex)});
}

void catalog_load_habits(struct router *router, struct digest code)
{
    struct error unused;
    size_t len;
    int64_t age;
    char *data = cache_read(habits_key(router, code).hex, &len, &age, &unused);
    json_t *habits = data ? value_parse((struct text){data, len}) : NULL;
    double bits = json_number_value(habits);

    router->catalog.habits = bits > 0 && bits <= UINT8_MAX ? (unsigned)bits : 0;
    json_decref(habits);
    free(data);
}

void catalog_add_habit(const struct server *server, enum habit habit)
{
    struct router *router = server->peer.router;
    char digits[24];

    if (router->catalog.habits & habit)
        return;
    catalog_load_habits(router, server->code);
    router->catalog.habits |= habit;
    struct text bits = text_of_number(digits, router->catalog.habits);
    cache_write(habits_key(router, server->code).hex, bits.data, bits.len);
}
