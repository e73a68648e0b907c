/* The records that `logs` has gathered, and their printing in order of time. */
#pragma once

#include <jansson.h>

#include "os/mem.h"
#include "wire/value.h"

enum record_type {
    RECORD_LOG,
    RECORD_CALL,
    RECORD_MESSAGE,
    RECORD_LOST,
    RECORD_NOTE,
};

/*
 * Where records come from: the `name` and `directory` of a daemon, or of the log of one that has
 * stopped. It lasts until records_clear().
 */
json_t *origin_of(const json_t *report);

/* `members` is a JSON object that starts with its "time". */
void records_add(const json_t *origin, enum record_type type, struct text members);
/* Takes over the object, and puts the time in front of its members. */
void records_add_new(const json_t *origin, enum record_type type, int64_t time, json_t *members);
/* A remark by `logs` itself. */
void records_add_note(const json_t *origin, const char *format, ...) PRINTF(2, 3);

/* Prints and forgets them. */
void records_print(bool as_json);
/* Once they have been printed. */
void records_clear(void);
