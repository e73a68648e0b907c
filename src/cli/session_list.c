#include "cli/session_list.h"

#include <stdlib.h>

#include "wire/compose.h"
#include "wire/member.h"

/* These end a list that goes on for ever. */
enum {
    PAGES_MAX = 100000,
    MEBIBYTES_MAX = 256,
};

struct listing {
    json_t *items;
    json_t *seen;   /* the JSON text of each item and cursor, as keys */
    json_t *cursor; /* of the next page, or NULL */
    size_t pages, bytes;
};

/* Returns true the first time that it is given a value. */
static bool listing_remember(struct listing *listing, const json_t *value)
{
    char *key = json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY);
    bool is_new = set_add(listing->seen, key);

    free(key);
    return is_new;
}

/* Returns false if the page has no new item, and leads to one that has been fetched. */
static bool listing_add_page(struct listing *listing, const json_t *items, json_t *cursor)
{
    size_t before = json_array_size(listing->items);

    for (size_t i = 0; i < json_array_size(items); i++)
        if (listing_remember(listing, json_array_get(items, i)))
            json_array_append(listing->items, json_array_get(items, i));
    if (!json_is_string(cursor))
        return true;
    if (listing_remember(listing, cursor) || json_array_size(listing->items) > before) {
        listing->cursor = json_incref(cursor);
        return true;
    }
    /* An empty cursor is a valid one, but some servers mean the end by it. */
    return !json_string_length(cursor);
}

static bool listing_fetch_page(struct listing *listing, struct session *session, enum method method)
{
    json_t *params = json_pack("{s:o*}", "cursor", listing->cursor);

    listing->cursor = NULL;
    const struct message *response = session_request(session, method, params, NULL);
    json_auto_t *result = response ? session_parse(session, FIELD_RESULT) : NULL;
    if (!result)
        return false;
    listing->pages++;
    listing->bytes += message_field(response, FIELD_RESULT).len;
    if (!listing_add_page(listing, json_object_get(result, list_kind_of(method)->items),
                          json_object_get(result, "nextCursor")))
        return FAIL(session->error, "%s repeats its cursor, so the list may be incomplete",
                    method_name(method));
    if (listing->cursor && (listing->pages >= PAGES_MAX || listing->bytes >> 20 >= MEBIBYTES_MAX))
        return FAIL(session->error, "%s has not ended within %d pages or %d MiB",
                    method_name(method), PAGES_MAX, MEBIBYTES_MAX);
    return true;
}

bool session_list(struct session *session, enum method method, json_t *items)
{
    bool is_templates = method == METHOD_TEMPLATES_LIST;
    const char *capability =
        list_kind_of(is_templates ? METHOD_RESOURCES_LIST : method)->capability;

    if (!json_object_get(session->capabilities, capability))
        return true;

    struct listing listing = {.items = items, .seen = json_object()};
    bool is_read;

    do
        is_read = listing_fetch_page(&listing, session, method);
    while (is_read && listing.cursor);
    json_decref(listing.cursor);
    json_decref(listing.seen);
    /* Many servers with resources lack the method for templates. */
    return is_read || (is_templates && session->response &&
                       response_code(session->response) == CODE_NO_METHOD);
}
