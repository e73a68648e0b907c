/* A table whose columns are as wide as their cells, and are cut where the screen is too narrow. */
#pragma once

#include "cli/print.h"

enum column_kind {
    COLUMN_NUMBER, /* stands at the right, like the next two */
    COLUMN_SIZE,
    COLUMN_TIME,
    COLUMN_WORD,
    COLUMN_STATE, /* in the colour of its word */
    COLUMN_TEXT,  /* loses its end; no kind before this one is cut */
    COLUMN_PATH,  /* loses its start */
    COLUMN_LIST,  /* loses its last items, and says how many */
};

/* Ended by one with no heading. */
struct column {
    const char *heading;
    const char *key; /* of the member that it shows, or a dash if that is missing or empty */
    enum column_kind kind;
    size_t claim; /* the width that it keeps while others have more than theirs */
};

/* A path without as much of its start as does not fit. */
struct cell path_cut(const char *path, size_t width);

/* For summing: the row that an object has for a name. It is made, with that `name`, if need be. */
json_t *rows_open(json_t *rows, const char *name);
void row_add(json_t *row, const char *key, long long more);
/* Takes over such an object, and gives an array: by a number, highest first, and then by name. */
json_t *rows_sort(json_t *rows, const char *number_key);

/* `rows` is an array of objects. */
void table_print(const struct column *columns, const json_t *rows);
