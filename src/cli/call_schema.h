/*
 * As much of a tool's JSON Schema as `call` needs to type and describe arguments. It validates
 * nothing; the server does. `root` is the whole schema, into which references point.
 */
#pragma once

#include "cli/print.h"

enum {
    TYPE_STRING = 1 << 0,
    TYPE_INTEGER = 1 << 1,
    TYPE_FRACTION = 1 << 2,
    TYPE_BOOLEAN = 1 << 3,
    TYPE_ARRAY = 1 << 4,
    TYPE_OBJECT = 1 << 5,
    TYPE_NULL = 1 << 6,
    TYPE_ANY = (1 << 7) - 1,
};

/* The bit for a value's type. */
unsigned type_of_value(const json_t *value);
/* Such as "number or null". */
struct cell types_describe(unsigned types);

/* The types that a schema allows. One that is NULL, or cannot be followed, allows any. */
unsigned schema_types(json_t *root, json_t *schema);
/* The first such keyword in a schema, in what it refers to, or in its alternatives; or NULL. */
json_t *schema_find(json_t *root, json_t *schema, const char *keyword);
/* The schema of each parameter by its name, as a new object. */
json_t *schema_parameters(json_t *root);
/* A new schema for the arguments of a prompt, which are all strings. */
json_t *schema_of_prompt(const json_t *prompt);
