#include "os/words.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

extern char **environ;

static void words_take(struct words *words, char *word)
{
    size_t room = 2; /* in steps, since the allocator keeps a freed block of each size */

    while (room < words->count + 2)
        room *= 2;
    words->items = mem_resize(words->items, room * sizeof *words->items);
    words->items[words->count++] = word;
    words->items[words->count] = NULL;
}

void words_add(struct words *words, const char *word)
{
    words_take(words, mem_string(word));
}

void words_add_all(struct words *words, char *const *items)
{
    while (items && *items)
        words_add(words, *items++);
}

void words_add_format(struct words *words, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    char *word = mem_vformat(format, args);
    va_end(args);
    words_take(words, word);
}

void words_add_once(struct words *words, const char *word)
{
    if (!words_have(words, word))
        words_add(words, word);
}

static int word_compare(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

void words_sort(struct words *words)
{
    if (words->count)
        qsort(words->items, words->count, sizeof *words->items, word_compare);
}

bool words_have(const struct words *words, const char *word)
{
    for (size_t i = 0; i < words->count; i++)
        if (strcmp(words->items[i], word) == 0)
            return true;
    return false;
}

bool words_match(const struct words *patterns, const char *text)
{
    for (size_t i = 0; i < patterns->count; i++)
        if (fnmatch(patterns->items[i], text, 0) == 0)
            return true;
    return false;
}

char *words_join(const struct words *words, const char *separator)
{
    size_t size = 1;

    for (size_t i = 0; i < words->count; i++)
        size += strlen(separator) + strlen(words->items[i]);
    char *joined = mem_zeroed(size);
    char *end = joined;
    for (size_t i = 0; i < words->count; i++)
        end = stpcpy(stpcpy(end, i ? separator : ""), words->items[i]);
    return joined;
}

void words_clear(struct words *words)
{
    for (size_t i = 0; i < words->count; i++)
        free(words->items[i]);
    free(words->items);
    *words = (struct words){0};
}

void env_inherit(struct words *env)
{
    words_add_all(env, environ);
}

/* The entry for a name, given alone or as the start of an assignment. */
static char **env_find(const struct words *env, const char *name)
{
    size_t len = strcspn(name, "=");

    for (size_t i = 0; i < env->count; i++)
        if (strncmp(env->items[i], name, len) == 0 && env->items[i][len] == '=')
            return &env->items[i];
    return NULL;
}

const char *env_get(const struct words *env, const char *name)
{
    char *const *entry = env_find(env, name);

    return entry ? strchr(*entry, '=') + 1 : NULL;
}

void env_put(struct words *env, const char *assignment)
{
    char **entry = env_find(env, assignment);

    if (!entry) {
        words_add(env, assignment);
        return;
    }
    free(*entry);
    *entry = mem_string(assignment);
}

void env_set(struct words *env, const char *name, const char *value)
{
    char *assignment = mem_format("%s=%s", name, value);

    env_put(env, assignment);
    free(assignment);
}

void env_unset(struct words *env, const char *pattern)
{
    size_t kept = 0;

    for (size_t i = 0; i < env->count; i++) {
        char *entry = env->items[i];
        char *end = entry + strcspn(entry, "=");
        char separator = *end;

        env->items[i] = NULL;
        *end = '\0';
        if (fnmatch(pattern, entry, 0) == 0) {
            free(entry);
            continue;
        }
        *end = separator;
        env->items[kept++] = entry;
    }
    env->count = kept;
}

char *env_name(const char *assignment)
{
    char *name = mem_string(assignment);

    name[strcspn(name, "=")] = '\0';
    return name;
}

const char *env_value(const char *assignment)
{
    const char *equals = strchr(assignment, '=');

    return equals ? equals + 1 : "";
}
