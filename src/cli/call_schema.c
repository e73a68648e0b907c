#include "cli/call_schema.h"

#include <stdlib.h>
#include <string.h>

enum {
    BRANCHES_MAX = 256 /* references may go round in a circle */
};

/* "number" comes before "integer", which it includes. */
static const struct {
    const char *name;
    unsigned types;
} type_names[] = {
    {"string", TYPE_STRING},   {"number", TYPE_INTEGER | TYPE_FRACTION},
    {"integer", TYPE_INTEGER}, {"boolean", TYPE_BOOLEAN},
    {"array", TYPE_ARRAY},     {"object", TYPE_OBJECT},
    {"null", TYPE_NULL},
};

static const char *const combiners[] = {"allOf", "anyOf", "oneOf"};

unsigned type_of_value(const json_t *value)
{
    static const unsigned types[] = {
        [JSON_OBJECT] = TYPE_OBJECT,   [JSON_ARRAY] = TYPE_ARRAY,   [JSON_STRING] = TYPE_STRING,
        [JSON_INTEGER] = TYPE_INTEGER, [JSON_REAL] = TYPE_FRACTION, [JSON_TRUE] = TYPE_BOOLEAN,
        [JSON_FALSE] = TYPE_BOOLEAN,   [JSON_NULL] = TYPE_NULL,
    };

    return types[json_typeof(value)];
}

struct cell types_describe(unsigned types)
{
    struct cell list = {""};

    if (types == TYPE_ANY)
        return cell("any type");
    for (size_t i = 0; i < COUNT(type_names); i++) {
        if ((types & type_names[i].types) != type_names[i].types)
            continue;
        list = cell("%s%s%s", list.text, *list.text ? " or " : "", type_names[i].name);
        types &= ~type_names[i].types;
    }
    return list;
}

/* What a schema's "$ref" points to, if that is within the root. */
static json_t *reference_follow(json_t *root, const json_t *schema)
{
    const char *pointer = member_string(schema, "$ref");

    if (*pointer++ != '#')
        return NULL;
    char *key = mem_string(pointer);
    while (root && *pointer == '/') {
        char *end = key;

        for (pointer++; *pointer && *pointer != '/'; pointer++) {
            if (*pointer == '~' && pointer[1])
                *end++ = *++pointer == '1' ? '/' : '~';
            else
                *end++ = *pointer;
        }
        *end = '\0';
        root = json_is_array(root) ? json_array_get(root, strtoul(key, NULL, 10))
                                   : json_object_get(root, key);
    }
    free(key);
    return *pointer ? NULL : root;
}

static unsigned types_named(const json_t *name)
{
    for (size_t i = 0; json_is_string(name) && i < COUNT(type_names); i++)
        if (strcmp(type_names[i].name, json_string_value(name)) == 0)
            return type_names[i].types;
    return 0;
}

/* The types that a schema's own keywords give, or 0. */
static unsigned types_stated(const json_t *schema)
{
    const json_t *type = json_object_get(schema, "type");
    const json_t *choices = json_object_get(schema, "enum");
    const json_t *constant = json_object_get(schema, "const");
    unsigned types = types_named(type);

    for (size_t i = 0; i < json_array_size(type); i++)
        types |= types_named(json_array_get(type, i));
    if (types)
        return types | (member_is_true(schema, "nullable") ? TYPE_NULL : 0);
    for (size_t i = 0; i < json_array_size(choices); i++)
        types |= type_of_value(json_array_get(choices, i));
    types |= constant ? type_of_value(constant) : 0;
    return types & TYPE_FRACTION ? types | TYPE_INTEGER : types;
}

/* NOLINTNEXTLINE(misc-no-recursion): `branches` bounds it. */
static unsigned types_allowed(json_t *root, const json_t *schema, unsigned *branches)
{
    if (!schema || ++*branches > BRANCHES_MAX)
        return TYPE_ANY;
    unsigned types = types_stated(schema);
    if (types)
        return types;
    types = types_allowed(root, reference_follow(root, schema), branches);
    for (size_t i = 0; i < COUNT(combiners); i++) {
        const json_t *list = json_object_get(schema, combiners[i]);
        unsigned in_all = TYPE_ANY;
        unsigned in_any = 0;

        for (size_t at = 0; at < json_array_size(list); at++) {
            unsigned branch = types_allowed(root, json_array_get(list, at), branches);

            in_all &= branch;
            in_any |= branch;
        }
        types &= strcmp(combiners[i], "allOf") == 0 || !in_any ? in_all : in_any;
    }
    return types ? types : TYPE_ANY;
}

unsigned schema_types(json_t *root, json_t *schema)
{
    unsigned branches = 0;

    return types_allowed(root, schema, &branches);
}

/* A new array of a schema and all that it refers to or combines, the nearest first. */
static json_t *schema_branches(json_t *root, json_t *schema)
{
    json_t *branches = json_pack("[O*]", schema);

    for (size_t at = 0; at < json_array_size(branches) && json_array_size(branches) < BRANCHES_MAX;
         at++) {
        const json_t *branch = json_array_get(branches, at);

        json_array_append(branches, reference_follow(root, branch));
        for (size_t i = 0; i < COUNT(combiners); i++)
            json_array_extend(branches, json_object_get(branch, combiners[i]));
    }
    return branches;
}

json_t *schema_find(json_t *root, json_t *schema, const char *keyword)
{
    json_t *branches = schema_branches(root, schema);
    json_t *found = NULL;

    for (size_t i = 0; !found && i < json_array_size(branches); i++)
        found = json_object_get(json_array_get(branches, i), keyword);
    json_decref(branches);
    return found;
}

json_t *schema_parameters(json_t *root)
{
    json_t *branches = schema_branches(root, root);
    json_t *parameters = json_object();
    const char *name;
    json_t *schema;

    for (size_t i = 0; i < LESSER(json_array_size(branches), BRANCHES_MAX); i++) {
        json_t *properties = json_object_get(json_array_get(branches, i), "properties");

        json_object_foreach (properties, name, schema) {
            json_t *earlier = json_object_get(parameters, name);

            json_object_set_new(parameters, name,
                                earlier ? json_pack("{s:[O, O]}", "anyOf", earlier, schema)
                                        : json_incref(schema));
        }
    }
    json_decref(branches);
    return parameters;
}

json_t *schema_of_prompt(const json_t *prompt)
{
    const json_t *arguments = json_object_get(prompt, "arguments");
    json_t *properties = json_object();
    json_t *required = json_array();

    for (size_t i = 0; i < json_array_size(arguments); i++) {
        const json_t *argument = json_array_get(arguments, i);

        json_object_set_new(properties, member_string(argument, "name"),
                            json_pack("{s:s, s:O*}", "type", "string", "description",
                                      json_object_get(argument, "description")));
        if (member_is_true(argument, "required"))
            json_array_append(required, json_object_get(argument, "name"));
    }
    return json_pack("{s:o, s:o, s:{s:s}}", "properties", properties, "required", required,
                     "additionalProperties", "type", "string");
}
