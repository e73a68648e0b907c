#include "router/feature/listen_filter.h"

#include <stdlib.h>

#include "wire/member.h"
#include "wire/uri.h"

#define RESOURCES "resourceSubscriptions"

static json_t *filter_parse(const struct message *message)
{
    json_auto_t *params = value_parse(message_field(message, FIELD_PARAMS));

    return json_incref(json_object_get(params, "notifications"));
}

/* The `list_changed` methods that a filter asks for. */
static uint64_t filter_changes(const json_t *filter)
{
    uint64_t changes = 0;

    for (const struct list_kind *kind = list_kinds; kind < list_kinds + LIST_KINDS; kind++)
        if (member_is_true(filter, kind->filter))
            changes |= METHOD_BIT(kind->changed);
    return changes;
}

/* Takes over the filter, and returns it. */
static json_t *filter_add_changes(json_t *filter, uint64_t changes)
{
    for (const struct list_kind *kind = list_kinds; kind < list_kinds + LIST_KINDS; kind++)
        if (changes & METHOD_BIT(kind->changed))
            json_object_set_new(filter, kind->filter, json_true());
    return filter;
}

/* The key of a URI among a listen's resources, as a new string. */
static char *uri_key(struct text uri)
{
    char scratch[URI_SCRATCH];

    uri = uri_normalize(uri, scratch);
    return mem_format("%.*s", (int)uri.len, uri.data);
}

/* Maps the key of each URI in a filter to the URI. With `within`, only keys that it has too. */
static json_t *resources_read(const json_t *filter, const json_t *within)
{
    const json_t *uris = json_object_get(filter, RESOURCES);
    json_t *resources = json_object();

    for (size_t i = 0; i < json_array_size(uris); i++) {
        char *text = json_dumps(json_array_get(uris, i), JSON_ENCODE_ANY);
        char *key = uri_key((struct text){text, strlen(text)});

        if (!within || json_object_get(within, key))
            json_object_set_nocheck(resources, key, json_array_get(uris, i));
        free(key);
        free(text);
    }
    return resources;
}

void listen_filter_set(struct request *listen, const struct message *acknowledgement)
{
    json_t *asked = filter_parse(listen->line);
    json_t *granted = filter_parse(acknowledgement);
    json_t *granted_resources = resources_read(granted, NULL);

    listen->changes = filter_changes(asked) & filter_changes(granted);
    json_decref(listen->resources);
    listen->resources = resources_read(asked, granted_resources);
    json_decref(granted_resources);
    json_decref(granted);
    json_decref(asked);
}

uint64_t listen_changes_offered(const struct message *result)
{
    json_t *offered = value_parse(message_field(result, FIELD_CAPABILITIES));
    uint64_t changes = 0;

    for (const struct list_kind *kind = list_kinds; kind < list_kinds + LIST_KINDS; kind++)
        if (member_is_true(json_object_get(offered, kind->capability), "listChanged"))
            changes |= METHOD_BIT(kind->changed);
    json_decref(offered);
    return changes;
}

bool listen_is_for_lists(const struct message *listen)
{
    json_auto_t *filter = filter_parse(listen);
    const char *key;
    const json_t *value;

    for (const struct list_kind *kind = list_kinds; kind < list_kinds + LIST_KINDS; kind++)
        json_object_del(filter, kind->filter);
    json_object_foreach (filter, key, value)
        if (!json_is_false(value) && !(json_is_array(value) && !json_array_size(value)))
            return false;
    return json_is_object(filter);
}

void listen_acknowledge(struct request *listen, const struct message *discovery)
{
    json_t *asked = filter_parse(listen->line);

    listen->changes = filter_changes(asked) & listen_changes_offered(discovery);
    listen->resources = json_object();
    json_decref(asked);
    json_t *params =
        json_pack("{s:o, s:o}", "notifications", filter_add_changes(json_object(), listen->changes),
                  "_meta", compose_stream_meta());
    listen_tell(listen, compose_notification(method_name(METHOD_ACKNOWLEDGED), params));
}

bool listen_wants(const struct request *listen, enum method method, struct text uri)
{
    if (method != METHOD_UPDATED)
        return listen->changes & METHOD_BIT(method);
    char *key = uri_key(uri);
    bool wants = json_object_get(listen->resources, key) != NULL;
    free(key);
    return wants;
}

struct message *listen_compose_union(const struct peer *server)
{
    uint64_t changes = server ? 0 : UINT64_MAX;
    json_t *resources = json_object();
    json_t *uris = json_array();
    const char *key;
    json_t *uri;

    for (const struct request *each = server ? server->owed : NULL; each; each = each->next) {
        if (request_is_listen(each) && each->resources) {
            changes |= each->changes;
            json_object_update(resources, each->resources);
        }
    }
    json_object_foreach (resources, key, uri)
        json_array_append(uris, uri);
    json_t *filter = filter_add_changes(json_pack("{s:o}", RESOURCES, uris), changes);
    json_decref(resources);
    return compose_request(
        method_name(METHOD_LISTEN),
        json_pack("{s:o, s:o}", "notifications", filter, "_meta", compose_envelope()));
}

void listen_tell(const struct request *listen, struct message *message)
{
    request_tell(listen, message);
    free(message);
}

void listen_tell_change(const struct request *listen, enum method method, struct text uri)
{
    struct message *blank = compose_notification(
        method_name(method), json_pack("{s:o*, s:o}", "uri", uri.len ? json_null() : NULL, "_meta",
                                       compose_stream_meta()));

    listen_tell(listen, compose_edited(blank, &(struct edit){FIELD_URI, uri}, 1));
    free(blank);
}

void listen_tell_changes(const struct request *listen)
{
    for (enum method method = 0; method < METHOD_COUNT; method++)
        if (listen->changes & METHOD_BIT(method))
            listen_tell_change(listen, method, (struct text){0});
}
