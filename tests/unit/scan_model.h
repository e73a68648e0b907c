/*
 * What the scanner and the splicer should make of a line, worked out with jansson and a loop over
 * single bytes. The fuzzer uses this too, so a check returns what is wrong, or NULL.
 */
#pragma once

#include "wire/message.h"

#define PLACE_TOP FIELD_NONE
#define PLACE_BODY FIELD_PARAMS

/* A field is the member `key` of the object that is the field `parent`. */
struct place {
    enum field field, parent;
    const char *key;
};

extern const struct place places[];
extern const size_t place_count;

/* Whether strings are closed, brackets matched and not too deep, and all bytes allowed. */
bool model_is_sound(struct text line);

/* Checks the message that was scanned from a line, which is given without its LF. */
const char *model_check(struct text line, const struct message *message);
