/* Saying messages, and hearing them against patterns. */
#include "harness.h"

#define JSON_ARGUMENT(name, format)                                                                \
    TEXT_ARGUMENT(name, format);                                                                   \
    text_requote(name)

static json_t *json_parse(const char *json)
{
    json_error_t error;
    json_t *value = json_loads(json, JSON_DECODE_ANY | JSON_ALLOW_NUL, &error);

    require(value, "%s: %.1000s", error.text, json);
    return value;
}

static bool value_matches(const json_t *value, json_t *pattern);

static bool object_matches(const json_t *value, json_t *pattern)
{
    const char *key = NULL;
    json_t *member = NULL;

    json_object_foreach (pattern, key, member) {
        if (!value_matches(json_object_get(value, key), member))
            return false;
    }
    return json_is_object(value);
}

static bool array_matches(const json_t *value, const json_t *pattern)
{
    for (size_t i = 0; i < json_array_size(pattern); i++) {
        if (!value_matches(json_array_get(value, i), json_array_get(pattern, i)))
            return false;
    }
    return json_is_array(value) && json_array_size(value) == json_array_size(pattern);
}

static bool value_matches(const json_t *value, json_t *pattern)
{
    const char *string = json_is_string(pattern) ? json_string_value(pattern) : "";

    if (strcmp(string, "<any>") == 0)
        return value != NULL;
    if (strcmp(string, "<absent>") == 0)
        return value == NULL;
    if (string[0] == '~')
        return json_is_string(value) && strstr(json_string_value(value), string + 1);
    if (json_is_object(pattern))
        return object_matches(value, pattern);
    if (json_is_array(pattern))
        return array_matches(value, pattern);
    return json_equal(value, pattern);
}

bool json_matches(const json_t *value, const char *pattern, ...)
{
    JSON_ARGUMENT(wanted, pattern);

    return value_matches(value, json_parse(wanted));
}

void assert_json(const json_t *value, const char *pattern, ...)
{
    JSON_ARGUMENT(wanted, pattern);

    require(value_matches(value, json_parse(wanted)), "wanted %.1000s, got %.1500s", wanted,
            value ? json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY) : "nothing");
}

json_t *json_at(const json_t *value, const char *path)
{
    char *steps = text("%s", path);
    json_t *found = NULL;

    for (const char *step; (step = strsep(&steps, ".")); value = found)
        found = json_is_array(value) ? json_array_get(value, strtoul(step, NULL, 10))
                                     : json_object_get(value, step);
    return found;
}

char *json_text_at(const json_t *value, const char *path)
{
    const json_t *found = json_at(value, path);

    require(found, "no %s in %.1500s", path, json_dumps(value, JSON_COMPACT));
    return json_dumps(found, JSON_COMPACT | JSON_ENCODE_ANY);
}

void say_raw(struct peer *peer, const char *bytes, ...)
{
    JSON_ARGUMENT(said, bytes);
    size_t size = strlen(said);

    transcript_add("%s says  %.*s", peer->name, (int)strcspn(said, "\n"), said);
    peer_write(peer, said, size);
    free(said);
}

void say(struct peer *peer, const char *members, ...)
{
    JSON_ARGUMENT(said, members);

    say_raw(peer, "{'jsonrpc':'2.0',%s}\n", said);
    free(said);
}

void reply(struct peer *peer, const json_t *request, const char *result, ...)
{
    JSON_ARGUMENT(said, result);

    say(peer, "'id':%s,'result':%s", json_text_at(request, "id"), said);
    free(said);
}

static const char *hear_line(struct peer *peer, const char *wanted)
{
    const char *line = peer_read_line(peer);

    require(line, "%s wanted %.1000s, but heard the end", peer->name, wanted);
    return line;
}

static bool message_matches(const json_t *message, const char *members)
{
    return json_matches(message, "{'jsonrpc':'2.0'%s%s}", *members ? "," : "", members);
}

json_t *hear(struct peer *peer, const char *members, ...)
{
    JSON_ARGUMENT(wanted, members);
    json_t *message = json_parse(hear_line(peer, wanted));

    require(message_matches(message, wanted), "%s wanted %.1000s, but heard %.1500s", peer->name,
            wanted, peer->line);
    return message;
}

json_t *hear_eventually(struct peer *peer, const char *members, ...)
{
    JSON_ARGUMENT(wanted, members);

    for (;;) {
        json_t *message = json_parse(hear_line(peer, wanted));

        if (message_matches(message, wanted))
            return message;
        json_decref(message);
    }
}

void hear_raw(struct peer *peer, const char *bytes, ...)
{
    JSON_ARGUMENT(wanted, bytes);

    require(strcmp(hear_line(peer, wanted), wanted) == 0, "%s wanted %.1000s, but heard %.1000s",
            peer->name, wanted, peer->line);
    free(wanted);
}

json_t *hear_failure(struct peer *peer, const char *id, const char *reason)
{
    return hear(peer,
                "'id':%s,'error':{'code':-32603,'message':'<any>',"
                "'data':{'source':'mcp-sockd','reason':'%s'}}",
                id, reason);
}

void hear_end(struct peer *peer)
{
    require(!peer_read_line(peer), "%s wanted the end, but heard %.1500s", peer->name, peer->line);
}

void hear_nothing(struct peer *client, struct peer *server)
{
    say(client, "'id':'marker','method':'test/marker'");
    reply(server, hear(server, "'method':'test/marker'"), "{}");
    hear(client, "'id':'marker','result':{}");
}
