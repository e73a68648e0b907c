/*
 * A small stdio MCP server, for trying mcp-sockd without installing another one.
 *
 * It has two tools, "echo" and "count", and answers one request at a time. It keeps no state, so
 * the same results serve both eras: legacy clients ignore the members that modern ones need.
 */
#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define LEGACY_VERSION "2025-11-25"
#define MODERN_VERSION "2026-07-28"
#define COUNT_LIMIT 100

enum {
    METHOD_NOT_FOUND = -32601,
    INVALID_PARAMS = -32602
};

/* Writes one JSON-RPC message as a line, and releases it. */
static void message_send(json_t *message)
{
    json_object_set_new(message, "jsonrpc", json_string("2.0"));
    json_dumpf(message, stdout, JSON_COMPACT);
    putchar('\n');
    fflush(stdout);
    json_decref(message);
}

static void result_send(json_t *id, json_t *result)
{
    json_object_set_new(result, "resultType", json_string("complete"));
    message_send(json_pack("{sO so}", "id", id, "result", result));
}

static void error_send(json_t *id, int code, const char *text)
{
    message_send(json_pack("{sO s{si ss}}", "id", id, "error", "code", code, "message", text));
}

static json_t *tool_result(const char *text, int is_error)
{
    return json_pack("{s[{ss ss}] sb}", "content", "type", "text", "text", text, "isError",
                     is_error);
}

static json_t *tool_echo(json_t *params)
{
    const char *text;

    if (json_unpack(params, "{s{ss}}", "arguments", "text", &text) < 0)
        return tool_result("\"text\" must be a string", 1);
    return tool_result(text, 0);
}

/* Reports each step, if the caller gave a progress token. */
static json_t *tool_count(json_t *params)
{
    json_t *token = json_object_get(json_object_get(params, "_meta"), "progressToken");
    json_int_t to;
    char text[32];

    if (json_unpack(params, "{s{sI}}", "arguments", "to", &to) < 0 || to < 1 || to > COUNT_LIMIT)
        return tool_result("\"to\" must be a whole number from 1 to 100", 1);
    for (json_int_t step = 1; token && step <= to; step++)
        message_send(json_pack("{ss s{sO sI sI}}", "method", "notifications/progress", "params",
                               "progressToken", token, "progress", step, "total", to));
    snprintf(text, sizeof text, "counted to %d", (int)to);
    return tool_result(text, 0);
}

/* Each tool takes one argument. */
static const struct tool {
    const char *name, *description, *argument, *type;
    json_t *(*run)(json_t *params);
} tools[] = {
    {"echo", "Returns the text that it is given.", "text", "string", tool_echo},
    {"count", "Counts up to a number, reporting progress.", "to", "integer", tool_count},
    {0},
};

static json_t *tools_list(void)
{
    json_t *list = json_array();

    for (const struct tool *tool = tools; tool->name; tool++) {
        json_t *schema = json_pack("{ss s{s{ss}} s[s]}", "type", "object", "properties",
                                   tool->argument, "type", tool->type, "required", tool->argument);

        json_array_append_new(list, json_pack("{ss ss so}", "name", tool->name, "description",
                                              tool->description, "inputSchema", schema));
    }
    return json_pack("{so si ss}", "tools", list, "ttlMs", 0, "cacheScope", "public");
}

static void tools_call(json_t *id, json_t *params)
{
    const char *name = json_string_value(json_object_get(params, "name"));

    for (const struct tool *tool = tools; name && tool->name; tool++) {
        if (strcmp(tool->name, name) == 0) {
            result_send(id, tool->run(params));
            return;
        }
    }
    error_send(id, INVALID_PARAMS, "Unknown tool");
}

static json_t *server_info(void)
{
    return json_pack("{ss ss}", "name", "example-server", "version", PACKAGE_VERSION);
}

static json_t *server_initialize(void)
{
    return json_pack("{ss s{s{}} so}", "protocolVersion", LEGACY_VERSION, "capabilities", "tools",
                     "serverInfo", server_info());
}

static json_t *server_discover(void)
{
    return json_pack("{s[s] s{s{}} s{so} si ss}", "supportedVersions", MODERN_VERSION,
                     "capabilities", "tools", "_meta", "io.modelcontextprotocol/serverInfo",
                     server_info(), "ttlMs", 0, "cacheScope", "public");
}

static void request_answer(json_t *id, const char *method, json_t *params)
{
    if (strcmp(method, "initialize") == 0)
        result_send(id, server_initialize());
    else if (strcmp(method, "server/discover") == 0)
        result_send(id, server_discover());
    else if (strcmp(method, "ping") == 0)
        message_send(json_pack("{sO s{}}", "id", id, "result"));
    else if (strcmp(method, "tools/list") == 0)
        result_send(id, tools_list());
    else if (strcmp(method, "tools/call") == 0)
        tools_call(id, params);
    else
        error_send(id, METHOD_NOT_FOUND, "Method not found");
}

int main(void)
{
    char *line = NULL;
    size_t size = 0;

    while (getline(&line, &size, stdin) > 0) {
        json_t *message = json_loads(line, 0, NULL), *id;
        const char *method;

        if (json_unpack(message, "{so ss}", "id", &id, "method", &method) == 0)
            request_answer(id, method, json_object_get(message, "params"));
        json_decref(message);
    }
    free(line);
    return 0;
}
