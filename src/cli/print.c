#include "cli/print.h"

#include <locale.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <wchar.h>

#include "os/directories.h"
#include "os/escape.h"

enum {
    USUAL_WIDTH = 80,
    LEAST_WIDTH = 40,
    INDENT = 2,
};

void print_line(FILE *out, const char *format, ...)
{
    char line[4096];
    va_list args;

    va_start(args, format);
    vsnprintf(line, sizeof line, format, args);
    va_end(args);
    char *safe = escape_copy(line, strlen(line), "");
    fprintf(out, "%s\n", safe);
    free(safe);
}

void print_json(const json_t *value)
{
    json_dumpf(value, stdout, JSON_COMPACT | JSON_ENSURE_ASCII | JSON_ENCODE_ANY);
    putchar('\n');
}

static bool stdout_takes_colour(void)
{
    static int takes = -1;
    const char *refusal = takes < 0 ? getenv("NO_COLOR") : NULL;
    const char *terminal = takes < 0 ? getenv("TERM") : NULL;

    if (takes < 0)
        takes = isatty(STDOUT_FILENO) && !(refusal && *refusal) &&
                !(terminal && strcmp(terminal, "dumb") == 0);
    return takes;
}

void print_coloured(enum colour colour, const char *text)
{
    if (colour && stdout_takes_colour())
        printf("\033[%dm%s\033[0m", (int)colour, text);
    else
        fputs(text, stdout);
}

void print_wrapped(enum colour colour, const char *text)
{
    char *safe = escape_copy(text, strlen(text), "");
    int indent = 0;

    for (char *rest = safe; rest; indent = INDENT) {
        char *line = rest;
        char *end = line + text_fit(line, screen_width() - (size_t)indent);

        while (*end && *end != ' ' && end > line)
            end--;
        rest = strchr(end, ' ');
        if (rest)
            *rest++ = '\0';
        printf("%*s", indent, "");
        print_coloured(colour, line);
        putchar('\n');
    }
    free(safe);
}

size_t terminal_width(void)
{
    struct winsize size;

    return ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 ? size.ws_col : 0;
}

size_t screen_width(void)
{
    size_t width = terminal_width();

    return width ? GREATER(width, LEAST_WIDTH) : USUAL_WIDTH;
}

/* Goes over the characters that fit in `most` columns, and returns their bytes. */
static size_t text_measure(const char *text, size_t most, size_t *width)
{
    bool has_locale = false;
    size_t len = 0;

    for (*width = 0; text[len];) {
        size_t bytes = 1;
        wchar_t wide = L' ';

        while ((text[len + bytes] & 0xc0) == 0x80)
            bytes++;
        if (bytes > 1 && !has_locale && !setlocale(LC_CTYPE, "C.UTF-8"))
            setlocale(LC_CTYPE, "");
        has_locale |= bytes > 1;
        int columns = bytes > 1 && mbtowc(&wide, text + len, bytes) > 0 ? wcwidth(wide) : 1;
        if (*width + (size_t)abs(columns) > most)
            break;
        *width += (size_t)abs(columns);
        len += bytes;
    }
    if (has_locale) /* the parsers count on <ctype.h> knowing only ASCII */
        setlocale(LC_CTYPE, "C");
    return len;
}

size_t text_width(const char *text)
{
    size_t width;

    text_measure(text, SIZE_MAX, &width);
    return width;
}

size_t text_fit(const char *text, size_t columns)
{
    size_t width;

    return text_measure(text, columns, &width);
}

struct cell cell(const char *format, ...)
{
    struct cell raw;
    struct cell safe = {""};
    va_list args;

    va_start(args, format);
    vsnprintf(raw.text, sizeof raw.text, format, args);
    va_end(args);
    escape_text(safe.text, sizeof safe.text, raw.text, strlen(raw.text), "");
    return safe;
}

struct cell cell_of_size(long long bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB"};
    double size = (double)bytes;
    size_t unit = 0;

    for (; size >= 999.5 && unit + 1 < COUNT(units); unit++)
        size /= 1024;
    return cell("%.*f %s", unit && size < 9.95, size, units[unit]);
}

struct cell cell_of_time(long long ms)
{
    static const struct {
        long long ms;
        const char *unit;
    } units[] = {{86400000, "d"}, {3600000, "h"}, {60000, "min"}};

    for (size_t i = 0; i < COUNT(units); i++)
        if (ms >= 2 * units[i].ms)
            return cell("%lld %s", ms / units[i].ms, units[i].unit);
    if (ms >= 1000)
        return cell("%.*f s", ms < 9950, (double)ms / 1000);
    return ms ? cell("%lld ms", ms) : cell("<1 ms");
}

struct cell cell_of_path(const char *path)
{
    size_t len = strlen(home_directory());
    bool is_in_home =
        len > 1 && strncmp(path, home_directory(), len) == 0 && strchr("/", path[len]);

    return is_in_home ? cell("~%s", path + len) : cell("%s", path);
}

struct cell cell_of_host(const char *name)
{
    const char *suffix = strstr(name, "-mcp-client");

    if (!*name)
        return cell("unnamed");
    return suffix && suffix > name ? cell("%.*s", (int)(suffix - name), name) : cell("%s", name);
}
