/* Where the values that make up commands stand in the bytes of their file. */
#pragma once

#include <jansson.h>
#include <stdbool.h>

/* How a table or array of TOML came to be, which decides what may still be added to it. */
enum origin {
    ORIGIN_VALUE,   /* written out after "=": nothing */
    ORIGIN_IMPLIED, /* the a of [a.b]: its own header, too */
    ORIGIN_HEADER,
    ORIGIN_DOTTED, /* the a of a.b = 1: more such keys */
    ORIGIN_TABLES, /* the array of [[a]] */
};

struct extent {
    enum origin origin; /* any but ORIGIN_VALUE stands in no one place, and has only this */
    size_t start, end;
    size_t comma;      /* of an item: the comma after it, or 0 */
    size_t key;        /* of a member: the last part of its key */
    size_t dotted_key; /* in TOML, where the whole key starts; else the same as `key` */
    bool has_own_line; /* in TOML, outside an inline table: a line end follows, not a comma */
};

struct extents {
    struct extent_record *records;
};

/* Whether the value of a member, and its items, get extents. */
bool extents_cover(const char *key);

/* Values are told apart by address, so true, false and null cannot have an extent. */
void extents_set(struct extents *extents, const json_t *value, struct extent extent);
const struct extent *extents_get(const struct extents *extents, const json_t *value);
void extents_clear(struct extents *extents);
