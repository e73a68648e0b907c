/* What npx and its kind find in their directory, and prefer to the user's registry. */
#pragma once

#include <stdbool.h>

bool npm_has_copy(const char *directory, const char *package);

/* Whether a command would use the current project's own .npmrc, or its own copy of the package. */
bool npm_is_local(char *const *argv);
