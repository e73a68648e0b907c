/* Lays out requests and replies. Nothing is formatted for each call: lines are lists of pieces. */
#include "exchange.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ADD(pieces, literal)                                                                       \
    pieces_add(pieces, (struct iovec){(void *)(literal), sizeof(literal) - 1})

#define MODERN_META                                                                                \
    "\"_meta\":{\"io.modelcontextprotocol/protocolVersion\":\"" MODERN_VERSION "\","               \
    "\"io.modelcontextprotocol/clientInfo\":{\"name\":\"bench\",\"version\":\"1\"},"               \
    "\"io.modelcontextprotocol/clientCapabilities\":{\"elicitation\":{\"form\":{}}}},"

void task_format(const struct task *task, char *order)
{
    snprintf(order, ORDER_TASK_LENGTH + 1, "%c%c%010u", 'a' + task->action, 'a' + task->shape,
             (unsigned)task->size);
}

struct task task_parse(const char *order)
{
    char size[ORDER_TASK_LENGTH - 1] = {0};
    memcpy(size, order + 2, sizeof size - 1);
    return (struct task){order[0] - 'a', order[1] - 'a', strtoul(size, NULL, 10)};
}

static void pieces_add(struct pieces *pieces, struct iovec piece)
{
    pieces->at[pieces->count++] = piece;
    pieces->length += piece.iov_len;
}

void pieces_copy(const struct pieces *pieces, char *out)
{
    for (int i = 0; i < pieces->count; i++)
        out = mempcpy(out, pieces->at[i].iov_base, pieces->at[i].iov_len);
}

bool pieces_write(const struct pieces *pieces, int fd)
{
    return writev(fd, pieces->at, pieces->count) == (ssize_t)pieces->length;
}

/* The id comes first, as Python's SDK writes it, or last, as TypeScript's does. */
static void message_open(const struct call *call, struct pieces *out)
{
    if (call->id_first) {
        ADD(out, ID_FIRST);
        pieces_add(out, call->id);
        ADD(out, ",");
    } else {
        ADD(out, "{");
    }
}

/* Closes params or result too. */
static void message_close(const struct call *call, struct pieces *out)
{
    if (call->id_first) {
        ADD(out, "}}\n");
    } else {
        ADD(out, "},\"jsonrpc\":\"2.0\",\"id\":");
        pieces_add(out, call->id);
        ADD(out, "}\n");
    }
}

static void message_add_order(const struct call *call, int payloads, struct pieces *out)
{
    ADD(out, ORDER_KEY);
    pieces_add(out, call->order);
    ADD(out, "\"");
    for (int i = 0; i < payloads; i++) {
        ADD(out, ",");
        pieces_add(out, call->payload);
    }
}

static void request_add_tool_call(const struct call *call, struct pieces *out)
{
    ADD(out, "\"method\":\"tools/call\",\"params\":{");
    if (call->modern) {
        ADD(out, MODERN_META);
    } else if (call->action == ACTION_PROGRESS) {
        ADD(out, "\"_meta\":{" TOKEN_KEY);
        pieces_add(out, call->token);
        ADD(out, "},");
    }
    ADD(out, "\"name\":\"bench\",\"arguments\":{");
    int payloads = call->action == ACTION_FLOOD_UP ? FLOOD_COPIES : call->action == ACTION_UPLOAD;
    message_add_order(call, payloads, out);
    ADD(out, "}");
}

void call_request(const struct call *call, struct pieces *out)
{
    out->count = 0;
    out->length = 0;
    message_open(call, out);
    if (call->action == ACTION_LIST) {
        ADD(out, "\"method\":\"tools/list\",\"params\":{");
        message_add_order(call, 0, out);
    } else {
        request_add_tool_call(call, out);
    }
    message_close(call, out);
}

static void reply_add_progress(const struct call *call, struct pieces *out)
{
    static char endings[PROGRESS_STEPS][64];
    for (int i = 0; i < PROGRESS_STEPS; i++) {
        if (!endings[i][0])
            sprintf(endings[i], ",\"progress\":%d},\"jsonrpc\":\"2.0\"}\n", i + 1);
        ADD(out, "{\"method\":\"notifications/progress\",\"params\":{" TOKEN_KEY);
        pieces_add(out, call->token);
        pieces_add(out, (struct iovec){endings[i], strlen(endings[i])});
    }
}

void call_reply(const struct call *call, struct pieces *out)
{
    out->count = 0;
    out->length = 0;
    if (call->action == ACTION_PROGRESS)
        reply_add_progress(call, out);
    else if (call->action == ACTION_ANNOUNCE)
        ADD(out, LIST_CHANGED);
    message_open(call, out);
    ADD(out, "\"result\":{");
    if (call->action == ACTION_LIST) {
        pieces_add(out, call->payload);
    } else {
        ADD(out, "\"resultType\":\"complete\",");
        if (call->action == ACTION_UPLOAD)
            ADD(out, "\"content\":[],");
        int payloads =
            call->action == ACTION_FLOOD_DOWN ? FLOOD_COPIES : call->action != ACTION_UPLOAD;
        message_add_order(call, payloads, out);
    }
    message_close(call, out);
}
