#include "cli/status_table.h"

#include <limits.h>
#include <string.h>

#include "os/patterns.h"

#define CUT "..."

enum {
    GAP = 2,
    COLUMNS_MAX = 10,
    CUT_WIDTH_MIN = 7,
};

json_t *rows_open(json_t *rows, const char *name)
{
    if (!json_object_get(rows, name))
        json_object_set_new(rows, name, json_pack("{s:s}", "name", name));
    return json_object_get(rows, name);
}

void row_add(json_t *row, const char *key, long long more)
{
    json_object_set_new(row, key, json_integer(member_number(row, key) + more));
}

json_t *rows_sort(json_t *rows, const char *number_key)
{
    struct words ranks = {0};
    json_t *sorted = json_array();
    const char *name;
    const json_t *row;

    json_object_foreach (rows, name, row)
        words_add_format(&ranks, "%020llu %s",
                         ULLONG_MAX - (unsigned long long)member_number(row, number_key), name);
    words_sort(&ranks);
    for (size_t i = 0; i < ranks.count; i++)
        json_array_append(sorted, json_object_get(rows, strchr(ranks.items[i], ' ') + 1));
    words_clear(&ranks);
    json_decref(rows);
    return sorted;
}

/* `row` is NULL for the headings. */
static struct cell row_cell(const json_t *row, const struct column *column)
{
    const char *text = row ? member_string(row, column->key) : column->heading;
    long long number = member_number(row, column->key);

    if (*text)
        return column->kind == COLUMN_PATH ? cell_of_path(text) : cell("%s", text);
    if (column->kind == COLUMN_NUMBER && json_is_integer(json_object_get(row, column->key)))
        return cell("%lld", number);
    if (!number)
        return cell("-");
    return column->kind == COLUMN_SIZE ? cell_of_size(number) : cell_of_time(number);
}

static struct cell text_cut(const char *text, size_t width)
{
    return cell("%.*s" CUT, (int)text_fit(text, width - strlen(CUT)), text);
}

struct cell path_cut(const char *path, size_t width)
{
    if (text_width(path) <= width)
        return cell("%s", path);
    for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/'))
        if (text_width(slash) + strlen(CUT) <= width)
            return cell(CUT "%s", slash);
    const char *name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
    return text_width(name) <= width ? cell("%s", name) : text_cut(name, width);
}

static struct cell list_cut(const char *list, size_t width)
{
    size_t dropped = 0;

    for (const char *at = list + strlen(list); at > list; at--) {
        if (strncmp(at, ", ", 2) != 0)
            continue;
        struct cell shorter = cell("%.*s +%zu", (int)(at - list), list, ++dropped);
        if (text_width(shorter.text) <= width)
            return shorter;
    }
    return text_cut(list, width);
}

static struct cell cell_cut(enum column_kind kind, const char *text, size_t width)
{
    if (text_width(text) <= width)
        return cell("%s", text);
    if (kind == COLUMN_PATH)
        return path_cut(text, width);
    return kind == COLUMN_LIST ? list_cut(text, width) : text_cut(text, width);
}

static enum colour state_colour(const char *state)
{
    if (patterns_match("running ready", state))
        return COLOUR_GREEN;
    if (patterns_match("idle spare no-daemon", state))
        return COLOUR_FAINT;
    return patterns_match("starting stopping retiring outdated", state) ? COLOUR_YELLOW
                                                                        : COLOUR_RED;
}

static void row_print(const struct column *columns, const size_t *widths, const json_t *row)
{
    int blank = 0;

    for (size_t i = 0; columns[i].heading; i++) {
        enum column_kind kind = columns[i].kind;
        struct cell shown = cell_cut(kind, row_cell(row, &columns[i]).text, widths[i]);
        int spare = (int)(widths[i] - text_width(shown.text));

        printf("%*s", blank + (kind < COLUMN_WORD ? spare : 0), "");
        print_coloured(!row                   ? COLOUR_BOLD
                       : kind == COLUMN_STATE ? state_colour(shown.text)
                                              : COLOUR_NONE,
                       shown.text);
        blank = GAP + (kind < COLUMN_WORD ? 0 : spare);
    }
    putchar('\n');
}

/* Narrows the column that is furthest beyond its claim. Returns false if none can be. */
static bool widths_narrow(const struct column *columns, size_t *widths)
{
    size_t *widest = NULL;
    long most = 0;

    for (size_t i = 0; columns[i].heading; i++) {
        long excess = (long)widths[i] - (long)columns[i].claim;

        if (columns[i].kind >= COLUMN_TEXT && widths[i] > CUT_WIDTH_MIN &&
            (!widest || excess > most)) {
            widest = &widths[i];
            most = excess;
        }
    }
    if (widest)
        --*widest;
    return widest != NULL;
}

void table_print(const struct column *columns, const json_t *rows)
{
    size_t widths[COLUMNS_MAX] = {0};
    size_t total = 0;

    for (size_t i = 0; columns[i].heading; i++) {
        widths[i] = strlen(columns[i].heading);
        for (size_t at = 0; at < json_array_size(rows); at++) {
            size_t width = text_width(row_cell(json_array_get(rows, at), &columns[i]).text);

            widths[i] = GREATER(widths[i], width);
        }
        total += widths[i] + (i ? GAP : 0);
    }
    size_t screen = screen_width();
    while (total > screen && widths_narrow(columns, widths))
        total--;
    row_print(columns, widths, NULL);
    for (size_t at = 0; at < json_array_size(rows); at++)
        row_print(columns, widths, json_array_get(rows, at));
}
