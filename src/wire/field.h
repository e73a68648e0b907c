/* The members of a message that routing needs, and the keys that they go by. */
#pragma once

#include <stdint.h>

#include "wire/value.h"

#define META_KEY(name) "io.modelcontextprotocol/" name

/* "The body" is `params` or `result`. */
enum field {
    /* At the top. */
    FIELD_JSONRPC,
    FIELD_ID,
    FIELD_METHOD,
    FIELD_PARAMS,
    FIELD_RESULT,
    FIELD_ERROR,
    /* In the body. */
    FIELD_META,
    FIELD_REQUEST_ID,
    FIELD_PROGRESS_TOKEN,
    FIELD_URI,
    FIELD_LEVEL,
    FIELD_TASK_ID,
    FIELD_TASK,
    FIELD_ELICITATION_ID,
    FIELD_VERSION,
    FIELD_CAPABILITIES,
    /* In the body's `_meta`. */
    FIELD_META_TOKEN,
    FIELD_META_SUBSCRIPTION,
    FIELD_META_VERSION,
    FIELD_META_CAPABILITIES,
    FIELD_META_LEVEL,
    FIELD_META_TASK,
    /* The `taskId` in the body's `task`, and in the related task of `_meta`. */
    FIELD_NEW_TASK_ID,
    FIELD_RELATED_TASK_ID,
    /* From here on they do not decide a route, so one that is given twice is no fault. */
    FIELD_CLIENT_INFO,
    FIELD_NAME, /* of a tool or prompt */
    FIELD_CURSOR,
    FIELD_NEXT_CURSOR,
    FIELD_ITEMS, /* of any of the lists */
    FIELD_TTL,
    FIELD_CACHE_SCOPE,
    FIELD_SUPPORTED_VERSIONS,
    FIELD_SERVER_INFO,
    /* What `call` needs of a tool's result, which may be too large to parse whole. */
    FIELD_RESULT_TYPE,
    FIELD_IS_ERROR,
    FIELD_CONTENT,
    FIELD_STRUCTURED,
    FIELD_COUNT,
    FIELD_NONE = FIELD_COUNT,
};

_Static_assert(FIELD_COUNT <= 64, "each field has a bit in a uint64_t");

#define FIELD_BIT(field) (UINT64_C(1) << (field))

static inline bool field_decides_route(enum field field)
{
    return field < FIELD_CLIENT_INFO;
}

/* The objects that hold fields. */
enum scope {
    SCOPE_NONE,
    SCOPE_MESSAGE,
    SCOPE_BODY,
    SCOPE_META,
    SCOPE_TASK,
    SCOPE_RELATED_TASK,
};

struct field_key {
    uint8_t scope, field, len;
    char name[61]; /* with its quotes */
};

extern const struct field_key field_keys[];

/* An open hash table of places in `field_keys`, counted from 1. Most keys are not in it. */
extern uint8_t field_places[UINT8_MAX + 1];

/* Fills that table. */
void fields_index(void);

static inline uint8_t field_hash(enum scope scope, struct text key)
{
    return (uint8_t)(key.len * 29 + (size_t)key.data[1] * 3 + scope);
}

/* The field that a key stands for. The key has its quotes, so two bytes, and no escapes. */
static inline enum field field_find(enum scope scope, struct text key)
{
    for (uint8_t hash = field_hash(scope, key); field_places[hash]; hash++) {
        const struct field_key *known = &field_keys[field_places[hash] - (size_t)1];

        if (known->scope == scope && text_equal(key, (struct text){known->name, known->len}))
            return known->field;
    }
    return FIELD_NONE;
}

/* The same for a key that may have escapes. */
enum field field_find_escaped(enum scope scope, struct text key);

/* Which object a field is, if it is one that holds fields. */
static inline enum scope field_scope(enum field field)
{
    if (field == FIELD_PARAMS || field == FIELD_RESULT)
        return SCOPE_BODY;
    if (field == FIELD_META)
        return SCOPE_META;
    if (field == FIELD_META_TASK)
        return SCOPE_RELATED_TASK;
    return field == FIELD_TASK ? SCOPE_TASK : SCOPE_NONE;
}
