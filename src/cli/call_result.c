#include "cli/call_result.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/call_save.h"
#include "cli/print.h"
#include "os/escape.h"

struct printer {
    const struct session *session;
    bool as_json, is_terminal;
    bool takes_bytes; /* the output is one resource alone, and goes to a file or a pipe */
    const char *save; /* the directory for binary content, or NULL */
};

/* A terminal gets no control characters. Anything else gets the bytes as they are. */
static void text_print(const struct printer *printer, struct text text, bool ends_line)
{
    char *safe = printer->is_terminal ? escape_copy(text.data, text.len, "\n\t") : NULL;

    fwrite(safe ? safe : text.data, 1, safe ? strlen(safe) : text.len, stdout);
    if ((ends_line || safe) && (!text.len || text.data[text.len - 1] != '\n'))
        putchar('\n');
    free(safe);
}

static void field_print(const struct printer *printer, enum field field)
{
    text_print(printer, message_field(printer->session->response, field), true);
}

static bool bytes_print(const struct printer *printer, const json_t *base64)
{
    size_t size;
    char *bytes = content_decode(base64, &size, printer->session->error);

    if (!bytes)
        return false;
    fwrite(bytes, 1, size, stdout);
    free(bytes);
    return true;
}

/* A block of content, or a resource's contents. */
static bool item_print(struct printer *printer, const json_t *item, bool ends_line)
{
    const char *type = *member_string(item, "type") ? member_string(item, "type") : "binary";
    const json_t *resource = json_object_get(item, "resource");
    const json_t *body = resource ? resource : item;
    const json_t *text = json_object_get(body, strcmp(type, "resource_link") == 0 ? "uri" : "text");
    const json_t *base64 = json_object_get(body, json_object_get(body, "blob") ? "blob" : "data");

    if (json_is_string(base64) && printer->save)
        return save_write(printer->save, body, base64, printer->session->error);
    if (printer->as_json)
        return true;
    if (json_is_string(base64) && !json_is_string(text) && printer->takes_bytes)
        return bytes_print(printer, base64);
    if (json_is_string(text))
        text_print(printer, (struct text){json_string_value(text), json_string_length(text)},
                   ends_line);
    else
        print_line(stderr, "[%s content is shown only with --json%s]", type,
                   json_is_string(base64) ? ", or written with --save DIR" : "");
    return true;
}

/* One that cannot be saved does not keep the others from it. */
static bool items_print(struct printer *printer, const json_t *items, bool ends_line)
{
    size_t count = json_array_size(items);
    bool is_whole = true;

    for (size_t i = 0; i < count; i++)
        is_whole &= item_print(printer, json_array_get(items, i), ends_line || i + 1 < count);
    return is_whole;
}

static bool messages_print(struct printer *printer, const json_t *messages)
{
    bool is_whole = true;

    for (size_t i = 0; i < json_array_size(messages); i++) {
        const json_t *message = json_array_get(messages, i);
        const char *role = member_string(message, "role");

        if (!printer->as_json && (json_array_size(messages) > 1 || strcmp(role, "user") != 0))
            print_line(stdout, "[%s]", role);
        is_whole &= item_print(printer, json_object_get(message, "content"), true);
    }
    return is_whole;
}

/* Content that cannot be read is not lost: the whole result is printed in its place. */
static bool content_print(struct printer *printer)
{
    const struct session *session = printer->session;
    bool is_tools = session->method == METHOD_TOOLS_CALL;
    json_auto_t *value =
        !is_tools || value_is_array(message_field(session->response, FIELD_CONTENT))
            ? session_parse(session, is_tools ? FIELD_CONTENT : FIELD_RESULT)
            : json_array();
    const json_t *contents = json_object_get(value, "contents");

    if (!value) {
        if (!printer->as_json)
            field_print(printer, FIELD_RESULT);
        return false;
    }
    if (is_tools && !printer->as_json && !json_array_size(value) &&
        message_has(session->response, FIELD_STRUCTURED))
        field_print(printer, FIELD_STRUCTURED);
    if (is_tools)
        return items_print(printer, value, true);
    if (session->method == METHOD_PROMPTS_GET)
        return messages_print(printer, json_object_get(value, "messages"));
    printer->takes_bytes = json_array_size(contents) == 1 && !printer->is_terminal;
    return items_print(printer, contents, false);
}

bool result_print(const struct session *session, bool as_json, const char *save)
{
    struct printer printer = {session, as_json, .is_terminal = isatty(STDOUT_FILENO), .save = save};
    const struct message *response = session->response;
    struct text type = message_field(response, FIELD_RESULT_TYPE);

    session->error->text[0] = '\0';
    bool is_read = value_is_object(message_field(response, FIELD_RESULT)) ||
                   FAIL(session->error, "the result is not an object");
    if (as_json || !is_read)
        field_print(&printer, FIELD_RESULT);
    if (is_read && (!as_json || save))
        is_read = content_print(&printer);
    if (value_is_string(type) && !value_equal(type, TEXT("\"complete\"")))
        return FAIL(session->error, "the result is %.*s, which needs an MCP host", (int)type.len,
                    type.data);
    return is_read && !message_is_tool_error(response);
}
