#include "hosts/jsonc.h"

#include <stdlib.h>

#include "wire/parts.h"

#define BLANKS " \t\r\n"

enum {
    DEPTH_MAX = 7 /* that of projects.PATH.mcpServers.NAME.transport.args[0] */
};

/* Goes through valid JSON beside the values that jansson made of it. */
struct walk {
    const char *data; /* the file */
    const char *bare; /* the copy: a comment is spaces, and a trailing comma is a tab */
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

static struct extent part_extent(const struct walk *walk, const struct part *part)
{
    size_t start = (size_t)(part->value.data - walk->bare);
    size_t key = (size_t)(part->key.data - walk->bare);
    size_t last = (size_t)(part->whole.data - walk->bare) + part->whole.len;
    struct extent extent = {
        .start = start, .end = start + part->value.len, .key = key, .dotted_key = key};

    for (size_t at = extent.end; at <= last; at++)
        if (walk->data[at] == ',' && walk->bare[at] != ' ')
            extent.comma = at;
    return extent;
}

/* Of two members with one key the later counts, and its extents take the place of the earlier's. */
static void walk_parts(const struct walk *walk, struct text text, const json_t *container,
                       int depth)
{
    struct part part = {0};

    for (size_t i = 0; depth < DEPTH_MAX && part_next(text, &part); i++) {
        json_t *key = part.key.len ? value_load(part.key, JSON_DECODE_ANY, NULL) : NULL;
        const char *name = json_string_value(key);
        const json_t *value =
            name ? json_object_get(container, name) : json_array_get(container, i);
        bool is_covered = !name || extents_cover(name);

        if (value && is_covered)
            extents_set(walk->extents, value, part_extent(walk, &part));
        if (is_covered || json_is_object(value))
            walk_parts(walk, part.value, value, depth + 1);
        json_decref(key);
    }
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
    const char *nul = memchr(data, '\0', len);
    json_t *root = json_null();
    json_error_t fault = {0};

    extras_blank(bare, start);
    if (nul) /* jansson would pass over one that ends a number */
        bare[nul - data] = '\x01';
    const char *first = bare + start + strspn(bare + start, BLANKS);
    if (*first)
        root =
            value_load((struct text){bare + start, len - start}, JSON_DECODE_INT_AS_REAL, &fault);
    if (!root)
        fault_describe(&fault, error);
    else if (json_is_object(root))
        walk_parts(&(struct walk){data, bare, extents},
                   (struct text){first, (size_t)(strrchr(first, '}') + 1 - first)}, root, 0);
    free(bare);
    return root;
}
