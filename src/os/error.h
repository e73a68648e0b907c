/* Why something failed, as a sentence for a person: the cause, the value at fault, what to do. */
#pragma once

#include <stdbool.h>

#include "os/mem.h"

struct error {
    char text[2048];
};

void error_format(struct error *error, const char *format, ...) PRINTF(2, 3);

/* Sets the text and yields false, so that a function can fail in one statement. */
#define FAIL(...) (error_format(__VA_ARGS__), false)
