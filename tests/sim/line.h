/*
 * A line on a wire, as jansson reads it, so that nothing that judges the router uses its scanner.
 *
 * Two members of the payload, which the router never looks at, say what belongs together: each
 * request of a client or server has a `mark` of its own, and whatever answers, reports on or is
 * caused by a request has that mark as its `re`.
 */
#pragma once

#include <jansson.h>
#include <stdbool.h>

#define MCP_KEY(name) "io.modelcontextprotocol/" name

enum {
    UNMARKED = -1,
    ID_SIZE = 96,
};

struct line {
    json_t *json;       /* NULL if it is not JSON */
    const char *method; /* empty if it has none */
    const json_t *id;
    const json_t *body; /* `params`, `result` or `error` */
    const json_t *meta;
    int mark, re;
    bool is_request, is_response, is_error, is_modern;
    struct line *prev, *next; /* on its wire */
    size_t len;               /* with the LF */
    char text[];
};

/* Lasts until store_clear(). The text has no LF. */
struct line *line_new(const char *text, size_t len);

bool line_is(const struct line *line, const char *method);
const json_t *line_get(const struct line *line, const char *key);
const json_t *line_meta(const struct line *line, const char *key);
/* Whether it is a request during which a legacy server may ask something. */
bool line_is_call(const struct line *line);

struct id {
    char text[ID_SIZE];
};

/* A small value as JSON, or `null`. */
struct id id_of(const json_t *value);
/* The string, or an empty one. */
const char *string_of(const json_t *value);
