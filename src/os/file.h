/* Private files and directories. Functions that fail leave the cause in errno. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

char *file_absolute(const char *path);
const char *file_name(const char *path);

/* Creates one directory, or each that is missing above a file, with mode 0700. */
bool file_make_directory(const char *path);
bool file_make_parents(const char *path);

/* Opens a file for appending, and gives it mode 0600. A symbolic link is refused. */
int file_open_append(const char *path);

/* Removes the oldest files in a file's directory, until it has at most 1024 files and 64 MiB. */
void file_prune_beside(const char *file);

/* The rest of a file, ended by NUL, or NULL. EFBIG if there is more than `limit`. */
char *file_read(int fd, size_t limit, size_t *len);
bool file_write(int fd, const char *data, size_t len);
