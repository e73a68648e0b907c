/* Makes a peer's bytes safe for a log, a terminal or a JSON string. */
#pragma once

#include <stddef.h>

enum {
    ESCAPE_LEN = 4 /* the most that one byte becomes */
};

/*
 * Copies data to out as valid UTF-8, ended by NUL and cut to fit. Invalid bytes and control
 * characters become \xNN, except for those in `keep`. Returns the length.
 */
size_t escape_text(char *out, size_t size, const char *data, size_t len, const char *keep);

/* The same for a whole text, in a new string. */
char *escape_copy(const char *data, size_t len, const char *keep);
