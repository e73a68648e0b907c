#include "cli/call_describe.h"

#include <stdlib.h>
#include <string.h>

#include "cli/call_schema.h"
#include "cli/print.h"
#include "os/escape.h"

enum {
    KEY_WIDTH_MAX = 50,
    MEMBER_INDENT = 6, /* of an object parameter's members, whose own members are not shown */
    SUMMARY_MIN = 20,
    SUMMARY_MAX = 100,
    DEFAULT_COLUMNS = 80,
};

/* How much of a text's first line fits: up to a space if there is one, else a whole character. */
static size_t line_fit(const char *text, size_t room)
{
    size_t len = 0;

    while (len <= room && text[len] && text[len] != '\n' && text[len] != '\r')
        len++;
    if (len <= room)
        return len;
    for (len = room; len > room / 2; len--)
        if (text[len] == ' ')
            return len;
    for (len = room; len && (text[len] & 0xc0) == 0x80;)
        len--;
    return len;
}

static const char *item_key(const json_t *item, bool is_resource)
{
    const char *uri = json_object_get(item, "uriTemplate") ? "uriTemplate" : "uri";

    return member_string(item, is_resource ? uri : "name");
}

void describe_items(const json_t *items, bool are_resources)
{
    size_t columns = terminal_width();
    size_t width = 0;

    for (size_t i = 0; i < json_array_size(items); i++)
        width = GREATER(width, strlen(item_key(json_array_get(items, i), are_resources)));
    width = LESSER(width, KEY_WIDTH_MAX);
    for (size_t i = 0; i < json_array_size(items); i++) {
        const json_t *item = json_array_get(items, i);
        const char *name = item_key(item, are_resources);
        const char *summary = member_string(item, "description");
        size_t used = strlen("    ...") + GREATER(width, strlen(name));

        if (!*summary && are_resources)
            summary = member_string(item, "name");
        summary += strspn(summary, " \t\r\n");
        size_t room = columns ? GREATER(columns, used + SUMMARY_MIN) - used : SUMMARY_MAX;
        size_t len = line_fit(summary, room);
        if (len)
            print_line(stdout, "  %-*s  %.*s%s", (int)width, name, (int)len, summary,
                       strchr("\r\n", summary[len]) ? "" : "...");
        else
            print_line(stdout, "  %s", name);
    }
}

/* Prints all of a text, indented, and wrapped to the terminal. It may be NULL. */
static void paragraph_print(size_t indent, const char *text)
{
    size_t columns = terminal_width();
    size_t room = (columns >= SUMMARY_MIN ? columns : DEFAULT_COLUMNS) - indent;

    text = text ? text + strspn(text, " \t\r\n") : "";
    while (*text) {
        size_t len = line_fit(text, room);
        char *safe = escape_copy(text, len, "\t");

        printf("%*s%s\n", len ? (int)indent : 0, "", safe);
        free(safe);
        text += len;
        text += *text == '\r';
        text += *text == '\n' || *text == ' ';
    }
}

static void keyword_print(size_t indent, const char *label, const json_t *value)
{
    char *text = json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
    char *line = text ? mem_format("%s: %s", label, text) : NULL;

    paragraph_print(indent, line);
    free(line);
    free(text);
}

/* Returns the parameter's schema, or its items' if it is an array. */
static json_t *parameter_print(size_t indent, json_t *root, const char *name, json_t *schema,
                               bool is_required)
{
    unsigned types = schema_types(root, schema);
    json_t *items = types == TYPE_ARRAY ? schema_find(root, schema, "items") : NULL;
    json_t *inner = items ? items : schema;

    print_line(stdout, "%*s%s (%s%s%s)", (int)indent, "", name, items ? "array of " : "",
               types_describe(schema_types(root, inner)).text, is_required ? ", required" : "");
    paragraph_print(indent + 4, json_string_value(schema_find(root, schema, "description")));
    keyword_print(indent + 4, "One of", schema_find(root, inner, "enum"));
    keyword_print(indent + 4, "Default", schema_find(root, schema, "default"));
    return inner;
}

/* NOLINTNEXTLINE(misc-no-recursion): it goes one level down. */
static void parameters_print(size_t indent, json_t *root, json_t *parameters, const json_t *names)
{
    json_t *required = json_object();
    const char *name;
    json_t *schema;

    for (size_t i = 0; i < json_array_size(names); i++)
        set_add(required, json_string_value(json_array_get(names, i)));
    json_object_foreach (parameters, name, schema) {
        json_t *inner =
            parameter_print(indent, root, name, schema, json_object_get(required, name) != NULL);

        if (indent < MEMBER_INDENT)
            parameters_print(MEMBER_INDENT, root, schema_find(root, inner, "properties"),
                             schema_find(root, inner, "required"));
    }
    json_decref(required);
}

void describe_parameters(const json_t *item, json_t *schema)
{
    json_t *parameters = schema_parameters(schema);

    print_line(stdout, "%s", member_string(item, "name"));
    paragraph_print(2, member_string(item, "description"));
    puts(json_object_size(parameters) ? "\nParameters:" : "\nNo parameters.");
    parameters_print(2, schema, parameters, json_object_get(schema, "required"));
    json_decref(parameters);
}
