#include "wire/scan/scan.h"

#include <stdlib.h>
#include <string.h>

#include "os/mem.h"
#include "wire/scan/pairs.h"
#include "wire/scan/versions.h"

static const struct scan_version all_versions[] = {
#ifdef __x86_64__
    {"avx2", scan_avx2},
    {"sse2", scan_sse2},
#endif
#ifdef __AARCH64EL__
    {"neon", scan_neon},
#endif
    {"portable", scan_portable},
};

static const struct scan_version *chosen;

size_t scan_versions(const struct scan_version **versions)
{
    size_t skipped = 0;

#ifdef __x86_64__
    skipped = !__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("bmi2") ||
              !__builtin_cpu_supports("pclmul");
#endif
    *versions = all_versions + skipped;
    return COUNT(all_versions) - skipped;
}

void scan_choose(const struct scan_version *version)
{
    fields_index();
    pairs_index();
#ifdef __x86_64__
    scan_avx2_prepare();
#endif
    chosen = version;
}

void scan_start(struct scanner *scanner)
{
    /* Apart, these are short enough to become a few stores. */
    memset(scanner, 0, offsetof(struct scanner, message));
    memset(&scanner->message, 0, offsetof(struct message, fields));
    scanner->members[0] = (struct member){SCOPE_NONE, FIELD_NONE, 0};
}

static bool character_is_cut(const char *line, uint32_t end)
{
    static const unsigned char leads[UTF8_TAIL] = {0xc0, 0xe0, 0xf0};

    for (uint32_t back = 0; back < UTF8_TAIL && back < end; back++)
        if ((unsigned char)line[end - 1 - back] >= leads[back])
            return true;
    return false;
}

/* Whether a line that is not blank has ended where its one value does. */
static bool line_is_whole(const struct scanner *scanner, const char *line, uint32_t end)
{
    uint32_t start = scanner->members[0].token;

    if (scanner->level)
        return false;
    if (scanner->expect == IN_WORD)
        return word_is_valid((struct text){line + start, end - start});
    return scanner->expect == EXPECT_COMMA || scanner->expect == EXPECT_VALUE;
}

static void scan_finish(struct scanner *scanner, char *line)
{
    struct message *message = &scanner->message;
    uint32_t end = scanner->at++;

    scanner->is_finished = true;
    if (end && scanner->past_cr == end)
        line[--end] = '\n';
    message->base = line;
    message->line.end = end + 1;
    if (scanner->carry.utf8 && character_is_cut(line, end))
        scan_fault(scanner, FAULT_UTF8);
    if (!line_is_whole(scanner, line, end))
        scan_fault(scanner, FAULT_SYNTAX);
    if (scanner->expect == EXPECT_VALUE && !message->fault)
        message->kind = MESSAGE_BLANK;
    else
        message_classify(message);
}

/* Passes over a byte order mark. Returns false if the bytes so far may be the start of one. */
static bool mark_take(struct scanner *scanner, const char *line, size_t len)
{
    const struct text mark = TEXT(BYTE_ORDER_MARK);

    if (line[0] != mark.data[0] || memcmp(line, mark.data, LESSER(len, mark.len)) != 0)
        return true;
    if (len >= mark.len)
        scanner->at = scanner->message.line.start = mark.len;
    return len >= mark.len;
}

bool scan_more(struct scanner *scanner, char *line, size_t len)
{
    if (!chosen) {
        const struct scan_version *best;

        scan_versions(&best);
        scan_choose(best);
    }
    if (!scanner->at && !mark_take(scanner, line, len))
        return false;
    char covered = line[len];
    line[len] = '\n';
    chosen->run(scanner, line);
    line[len] = covered;
    if (scanner->at == len)
        return false;
    scan_finish(scanner, line);
    return true;
}

/* Moves a span's bytes to the end of `kept`, or empties the span if they are too many. */
static void span_keep(struct span *span, const char *line, char *kept, uint32_t *used)
{
    uint32_t len = span->end - span->start;

    if (len > VALUE_MAX)
        len = 0;
    memcpy(kept + *used, line + span->start, len);
    *span = (struct span){*used, *used + len};
    *used += len;
}

size_t scan_drop_line(struct scanner *scanner, char *line, enum fault why)
{
    const uint64_t identifying =
        FIELD_BIT(FIELD_ID) | FIELD_BIT(FIELD_METHOD) | FIELD_BIT(FIELD_PROGRESS_TOKEN);
    struct message *message = &scanner->message;
    char kept[4 * VALUE_MAX];
    uint32_t used = 0;

    for (enum field field = 0; field < FIELD_COUNT; field++) {
        if (message->present & identifying & FIELD_BIT(field))
            span_keep(&message->fields[field], line, kept, &used);
        else
            message->fields[field] = (struct span){0, 0};
    }
    struct member *member = &scanner->members[scanner->level];
    bool keeps_token = scanner->expect >= IN_KEY && scanner->expect != IN_BRACKETS;
    struct span token = {keeps_token ? member->token : scanner->at, scanner->at};
    bool is_lost = token.end - token.start > VALUE_MAX || scanner->expect == IN_BRACKETS;
    span_keep(&token, line, kept, &used);
    member->token = token.start;
    /* A NUL stands in for a start that is gone, so that the rest cannot pass for a whole key. */
    if (is_lost) {
        kept[used++] = '\0';
        member->field = FIELD_NONE;
    }
    for (uint32_t level = 0; level < scanner->level; level++)
        scanner->members[level].field = FIELD_NONE;

    memcpy(line, kept, used);
    scanner->at = used;
    scanner->past_cr = message->line.start = 0;
    scan_fault(scanner, why);
    return used;
}

struct message *scan_text(struct text text)
{
    struct message *message = mem_alloc(sizeof *message + text.len + 1 + SCAN_BLOCK);
    char *line = (char *)(message + 1);
    struct scanner scanner;

    memcpy(line, text.data, text.len);
    memset(line + text.len, '\n', 1 + SCAN_BLOCK);
    scan_start(&scanner);
    scan_more(&scanner, line, text.len + 1);
    *message = scanner.message;
    return message;
}
