/*
 * A stdio MCP server that costs almost nothing. A line with an order is answered from pieces,
 * with whatever id and token it came with; only the rest (the handshake, mostly) is parsed.
 * The replies to one read go out in one write.
 */
#include <err.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "exchange.h"

enum {
    INPUT_SIZE = 16 << 20,
    OUTPUT_SIZE = 256 << 10,
    COPY_MAX = 32 << 10, /* a longer reply is written from where it lies */
    HEAD_LENGTH = 512,   /* the order and the token are within this much of a request */
    UPLOAD_CHECKED = 64, /* so much of an upload's end is compared, at its due offset */
    COMPLAINT_LINES = 10,
    COMPLAINT_LENGTH = 100,
};

static char output[OUTPUT_SIZE];
static size_t output_length;

static void output_flush(void)
{
    if (output_length && write(STDOUT_FILENO, output, output_length) != (ssize_t)output_length)
        err(1, "write");
    output_length = 0;
}

static void output_add(const struct pieces *reply)
{
    if (reply->length > COPY_MAX || reply->length > OUTPUT_SIZE - output_length)
        output_flush();
    if (reply->length <= COPY_MAX) {
        pieces_copy(reply, output + output_length);
        output_length += reply->length;
    } else if (!pieces_write(reply, STDOUT_FILENO)) {
        err(1, "write");
    }
}

/* The result for a request with no order, or NULL if the method is unknown. */
static json_t *method_result(const char *method, const json_t *params)
{
    if (!strcmp(method, "initialize"))
        return json_pack("{sO s{s{sb}} s{ssss}}", "protocolVersion",
                         json_object_get(params, "protocolVersion"), "capabilities", "tools",
                         "listChanged", 1, "serverInfo", "name", "bench", "version", "1");
    if (!strcmp(method, "server/discover"))
        return json_pack("{ss s[s] s{s{}} si ss}", "resultType", "complete", "supportedVersions",
                         MODERN_VERSION, "capabilities", "tools", "ttlMs", 0, "cacheScope",
                         "private");
    if (!strcmp(method, "tools/list"))
        return json_pack("{s[{ss s{ss}}]}", "tools", "name", "bench", "inputSchema", "type",
                         "object");
    return strcmp(method, "ping") ? NULL : json_object();
}

static void request_answer(json_t *id, json_t *result)
{
    json_t *reply = result ? json_pack("{ss sO so}", "jsonrpc", "2.0", "id", id, "result", result)
                           : json_pack("{ss sO s{si ss}}", "jsonrpc", "2.0", "id", id, "error",
                                       "code", -32601, "message", "Method not found");
    output_flush();
    output_length = json_dumpb(reply, output, OUTPUT_SIZE - 1, JSON_COMPACT);
    output[output_length++] = '\n';
    json_decref(reply);
}

static void line_parse(const char *line, size_t length)
{
    json_t *message = json_loadb(line, length, 0, NULL);
    if (!message)
        errx(1, "not JSON: %.*s", length < HEAD_LENGTH ? (int)length : HEAD_LENGTH, line);
    json_t *id = json_object_get(message, "id");
    const char *method = json_string_value(json_object_get(message, "method"));
    if (id && method)
        request_answer(id, method_result(method, json_object_get(message, "params")));
    json_decref(message);
}

/* What follows key in the head of a line, or NULL. */
static char *line_find(char *line, size_t length, const char *key)
{
    char *found = memmem(line, length < HEAD_LENGTH ? length : HEAD_LENGTH, key, strlen(key));
    return found ? found + strlen(key) : NULL;
}

static struct iovec scalar_at(char *start)
{
    if (!start)
        errx(1, "a request lacks its id or its token");
    char *end = start;
    while (*end != ',' && *end != '}')
        end++;
    return (struct iovec){start, (size_t)(end - start)};
}

static void call_take_order(struct call *call, char *order)
{
    static char task_made[ORDER_TASK_LENGTH];
    call->order = (struct iovec){order, ORDER_LENGTH};
    if (!memcmp(order, task_made, sizeof task_made))
        return;
    memcpy(task_made, order, sizeof task_made);
    struct task task = task_parse(order);
    call->action = task.action;
    free(call->payload.iov_base);
    call->payload = payload_make(task.shape, task.size);
}

static void call_take_id(struct call *call, char *line, size_t length)
{
    size_t prefix = strlen(ID_FIRST);
    call->id_first = !memcmp(line, ID_FIRST, prefix);
    call->id = scalar_at(call->id_first ? line + prefix : (char *)memrchr(line, ':', length) + 1);
}

static void call_check_upload(const struct call *call, const char *line_end)
{
    size_t skip = call->payload.iov_len - UPLOAD_CHECKED;
    const char *got = (char *)call->order.iov_base + ORDER_LENGTH + strlen("\",") + skip;
    if (line_end - got < UPLOAD_CHECKED ||
        memcmp(got, (char *)call->payload.iov_base + skip, UPLOAD_CHECKED))
        errx(1, "an upload arrived damaged");
}

static void stderr_complain(void)
{
    char lines[COMPLAINT_LINES][COMPLAINT_LENGTH];
    memset(lines, 'x', sizeof lines);
    for (int i = 0; i < COMPLAINT_LINES; i++)
        lines[i][COMPLAINT_LENGTH - 1] = '\n';
    if (write(STDERR_FILENO, lines, sizeof lines) < 0)
        err(1, "write");
}

static void line_answer(char *line, size_t length)
{
    static struct call call;
    static struct pieces reply;
    char *order = line_find(line, length, ORDER_KEY);
    if (!order) {
        line_parse(line, length);
        return;
    }
    call_take_order(&call, order);
    call_take_id(&call, line, length);
    if (call.action == ACTION_PROGRESS)
        call.token = scalar_at(line_find(line, length, TOKEN_KEY));
    else if (call.action == ACTION_UPLOAD)
        call_check_upload(&call, line + length);
    else if (call.action == ACTION_COMPLAIN)
        stderr_complain();
    call_reply(&call, &reply);
    output_add(&reply);
}

int main(void)
{
    static char input[INPUT_SIZE];
    char *end = input;
    ssize_t got;
    while ((got = read(STDIN_FILENO, end, (size_t)(input + INPUT_SIZE - end))) > 0) {
        char *line = input, *next = end;
        end += got;
        while ((next = memchr(next, '\n', (size_t)(end - next)))) {
            line_answer(line, (size_t)(next - line));
            line = ++next;
        }
        output_flush();
        if (line != input) {
            memmove(input, line, (size_t)(end - line));
            end -= line - input;
        }
    }
    return 0;
}
