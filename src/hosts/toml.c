#include "hosts/toml.h"

#include <string.h>

#include "hosts/toml_scalar.h"

#define BARE_KEY "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-"
#define TWICE "the key is defined twice"

enum {
    DEPTH_MAX = 200
};

struct parser {
    const char *data, *at;
    const char *fault;
    struct extents *extents;
    int depth;
};

static json_t *value_read(struct parser *parser, struct extent *extent, bool is_covered);

static json_t *parser_fail(struct parser *parser, const char *fault)
{
    if (!parser->fault)
        parser->fault = fault;
    return NULL;
}

static size_t parser_offset(const struct parser *parser)
{
    return (size_t)(parser->at - parser->data);
}

static bool parser_take(struct parser *parser, char byte)
{
    parser->at += strspn(parser->at, " \t");
    if (*parser->at != byte)
        return false;
    parser->at++;
    return true;
}

/* Passes blanks and a comment, and says whether a line end followed. */
static bool line_end_take(struct parser *parser)
{
    if (parser_take(parser, '#'))
        parser->at += strcspn(parser->at, "\r\n");
    parser->at += strncmp(parser->at, "\r\n", 2) == 0;
    return parser_take(parser, '\n');
}

static void lines_skip(struct parser *parser)
{
    while (line_end_take(parser))
        continue;
}

static enum origin origin_get(const struct parser *parser, const json_t *value)
{
    const struct extent *extent = extents_get(parser->extents, value);

    return extent ? extent->origin : ORIGIN_VALUE;
}

/* A table's member. If it is missing, it is made with this origin. */
static json_t *member_open(struct parser *parser, json_t *table, const json_t *key,
                           enum origin origin)
{
    json_t *member = json_object_get(table, json_string_value(key));

    if (member)
        return member;
    member = origin == ORIGIN_TABLES ? json_array() : json_object();
    json_object_set_new(table, json_string_value(key), member);
    extents_set(parser->extents, member, (struct extent){.origin = origin});
    return member;
}

static json_t *key_part_read(struct parser *parser, struct extent *extent)
{
    parser->at += strspn(parser->at, " \t");
    extent->key = parser_offset(parser);

    const char *start = parser->at;
    bool is_quoted =
        (*start == '"' || *start == '\'') && (start[1] != *start || start[2] != *start);
    size_t len = strspn(start, BARE_KEY);
    if (++parser->depth > DEPTH_MAX)
        return parser_fail(parser, "it is nested too deeply");
    if (!is_quoted && !len)
        return parser_fail(parser, "a key is expected");
    parser->at += len;
    json_t *key = is_quoted ? toml_string(&parser->at, &parser->fault) : json_stringn(start, len);
    if (!key || strlen(json_string_value(key)) == json_string_length(key))
        return key;
    json_decref(key);
    return parser_fail(parser, "a key with NUL is not supported");
}

/* Follows a dotted key down from *table, and returns its last part. */
static json_t *key_read(struct parser *parser, json_t **table, enum origin wanted,
                        struct extent *extent)
{
    json_t *key;

    while ((key = key_part_read(parser, extent)) && parser_take(parser, '.')) {
        json_t *member = member_open(parser, *table, key, wanted);
        enum origin origin = origin_get(parser, member);

        json_decref(key);
        if (origin == ORIGIN_VALUE || (wanted == ORIGIN_DOTTED && origin != ORIGIN_DOTTED))
            return parser_fail(parser, TWICE);
        *table =
            origin == ORIGIN_TABLES ? json_array_get(member, json_array_size(member) - 1) : member;
    }
    return key;
}

static bool pair_read(struct parser *parser, json_t *table, bool has_own_line)
{
    struct extent extent = {.dotted_key = parser_offset(parser), .has_own_line = has_own_line};
    int depth = parser->depth;
    json_auto_t *key = key_read(parser, &table, ORIGIN_DOTTED, &extent);
    const char *name = json_string_value(key);

    if (key && json_object_get(table, name))
        return parser_fail(parser, TWICE);
    if (!key || !parser_take(parser, '='))
        return parser_fail(parser, "'=' is expected");
    json_t *value = value_read(parser, &extent, extents_cover(name));
    if (value && extents_cover(name))
        extents_set(parser->extents, value, extent);
    parser->depth = depth;
    return json_object_set_new(table, name, value) == 0;
}

