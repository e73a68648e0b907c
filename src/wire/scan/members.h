/*
 * The grammar of the objects that hold fields, and the scanner's main loop. Outside and at the top
 * of a message all of JSON's rules apply; deeper, any bare word passes as a value, so that NaN
 * does. This is compiled once for each instruction set: see blocks.h.
 */
#include "wire/scan/blocks.h"

struct cursor {
    struct scanner *scanner;
    char *line;
    size_t at;
    struct member *member; /* the one at the scanner's level */
};

STEP bool cursor_takes(struct cursor *cursor, char byte)
{
    if (cursor->line[cursor->at] != byte)
        return false;
    cursor->at++;
    return true;
}

STEP struct text token_text(const struct cursor *cursor)
{
    return (struct text){cursor->line + cursor->member->token, cursor->at - cursor->member->token};
}

/* After an opening quote: takes the string if it is plain, or else its plain start. */
STEP bool string_take(struct cursor *cursor)
{
    cursor->member->token = (uint32_t)cursor->at - 1;
    cursor->at += lanes_first(lanes_special(cursor->line + cursor->at));
    if (cursor->line[cursor->at] != '"')
        cursor->at = plain_skip(cursor->line, cursor->at);
    if (cursor_takes(cursor, '"'))
        return true;
    cursor->scanner->carry.in_string = UINT64_MAX;
    return false;
}

/* A field's span is empty until its value has ended. */
STEP void key_end(struct cursor *cursor, enum field field)
{
    struct message *message = &cursor->scanner->message;

    cursor->member->field = field;
    if (field == FIELD_NONE)
        return;
    if (message_has(message, field) && field_decides_route(field))
        scan_fault(cursor->scanner, FAULT_REPEATED);
    message->present |= FIELD_BIT(field);
    message->fields[field] = (struct span){0, 0};
}

STEP void value_start(struct cursor *cursor, enum expect expect)
{
    if (expect != EXPECT_VALUE) {
        scan_fault(cursor->scanner, FAULT_SYNTAX);
        cursor->member->field = FIELD_NONE;
    }
    cursor->member->token = (uint32_t)cursor->at;
}

/* The steps from here on return the next place in the grammar. */

STEP enum expect value_end(struct cursor *cursor)
{
    struct member *member = cursor->member;

    if (member->field != FIELD_NONE)
        cursor->scanner->message.fields[member->field] =
            (struct span){member->token, (uint32_t)cursor->at};
    member->field = FIELD_NONE;
    return EXPECT_COMMA;
}

/* Goes down a level if the value that opens here holds fields. */
STEP enum expect bracket_open(struct cursor *cursor, enum expect expect)
{
    struct scanner *scanner = cursor->scanner;
    bool is_outermost = !scanner->level && expect == EXPECT_VALUE;

    value_start(cursor, expect);
    char bracket = cursor->line[cursor->at++];
    enum scope scope = is_outermost ? SCOPE_MESSAGE : field_scope(cursor->member->field);
    if (bracket == '{' && scope != SCOPE_NONE) {
        scanner->level++;
        *++cursor->member = (struct member){.scope = scope, .field = FIELD_NONE};
        return EXPECT_FIRST_KEY;
    }
    if (is_outermost)
        scan_fault(scanner, FAULT_BATCH);
    scanner->depth = scanner->level + 1;
    scanner->stack[scanner->depth] = (unsigned char)bracket;
    return IN_BRACKETS;
}

STEP enum expect object_close(struct cursor *cursor)
{
    cursor->scanner->level--;
    cursor->member--;
    return value_end(cursor);
}

STEP enum expect bracket_close(struct cursor *cursor, enum expect expect)
{
    char bracket = cursor->line[cursor->at++];

    if (bracket != '}' || expect != EXPECT_FIRST_KEY)
        scan_fault(cursor->scanner, FAULT_SYNTAX);
    return cursor->scanner->level ? object_close(cursor) : expect;
}

/* Most words are ids, and most ids are digits alone. */
STEP enum expect digits_take(struct cursor *cursor)
{
    const char *start = cursor->line + cursor->at;
    const char *end = start + 1;

    value_start(cursor, EXPECT_VALUE);
    while (byte_is_digit(*end))
        end++;
    if ((*end != '}' && *end != ',') || (*start == '0' && end > start + 1))
        return IN_WORD;
    cursor->at += (size_t)(end - start);
    return value_end(cursor);
}

