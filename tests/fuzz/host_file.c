/*
 * The input is a host's file, read in each syntax. Wrapping its entries must succeed, and
 * unwrapping them must give the input back.
 */
#include "hosts/host_file.h"

#include <string.h>

#include "fuzz.h"
#include "hosts/wrap.h"

#define SELF "/opt/fuzzed-sockd"

extern char **environ;

__attribute__((constructor)) static void target_prepare(void)
{
    static char home[] = "HOME=/nonexistent";
    static char *variables[] = {home, NULL};

    environ = variables;
}

/* Replaces the file by itself with `wrapper` on each entry that it can have, or with none. */
static void file_rewrap(struct host_file *file, const char *path, struct words wrapper)
{
    struct wrapping *wrappings = mem_alloc((file->count + 1) * sizeof *wrappings);
    struct document result;
    struct error error;
    size_t count = 0;

    for (size_t i = 0; i < file->count; i++) {
        const struct host_entry *entry = &file->entries[i];
        struct words command = {0};
        bool has_command = host_entry_command(entry, &command);
        size_t wrapped = has_command ? wrapper_count(&command, SELF) : 0;
        if (wrapped ? strcmp(command.items[0], SELF) == 0 : has_command && wrapper.count)
            wrappings[count++] = (struct wrapping){entry, wrapped, wrapper};
        words_clear(&command);
    }
    if (!wrap_entries(file, wrappings, count, &result, &error))
        fuzz_report(error.text);
    host_file_clear(file);
    REQUIRE(host_file_parse(file, path, mem_string(result.data), result.len, &error));
    document_clear(&result);
    free(wrappings);
}

static void file_try(const char *path, const uint8_t *data, size_t size)
{
    static const char *const words[] = {SELF, "connect", "--name", "a \"b\"", "--", NULL};
    struct words wrapper = {0};
    struct host_file file;
    struct error error;

    words_add_all(&wrapper, (char *const *)words);
    if (!host_file_parse(&file, path, memcpy(mem_zeroed(size + 1), data, size), size, &error)) {
        REQUIRE(strncmp(error.text, path, strlen(path)) == 0);
    } else if (file.document.syntax != SYNTAX_YAML && !strstr(file.document.data, "fuzzed")) {
        file_rewrap(&file, path, wrapper);
        file_rewrap(&file, path, wrapper);
        file_rewrap(&file, path, (struct words){0});
        REQUIRE(file.document.len == size && memcmp(file.document.data, data, size) == 0);
    }
    host_file_clear(&file);
    words_clear(&wrapper);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    file_try("/file.json", data, size);
    file_try("/file.toml", data, size);
    file_try("/file.yaml", data, size);
    return 0;
}
