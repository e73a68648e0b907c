/* JSON values as the bytes they came in, and how to compare them without parsing a message. */
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* Bytes that someone else owns. Absent text has no data. */
struct text {
    const char *data;
    size_t len;
};

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define TEXT(literal) ((struct text){(literal), sizeof(literal) - 1})

enum {
    VALUE_MAX = 1024 + 2, /* the longest id or token, with its quotes */
    VALUE_SCRATCH = VALUE_MAX + 32,
};

/* Keys and ids are short, and comparing them in words is much quicker than a call to memcmp. */
static inline bool text_equal(struct text a, struct text b)
{
    size_t len = a.len;

    if (len != b.len)
        return false;
    if (len > 16)
        return memcmp(a.data, b.data, len) == 0;
    if (len >= 8)
        return memcmp(a.data, b.data, 8) == 0 && memcmp(a.data + len - 8, b.data + len - 8, 8) == 0;
    if (len >= 4)
        return memcmp(a.data, b.data, 4) == 0 && memcmp(a.data + len - 4, b.data + len - 4, 4) == 0;
    return !len || (a.data[0] == b.data[0] && a.data[len / 2] == b.data[len / 2] &&
                    a.data[len - 1] == b.data[len - 1]);
}

/* Copies the bytes to a place with room for them, in words too, and returns the copy. */
static inline struct text text_copy(char *place, struct text text)
{
    size_t len = text.len;

    if (len > 16) {
        memcpy(place, text.data, len);
    } else if (len >= 8) {
        memcpy(place, text.data, 8);
        memcpy(place + len - 8, text.data + len - 8, 8);
    } else if (len >= 4) {
        memcpy(place, text.data, 4);
        memcpy(place + len - 4, text.data + len - 4, 4);
    } else if (len) {
        place[0] = text.data[0];
        place[len / 2] = text.data[len / 2];
        place[len - 1] = text.data[len - 1];
    }
    return (struct text){place, len};
}

/* Writes a number's digits at a place with room for them, with less work than printf(). */
struct text text_of_number(char *place, uint64_t number);

static inline bool byte_is_digit(char byte)
{
    return byte >= '0' && byte <= '9';
}

static inline bool value_is_string(struct text value)
{
    return value.len >= 2 && value.data[0] == '"';
}

static inline bool value_is_object(struct text value)
{
    return value.len && value.data[0] == '{';
}

static inline bool value_is_array(struct text value)
{
    return value.len && value.data[0] == '[';
}

bool value_is_number(struct text value);
/* Whether a value can be an id or a token: a string or a number, and not too long. */
bool value_is_id(struct text value);
/* The same, for a value that is known to be valid JSON. */
bool value_fits_id(struct text value);
/* Whether every backslash in a string starts a valid escape. */
bool value_escapes_are_valid(struct text string);

/* A string of any length with its quotes, but no escapes. `scratch` has room for `value.len`. */
struct text value_unescape(struct text value, char *scratch);

/*
 * One spelling for all that mean the same: strings without escapes, numbers without fraction or
 * exponent where they can be. The result is the value itself, or is in `scratch`. Values longer
 * than VALUE_MAX stay as they are.
 */
struct text value_canonical(struct text value, char scratch[VALUE_SCRATCH]);
bool value_equal_canonical(struct text a, struct text b);

static inline bool value_equal(struct text a, struct text b)
{
    return text_equal(a, b) || value_equal_canonical(a, b);
}

/* Parses a small value. NULL if it is absent, large, or beyond jansson. All numbers are reals. */
json_t *value_parse(struct text value);
/*
 * Parses an object or array of any size. JavaScript cuts strings in the middle of a character, and
 * jansson refuses the lone surrogate that is left, so here that becomes U+FFFD.
 */
json_t *value_load(struct text text, size_t flags, json_error_t *fault);
/* The `name` in an object, cut short and safe to show, as a new string. */
char *value_name(struct text object);
/* A JSON string of any bytes, with those that are unsafe to show escaped. */
json_t *value_of_string(const char *string);

/* Returns the end of what it wrote. A lone surrogate is written like any other character. */
char *utf8_put(char *out, uint32_t code);