/* Takes the run that the official SDKs write in every request and response, up to the id. */
STEP bool envelope_take(struct cursor *cursor)
{
    static const char run[] = "jsonrpc\":\"2.0\",\"id\":";
    const uint64_t fields = FIELD_BIT(FIELD_JSONRPC) | FIELD_BIT(FIELD_ID);
    struct message *message = &cursor->scanner->message;
    uint32_t version = (uint32_t)cursor->at + strlen("jsonrpc\":");

    if (cursor->line[cursor->at] != run[0] ||
        memcmp(cursor->line + cursor->at, run, sizeof run - 1) != 0 ||
        cursor->member->scope != SCOPE_MESSAGE || (message->present & fields))
        return false;
    message->present |= fields;
    message->fields[FIELD_JSONRPC] = (struct span){version, version + strlen("\"2.0\"")};
    message->fields[FIELD_ID] = (struct span){0, 0};
    cursor->member->field = FIELD_ID;
    cursor->at += sizeof run - 1;
    return true;
}

STEP enum expect key_take(struct cursor *cursor)
{
    if (envelope_take(cursor))
        return EXPECT_VALUE;
    if (!string_take(cursor))
        return IN_KEY;
    key_end(cursor, field_find(cursor->member->scope, token_text(cursor)));
    return EXPECT_COLON;
}

/* Takes what the grammar expects, up to a token that needs more care, spacing or a fault. */
STEP enum expect members_follow(struct cursor *cursor, enum expect expect)
{
    for (;;) {
        while (expect == EXPECT_COMMA) {
            if (cursor->member->scope == SCOPE_NONE)
                return EXPECT_COMMA;
            if (cursor_takes(cursor, ','))
                expect = EXPECT_KEY;
            else if (cursor_takes(cursor, '}'))
                expect = object_close(cursor);
            else
                return EXPECT_COMMA;
        }
        if (expect == EXPECT_KEY || expect == EXPECT_FIRST_KEY) {
            if (!cursor_takes(cursor, '"'))
                return expect;
            expect = key_take(cursor);
        }
        if (expect >= IN_KEY || (expect == EXPECT_COLON && !cursor_takes(cursor, ':')))
            return expect;

        char byte = cursor->line[cursor->at];
        if (cursor_takes(cursor, '"'))
            expect = string_take(cursor) ? value_end(cursor) : IN_STRING;
        else if (byte == '{' || byte == '[')
            expect = bracket_open(cursor, EXPECT_VALUE);
        else if (byte_is_digit(byte))
            expect = digits_take(cursor);
        else
            return EXPECT_VALUE;
    }
}

/* A misplaced quote or separator is still obeyed, which finds the way back into a damaged line. */
STEP enum expect misplaced_take(struct cursor *cursor, enum expect expect)
{
    char byte = cursor->line[cursor->at++];

    scan_fault(cursor->scanner, FAULT_SYNTAX);
    if (byte == '"') {
        cursor->member->field = FIELD_NONE;
        return string_take(cursor) ? EXPECT_COMMA : IN_STRING;
    }
    if (!cursor->scanner->level)
        return expect;
    return byte == ':' ? EXPECT_VALUE : EXPECT_KEY;
}

/* Takes what members_follow() has stopped at, which is not an LF. */
STEP enum expect other_take(struct cursor *cursor, enum expect expect)
{
    char byte = cursor->line[cursor->at];

    if (byte == '{' || byte == '[')
        return bracket_open(cursor, expect);
    if (byte == '}' || byte == ']')
        return bracket_close(cursor, expect);
    if (!byte_ends_word(byte)) {
        value_start(cursor, expect);
        return IN_WORD;
    }
    if (byte == '"' || byte == ':' || byte == ',')
        return misplaced_take(cursor, expect);
    if (byte == '\r')
        scan_replace_cr(cursor->scanner, cursor->line, cursor->at);
    cursor->at++;
    return expect;
}

/* At the byte that ends an open token: its last, or the one after a word. */
STEP enum expect token_end(struct cursor *cursor, enum expect expect)
{
    cursor->at += expect != IN_WORD;
    if (expect == IN_BRACKETS)
        return value_end(cursor);
    struct text token = token_text(cursor);
    if (cursor->scanner->level <= 1 &&
        !(expect == IN_WORD ? word_is_valid(token) : value_escapes_are_valid(token)))
        scan_fault(cursor->scanner, FAULT_SYNTAX);
    if (expect != IN_KEY)
        return value_end(cursor);
    key_end(cursor, field_find_escaped(cursor->member->scope, token));
    return EXPECT_COLON;
}

SCAN_TARGET void SCAN_FUNCTION(struct scanner *scanner, char *line)
{
    struct cursor cursor = {scanner, line, scanner->at, &scanner->members[scanner->level]};
    enum expect expect = scanner->expect;

    for (;;) {
        if (expect >= IN_KEY) {
            cursor.at = expect == IN_WORD ? word_skip(scanner, line, cursor.at)
                                          : token_skip(scanner, line, cursor.at);
            if (line[cursor.at] == '\n')
                break;
            expect = token_end(&cursor, expect);
        }
        expect = members_follow(&cursor, expect);
        if (expect >= IN_KEY)
            continue;
        if (line[cursor.at] == '\n')
            break;
        expect = other_take(&cursor, expect);
    }
    scanner->at = (uint32_t)cursor.at;
    scanner->expect = expect;
}
