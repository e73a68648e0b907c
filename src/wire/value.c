#include "wire/value.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "os/escape.h"
#include "os/mem.h"

enum {
    PARSE_MAX = 1024 * 1024, /* about 15 ms of jansson's time */
    UNICODE_ESCAPE_LEN = 6,
    NAME_SIZE = 64,
};

#define EXPONENT_MAX (INT64_MAX / 100)

struct text text_of_number(char *place, uint64_t number)
{
    size_t len = 1;

    for (uint64_t tens = number / 10, bound = 1; tens >= bound; bound *= 10)
        len++;
    for (size_t i = len; i--; number /= 10)
        place[i] = (char)('0' + number % 10);
    return (struct text){place, len};
}

static const char *digits_end(const char *at, const char *end)
{
    while (at < end && byte_is_digit(*at))
        at++;
    return at;
}

bool value_is_number(struct text value)
{
    if (!value.len)
        return false;
    const char *end = value.data + value.len;
    const char *start = value.data + (value.data[0] == '-');
    const char *at = digits_end(start, end);

    if (at == start || (*start == '0' && at > start + 1))
        return false;
    if (at < end && *at == '.') {
        start = at + 1;
        at = digits_end(start, end);
    }
    if (at > start && at < end && (*at == 'e' || *at == 'E')) {
        start = at + 1 + (at + 1 < end && (at[1] == '+' || at[1] == '-'));
        at = digits_end(start, end);
    }
    return at > start && at == end;
}

bool value_fits_id(struct text value)
{
    if (value_is_string(value))
        return value.len <= VALUE_MAX;
    return value.len && value.len <= VALUE_MAX - 2 &&
           (value.data[0] == '-' || byte_is_digit(value.data[0]));
}

bool value_is_id(struct text value)
{
    return value_fits_id(value) && (value_is_string(value) || value_is_number(value));
}

/* Reads the escape at `at` as one UTF-16 unit. Returns its length, or 0 if it is invalid. */
static size_t escape_read(const char *at, const char *end, uint32_t *unit)
{
    static const char names[] = "\"\\/bfnrt";
    static const char meanings[] = "\"\\/\b\f\n\r\t";
    char hex[5] = "";

    if (end - at < 2 || at[0] != '\\')
        return 0;
    const char *name = memchr(names, at[1], sizeof names - 1);
    if (name) {
        *unit = (unsigned char)meanings[name - names];
        return 2;
    }
    if (at[1] != 'u' || end - at < UNICODE_ESCAPE_LEN)
        return 0;
    for (size_t i = 0; i < 4; i++) {
        hex[i] = at[2 + i];
        if (!isxdigit((unsigned char)hex[i]))
            return 0;
    }
    *unit = (uint32_t)strtoul(hex, NULL, 16);
    return UNICODE_ESCAPE_LEN;
}

bool value_escapes_are_valid(struct text string)
{
    const char *end = string.data + string.len;
    uint32_t unit;

    for (const char *at = string.data; (at = memchr(at, '\\', (size_t)(end - at)));) {
        size_t len = escape_read(at, end, &unit);
        if (!len)
            return false;
        at += len;
    }
    return true;
}

char *utf8_put(char *out, uint32_t code)
{
    static const unsigned char leads[] = {0, 0xc0, 0xe0, 0xf0};
    int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);

    *out++ = (char)(leads[more] | code >> 6 * more);
    while (more--)
        *out++ = (char)(0x80 | (code >> 6 * more & 0x3f));
    return out;
}

struct text value_unescape(struct text value, char *scratch)
{
    const char *end = value.data + value.len;
    char *out = scratch;

    for (const char *at = value.data; at < end;) {
        uint32_t code;
        uint32_t low;
        size_t len = escape_read(at, end, &code);

        if (!len) {
            const char *escape = memchr(at + 1, '\\', (size_t)(end - at - 1));

            len = (size_t)((escape ? escape : end) - at);
            out = (char *)memcpy(out, at, len) + len;
            at += len;
            continue;
        }
        at += len;
        if (code >> 10 == 0x36 && escape_read(at, end, &low) && low >> 10 == 0x37) {
            code = 0x10000 + ((code & 0x3ff) << 10 | (low & 0x3ff));
            at += UNICODE_ESCAPE_LEN;
        }
        out = utf8_put(out, code);
    }
    return (struct text){scratch, (size_t)(out - scratch)};
}

