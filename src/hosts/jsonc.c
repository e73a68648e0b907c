#include "hosts/jsonc.h"

#include <stdlib.h>

#include "wire/value.h"

#define BLANKS " \t\r\n"

/* Goes through valid JSON beside the values that jansson made of it. */
struct walk {
    const char *data; /* the file */
    const char *bare; /* the copy: a comment is spaces, and a trailing comma is a tab */
    size_t at;
    struct extents *extents;
};

static size_t string_end(const char *text, size_t start)
{
    size_t at = start + 1;

    while (text[at += strcspn(text + at, "\"\\")] == '\\')
        at += text[at + 1] ? 2 : 1;
    return at + (text[at] == '"');
}

/* 0 if no whole comment starts here. */
static size_t comment_len(const char *text)
{
    if (text[0] != '/' || (text[1] != '/' && text[1] != '*'))
        return 0;
    if (text[1] == '/')
        return strcspn(text, "\r\n");
    const char *close = strstr(text + 2, "*/");
    return close ? (size_t)(close + 2 - text) : 0;
}

/* Stops at what cannot be JSON, a lone slash or a NUL, which is then for jansson to report. */
static void extras_blank(char *text, size_t at)
{
    size_t comma = 0; /* the last token, if that is a comma after a value */
    char last = '[';

    while (text[at += strspn(text + at, BLANKS)]) {
        size_t comment = comment_len(text + at);
        char token = text[at];

        for (size_t end = at + comment; at < end; at++)
            text[at] = text[at] == '\n' ? '\n' : ' ';
        if (comment)
            continue;
        if (token == '/')
            return;
        if (comma && (token == ']' || token == '}'))
            text[comma] = '\t';
        comma = token == ',' && !strchr("[{,:", last) ? at : 0;
        last = token;
        at = token == '"' ? string_end(text, at) : at + 1;
    }
}

static char walk_peek(struct walk *walk)
{
    walk->at += strspn(walk->bare + walk->at, BLANKS);
    return walk->bare[walk->at];
}

/* Passes the comma after a value, and returns its place, or 0 if there is none. */
static size_t walk_comma(struct walk *walk)
{
    size_t at = walk->at;

    if (walk_peek(walk) == ',')
        return walk->at++;
    for (; at < walk->at; at++)
        if (walk->bare[at] == '\t' && walk->data[at] == ',')
            return at;
    return 0;
}

static json_t *walk_key(struct walk *walk, struct extent *extent)
{
    extent->key = extent->dotted_key = walk->at;
    extent->key_end = walk->at = string_end(walk->bare, walk->at);
    struct text key = {walk->bare + extent->key, extent->key_end - extent->key};
    walk_peek(walk);
    walk->at++;
    return memchr(key.data, '\\', key.len) ? value_load(key, JSON_DECODE_ANY, NULL)
                                           : json_stringn_nocheck(key.data + 1, key.len - 2);
}

/* Of two members with one key the later counts, and its extents take the place of the earlier's. */
static void walk_value(struct walk *walk, const json_t *value, struct extent extent,
                       bool is_covered)
{
    char first = walk_peek(walk);

    extent.start = walk->at++;
    if (first == '{') {
        while (walk_peek(walk) != '}') {
            struct extent member = {0};
            json_t *key = walk_key(walk, &member);
            const char *name = json_string_value(key);

            walk_value(walk, json_object_get(value, name), member, extents_cover(name));
            json_decref(key);
        }
        walk->at++;
    } else if (first == '[') {
        for (size_t i = 0; walk_peek(walk) != ']'; i++)
            walk_value(walk, json_array_get(value, i), (struct extent){0}, is_covered);
        walk->at++;
    } else if (first == '"') {
        walk->at = string_end(walk->bare, extent.start);
    } else {
        walk->at += strcspn(walk->bare + walk->at, BLANKS ",]}");
    }
    extent.end = walk->at;
    extent.comma = walk_comma(walk);
    if (is_covered && value)
        extents_set(walk->extents, value, extent);
}

/* jansson's text goes on to quote the input, which may be a secret. */
static void fault_describe(const json_error_t *fault, struct error *error)
{
    const char *near = strstr(fault->text, " near ");
    bool is_encoding = json_error_code(fault) == json_error_invalid_utf8;

    error_format(error, "%d:%d: %.*s; %s", fault->line, fault->column,
                 (int)(near ? (size_t)(near - fault->text) : strlen(fault->text)), fault->text,
                 is_encoding ? "save the file as UTF-8" : "correct the JSON there");
}

json_t *jsonc_parse(const char *data, size_t start, size_t len, struct extents *extents,
                    struct error *error)
{
    char *bare = memcpy(mem_alloc(len + 1), data, len + 1);
    struct walk walk = {data, bare, start, extents};
    const char *nul = memchr(data, '\0', len);
    json_t *root = json_null();
    json_error_t fault = {0};

    extras_blank(bare, start);
    if (nul) /* jansson would pass over one that ends a number */
        bare[nul - data] = '\x01';
    if (walk_peek(&walk))
        root =
            value_load((struct text){bare + start, len - start}, JSON_DECODE_INT_AS_REAL, &fault);
    if (!root)
        fault_describe(&fault, error);
    else if (!json_is_null(root))
        walk_value(&walk, root, (struct extent){0}, false);
    free(bare);
    return root;
}
