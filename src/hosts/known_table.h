/* The servers whose source has been read. known_table.def has the rows, and how to add one. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum known_mode {
    KNOWN_UNSHARED,
    KNOWN_SHARED,
    KNOWN_SINGLE,
};

#define NO_VARIABLES " "

/* Lists are shell patterns with spaces between them. What is left out gives the cautious choice. */
struct known_server {
    char npm[96], pypi[64], images[64]; /* what it is published as */
    char programs[64];                  /* what its package installs */
    char version[32];                   /* the one that was read */
    char reason[64];                    /* for the mode, as setup shows it */
    char arguments[512];                /* those that leave the row true; see argument_take() */
    char refused_variables[128];        /* those that make the row untrue */
    char credential[64]; /* NAME=VALUE that the entry must give, or it may come from a file */
    enum known_mode mode;
    char capabilities[32], concurrency[8]; /* the values of those options */
    char reads[192]; /* all variables that it and its libraries read; left out if it can be any */
    bool ignores_directory; /* it opens nothing there, not even .env */
    bool is_stateless;      /* nothing in its memory outlasts a call */
    bool has_browser;       /* it starts one of its own, and nothing else that should outlive it */
    bool starts_at_once;    /* it must be running before its first call */
    bool needs_volume;      /* in a container without one, its data is one client's own */
};

extern const struct known_server known_table[];
extern const size_t known_table_count;
