/* Private files and directories. Functions that fail leave the cause in errno. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "os/words.h"

char *file_absolute(const char *path);
/* An absolute path without symbolic links, or merely an absolute one if the file is missing. */
char *file_resolve(const char *path);
const char *file_name(const char *path);
/* As new strings: a file's directory, ended by a slash, and its name without the last suffix. */
char *file_directory(const char *path);
char *file_stem(const char *path);
bool file_is_same(const char *a, const char *b);

/* Creates one directory, or each that is missing above a file, with mode 0700. */
bool file_make_directory(const char *path);
bool file_make_parents(const char *path);

/* Opens a directory in order to enter it, which needs no permission to read it. */
int file_open_directory(const char *path);

/* Opens a file for appending, and gives it mode 0600. A symbolic link is refused. */
int file_open_append(const char *path);

/*
 * Locks an open file of this user's without waiting, if the name in the directory still leads to
 * it.
 */
bool file_lock(int fd, int directory, const char *name);

/* Removes the oldest files in a file's directory, until it has at most 1024 files and 64 MiB. */
void file_prune_beside(const char *file);

/* The rest of a file, ended by NUL, or NULL. EFBIG if there is more than `limit`. */
char *file_read(int fd, size_t limit, size_t *len);
bool file_write(int fd, const char *data, size_t len);

/* Adds the paths in a directory that match a shell pattern. The directory is taken literally. */
void file_matches_add(struct words *paths, const char *directory, const char *pattern);
