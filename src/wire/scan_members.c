/*
 * The grammar of the objects that hold fields. Outside and at the top of a message all of JSON's
 * rules apply; deeper, any bare word passes as a value, so that NaN does.
 */
#include "wire/scan_members.h"

#include <string.h>

#include "os/mem.h"

#define MCP "io.modelcontextprotocol/"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum expect {
    EXPECT_VALUE,
    EXPECT_FIRST_KEY,
    EXPECT_KEY,
    EXPECT_COLON,
    EXPECT_COMMA,
    IN_KEY,
    IN_STRING,
    IN_WORD,
};

enum scope {
    SCOPE_NONE,
    SCOPE_MESSAGE,
    SCOPE_BODY,
    SCOPE_META,
    SCOPE_TASK,
    SCOPE_RELATED_TASK,
};

struct key {
    const char *name;
    uint8_t len, field;
};

#define KEY(name, field)                                                                           \
    {                                                                                              \
        (name), sizeof(name) - 1, (field)                                                          \
    }

static const struct key message_keys[] = {
    KEY("jsonrpc", FIELD_JSONRPC),
    KEY("id", FIELD_ID),
    KEY("method", FIELD_METHOD),
    KEY("params", FIELD_PARAMS),
    KEY("result", FIELD_RESULT),
    KEY("error", FIELD_ERROR),
    {0},
};

static const struct key body_keys[] = {
    KEY("_meta", FIELD_META),
    KEY("progressToken", FIELD_PROGRESS_TOKEN),
    KEY("requestId", FIELD_REQUEST_ID),
    KEY("uri", FIELD_URI),
    KEY("level", FIELD_LEVEL),
    KEY("taskId", FIELD_TASK_ID),
    KEY("task", FIELD_TASK),
    KEY("elicitationId", FIELD_ELICITATION_ID),
    KEY("protocolVersion", FIELD_VERSION),
    KEY("capabilities", FIELD_CAPABILITIES),
    KEY("clientInfo", FIELD_CLIENT_INFO),
    KEY("cursor", FIELD_CURSOR),
    KEY("nextCursor", FIELD_NEXT_CURSOR),
    KEY("tools", FIELD_ITEMS),
    KEY("prompts", FIELD_ITEMS),
    KEY("resources", FIELD_ITEMS),
    KEY("resourceTemplates", FIELD_ITEMS),
    KEY("ttlMs", FIELD_TTL),
    KEY("cacheScope", FIELD_CACHE_SCOPE),
    KEY("supportedVersions", FIELD_SUPPORTED_VERSIONS),
    {0},
};

static const struct key meta_keys[] = {
    KEY("progressToken", FIELD_META_TOKEN),
    KEY(MCP "protocolVersion", FIELD_META_VERSION),
    KEY(MCP "clientCapabilities", FIELD_META_CAPABILITIES),
    KEY(MCP "clientInfo", FIELD_CLIENT_INFO),
    KEY(MCP "subscriptionId", FIELD_META_SUBSCRIPTION),
    KEY(MCP "logLevel", FIELD_META_LEVEL),
    KEY(MCP "related-task", FIELD_META_TASK),
    {0},
};

static const struct key task_keys[] = {KEY("taskId", FIELD_NEW_TASK_ID), {0}};
static const struct key related_task_keys[] = {KEY("taskId", FIELD_RELATED_TASK_ID), {0}};

static const struct key *const scope_keys[] = {
    [SCOPE_MESSAGE] = message_keys,
    [SCOPE_BODY] = body_keys,
    [SCOPE_META] = meta_keys,
    [SCOPE_TASK] = task_keys,
    [SCOPE_RELATED_TASK] = related_task_keys,
};

/* The fields whose own members are followed. */
static const uint8_t field_scopes[FIELD_COUNT + 1] = {
    [FIELD_PARAMS] = SCOPE_BODY, [FIELD_RESULT] = SCOPE_BODY,
    [FIELD_META] = SCOPE_META,   [FIELD_META_TASK] = SCOPE_RELATED_TASK,
    [FIELD_TASK] = SCOPE_TASK,
};

static struct text token_text(const struct scanner *scanner, const char *line, uint32_t end)
{
    return (struct text){line + scanner->token, scanner->token_is_lost ? 0 : end - scanner->token};
}

static void string_check(struct scanner *scanner, struct text string)
{
    if (scanner->has_escapes && scanner->level <= 1 && !value_escapes_are_valid(string))
        scan_fault(scanner, FAULT_SYNTAX);
}

static enum field key_find(const struct key *key, struct text quoted)
{
    for (; key->name; key++)
        if (key->len + 2U == quoted.len && key->name[0] == quoted.data[1] &&
            memcmp(key->name, quoted.data + 1, key->len) == 0)
            return key->field;
    return FIELD_NONE;
}

static void key_end(struct scanner *scanner, const char *line, uint32_t end)
{
    struct message *message = &scanner->message;
    struct text key = token_text(scanner, line, end);
    char scratch[VALUE_SCRATCH];

    string_check(scanner, key);
    if (scanner->has_escapes)
        key = value_canonical(key, scratch);
    enum field field = key_find(scope_keys[scanner->scopes[scanner->level]], key);
    scanner->fields[scanner->level] = field;
    scanner->token_is_lost = false;
    scanner->expect = EXPECT_COLON;
    if (field == FIELD_NONE)
        return;
    if (message_has(message, field) && field < FIELD_CLIENT_INFO)
        scan_fault(scanner, FAULT_REPEATED);
    message->present |= FIELD_BIT(field);
    message->fields[field] = (struct span){0, 0};
}

