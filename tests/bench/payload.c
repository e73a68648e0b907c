/* Makes payloads: each shape is an opening, random items up to the size, and a closing. */
#include "payload.h"

#include <err.h>
#include <jansson.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SEED 0x6d63702d736f636bULL
#define PICK(list, random) (list)[(random) % (sizeof(list) / sizeof *(list))]

enum {
    NESTING_MAX = 400, /* pairs of levels */
    SLACK = 8192,      /* holds the longest item, the opening and the closing */
};

static const char *const words[] = {
    "the", "socket", "of",     "a",    "server", "returns", "file",    "and",
    "to",  "client", "buffer", "with", "line",   "is",      "message", "directory",
};

/* SplitMix64. */
static uint64_t random_next(uint64_t *state)
{
    uint64_t z = *state += 0x9e3779b97f4a7c15ULL;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9ULL;
    z = (z ^ z >> 27) * 0x94d049bb133111ebULL;
    return z ^ z >> 31;
}

static char *item_word(char *out, uint64_t random)
{
    return stpcpy(stpcpy(out, PICK(words, random)), " ");
}

/* Like source code with comments in several languages: half of the words have a mark. */
static char *item_escaped(char *out, uint64_t random)
{
    static const char *const marks[] = {
        "\\n", "\\n\\t", "\\\"", "\\\\", "é", "—", "語", "🙂", "", "", "", "", "", "", "", "",
    };
    return stpcpy(item_word(out, random), PICK(marks, random >> 8));
}

static char *item_base64(char *out, uint64_t random)
{
    for (int i = 0; i < 8; i++, random >>= 6)
        *out++ = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"[random & 63];
    return out;
}

/* An ideograph from U+5000 to U+8FFF or, one time in four, an emoji from U+1F600 to U+1F63F. */
static char *item_cjk(char *out, uint64_t random)
{
    if (random % 4 == 0) {
        out = stpcpy(out, "\xf0\x9f\x98");
    } else {
        *out++ = (char)(0xe5 + (random >> 8 & 3));
        *out++ = (char)(0x80 + (random >> 16 & 63));
    }
    *out++ = (char)(0x80 + (random >> 24 & 63));
    return out;
}

static char *item_backslashes(char *out, uint64_t random)
{
    size_t length = 2 * (1 + random % 32);
    memset(out, '\\', length);
    return stpcpy(out + length, random >> 8 & 1 ? "\\\"" : "x");
}

static char *item_record(char *out, uint64_t random)
{
    return out + sprintf(out, "{\"id\":%u,\"name\":\"%s\",\"ok\":%s,\"at\":[%u,null]},",
                         (unsigned)(random % 10000), PICK(words, random >> 16),
                         random >> 24 & 1 ? "true" : "false", (unsigned)(random >> 32 & 255));
}

static char *item_quoted_record(char *out, uint64_t random)
{
    char record[128];
    const char *end = item_record(record, random);
    for (const char *p = record; p < end; p++) {
        if (*p == '"')
            *out++ = '\\';
        *out++ = *p;
    }
    return out;
}

static char *item_nest(char *out, uint64_t random)
{
    uint64_t depth = 1 + random % NESTING_MAX;
    for (uint64_t i = 0; i < depth; i++)
        out = stpcpy(out, "{\"a\":[");
    for (uint64_t i = 0; i < depth; i++)
        out = stpcpy(out, "]}");
    return stpcpy(out, ",");
}

static char *item_number(char *out, uint64_t random)
{
    return out + sprintf(out, "%d.%u,", (int)(random % 200) - 100, (unsigned)(random >> 44));
}

#define AS_TEXT "\"content\":[{\"type\":\"text\",\"text\":\"", "\"}]"
#define AS_IMAGE "\"content\":[{\"type\":\"image\",\"data\":\"", "\",\"mimeType\":\"image/png\"}]"
#define AS_ARRAY "\"content\":[],\"structuredContent\":{\"items\":[", "0]}"

static const struct recipe {
    char *(*item)(char *out, uint64_t random);
    const char *opening, *closing;
} recipes[] = {
    [SHAPE_TEXT] = {item_word, AS_TEXT},
    [SHAPE_ESCAPED] = {item_escaped, AS_TEXT},
    [SHAPE_BASE64] = {item_base64, AS_IMAGE},
    [SHAPE_VALUES] = {item_record, AS_ARRAY},
    [SHAPE_CJK] = {item_cjk, AS_TEXT},
    [SHAPE_BACKSLASHES] = {item_backslashes, AS_TEXT},
    [SHAPE_QUOTED_JSON] = {item_quoted_record, AS_TEXT},
    [SHAPE_NESTED] = {item_nest, AS_ARRAY},
    [SHAPE_NUMBERS] = {item_number, AS_ARRAY},
};

static struct iovec payload_load_tools(void)
{
    json_t *result = json_load_file(TOOLS_FILE, 0, NULL);
    char *members = json_dumps(result, JSON_COMPACT | JSON_EMBED);
    if (!members)
        errx(1, "cannot read " TOOLS_FILE);
    json_decref(result);
    return (struct iovec){members, strlen(members)};
}

struct iovec payload_make(enum shape shape, size_t size)
{
    if (shape == SHAPE_TOOLS)
        return payload_load_tools();
    const struct recipe *recipe = &recipes[shape];
    char *bytes = malloc(size + SLACK);
    if (!bytes)
        err(1, "payload of %zu bytes", size);
    uint64_t state = SEED;
    char *out = stpcpy(bytes, recipe->opening);
    for (const char *end = out + size; out < end;)
        out = recipe->item(out, random_next(&state));
    out = stpcpy(out, recipe->closing);
    return (struct iovec){bytes, (size_t)(out - bytes)};
}
