/* Output for people, in which a peer's text stays text. */
#pragma once

#include <jansson.h>
#include <stdio.h>

#include "os/mem.h"
#include "wire/member.h"

/* Prints one line of at most 4 KiB, escaped. */
void print_line(FILE *out, const char *format, ...) PRINTF(2, 3);
void print_json(const json_t *value);

enum colour {
    COLOUR_NONE,
    COLOUR_BOLD = 1,
    COLOUR_FAINT = 2,
    COLOUR_RED = 31,
    COLOUR_GREEN = 32,
    COLOUR_YELLOW = 33,
};

/* Prints text that is safe already, in colour if stdout is a terminal and NO_COLOR is not set. */
void print_coloured(enum colour colour, const char *text);
/* Prints a paragraph, escaped, in lines that fit. All but the first are indented. */
void print_wrapped(enum colour colour, const char *text);

/* The terminal's columns, or 0 if stdout is none; and those that a table is laid out for. */
size_t terminal_width(void);
size_t screen_width(void);
/* The columns that safe text takes, and how many of its bytes fit in so many. */
size_t text_width(const char *text);
size_t text_fit(const char *text, size_t columns);

/* A short, safe text that can be passed by value. */
struct cell {
    char text[512];
};

struct cell cell(const char *format, ...) PRINTF(1, 2);
struct cell cell_of_size(long long bytes);
struct cell cell_of_time(long long ms);
/* With ~ for the home directory. */
struct cell cell_of_path(const char *path);
/* Without the -mcp-client that many hosts add to their names. */
struct cell cell_of_host(const char *name);
