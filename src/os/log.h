/*
 * The log: one line an event on stderr, escaped. Writing never blocks; what stderr cannot take at
 * once is dropped and counted.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "os/error.h"

/* What a line starts with, until log_start_service(). */
#define LOG_PREFIX PACKAGE_NAME ": "

enum log_level {
    LEVEL_ERROR,
    LEVEL_WARNING,
    LEVEL_INFO,
    LEVEL_DEBUG,
};

void log_set_level(enum log_level level);

/* From here on lines carry a time and a level, or under the journal a priority. */
void log_start_service(void);

/* Makes a 0600 file stderr. When it grows past a mebibyte it becomes PATH.1, and starts again. */
bool log_to_file(const char *path, struct error *error);

/* If set, gets each line too: escaped, and without its time and level. */
extern void (*log_tap)(enum log_level level, const char *text, size_t len);

/* The file of log_to_file(), or NULL. */
const char *log_file(void);
/* Where the log goes, for a person, as a new string. */
char *log_place(void);
uint64_t log_dropped(void);

void log_at(enum log_level level, const char *format, ...) PRINTF(2, 3);
#define log_error(...) log_at(LEVEL_ERROR, __VA_ARGS__)
#define log_info(...) log_at(LEVEL_INFO, __VA_ARGS__)
#define log_debug(...) log_at(LEVEL_DEBUG, __VA_ARGS__)

/* Each place that warns has an allowance of its own, so that one flood hides no other warning. */
struct log_allowance {
    int64_t since;
    unsigned used;
};

void log_limited(struct log_allowance *allowance, const char *format, ...) PRINTF(2, 3);
#define log_warning(...)                                                                           \
    do {                                                                                           \
        static struct log_allowance allowance;                                                     \
        log_limited(&allowance, __VA_ARGS__);                                                      \
    } while (0)

/* Adds a line that a server wrote. Such lines are gathered until log_flush(). */
void log_quote(const char *source, const char *data, size_t len);
void log_flush(void);
