#include "os/escape.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include "os/mem.h"

/* C1 controls, line separators and the marks that reorder text. */
static bool code_is_control(uint32_t code)
{
    return code < 0xa0 || code == 0x61c || code == 0x200e || code == 0x200f ||
           (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
}

/* The length of the printable character beyond ASCII that data starts with, or 0. */
static size_t character_len(const unsigned char *data, size_t len)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};

    if (data[0] < 0xc0 || data[0] > 0xf4)
        return 0;
    size_t size = 2U + (data[0] >= 0xe0) + (data[0] >= 0xf0);
    if (size > len)
        return 0;
    uint32_t code = data[0] & (0x7fU >> size);
    for (size_t i = 1; i < size; i++) {
        if ((data[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (data[i] & 0x3fU);
    }
    bool valid = code >= least[size] && code <= 0x10ffff && (code < 0xd800 || code > 0xdfff);
    return valid && !code_is_control(code) ? size : 0;
}

size_t escape_text(char *out, size_t size, const char *data, size_t len, const char *keep)
{
    size_t used = 0;

    for (size_t at = 0; at < len && used + ESCAPE_LEN < size;) {
        const unsigned char *rest = (const unsigned char *)data + at;
        size_t most = LESSER(len - at, size - ESCAPE_LEN - used);
        size_t plain = 0;

        while (plain < most && rest[plain] >= ' ' && rest[plain] <= '~')
            plain++;
        if (!plain)
            plain = *rest && strchr(keep, *rest) ? 1 : character_len(rest, len - at);
        memcpy(out + used, rest, plain);
        used += plain ? plain : (size_t)snprintf(out + used, size - used, "\\x%02x", *rest);
        at += GREATER(plain, 1);
    }
    out[used] = '\0';
    return used;
}

char *escape_copy(const char *data, size_t len, const char *keep)
{
    size_t size = len * ESCAPE_LEN + 1;
    char *out = mem_alloc(size);

    escape_text(out, size, data, len, keep);
    return out;
}
