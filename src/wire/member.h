/* The members of a parsed object, which may be missing, or of the wrong type. */
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <string.h>

static inline const char *member_string(const json_t *object, const char *key)
{
    const char *string = json_string_value(json_object_get(object, key));

    return string ? string : "";
}

static inline long long member_number(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

static inline bool member_is_true(const json_t *object, const char *key)
{
    return json_is_true(json_object_get(object, key));
}

static inline bool member_is(const json_t *object, const char *key, const char *text)
{
    return strcmp(member_string(object, key), text) == 0;
}

/* Whether it is an array that has the text. */
static inline bool member_lists(const json_t *object, const char *key, const char *text)
{
    const json_t *list = json_object_get(object, key);

    for (size_t i = 0; i < json_array_size(list); i++) {
        const char *item = json_string_value(json_array_get(list, i));

        if (item && strcmp(item, text) == 0)
            return true;
    }
    return false;
}

/* A member that is an object. It is made, empty, if it is missing. */
static inline json_t *member_open(json_t *object, const char *key)
{
    if (!json_object_get(object, key))
        json_object_set_new_nocheck(object, key, json_object());
    return json_object_get(object, key);
}

/* For an object that serves as a set. Returns false if the key was in it already. */
static inline bool set_add(json_t *set, const char *key)
{
    return !json_object_get(set, key) && json_object_set_new_nocheck(set, key, json_true()) == 0;
}