/* A field's span is empty until its value has ended. */
static void value_start(struct scanner *scanner, uint32_t at, enum expect next)
{
    if (scanner->expect != EXPECT_VALUE) {
        scan_fault(scanner, FAULT_SYNTAX);
        scanner->fields[scanner->level] = FIELD_NONE;
    }
    enum field field = scanner->fields[scanner->level];
    if (field != FIELD_NONE)
        scanner->message.fields[field] = (struct span){at, at};
    scanner->token = at;
    scanner->expect = next;
}

static void value_end(struct scanner *scanner, uint32_t end)
{
    enum field field = scanner->fields[scanner->level];

    if (field != FIELD_NONE && !scanner->token_is_lost)
        scanner->message.fields[field].end = end;
    scanner->fields[scanner->level] = FIELD_NONE;
    scanner->token_is_lost = false;
    scanner->expect = EXPECT_COMMA;
}

static void word_end(struct scanner *scanner, const char *line, uint32_t end)
{
    struct text word = token_text(scanner, line, end);

    if (scanner->level <= 1 && !value_is_number(word) && !text_equal(word, TEXT("null")) &&
        !text_equal(word, TEXT("true")) && !text_equal(word, TEXT("false")))
        scan_fault(scanner, FAULT_SYNTAX);
    value_end(scanner, end);
}

static void word_start(struct scanner *scanner, char byte, uint32_t at)
{
    uint32_t *start = &scanner->message.line.start;

    if (at == *start && at < strlen(BYTE_ORDER_MARK) && byte == BYTE_ORDER_MARK[at])
        ++*start;
    else
        value_start(scanner, at, IN_WORD);
}

static void string_start(struct scanner *scanner, uint32_t at)
{
    if (scanner->expect != EXPECT_KEY && scanner->expect != EXPECT_FIRST_KEY) {
        value_start(scanner, at, IN_STRING);
        return;
    }
    scanner->token = at;
    scanner->expect = IN_KEY;
}

/* Returns whether the members of the value that opens here are followed. */
static bool bracket_open(struct scanner *scanner, char bracket, uint32_t at)
{
    bool is_outermost = !scanner->level && scanner->expect == EXPECT_VALUE;

    value_start(scanner, at, EXPECT_FIRST_KEY);
    scanner->stack[++scanner->depth] = (unsigned char)bracket;
    enum scope scope = is_outermost ? SCOPE_MESSAGE : field_scopes[scanner->fields[scanner->level]];
    if (is_outermost && bracket == '[')
        scan_fault(scanner, FAULT_BATCH);
    if (bracket == '[' || scope == SCOPE_NONE)
        return false;
    scanner->level++;
    scanner->scopes[scanner->level] = scope;
    scanner->fields[scanner->level] = FIELD_NONE;
    return true;
}

static void bracket_close(struct scanner *scanner, char bracket, uint32_t at)
{
    if (!scanner->level || bracket != '}' ||
        (scanner->expect != EXPECT_COMMA && scanner->expect != EXPECT_FIRST_KEY))
        scan_fault(scanner, FAULT_SYNTAX);
    if (scanner->level) {
        scanner->depth = --scanner->level;
        value_end(scanner, at + 1);
    }
}

/* A misplaced separator is still obeyed, which finds the way back into a damaged message. */
static void separator_take(struct scanner *scanner, enum expect due, enum expect next)
{
    if (scanner->expect != due || !scanner->level)
        scan_fault(scanner, FAULT_SYNTAX);
    if (scanner->level)
        scanner->expect = next;
}

static bool byte_ends_word(char byte)
{
    return byte == ',' || byte == '}' || byte == ' ' || byte == '\t' || byte == '"' ||
           byte == ':' || byte == '{' || byte == '[' || byte == ']';
}

/* Ends the open token if this byte does. Returns whether the byte belongs to the token. */
static bool token_takes(struct scanner *scanner, const char *line, uint32_t at)
{
    if (scanner->expect == IN_KEY) {
        key_end(scanner, line, at + 1);
    } else if (scanner->expect == IN_STRING) {
        string_check(scanner, token_text(scanner, line, at + 1));
        value_end(scanner, at + 1);
    } else if (byte_ends_word(line[at])) {
        word_end(scanner, line, at);
        return false;
    }
    return true;
}

uint64_t members_follow(struct scanner *scanner, const char *line, uint32_t base, uint64_t events)
{
    while (events) {
        uint32_t at = base + (uint32_t)__builtin_ctzll(events);
        char byte = line[at];

        events &= events - 1;
        if (members_in_token(scanner) && token_takes(scanner, line, at))
            continue;
        if (byte == '"')
            string_start(scanner, at);
        else if (byte == ':')
            separator_take(scanner, EXPECT_COLON, EXPECT_VALUE);
        else if (byte == ',')
            separator_take(scanner, EXPECT_COMMA, EXPECT_KEY);
        else if (byte == '}' || byte == ']')
            bracket_close(scanner, byte, at);
        else if (byte != '{' && byte != '[' && byte != ' ' && byte != '\t')
            word_start(scanner, byte, at);
        else if ((byte == '{' || byte == '[') && !bracket_open(scanner, byte, at))
            break;
    }
    return events;
}

void members_resume(struct scanner *scanner, uint32_t end)
{
    value_end(scanner, end);
}

bool members_finish(struct scanner *scanner, const char *line, uint32_t end)
{
    if (!scanner->depth && scanner->expect == EXPECT_VALUE)
        return scanner->message.fault != FAULT_NONE;
    /* A word that the line's end cuts off inside an object may be only the start of an id. */
    if (!scanner->depth && scanner->expect == IN_WORD)
        word_end(scanner, line, end);
    if (scanner->depth || scanner->expect != EXPECT_COMMA)
        scan_fault(scanner, FAULT_SYNTAX);
    return true;
}

bool members_in_token(const struct scanner *scanner)
{
    return scanner->expect >= IN_KEY;
}
