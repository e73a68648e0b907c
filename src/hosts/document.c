#include "hosts/document.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>

#include "hosts/jsonc.h"
#include "hosts/toml.h"
#include "hosts/yaml.h"
#include "os/fd.h"
#include "os/file.h"
#include "wire/value.h"

enum syntax syntax_of_path(const char *path)
{
    const char *suffix = strrchr(file_name(path), '.');

    if (suffix && strcasecmp(suffix, ".toml") == 0)
        return SYNTAX_TOML;
    return suffix && strcasecmp(suffix, ".yaml") == 0 ? SYNTAX_YAML : SYNTAX_JSON;
}

char *document_read(const char *path, size_t limit, size_t *len, struct stat *info,
                    struct error *error)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    char *data = fd >= 0 && fstat(fd, info) == 0 ? file_read(fd, limit, len) : NULL;
    int problem = errno;

    fd_close(&fd);
    if (!data && problem == EFBIG)
        error_format(error, "%s is larger than the limit of %zu %s", path,
                     limit >> (limit >> 20 ? 20 : 10), limit >> 20 ? "MiB" : "KiB");
    else if (!data)
        error_format(error, "cannot read %s: %s", path, strerror(problem));
    errno = problem;
    return data;
}

bool document_parse(struct document *document, const char *path, struct error *error)
{
    const char *data = document->data;
    size_t start = strncmp(data, BYTE_ORDER_MARK, 3) == 0 ? 3 : 0;

    if (strncmp(data, "\xff\xfe", 2) == 0 || strncmp(data, "\xfe\xff", 2) == 0)
        return FAIL(error, "%s:1:1: it is UTF-16; save the file as UTF-8", path);
    if (document->syntax == SYNTAX_YAML)
        document->root = yaml_parse(data + start);
    else if (document->syntax == SYNTAX_TOML)
        document->root = toml_parse(data, start, document->len, &document->extents, error);
    else
        document->root = jsonc_parse(data, start, document->len, &document->extents, error);
    return document->root || FAIL(error, "%s:%s", path, error->text);
}

void document_clear(struct document *document)
{
    free(document->data);
    json_decref(document->root);
    extents_clear(&document->extents);
    *document = (struct document){0};
}

json_t *document_load(const char *directory, const char *name)
{
    char *path = mem_format("%s/%s", directory, name);
    struct document document = {.syntax = syntax_of_path(name)};
    struct error unused;
    struct stat info;

    if (stat(path, &info) == 0 && S_ISREG(info.st_mode))
        document.data = document_read(path, DOCUMENT_MAX, &document.len, &info, &unused);
    json_t *root = document.data && document_parse(&document, path, &unused)
                       ? json_incref(document.root)
                       : NULL;
    document_clear(&document);
    free(path);
    return root;
}