/* Reads the items of an array, or the pairs of an inline table, and the closing bracket. */
static bool items_read(struct parser *parser, json_t *into, bool is_covered)
{
    char close = json_is_array(into) ? ']' : '}';
    struct extent extent = {.comma = 1};

    for (lines_skip(parser); !parser_take(parser, close); lines_skip(parser)) {
        json_t *item = NULL;

        if (!extent.comma)
            return parser_fail(parser,
                               close == ']' ? "',' or ']' is expected" : "',' or '}' is expected");
        if (close == ']')
            item = value_read(parser, &extent, is_covered);
        if (close == ']' ? json_array_append_new(into, item) < 0 : !pair_read(parser, into, false))
            return false;
        lines_skip(parser);
        extent.comma = parser_take(parser, ',') ? parser_offset(parser) - 1 : 0;
        if (item && is_covered)
            extents_set(parser->extents, item, extent);
    }
    return true;
}

static json_t *value_read(struct parser *parser, struct extent *extent, bool is_covered)
{
    json_t *value;

    parser->at += strspn(parser->at, " \t");
    extent->start = parser_offset(parser);
    if (*parser->at == '"' || *parser->at == '\'') {
        value = toml_string(&parser->at, &parser->fault);
    } else if (*parser->at != '[' && *parser->at != '{') {
        value = toml_bare_value(&parser->at, &parser->fault);
    } else if (++parser->depth > DEPTH_MAX) {
        return parser_fail(parser, "it is nested too deeply");
    } else {
        value = *parser->at++ == '[' ? json_array() : json_object();
        if (!items_read(parser, value, is_covered)) {
            json_decref(value);
            return NULL;
        }
        parser->depth--;
    }
    extent->end = parser_offset(parser);
    return value;
}

/* Reads what follows the first "[" of a header, and returns the table that it opens. */
static json_t *header_read(struct parser *parser, json_t *table)
{
    bool is_item = *parser->at == '[';
    enum origin wanted = is_item ? ORIGIN_TABLES : ORIGIN_IMPLIED;
    struct extent unused;

    parser->at += is_item;
    parser->depth = 0;
    json_t *key = key_read(parser, &table, ORIGIN_IMPLIED, &unused);
    if (!key)
        return NULL;
    table = member_open(parser, table, key, wanted);
    json_decref(key);
    if (origin_get(parser, table) != wanted)
        return parser_fail(parser, "the table is defined twice");
    if (!parser_take(parser, ']') || (is_item && *parser->at != ']'))
        return parser_fail(parser, "']' is expected");
    parser->at += is_item;
    if (is_item) {
        json_array_append_new(table, json_object());
        table = json_array_get(table, json_array_size(table) - 1);
    }
    extents_set(parser->extents, table, (struct extent){.origin = ORIGIN_HEADER});
    return table;
}

static void fault_describe(const struct parser *parser, const char *start, struct error *error)
{
    size_t line = 1;
    const char *line_start = start;

    for (const char *at = start; at < parser->at; at++)
        if (*at == '\n')
            line++, line_start = at + 1;
    error_format(error, "%zu:%td: %s", line, parser->at - line_start + 1, parser->fault);
}

json_t *toml_parse(const char *data, size_t start, size_t len, struct extents *extents,
                   struct error *error)
{
    struct parser parser = {.data = data, .at = data + start, .extents = extents};
    json_t *root = json_object();
    json_t *table = root;

    for (lines_skip(&parser); parser.at < data + len && !parser.fault; lines_skip(&parser)) {
        if (parser_take(&parser, '['))
            table = header_read(&parser, root);
        else
            pair_read(&parser, table, true);
        if (!parser.fault && !line_end_take(&parser) && parser.at < data + len)
            parser_fail(&parser, "the end of the line is expected");
    }
    if (!parser.fault)
        return root;
    fault_describe(&parser, data + start, error);
    json_decref(root);
    return NULL;
}
