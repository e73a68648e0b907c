#include "cli/call_arguments.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/call_schema.h"
#include "os/file.h"
#include "os/log.h"
#include "os/words.h"
#include "wire/value.h"

#define JSON_SPACE " \t\r\n"

bool arguments_are_pairs(char *const *words)
{
    for (char *const *word = words; *word; word++) {
        const char *start = *word + strspn(*word, JSON_SPACE BYTE_ORDER_MARK);

        if (**word == '=' || *start == '{' || *start == '[' || !strchr(*word, '='))
            return false;
    }
    return *words != NULL;
}

/* The type of a JSON text, or 0 if it is none. Its line ends become spaces. */
static unsigned json_text_check(char *text, json_error_t *fault)
{
    json_t *value = value_load((struct text){text, strlen(text)},
                               JSON_DECODE_ANY | JSON_DECODE_INT_AS_REAL, fault);
    unsigned type = value ? type_of_value(value) : 0;

    json_decref(value);
    for (char *at = text; (at = strpbrk(at, "\r\n"));)
        *at = ' ';
    return type == TYPE_FRACTION && !strpbrk(text, ".eE") ? TYPE_INTEGER : type;
}

char *arguments_from_json(char *const *words, size_t limit, struct error *error)
{
    const char *given = *words ? *words : "{}";
    json_error_t fault;
    size_t len;

    if (*words && words[1]) {
        error_format(error, "give the arguments either each as NAME=VALUE, or as one JSON object");
        return NULL;
    }
    char *text = strcmp(given, "-") == 0 ? file_read(STDIN_FILENO, limit, &len) : mem_string(given);
    if (!text) {
        error_format(error, "cannot read the arguments: %s", strerror(errno));
        return NULL;
    }
    if (strncmp(text, BYTE_ORDER_MARK, 3) == 0)
        memset(text, ' ', 3);
    unsigned type = json_text_check(text, &fault);
    if (type == TYPE_OBJECT)
        return text;
    error_format(error,
                 "the arguments must be NAME=VALUE, or a JSON object such as '{\"a\":1}': %s",
                 type ? "this is not an object" : fault.text);
    free(text);
    return NULL;
}

/* NULL if the string is not UTF-8. */
static char *string_encode(const char *string)
{
    json_auto_t *value = json_string(string);

    return json_dumps(value, JSON_ENCODE_ANY);
}

/* The JSON text of a value of one of the types, or NULL. Quotes are part of a string. */
static char *value_encode(const char *value, unsigned types)
{
    char *text = mem_string(value);
    unsigned type = json_text_check(text, NULL);

    /* 1.0 and 1e3 are integers too, and the server can tell. */
    if (type == TYPE_FRACTION && !(types & TYPE_STRING) && (types & TYPE_INTEGER)) {
        double number = strtod(text, NULL);

        if (number > -1e18 && number < 1e18 && number == (double)(int64_t)number)
            type = TYPE_INTEGER;
    }
    if (type & types & ~(unsigned)TYPE_STRING)
        return text;
    free(text);
    return types & TYPE_STRING ? string_encode(value) : NULL;
}

/* One name, with each value that it was given. */
struct argument {
    const char *name;
    const json_t *values;
    json_t *root, *schema;
};

static bool value_refuse(const char *name, const char *value, unsigned types, struct error *error)
{
    if (types & TYPE_STRING)
        return FAIL(error, "the value of %s is not valid UTF-8", name);
    return FAIL(error, "%s takes %s%s, not \"%.200s\"", name, types_describe(types).text,
                types & (TYPE_ARRAY | TYPE_OBJECT) ? " in JSON" : "", value);
}

static bool items_write(FILE *out, const struct argument *argument, struct error *error)
{
    json_t *root = argument->root;
    unsigned types = schema_types(root, schema_find(root, argument->schema, "items"));

    for (size_t i = 0; i < json_array_size(argument->values); i++) {
        const char *value = json_string_value(json_array_get(argument->values, i));
        char *text = value_encode(value, types);

        if (!text)
            return value_refuse(argument->name, value, types, error);
        fprintf(out, "%c%s", i ? ',' : '[', text);
        free(text);
    }
    fputc(']', out);
    return true;
}

static bool argument_write(FILE *out, const struct argument *argument, struct error *error)
{
    unsigned types = schema_types(argument->root, argument->schema);
    const char *value = json_string_value(json_array_get(argument->values, 0));

    if (json_array_size(argument->values) > 1)
        return types & TYPE_ARRAY
                   ? items_write(out, argument, error)
                   : FAIL(error, "%s is given more than once, but is no array", argument->name);
    char *text = value_encode(value, types);
    if (text) {
        fputs(text, out);
        free(text);
        return true;
    }
    /* What starts like an array is a mistyped one, and not an item. */
    if ((types & TYPE_ARRAY) && *value != '[')
        return items_write(out, argument, error);
    return value_refuse(argument->name, value, types, error);
}

/* Many servers ignore a name that they do not know, so a mistyped one would go unnoticed. */
static bool argument_find_schema(struct argument *argument, const json_t *parameters,
                                 struct error *error)
{
    json_t *root = argument->root;

    argument->schema = json_object_get(parameters, argument->name);
    if (argument->schema || schema_find(root, root, "patternProperties"))
        return true;
    argument->schema = schema_find(root, root, "additionalProperties");
    if (json_is_false(argument->schema))
        return FAIL(error, "there is no parameter \"%s\"; --help lists them", argument->name);
    if (json_object_size(parameters) && !argument->schema)
        log_warning("\"%s\" is not among the parameters that --help lists", argument->name);
    return true;
}

/* A new object with an array of values for each name. */
static json_t *pairs_gather(char *const *words)
{
    json_t *given = json_object();

    for (; *words; words++) {
        char *name = env_name(*words);

        if (!json_object_get(given, name))
            json_object_set_new_nocheck(given, name, json_array());
        json_array_append_new(json_object_get(given, name), json_string_nocheck(env_value(*words)));
        free(name);
    }
    return given;
}

static bool members_write(FILE *out, char *const *words, json_t *root, struct error *error)
{
    json_auto_t *given = pairs_gather(words);
    json_auto_t *parameters = schema_parameters(root);
    struct argument argument = {.root = root};
    char separator = '{';

    json_object_foreach (given, argument.name, argument.values) {
        char *key = string_encode(argument.name);

        if (!key)
            return FAIL(error, "the name %s is not valid UTF-8", argument.name);
        fprintf(out, "%c%s:", separator, key);
        free(key);
        if (!argument_find_schema(&argument, parameters, error) ||
            !argument_write(out, &argument, error))
            return false;
        separator = ',';
    }
    fputc('}', out);
    return true;
}

char *arguments_from_pairs(char *const *words, json_t *schema, struct error *error)
{
    char *text = NULL;
    size_t len;
    FILE *out = mem_stream_open(&text, &len);

    bool is_written = members_write(out, words, schema, error);
    mem_stream_close(out);
    if (is_written)
        return text;
    free(text);
    return NULL;
}
