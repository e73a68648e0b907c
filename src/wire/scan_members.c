/*
 * The grammar of the objects that hold fields. Outside and at the top of a message all of JSON's
 * rules apply; deeper, any bare word passes as a value, so that NaN does.
 */
#include "wire/scan_members.h"

#include <string.h>

#include "wire/field.h"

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

static struct text token_text(const struct scanner *scanner, const char *line, uint32_t end)
{
    return (struct text){line + scanner->token, scanner->token_is_lost ? 0 : end - scanner->token};
}

static void string_check(struct scanner *scanner, struct text string)
{
    if (scanner->has_escapes && scanner->level <= 1 && !value_escapes_are_valid(string))
        scan_fault(scanner, FAULT_SYNTAX);
}

static void key_end(struct scanner *scanner, const char *line, uint32_t end)
{
    struct message *message = &scanner->message;
    struct text key = token_text(scanner, line, end);
    char scratch[VALUE_SCRATCH];

    string_check(scanner, key);
    if (scanner->has_escapes)
        key = value_canonical(key, scratch);
    enum field field = field_find(scanner->scopes[scanner->level], key);
    scanner->fields[scanner->level] = field;
    scanner->token_is_lost = false;
    scanner->expect = EXPECT_COLON;
    if (field == FIELD_NONE)
        return;
    if (message_has(message, field) && field_decides_route(field))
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

static bool expects_key(const struct scanner *scanner)
{
    return scanner->expect == EXPECT_KEY || scanner->expect == EXPECT_FIRST_KEY;
}

static inline void string_end(struct scanner *scanner, const char *line, uint32_t end)
{
    string_check(scanner, token_text(scanner, line, end));
    value_end(scanner, end);
}

static inline void string_start(struct scanner *scanner, uint32_t at)
{
    if (!expects_key(scanner)) {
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
    enum scope scope = is_outermost ? SCOPE_MESSAGE : field_scope(scanner->fields[scanner->level]);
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

/*
 * Takes an event outside strings. Returns false after a bracket that opens a value with no fields.
 */
static bool event_take(struct scanner *scanner, const char *line, uint32_t at)
{
    char byte = line[at];

    if (scanner->expect == IN_WORD && !byte_ends_word(byte))
        return true;
    if (scanner->expect == IN_WORD)
        word_end(scanner, line, at);
    if (byte == '{' || byte == '[')
        return bracket_open(scanner, byte, at);
    if (byte == '}' || byte == ']')
        bracket_close(scanner, byte, at);
    else if (byte == '"')
        string_start(scanner, at);
    else if (byte == ':')
        separator_take(scanner, EXPECT_COLON, EXPECT_VALUE);
    else if (byte == ',')
        separator_take(scanner, EXPECT_COMMA, EXPECT_KEY);
    else if (byte != ' ' && byte != '\t')
        word_start(scanner, byte, at);
    return true;
}

struct cursor {
    const char *line;
    uint32_t base, at;
    uint64_t events;
};

/* Moves to the next event, if there is one and it is that byte. */
static inline bool cursor_takes(struct cursor *cursor, char byte)
{
    if (!cursor->events)
        return false;
    cursor->at = cursor->base + (uint32_t)__builtin_ctzll(cursor->events);
    if (cursor->line[cursor->at] != byte)
        return false;
    cursor->events &= cursor->events - 1;
    return true;
}

/* Takes events as long as they come in the usual order of a member, which is quicker to predict. */
static inline void usual_take(struct scanner *scanner, struct cursor *cursor)
{
    for (;;) {
        if (scanner->expect == EXPECT_COMMA && scanner->level && cursor_takes(cursor, ','))
            scanner->expect = EXPECT_KEY;
        if (expects_key(scanner) && cursor_takes(cursor, '"'))
            string_start(scanner, cursor->at);
        if (scanner->expect == IN_KEY && cursor_takes(cursor, '"'))
            key_end(scanner, cursor->line, cursor->at + 1);
        if (scanner->expect == EXPECT_COLON && cursor_takes(cursor, ':'))
            scanner->expect = EXPECT_VALUE;
        if (scanner->expect == EXPECT_VALUE && cursor_takes(cursor, '"'))
            value_start(scanner, cursor->at, IN_STRING);
        if (scanner->expect != IN_STRING || !cursor_takes(cursor, '"'))
            return;
        string_end(scanner, cursor->line, cursor->at + 1);
    }
}

uint64_t members_follow(struct scanner *scanner, const char *line, uint32_t base, uint64_t events)
{
    struct cursor cursor = {line, base, 0, events};

    for (;;) {
        usual_take(scanner, &cursor);
        if (!cursor.events)
            return 0;
        uint32_t at = base + (uint32_t)__builtin_ctzll(cursor.events);
        cursor.events &= cursor.events - 1;
        if (!event_take(scanner, line, at))
            return cursor.events;
        for (; scanner->expect == IN_WORD && cursor.events; cursor.events &= cursor.events - 1)
            if (byte_ends_word(line[base + (uint32_t)__builtin_ctzll(cursor.events)]))
                break;
    }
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
