#include "transcript.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "os/log.h"
#include "os/loop.h"

bool transcript_is_on;
uint64_t transcript_seed;

static void PRINTF(2, 0) entry_write(const char *kind, const char *format, va_list args)
{
    fprintf(stderr, "%8" PRId64 " %s", clock_now(), kind);
    vfprintf(stderr, format, args);
    fputc('\n', stderr);
}

/* The body of a function whose last named parameter is `format`. */
#define ENTRY_WRITE(is_wanted, kind)                                                               \
    do {                                                                                           \
        va_list args;                                                                              \
        va_start(args, format);                                                                    \
        if (is_wanted)                                                                             \
            entry_write(kind, format, args);                                                       \
        va_end(args);                                                                              \
    } while (0)

void transcript_add(const char *format, ...)
{
    ENTRY_WRITE(transcript_is_on, "");
}

void transcript_fail(const char *format, ...)
{
    ENTRY_WRITE(true, "BROKEN: ");
    if (transcript_seed)
        fprintf(stderr, "in the history with seed %" PRIu64 "\n", transcript_seed);
    abort();
}

void log_at(enum log_level level, const char *format, ...)
{
    ENTRY_WRITE(transcript_is_on && level < LEVEL_DEBUG, "log: ");
}

void log_limited(struct log_allowance *allowance, const char *format, ...)
{
    (void)allowance;
    ENTRY_WRITE(transcript_is_on, "log: ");
}

void log_quote(const char *source, const char *data, size_t len)
{
    transcript_add("log: %s: %.*s", source, (int)len, len ? data : "");
}

void log_flush(void)
{
    fflush(stderr);
}
