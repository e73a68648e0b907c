/* The hosts: where each keeps its entries, and how it starts them. */
#pragma once

#include <stdbool.h>

#include "os/words.h"

/* What a host replaces in an entry's strings. */
enum {
    EXPANDS_BRACED = 1 << 0,   /* ${V} and ${V:-default} */
    EXPANDS_BARE = 1 << 1,     /* $V */
    EXPANDS_EDITOR = 1 << 2,   /* ${env:V}, ${userHome}, ${workspaceFolder} and the like */
    EXPANDS_TILDE = 1 << 3,    /* a leading ~, in arguments too */
    EXPANDS_OPENCODE = 1 << 4, /* {env:V} and {file:PATH} */
};

enum {
    HOST_FILES_MAX = 4,
    HOST_PATTERN_SIZE = 96,
};

struct host {
    char name[24];  /* for --host */
    char title[24]; /* for sentences */
    /* Shell patterns below the home directory. ".config/" also stands for its counterparts. */
    char user_files[HOST_FILES_MAX][HOST_PATTERN_SIZE];
    char directory_variable[24]; /* if it is set, the user's file is there */
    char home_variable[24];      /* if it is set, it stands for the home directory */
    char project_files[HOST_FILES_MAX][HOST_PATTERN_SIZE];
    unsigned expands;
    char passes[8][16];  /* the variables that a server inherits, if not all */
    char start[2];       /* where the user's entries run: "~", "/", or empty for the project */
    char overwriter[24]; /* its process's name, if it may write back what it read earlier */
};

/* Ended by one with no name. */
extern const struct host host_table[];
/* For servers.json, and any file that is no host's. */
extern const struct host host_none;

const struct host *host_find(const char *name);

const char *host_home(const struct host *host);
/* Where a variable has moved the user's files to, or NULL. */
const char *host_directory(const struct host *host);
/* Adds the user's files that exist. */
void host_list_files(const struct host *host, struct words *paths);

/* Whose file this is, by its absolute path. *project is a new string, or NULL if it has none. */
const struct host *host_of_file(const char *path, char **project);
