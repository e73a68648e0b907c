#include "cli/setup_options.h"

#include <stdlib.h>
#include <string.h>

#include "config/variables.h"

/* One use of an option. */
struct use {
    size_t start, end;
    const struct option_entry *option; /* NULL if the word is none */
    const char *value;
};

/* Start with a zeroed use. */
static bool use_next(const struct words *options, struct use *use)
{
    char name[32];

    if (use->end >= options->count)
        return false;
    use->start = use->end++;

    const char *word = options->items[use->start];
    int len = (int)strcspn(word, "=");
    snprintf(name, sizeof name, "%.*s", len - 2, strncmp(word, "--", 2) == 0 ? word + 2 : "");
    use->option = option_find(name);
    use->value = word[len] ? word + len + 1 : "true";
    if (use->option && use->option->type != OPTION_FLAG && !word[len])
        use->value = use->end < options->count ? options->items[use->end++] : "";
    return true;
}

static bool use_is(const struct use *use, const char *name)
{
    return use->option && strcmp(use->option->name, name) == 0;
}

/* Of several uses of a flag, the last counts. */
static bool flag_is_on(const struct words *options, const char *name)
{
    bool is_on = false;

    for (struct use use = {0}; use_next(options, &use);)
        if (use_is(&use, name))
            is_on = strcmp(use.value, "true") == 0;
    return is_on;
}

static bool options_have(const struct words *options, const char *name, const char *value)
{
    for (struct use use = {0}; use_next(options, &use);)
        if (use_is(&use, name) && strcmp(use.value, value) == 0)
            return true;
    return false;
}

static bool options_remove(struct words *options, const char *name)
{
    struct words kept = {0};

    for (struct use use = {0}; use_next(options, &use);)
        for (size_t i = use.start; i < use.end && !use_is(&use, name); i++)
            words_add(&kept, options->items[i]);
    bool has_changed = kept.count != options->count;
    words_clear(options);
    *options = kept;
    return has_changed;
}

/* A value of "--" would end the options. */
static void options_add(struct words *options, const struct option_entry *option, const char *value)
{
    bool is_joined = strcmp(value, "--") == 0;

    words_add_format(options, "--%s%s", option->name, is_joined ? "=--" : "");
    if (option->type != OPTION_FLAG && !is_joined)
        words_add(options, value);
}

bool setup_options_set(struct words *options, const char *name, const char *value)
{
    const struct option_entry *option = option_find(name);
    bool is_mode = strcmp(name, "shared") == 0 || strcmp(name, "single") == 0;
    bool has_changed = false;

    /* The user's own directory, or wish for one process, holds in every project. */
    if (strcmp(name, "cwd") == 0 || (strcmp(name, "single") == 0 && strcmp(value, "true") == 0))
        has_changed = options_remove(options, "prefer-local");
    if (!option || options_have(options, name, value))
        return has_changed;
    bool is_off = option->type == OPTION_FLAG && strcmp(value, "false") == 0;
    if (!option_repeats(option))
        has_changed |= options_remove(options, name);
    if (is_mode)
        has_changed |= options_remove(options, strcmp(name, "shared") == 0 ? "single" : "shared");
    if (is_mode && is_off) {
        options_remove(options, "era");
        options_remove(options, "capabilities");
    }
    if (!is_off)
        options_add(options, option, value);
    return has_changed || !is_off;
}

/* Whether it succeeds or not, `parsed` has to be cleared. */
static bool options_parse(const struct words *options, struct options *parsed, struct error *error)
{
    options_init(parsed);
    for (struct use use = {0}; use_next(options, &use);)
        if (use.option && !option_set(parsed, use.option, use.value, error))
            return FAIL(error, "--%s: %s", use.option->name, error->text);
    return true;
}

void setup_options_find_lost(const struct words *options, const struct words *variables,
                             struct words *lost)
{
    struct options parsed;

    options_parse(options, &parsed, &(struct error){""});
    bool selects = parsed.clean_env || parsed.shared || parsed.single || parsed.spare;
    for (size_t i = 0; selects && i < variables->count; i++) {
        char *name = env_name(variables->items[i]);
        const char *value = env_value(variables->items[i]);
        struct words env = {0};

        env_set(&env, name, value);
        variables_select(&env, &parsed);
        if (*name && (!env_get(&env, name) || strcmp(env_get(&env, name), value) != 0))
            words_add(lost, name);
        words_clear(&env);
        free(name);
    }
    options_clear(&parsed);
}

void setup_options_keep(struct words *options, const struct words *variables)
{
    struct words lost = {0};

    setup_options_find_lost(options, variables, &lost);
    for (size_t i = 0; i < lost.count; i++)
        setup_options_set(options, "keep", lost.items[i]);
    words_clear(&lost);
}

bool setup_options_check(const struct words *options, struct error *error)
{
    struct options parsed;
    bool is_sound = options_parse(options, &parsed, error) && options_check(&parsed, error);

    options_clear(&parsed);
    return is_sound;
}

const char *setup_options_mode(const struct words *options)
{
    if (flag_is_on(options, "single"))
        return "single";
    return flag_is_on(options, "shared") ? "shared" : "unshared";
}
