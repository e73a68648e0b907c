#include "cli/call_save.h"

#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "cli/print.h"
#include "os/file.h"

#define ALPHANUMERIC "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"

enum {
    STEM_MAX = 100
};

/* The suffix never comes from the URI, or a server could plant a Makefile or a conftest.py. */
static const char *suffix_of(const char *media_type)
{
    static const char *const suffixes[][2] = {
        {"image/png", ".png"},       {"image/jpeg", ".jpg"},      {"image/gif", ".gif"},
        {"image/webp", ".webp"},     {"image/svg+xml", ".svg"},   {"image/bmp", ".bmp"},
        {"audio/wav", ".wav"},       {"audio/x-wav", ".wav"},     {"audio/mpeg", ".mp3"},
        {"audio/ogg", ".ogg"},       {"audio/flac", ".flac"},     {"video/mp4", ".mp4"},
        {"video/webm", ".webm"},     {"application/pdf", ".pdf"}, {"application/zip", ".zip"},
        {"application/gzip", ".gz"},
    };
    size_t len = strcspn(media_type, "; ");

    for (size_t i = 0; i < COUNT(suffixes); i++)
        if (strlen(suffixes[i][0]) == len && strncasecmp(suffixes[i][0], media_type, len) == 0)
            return suffixes[i][1];
    return ".bin";
}

/* The end of the URI, or else the content's type, so that it starts with a letter or digit. */
static void stem_make(char stem[STEM_MAX + 1], const json_t *item, const char *suffix)
{
    const char *name =
        file_name(member_string(item, json_object_get(item, "uri") ? "uri" : "type"));

    name += strcspn(name, ALPHANUMERIC);
    size_t len = strcspn(name, "?#");
    if (len > strlen(suffix) &&
        strncasecmp(name + len - strlen(suffix), suffix, strlen(suffix)) == 0)
        len -= strlen(suffix);
    snprintf(stem, STEM_MAX + 1, "%.*s", len ? (int)LESSER(len, STEM_MAX) : STEM_MAX,
             len ? name : "content");
    for (char *at = stem; *(at += strspn(at, ALPHANUMERIC "._-"));)
        *at = '_';
}

/* Returns the descriptor, or -1, and in any case a new path. */
static int file_create(const char *directory, const json_t *item, char **path)
{
    static unsigned number; /* the last that was added to a name to make it new */
    const char *suffix = suffix_of(member_string(item, "mimeType"));
    char stem[STEM_MAX + 1];

    stem_make(stem, item, suffix);
    *path = mem_format("%s/%s%s", directory, stem, suffix);
    for (;;) {
        int fd = open(*path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);

        if (fd >= 0 || errno != EEXIST)
            return fd;
        free(*path);
        *path = mem_format("%s/%s-%u%s", directory, stem, ++number, suffix);
    }
}

/* Takes either alphabet, with or without line breaks and padding. */
char *content_decode(const json_t *base64, size_t *size, struct error *error)
{
    const char *text = json_string_value(base64);
    size_t len = json_string_length(base64);
    unsigned char values[UINT8_MAX + 1] = {['+'] = 63, ['-'] = 63, ['/'] = 64, ['_'] = 64};
    char *bytes = mem_alloc(len / 4 * 3 + 2);
    unsigned bits = 0;
    unsigned count = 0;
    size_t at = 0;

    for (size_t i = 0; ALPHANUMERIC[i]; i++)
        values[(unsigned char)ALPHANUMERIC[i]] = (unsigned char)(i + 1);
    for (*size = 0; at < len; at++) {
        unsigned value = values[(unsigned char)text[at]];

        if (!value && text[at] != '\n' && text[at] != '\r')
            break;
        if (!value)
            continue;
        bits = bits << 6 | (value - 1);
        count += 6;
        if (count >= 8)
            bytes[(*size)++] = (char)(bits >> (count -= 8));
    }
    if (at + strspn(text + at, "=\r\n") == len && count != 6)
        return bytes;
    free(bytes);
    error_format(error, "the content is not valid base64; --json shows it");
    return NULL;
}

bool save_prepare(const char *directory, struct error *error)
{
    char *inside = mem_format("%s/.", directory);
    bool is_ready = (file_make_parents(inside) && access(inside, W_OK) == 0) ||
                    FAIL(error, "cannot save to %s: %s", directory, strerror(errno));

    free(inside);
    return is_ready;
}

bool save_write(const char *directory, const json_t *item, const json_t *base64,
                struct error *error)
{
    size_t size;
    char *bytes = content_decode(base64, &size, error);
    char *path;

    if (!bytes)
        return false;
    int fd = file_create(directory, item, &path);
    bool is_saved = fd >= 0 && file_write(fd, bytes, size);

    if (fd >= 0 && close(fd) < 0)
        is_saved = false;
    if (is_saved)
        print_line(stderr, "saved %s (%zu bytes)", path, size);
    else
        error_format(error, "cannot write %s: %s", path, strerror(errno));
    if (fd >= 0 && !is_saved)
        unlink(path);
    free(path);
    free(bytes);
    return is_saved;
}
