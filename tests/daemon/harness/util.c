/* Strings and files. A test is a short-lived process, so what these return is left to its exit. */
#include "harness.h"

void wait_a_moment(int waited_ms, const char *condition)
{
    require(waited_ms < PATIENCE_MS, "this never came true: %s", condition);
    usleep(1000);
}

char *text_v(const char *format, va_list arguments)
{
    char *result = NULL;

    require(vasprintf(&result, format, arguments) >= 0, "out of memory");
    return result;
}

char *text(const char *format, ...)
{
    TEXT_ARGUMENT(result, format);

    return result;
}

char *text_repeat(const char *piece, size_t count)
{
    size_t size = strlen(piece);
    char *result = calloc(size * count + 1, 1);

    require(result, "out of memory");
    for (size_t i = 0; i < count; i++)
        memcpy(result + i * size, piece, size + 1);
    return result;
}

char *text_requote(char *json)
{
    for (char *quote = strchr(json, '\''); quote; quote = strchr(quote, '\''))
        *quote = '"';
    return json;
}

int text_count(const char *haystack, const char *needle)
{
    int count = 0;

    for (const char *at = strstr(haystack, needle); at; at = strstr(at + 1, needle))
        count++;
    return count;
}

void assert_contains(const char *haystack, const char *needle)
{
    require(haystack && strstr(haystack, needle), "no \"%.300s\" in: %.1500s", needle,
            haystack ? haystack : "(nothing)");
}

void assert_lacks(const char *haystack, const char *needle)
{
    require(!strstr(haystack, needle), "\"%.300s\" is in: %.1500s", needle, haystack);
}

/* NUL bytes are read as LF. */
char *file_read(const char *path)
{
    char *content = NULL;
    size_t size = 0;
    FILE *copy = open_memstream(&content, &size);
    FILE *file = fopen(path, "re");

    require(copy, "out of memory");
    if (file) {
        for (int byte; (byte = getc_unlocked(file)) != EOF;)
            putc_unlocked(byte ? byte : '\n', copy);
        fclose(file);
    }
    fclose(copy);
    return content;
}

void file_write(const char *path, const char *content)
{
    FILE *file = fopen(path, "we");

    require(file && fputs(content, file) >= 0 && fclose(file) == 0, "%s: %s", path,
            strerror(errno));
}

bool file_exists(const char *path)
{
    struct stat info;

    return lstat(path, &info) == 0;
}

unsigned file_mode(const char *path)
{
    struct stat info;

    require(lstat(path, &info) == 0, "%s: %s", path, strerror(errno));
    return info.st_mode & 07777;
}
