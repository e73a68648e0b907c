/*
 * Where the program's files go. Each function returns a new string:
 * DIRECTORY/mcp-sockd/NAME+SUFFIX.
 *
 * Some hosts strip the XDG variables. So that they find the same files as the others, a directory
 * that a variable chose is remembered as a symbolic link under the home directory.
 */
#pragma once

#include "os/words.h"

char *runtime_path(const char *name, const char *suffix);
char *config_path(const char *name, const char *suffix);
char *state_path(const char *name, const char *suffix);
char *cache_path(const char *name, const char *suffix);
/* The same for every caller, whatever its XDG variables. */
char *lock_path(const char *name, const char *suffix);
char *note_path(const char *kind, const char *key);

const char *home_directory(void);

void directory_remember_runtime(void);
void directory_remember_config(void);

/* Each directory in which a caller may have put sockets, ended by a slash. This one's is first. */
struct words directories_with_sockets(void);
