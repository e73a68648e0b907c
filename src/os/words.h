/* A list of strings that it owns, ended by NULL as exec wants: arguments, or an environment. */
#pragma once

#include <stddef.h>

struct words {
    char **items; /* NULL while there are none */
    size_t count;
};

void words_add(struct words *words, const char *word);
void words_add_all(struct words *words, char *const *items);
void words_clear(struct words *words);

/* For lists of NAME=VALUE. */
void env_inherit(struct words *env);
const char *env_get(const struct words *env, const char *name);
void env_set(struct words *env, const char *name, const char *value);
void env_put(struct words *env, const char *assignment);
/* Removes each variable whose name matches a shell pattern. */
void env_unset(struct words *env, const char *pattern);
void env_sort(struct words *env);
