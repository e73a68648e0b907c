/*
 * The input is a configuration file of several hosts, and each entry in it is read. An entry gives
 * either a program that can be executed, or an error that names the entry.
 */
#include <string.h>

#include "config/config.h"
#include "config/entry.h"
#include "fuzz.h"

#define HOME "/home/user"

extern char **environ;

__attribute__((constructor)) static void target_prepare(void)
{
    static char home[] = "HOME=" HOME, empty[] = "EMPTY=", nested[] = "NESTED=${HOME}";
    static char *variables[] = {home, empty, nested, NULL};

    environ = variables;
}

static void program_check(const struct program *program)
{
    REQUIRE(program->argv.count && !program->argv.items[program->argv.count]);
    for (size_t i = 0; i < program->env.count; i++) {
        const char *variable = program->env.items[i];

        REQUIRE(variable[0] != '=');
        REQUIRE(env_get(&program->env, variable) == variable + strcspn(variable, "=") + 1);
    }
}

static void values_check(const struct options *options)
{
    REQUIRE(options->mode <= 0777);
    REQUIRE(options->max_line_bytes <= INT64_C(1) << 31);
    for (const struct option_entry *option = option_table; *option->name; option++) {
        const void *member = (const char *)options + option->offset;

        if (option->type == OPTION_PATH && *(char *const *)member)
            REQUIRE(**(char *const *)member == '/');
        else if (*option->initial)
            REQUIRE(*(const int64_t *)member >= option->least);
    }
}

static void entry_check(const struct host_file *file, const char *name)
{
    struct program program = {0};
    struct options options;
    struct error error = {""};

    options_init(&options);
    if (entry_read(file, name, &(struct entry_scope){.env_path = "/a.env"}, &program, &options,
                   &error)) {
        program_check(&program);
        values_check(&options);
    } else {
        REQUIRE(strstr(error.text, name) || strlen(error.text) == sizeof error.text - 1);
    }
    options_clear(&options);
    program_clear(&program);
}

static void file_try(const char *path, const uint8_t *data, size_t size)
{
    struct error error = {""};
    struct host_file file;

    if (config_parse(&file, path, memcpy(mem_zeroed(size + 1), data, size), size, &error))
        entry_check(&file, "absent");
    else
        REQUIRE(strncmp(error.text, path, strlen(path)) == 0);
    /* An entry that names a file could name any of this machine's. */
    for (size_t i = 0; i < file.count; i++) {
        char *text = json_dumps(file.entries[i].value, 0);

        if (text && !strstr(text, "envFile") && !strstr(text, "{file:"))
            entry_check(&file, file.entries[i].name);
        free(text);
    }
    host_file_clear(&file);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    file_try("/servers.json", data, size);
    file_try("/p/.gemini/settings.json", data, size);
    file_try("/p/.vscode/mcp.json", data, size);
    return 0;
}
