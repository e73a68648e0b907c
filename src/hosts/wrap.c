#include "hosts/wrap.h"

#include <stdlib.h>
#include <string.h>

#include "hosts/splice.h"
#include "os/file.h"

#define BLANKS " \t\r\n"

/* The change to one entry. */
struct rewrite {
    struct splice *splice;
    const char *data, *newline;
    json_t *program; /* the command's string; NULL if the list starts with it */
    json_t *list;    /* NULL if there is no "args" */
    size_t removed;  /* the items at the start of the list that go */
    json_t *words;   /* those of the new wrapper that go into the list */
};

size_t wrapper_count(const struct words *command, const char *self)
{
    char *const *word = command->items;

    if (command->count <= WRAPPER_OPTIONS || word[0][0] != '/' ||
        (strcmp(file_name(word[0]), PACKAGE_NAME) != 0 && strcmp(word[0], self) != 0) ||
        strcmp(word[1], "connect") != 0 || strcmp(word[2], "--name") != 0)
        return 0;
    for (size_t i = WRAPPER_OPTIONS; i + 1 < command->count; i++)
        if (strcmp(word[i], "--") == 0)
            return i + 1;
    return 0;
}

static const struct extent *extent_of(const struct rewrite *rewrite, const json_t *value)
{
    return extents_get(&rewrite->splice->document->extents, value);
}

static const struct extent *item_extent(const struct rewrite *rewrite, size_t index)
{
    return extent_of(rewrite, json_array_get(rewrite->list, index));
}

static char *spelling_of(const struct rewrite *rewrite, const struct extent *extent)
{
    return mem_format("%.*s", (int)(extent->end - extent->start), rewrite->data + extent->start);
}

/* A line end and the same indentation, if only that is before the place. Else a space. */
static char *gap_before(const struct rewrite *rewrite, size_t place, bool needs_line)
{
    size_t start = place;

    while (start && (rewrite->data[start - 1] == ' ' || rewrite->data[start - 1] == '\t'))
        start--;
    if (!needs_line && (!start || rewrite->data[start - 1] != '\n'))
        return mem_string(" ");
    return mem_format("%s%.*s", rewrite->newline, (int)(place - start), rewrite->data + start);
}

/*
 * The new words as items, with `gap` after their last comma, and then `last`. JSON's strings are
 * TOML's too.
 */
static char *words_spell(const struct rewrite *rewrite, const char *gap, const char *last)
{
    char *array = json_dumps(rewrite->words, 0);
    char *items = mem_format("%.*s,%s%s", (int)strlen(array) - 2, array + 1, gap, last);

    free(array);
    return items;
}

static void args_create(const struct rewrite *rewrite, const char *old_program)
{
    const struct extent *command = extent_of(rewrite, rewrite->program);
    bool is_toml = rewrite->splice->document->syntax == SYNTAX_TOML;
    char *gap = gap_before(rewrite, command->dotted_key, command->has_own_line);
    char *items = words_spell(rewrite, " ", old_program);

    splice_replace(rewrite->splice, command->end, command->end,
                   mem_format("%s%s%.*s%s[ %s ]", command->has_own_line ? "" : ",", gap,
                              (int)(command->key - command->dotted_key),
                              rewrite->data + command->dotted_key,
                              is_toml ? "args = " : "\"args\": ", items));
    free(items);
    free(gap);
}

/* `old_program` is the spelling of a command that moves into the list, or NULL. */
static void words_insert(const struct rewrite *rewrite, const char *old_program)
{
    bool has_items = json_array_size(rewrite->list) != 0;

    if (!rewrite->list) {
        args_create(rewrite, old_program);
        return;
    }
    size_t at =
        has_items ? item_extent(rewrite, 0)->start : extent_of(rewrite, rewrite->list)->start + 1;
    char *gap = gap_before(rewrite, at, false);
    char *last = old_program && has_items ? mem_format("%s,%s", old_program, gap)
                                          : mem_string(old_program ? old_program : "");
    splice_replace(rewrite->splice, at, at, words_spell(rewrite, gap, last));
    free(last);
    free(gap);
}

/* Comments between the items stay. */
static void items_remove(const struct rewrite *rewrite)
{
    for (size_t i = 0; i < rewrite->removed; i++) {
        const struct extent *item = item_extent(rewrite, i);
        size_t next = item->comma + 1;

        splice_replace(rewrite->splice, item->start, item->end, NULL);
        if (item->comma)
            splice_replace(rewrite->splice, item->comma,
                           next + strspn(rewrite->data + next, BLANKS), NULL);
    }
}

static bool range_is_blank(const struct rewrite *rewrite, size_t start, size_t end)
{
    return start <= end && strspn(rewrite->data + start, BLANKS ",") >= end - start;
}

/* Whether nothing would be left in the list, not even a comment. */
static bool list_empties(const struct rewrite *rewrite)
{
    const struct extent *list = extent_of(rewrite, rewrite->list);
    size_t at = list->start + 1;

    for (size_t i = 0; i < rewrite->removed; at = item_extent(rewrite, i++)->end)
        if (!range_is_blank(rewrite, at, item_extent(rewrite, i)->start))
            return false;
    return range_is_blank(rewrite, at, list->end - 1);
}

