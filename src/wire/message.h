/*
 * One line, as the scanner found it: its bytes, what kind of message it is, and where the members
 * that routing needs are. A message is never changed; it is sent on with edits spliced in.
 */
#pragma once

#include <stdint.h>

#include "wire/field.h"
#include "wire/method.h"

struct buffer;

enum message_kind {
    MESSAGE_BAD,
    MESSAGE_BLANK,
    MESSAGE_REQUEST,
    MESSAGE_NOTIFICATION,
    MESSAGE_RESPONSE,
};

/* What is wrong with a bad line. Of several faults, the last in this list is reported. */
enum fault {
    FAULT_NONE,
    FAULT_NO_MESSAGE,
    FAULT_BAD_ID,
    FAULT_REPEATED,
    FAULT_BATCH,
    FAULT_SYNTAX, /* from here to FAULT_UTF8 the line is not JSON */
    FAULT_DEPTH,
    FAULT_CONTROL,
    FAULT_UTF8,
    FAULT_NO_MEMORY,
    FAULT_TOO_LONG,
};

/* Whether the line was dropped for its size, so that most of its bytes are gone. */
static inline bool fault_is_size(enum fault fault)
{
    return fault == FAULT_NO_MEMORY || fault == FAULT_TOO_LONG;
}

struct span {
    uint32_t start, end;
};

struct message {
    const char *base;     /* what the spans count from */
    struct buffer *owner; /* the buffer that holds the bytes, if they may be borrowed from it */
    struct span line;     /* without a byte order mark; in a good message, ended by one LF */
    enum message_kind kind;
    enum method method;
    enum fault fault;
    bool is_cut;      /* the input ended before its LF */
    uint64_t present; /* a FIELD_BIT for each field that was seen */
    struct span fields[FIELD_COUNT];
};

/* Replaces a field's value, if the message has that field. */
struct edit {
    enum field field;
    struct text value;
};

enum {
    EDITS_MAX = 4,
    PARTS_MAX = 2 * EDITS_MAX + 1,
};

static inline bool message_has(const struct message *message, enum field field)
{
    return message->present & FIELD_BIT(field);
}

static inline struct text message_text(const struct message *message, struct span span)
{
    return (struct text){message->base + span.start, span.end - span.start};
}

static inline struct text message_field(const struct message *message, enum field field)
{
    if (!message_has(message, field))
        return (struct text){0};
    return message_text(message, message->fields[field]);
}

/* Whether a message carries the modern era's `_meta` envelope. */
static inline bool message_is_modern(const struct message *message)
{
    return message_has(message, FIELD_META_VERSION);
}

/* Whether a result has an `isError` that is anything but false or null. */
static inline bool message_is_tool_error(const struct message *response)
{
    struct text flag = message_field(response, FIELD_IS_ERROR);

    return flag.len && !text_equal(flag, TEXT("false")) && !text_equal(flag, TEXT("null"));
}

/* Whether a request's result has to be a task, so that no tool result can stand in for it. */
static inline bool message_asks_for_task(const struct message *message)
{
    return value_is_object(message_field(message, FIELD_TASK)) && !message_is_modern(message);
}

/* Sets the kind and the method from the fields, or a fault if they make no message. */
void message_classify(struct message *message);

/*
 * Cuts the line into parts, with the edits in place of the old values, and returns how many. No
 * edited field may be within another.
 */
size_t message_splice(const struct message *message, const struct edit *edits, size_t count,
                      struct text parts[PARTS_MAX]);

/* A copy with bytes of its own. One free() releases it. */
struct message *message_copy(const struct message *message);
/* The same for a line of any size: NULL if memory is short. This one needs message_release(). */
struct message *message_hold(const struct message *message);
/* Safe on NULL. */
void message_release(struct message *held);

const char *fault_describe(enum fault fault);
