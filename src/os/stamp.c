#include "os/stamp.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "os/fd.h"
#include "os/file.h"
#include "os/patterns.h"

#ifdef __APPLE__
#define st_mtim st_mtimespec
#endif

#define DIRECTORY_OPTION "--directory" /* of uv and poetry, which look for the script there */

#define SOURCE_FILES                                                                               \
    "*.js *.[mc]js *.jsx *.ts *.[mc]ts *.tsx *.py *.pyz *.rb *.pl *.php *.phar *.sh *.bash *.zsh " \
    "*.lua *.jar *.java *.kts *.clj *.go *.dll *.cs *.ps1 *.exs *.R *.jl *.dart *.swift *.wasm"
#define INTERPRETERS "node nodejs bun tsx python ruby perl php lua sh bash dash zsh"

/* Not the time of the last change of status, which moves when a package manager links the file. */
void stamp_add_file(struct digester *digester, const struct stat *info)
{
    const int64_t facts[] = {(int64_t)info->st_dev, (int64_t)info->st_ino, info->st_mode,
                             info->st_size,         info->st_mtim.tv_sec,  info->st_mtim.tv_nsec};

    digest_add(digester, facts, sizeof facts);
}

/* Whether the command is an interpreter, with only one-letter options before this argument. */
static bool argument_follows_interpreter(const struct words *argv, size_t index)
{
    const char *command = file_name(argv->items[0]);
    char stem[16];

    for (size_t i = 1; i < index; i++)
        if (argv->items[i][0] != '-' || strlen(argv->items[i]) != 2)
            return false;
    snprintf(stem, sizeof stem, "%.*s", (int)strcspn(command, "0123456789"), command);
    return patterns_match(INTERPRETERS, stem);
}

static bool file_starts_as_program(const struct program *program, const char *path)
{
    char start[4] = "";
    int fd = program_open(program, path);
    bool is_read = fd >= 0 && read(fd, start, sizeof start) > 0;

    fd_close(&fd);
    return is_read && (memcmp(start, "#!", 2) == 0 || memcmp(start, "\177ELF", 4) == 0);
}

/* Adds an argument if it names a script, and says whether it does. */
static bool script_add(struct digester *digester, const struct program *program, size_t index,
                       const char *directory)
{
    char *path = path_join(directory, program->argv.items[index]);
    struct stat info;
    bool is_script = program_stat(program, path, &info) && S_ISREG(info.st_mode) &&
                     (patterns_match(SOURCE_FILES, path) ||
                      argument_follows_interpreter(&program->argv, index) ||
                      file_starts_as_program(program, path));

    if (is_script)
        stamp_add_file(digester, &info);
    free(path);
    return is_script;
}

/* What follows a source file is its own arguments, unless it is an option's value, to load first.
 */
static void scripts_add(struct digester *digester, const struct program *program)
{
    char *const *words = program->argv.items;
    const char *directory = ".";

    for (size_t i = 1; i < program->argv.count; i++) {
        if (strcmp(words[i - 1], DIRECTORY_OPTION) == 0)
            directory = words[i];
        else if (strncmp(words[i], DIRECTORY_OPTION "=", sizeof DIRECTORY_OPTION) == 0)
            directory = words[i] + sizeof DIRECTORY_OPTION;
        else if (script_add(digester, program, i, directory) && words[i - 1][0] != '-' &&
                 patterns_match(SOURCE_FILES, words[i]))
            return;
    }
}

struct digest program_stamp(const struct program *program)
{
    struct digester digester;
    struct error unused;
    struct stat info;
    const char *name = program->argv.items[0];
    char *command = strchr(name, '/') ? mem_string(name) : program_locate(program, &unused);

    digest_start(&digester);
    if (command && program_stat(program, command, &info))
        stamp_add_file(&digester, &info);
    free(command);
    scripts_add(&digester, program);
    return digest_finish(&digester);
}
