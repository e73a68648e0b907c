#include "os/patterns.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "os/mem.h"

/* Where the pattern after this one starts, or NULL. */
static const char *pattern_next(const char *pattern)
{
    const char *space = strchr(pattern, ' ');

    return space ? space + 1 : NULL;
}

/* The plain start of a pattern rules most out, and `connect` tries thousands at each start. */
static bool pattern_matches(const char *pattern, const char *text)
{
    const char *at = pattern;

    for (const char *rest = text; *at != '*' && *at != '?' && *at != '[' && *at != '\\'; at++) {
        if (!*at || *at == ' ')
            return at != pattern && !*rest;
        if (*at != *rest++)
            return false;
    }
    size_t len = strcspn(pattern, " ");
    char *copy = memcpy(mem_zeroed(len + 1), pattern, len);
    bool matches = fnmatch(copy, text, 0) == 0;

    free(copy);
    return matches;
}

bool patterns_match(const char *patterns, const char *text)
{
    while (patterns && !pattern_matches(patterns, text))
        patterns = pattern_next(patterns);
    return patterns != NULL;
}

void patterns_split(const char *patterns, struct words *words)
{
    for (; patterns; patterns = pattern_next(patterns))
        if (strcspn(patterns, " "))
            words_add_format(words, "%.*s", (int)strcspn(patterns, " "), patterns);
}
