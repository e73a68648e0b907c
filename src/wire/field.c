#include "wire/field.h"

#include "os/mem.h"

#define QUOTED(name) sizeof(name) + 1, "\"" name "\""

const struct field_key field_keys[] = {
    {SCOPE_MESSAGE, FIELD_JSONRPC, QUOTED("jsonrpc")},
    {SCOPE_MESSAGE, FIELD_ID, QUOTED("id")},
    {SCOPE_MESSAGE, FIELD_METHOD, QUOTED("method")},
    {SCOPE_MESSAGE, FIELD_PARAMS, QUOTED("params")},
    {SCOPE_MESSAGE, FIELD_RESULT, QUOTED("result")},
    {SCOPE_MESSAGE, FIELD_ERROR, QUOTED("error")},
    {SCOPE_BODY, FIELD_META, QUOTED("_meta")},
    {SCOPE_BODY, FIELD_PROGRESS_TOKEN, QUOTED("progressToken")},
    {SCOPE_BODY, FIELD_REQUEST_ID, QUOTED("requestId")},
    {SCOPE_BODY, FIELD_URI, QUOTED("uri")},
    {SCOPE_BODY, FIELD_LEVEL, QUOTED("level")},
    {SCOPE_BODY, FIELD_TASK_ID, QUOTED("taskId")},
    {SCOPE_BODY, FIELD_TASK, QUOTED("task")},
    {SCOPE_BODY, FIELD_ELICITATION_ID, QUOTED("elicitationId")},
    {SCOPE_BODY, FIELD_VERSION, QUOTED("protocolVersion")},
    {SCOPE_BODY, FIELD_CAPABILITIES, QUOTED("capabilities")},
    {SCOPE_BODY, FIELD_CLIENT_INFO, QUOTED("clientInfo")},
    {SCOPE_BODY, FIELD_SERVER_INFO, QUOTED("serverInfo")},
    {SCOPE_BODY, FIELD_NAME, QUOTED("name")},
    {SCOPE_BODY, FIELD_CURSOR, QUOTED("cursor")},
    {SCOPE_BODY, FIELD_NEXT_CURSOR, QUOTED("nextCursor")},
    {SCOPE_BODY, FIELD_ITEMS, QUOTED("tools")},
    {SCOPE_BODY, FIELD_ITEMS, QUOTED("prompts")},
    {SCOPE_BODY, FIELD_ITEMS, QUOTED("resources")},
    {SCOPE_BODY, FIELD_ITEMS, QUOTED("resourceTemplates")},
    {SCOPE_BODY, FIELD_TTL, QUOTED("ttlMs")},
    {SCOPE_BODY, FIELD_CACHE_SCOPE, QUOTED("cacheScope")},
    {SCOPE_BODY, FIELD_SUPPORTED_VERSIONS, QUOTED("supportedVersions")},
    {SCOPE_BODY, FIELD_RESULT_TYPE, QUOTED("resultType")},
    {SCOPE_BODY, FIELD_IS_ERROR, QUOTED("isError")},
    {SCOPE_BODY, FIELD_CONTENT, QUOTED("content")},
    {SCOPE_BODY, FIELD_STRUCTURED, QUOTED("structuredContent")},
    {SCOPE_META, FIELD_META_TOKEN, QUOTED("progressToken")},
    {SCOPE_META, FIELD_META_VERSION, QUOTED(META_KEY("protocolVersion"))},
    {SCOPE_META, FIELD_META_CAPABILITIES, QUOTED(META_KEY("clientCapabilities"))},
    {SCOPE_META, FIELD_CLIENT_INFO, QUOTED(META_KEY("clientInfo"))},
    {SCOPE_META, FIELD_SERVER_INFO, QUOTED(META_KEY("serverInfo"))},
    {SCOPE_META, FIELD_META_SUBSCRIPTION, QUOTED(META_KEY("subscriptionId"))},
    {SCOPE_META, FIELD_META_LEVEL, QUOTED(META_KEY("logLevel"))},
    {SCOPE_META, FIELD_META_TASK, QUOTED(META_KEY("related-task"))},
    {SCOPE_TASK, FIELD_NEW_TASK_ID, QUOTED("taskId")},
    {SCOPE_RELATED_TASK, FIELD_RELATED_TASK_ID, QUOTED("taskId")},
};

uint8_t field_places[UINT8_MAX + 1];

void fields_index(void)
{
    for (size_t i = 0; i < COUNT(field_keys); i++) {
        const struct field_key *key = &field_keys[i];
        uint8_t hash = field_hash(key->scope, (struct text){key->name, key->len});

        while (field_places[hash] && field_places[hash] != i + 1)
            hash++;
        field_places[hash] = (uint8_t)(i + 1);
    }
}

__attribute__((noinline)) enum field field_find_escaped(enum scope scope, struct text key)
{
    char scratch[VALUE_SCRATCH];

    return field_find(scope, value_canonical(key, scratch));
}
