/* A file's bytes, with its values and where they stand. */
#pragma once

#include <sys/stat.h>

#include "hosts/extents.h"
#include "os/error.h"

enum {
    DOCUMENT_MAX = 64 * 1024 * 1024
};

enum syntax {
    SYNTAX_JSON,
    SYNTAX_TOML,
    SYNTAX_YAML, /* it has no extents */
};

struct document {
    enum syntax syntax;
    char *data; /* ended by NUL */
    size_t len;
    json_t *root;
    struct extents extents;
};

enum syntax syntax_of_path(const char *path);

/* A file's bytes, ended by NUL, or NULL with the cause in errno too. */
char *document_read(const char *path, size_t limit, size_t *len, struct stat *info,
                    struct error *error);

/* Fills in `root` and `extents`. An error starts with the path and the line. */
bool document_parse(struct document *document, const char *path, struct error *error);
void document_clear(struct document *document);

/* Only the values of a regular file, or NULL if it cannot be read. */
json_t *document_load(const char *directory, const char *name);