/* Returns whether "args" itself went. */
static bool words_remove(const struct rewrite *rewrite)
{
    const struct extent *list = extent_of(rewrite, rewrite->list);
    size_t padding = item_extent(rewrite, 0)->start - list->start - 1;

    if (!padding || !list_empties(rewrite)) {
        items_remove(rewrite);
        return false;
    }
    size_t command_end = extent_of(rewrite, rewrite->program)->end;
    bool was_created = padding == 1 && range_is_blank(rewrite, command_end, list->dotted_key);
    if (was_created)
        splice_replace(rewrite->splice, command_end, list->end, NULL);
    else /* its host has laid it out again */
        splice_replace(rewrite->splice, list->start, list->end, mem_string("[]"));
    return was_created;
}

/* Splices the bytes, and returns whether the entry is left with a list. */
static bool rewrite_bytes(const struct rewrite *rewrite, const json_t *new_program)
{
    const struct extent *command = extent_of(rewrite, rewrite->program);
    bool wraps = json_array_size(rewrite->words) != 0;

    if (command)
        splice_replace(rewrite->splice, command->start, command->end,
                       wraps ? json_dumps(new_program, JSON_ENCODE_ANY)
                             : spelling_of(rewrite, extent_of(rewrite, new_program)));
    if (!wraps)
        return !words_remove(rewrite);
    char *old_program = command && !rewrite->removed ? spelling_of(rewrite, command) : NULL;
    words_insert(rewrite, old_program);
    items_remove(rewrite);
    free(old_program);
    return true;
}

/* The entry's whole command as it is meant to be, or NULL if a new word is not UTF-8. */
static json_t *command_meant(const struct rewrite *rewrite, const struct words *wrapper,
                             size_t old_count)
{
    json_auto_t *meant = json_array();

    for (size_t i = 0; i < wrapper->count; i++)
        if (json_array_append_new(meant, json_string(wrapper->items[i])) < 0)
            return NULL;
    if (rewrite->program && !old_count)
        json_array_append(meant, rewrite->program);
    for (size_t i = old_count - (rewrite->program && old_count); i < json_array_size(rewrite->list);
         i++)
        json_array_append(meant, json_array_get(rewrite->list, i));
    return json_incref(meant);
}

/* Changes both the bytes and the values. */
static bool entry_rewrite(struct rewrite rewrite, const struct wrapping *wrapping)
{
    const struct host_entry *entry = wrapping->entry;
    const struct words *wrapper = &wrapping->wrapper;
    size_t old_count = wrapping->old_count;
    json_t *command = json_object_get(entry->launch, entry->command_key);
    bool has_program = !json_is_array(command);

    rewrite.program = has_program ? command : NULL;
    rewrite.list = has_program ? json_object_get(entry->launch, "args") : command;
    rewrite.removed = old_count - (has_program && old_count && wrapper->count);

    json_t *meant = command_meant(&rewrite, wrapper, old_count);
    if (!meant)
        return false;
    rewrite.words = json_array();
    for (size_t i = has_program; i < wrapper->count; i++)
        json_array_append(rewrite.words, json_array_get(meant, i));
    bool has_list = rewrite_bytes(&rewrite, json_array_get(meant, 0));
    json_decref(rewrite.words);

    json_object_set(entry->launch, entry->command_key,
                    has_program ? json_array_get(meant, 0) : meant);
    if (has_program && json_array_remove(meant, 0) == 0 && has_list)
        json_object_set(entry->launch, "args", meant);
    else
        json_object_del(entry->launch, "args");
    json_decref(meant);
    return true;
}

bool wrap_entries(struct host_file *file, const struct wrapping *wrappings, size_t count,
                  struct document *result, struct error *error)
{
    struct splice splice = {.document = &file->document};
    const char *data = file->document.data;
    const char *line_end = strchr(data, '\n');
    struct rewrite rewrite = {
        &splice, data,
        .newline = line_end && line_end > data && line_end[-1] == '\r' ? "\r\n" : "\n"};
    bool is_spelt = true;

    for (size_t i = 0; i < count && is_spelt; i++)
        is_spelt = entry_rewrite(rewrite, &wrappings[i]);
    *result = splice_finish(&splice);
    extents_clear(&file->document.extents);
    if (!is_spelt)
        return FAIL(error, "%s: an option, or the path of " PACKAGE_NAME ", is not UTF-8",
                    file->path);
    if (result->len > DOCUMENT_MAX)
        return FAIL(error, "%s would grow past the limit of %d MiB", file->path,
                    DOCUMENT_MAX >> 20);
    if (!document_parse(result, file->path, error))
        return FAIL(error, "the new text would not be valid: %s", error->text);
    return json_equal(result->root, file->document.root) ||
           FAIL(error, "%s: the new text would not hold what was meant", file->path);
}