/* Reads the exponent that starts at its "e", if there is one. */
static int64_t exponent_read(const char *at, const char *end)
{
    int64_t exponent = 0;
    bool negative = false;

    for (; at < end; at++) {
        negative |= *at == '-';
        if (byte_is_digit(*at) && exponent < EXPONENT_MAX)
            exponent = exponent * 10 + (*at - '0');
    }
    return negative ? -exponent : exponent;
}

static struct text number_canonical(struct text value, char *scratch)
{
    const char *end = value.data + value.len;
    size_t sign = value.data[0] == '-';
    const char *at = value.data + sign;
    size_t len = sign;
    int64_t exponent = 0;

    scratch[0] = '-';
    for (bool fraction = false; at < end && *at != 'e' && *at != 'E'; at++) {
        exponent -= fraction;
        if (*at == '.')
            fraction = true;
        else if (len > sign || *at != '0')
            scratch[len++] = *at;
    }
    if (len == sign)
        return TEXT("0");
    for (; scratch[len - 1] == '0'; len--)
        exponent++;
    exponent += exponent_read(at, end);
    if (exponent < 0 || exponent > VALUE_MAX - (int64_t)len) {
        int more = snprintf(scratch + len, VALUE_SCRATCH - len, "e%lld", (long long)exponent);
        return (struct text){scratch, len + (size_t)more};
    }
    memset(scratch + len, '0', (size_t)exponent);
    return (struct text){scratch, len + (size_t)exponent};
}

struct text value_canonical(struct text value, char scratch[VALUE_SCRATCH])
{
    if (!value.len || value.len > VALUE_MAX)
        return value;
    if (value.data[0] == '"')
        return memchr(value.data, '\\', value.len) ? value_unescape(value, scratch) : value;
    if (digits_end(value.data, value.data + value.len) == value.data + value.len)
        return value;
    return value_is_number(value) ? number_canonical(value, scratch) : value;
}

bool value_equal_canonical(struct text a, struct text b)
{
    char scratch_a[VALUE_SCRATCH];
    char scratch_b[VALUE_SCRATCH];

    return text_equal(value_canonical(a, scratch_a), value_canonical(b, scratch_b));
}

json_t *value_parse(struct text value)
{
    if (!value.len || value.len > PARSE_MAX)
        return NULL;
    return json_loadb(value.data, value.len,
                      JSON_DECODE_ANY | JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL, NULL);
}

static bool escape_is_surrogate(const char *at, const char *end, const char *third_digits)
{
    return end - at >= UNICODE_ESCAPE_LEN && at[1] == 'u' && strncasecmp(at, "\\ud", 3) == 0 &&
           at[3] && strchr(third_digits, at[3]);
}

static void surrogates_mend(char *data, size_t len)
{
    const char *end = data + len;

    for (char *at = data; at < end && (at = memchr(at, '\\', (size_t)(end - at))); at += 2) {
        if (escape_is_surrogate(at, end, "89abAB") &&
            escape_is_surrogate(at + UNICODE_ESCAPE_LEN, end, "cdefCDEF"))
            at += UNICODE_ESCAPE_LEN;
        else if (escape_is_surrogate(at, end, "89abcdefABCDEF"))
            memset(at + 2, 'f', 3), at[5] = 'd';
    }
}

json_t *value_load(struct text text, size_t flags, json_error_t *fault)
{
    char *copy = mem_alloc(text.len);

    text_copy(copy, text);
    surrogates_mend(copy, text.len);
    json_t *value = json_loadb(copy, text.len, flags | JSON_ALLOW_NUL, fault);
    free(copy);
    return value;
}

char *value_name(struct text object)
{
    json_t *parsed = value_parse(object);
    const json_t *name = json_object_get(parsed, "name");
    char *safe = mem_alloc(NAME_SIZE);

    escape_text(safe, NAME_SIZE, json_string_value(name), json_string_length(name), "");
    json_decref(parsed);
    return safe;
}

json_t *value_of_string(const char *string)
{
    char *safe = escape_copy(string, strlen(string), "\n\t");
    json_t *value = json_string(safe);

    free(safe);
    return value;
}
