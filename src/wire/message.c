#include "wire/message.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "os/mem.h"
#include "wire/buffer.h"

static enum method method_find(struct text string)
{
    struct text name = {string.data + 1, string.len - 2};

    for (enum method method = METHOD_OTHER + 1; method < METHOD_COUNT; method++)
        if (text_equal(methods[method].name, name))
            return method;
    return METHOD_OTHER;
}

static __attribute__((noinline)) enum method method_find_escaped(struct text string)
{
    char scratch[VALUE_SCRATCH];
    struct text canonical = value_canonical(string, scratch);

    return canonical.data == scratch ? method_find(canonical) : METHOD_OTHER;
}

const char *fault_describe(enum fault fault)
{
    static const char *const descriptions[] = {
        [FAULT_NONE] = "is a message",
        [FAULT_NO_MESSAGE] = "is not a JSON-RPC 2.0 message",
        [FAULT_BAD_ID] = "has an id or token that is not a string or number of at most 1 KiB",
        [FAULT_REPEATED] = "gives a routing member twice",
        [FAULT_BATCH] = "is a batch, and batches are not supported",
        [FAULT_SYNTAX] = "is not valid JSON",
        [FAULT_DEPTH] = "is nested more than 1024 deep",
        [FAULT_CONTROL] = "is not valid JSON: it has a raw control character",
        [FAULT_UTF8] = "is not valid UTF-8",
        [FAULT_NO_MEMORY] = "is too long for the memory available",
        [FAULT_TOO_LONG] = "is too long",
    };

    return descriptions[fault];
}

static bool params_are_valid(const struct message *message)
{
    struct text params = message_field(message, FIELD_PARAMS);

    return !params.len || value_is_object(params) || value_is_array(params) ||
           params.data[0] == 'n';
}

static enum message_kind kind_find(const struct message *message)
{
    const uint64_t telling =
        FIELD_BIT(FIELD_METHOD) | FIELD_BIT(FIELD_RESULT) | FIELD_BIT(FIELD_ERROR);
    bool has_id = message_has(message, FIELD_ID);

    if (!value_equal(message_field(message, FIELD_JSONRPC), TEXT("\"2.0\"")))
        return MESSAGE_BAD;
    switch (message->present & telling) {
    case FIELD_BIT(FIELD_METHOD):
        if (!value_is_string(message_field(message, FIELD_METHOD)) || !params_are_valid(message))
            return MESSAGE_BAD;
        return has_id ? MESSAGE_REQUEST : MESSAGE_NOTIFICATION;
    case FIELD_BIT(FIELD_RESULT):
    case FIELD_BIT(FIELD_ERROR):
        return has_id ? MESSAGE_RESPONSE : MESSAGE_BAD;
    default:
        return MESSAGE_BAD;
    }
}

static bool ids_are_valid(const struct message *message)
{
    return (!message_has(message, FIELD_ID) || value_fits_id(message_field(message, FIELD_ID))) &&
           message_field(message, FIELD_META_TOKEN).len <= VALUE_MAX;
}

void message_classify(struct message *message)
{
    struct text method = message_field(message, FIELD_METHOD);

    message->method = METHOD_OTHER;
    if (value_is_string(method) && !(message->method = method_find(method)))
        message->method = method_find_escaped(method);
    if (!message->fault && !ids_are_valid(message))
        message->fault = FAULT_BAD_ID;
    message->kind = message->fault ? MESSAGE_BAD : kind_find(message);
    if (message->kind == MESSAGE_BAD && !message->fault)
        message->fault = FAULT_NO_MESSAGE;
}

size_t message_splice(const struct message *message, const struct edit *edits, size_t count,
                      struct text parts[PARTS_MAX])
{
    size_t last = 0;

    assert(count <= EDITS_MAX);
    parts[0] = message_text(message, message->line);
    for (size_t i = 0; i < count; i++) {
        struct text old = message_field(message, edits[i].field);
        struct text *part = &parts[last];

        if (!old.len)
            continue;
        /* The line's own parts and the edits alternate. Those after the field make room. */
        for (; part->data > old.data; part -= 2) {
            part[2] = part[0];
            part[1] = part[-1];
        }
        size_t before = (size_t)(old.data - part->data);
        assert(before + old.len <= part->len);
        part[2] = (struct text){old.data + old.len, part->len - before - old.len};
        part[1] = edits[i].value;
        part->len = before;
        last += 2;
    }
    return last + 1;
}

static struct message *message_fill(struct message *copy, const struct message *message,
                                    struct buffer *owner)
{
    *copy = *message;
    copy->base = memcpy(owner ? owner->data : (char *)(copy + 1), message->base, message->line.end);
    copy->owner = owner;
    return copy;
}

struct message *message_copy(const struct message *message)
{
    return message_fill(mem_alloc(sizeof *message + message->line.end), message, NULL);
}

/* A large line gets a buffer, from which it can be sent without being copied once more. */
struct message *message_hold(const struct message *message)
{
    size_t len = message->line.end;

    if (len < BUFFER_SIZE) {
        struct message *held = malloc(sizeof *held + len);

        return held ? message_fill(held, message, NULL) : NULL;
    }
    struct buffer *buffer = buffer_take();
    if (!buffer || !buffer_resize(buffer, len)) {
        buffer_release(buffer);
        return NULL;
    }
    buffer->touched = len;
    return message_fill(mem_alloc(sizeof *message), message, buffer);
}

void message_release(struct message *held)
{
    if (!held)
        return;
    buffer_release(held->owner);
    free(held);
}
