#include "os/error.h"

#include <errno.h>
#include <stdio.h>

void error_format(struct error *error, const char *format, ...)
{
    int saved = errno;
    struct error fresh; /* the arguments may include the old text */
    va_list args;

    va_start(args, format);
    vsnprintf(fresh.text, sizeof fresh.text, format, args);
    va_end(args);
    *error = fresh;
    errno = saved;
}
