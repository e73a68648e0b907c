#include "hosts/known_launch.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "os/file.h"
#include "os/mem.h"
#include "os/patterns.h"

#define ALPHANUMERIC "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
#define NAME_BYTES ALPHANUMERIC "._-"
#define VERSION_BYTES NAME_BYTES "+^~<>=!*, "

#define NPM_FLAGS                                                                                  \
    "-y --yes --yes=true -q --quiet -s --silent --loglevel=* --offline --prefer-offline "          \
    "--prefer-online"
#define NPM_OTHER_FLAGS "--no --no-install --registry=* --cache=* --prefix=* --userconfig=*"
#define UV_FLAGS                                                                                   \
    "-q --quiet --no-progress -p=* --python=* -n --no-cache --refresh --offline --isolated "       \
    "--native-tls"
#define UV_OTHER_FLAGS                                                                             \
    "--with=* --index=* --index-url=* --default-index=* --directory=* --project=* --env-file=*"
#define CONTAINER_FLAGS                                                                            \
    "-i --interactive --rm --init --pull=* --platform=* --network=* --net=* -e=* --env=* "         \
    "-v=* --volume=* --mount=*"
#define CONTAINER_OTHER_FLAGS                                                                      \
    "-t -it --name=* -p=* --publish=* -w=* --workdir=* -u=* --user=* --entrypoint=* "              \
    "--add-host=* --env-file=*"

/* Every list is of patterns, as argument_take() reads them. */
static const struct launcher {
    char programs[32], verbs[3][12];
    enum launch_kind kind;
    char flags[128];        /* those that leave the server as it is */
    char package_flags[24]; /* those that name the package, so that the operand is a program */
    char other_flags[128];  /* those that may change the server, and that we can step over */
} launchers[] = {
    {"npx", {""}, LAUNCH_NPM, NPM_FLAGS, "-p=* --package=*", NPM_OTHER_FLAGS},
    {"npm", {"exec x"}, LAUNCH_NPM, NPM_FLAGS, "--package=*", NPM_OTHER_FLAGS},
    {"bunx", {""}, LAUNCH_NPM, "-y --bun --silent", "-p=* --package=*", ""},
    {"bun", {"x"}, LAUNCH_NPM, "-y --bun --silent", "-p=* --package=*", ""},
    {"pnpm", {"dlx"}, LAUNCH_NPM, "-s --silent", "--package=*", ""},
    {"pnpx", {""}, LAUNCH_NPM, "-s --silent", "--package=*", ""},
    {"uvx", {""}, LAUNCH_PYPI, UV_FLAGS, "--from=*", UV_OTHER_FLAGS},
    {"uv", {"tool", "run"}, LAUNCH_PYPI, UV_FLAGS, "--from=*", UV_OTHER_FLAGS},
    {"pipx", {"run"}, LAUNCH_PYPI, "-q --quiet --no-cache --python=*", "--spec=*", ""},
    {"docker podman", {"run"}, LAUNCH_IMAGE, CONTAINER_FLAGS, "", CONTAINER_OTHER_FLAGS},
    {"docker podman",
     {"container", "run"},
     LAUNCH_IMAGE,
     CONTAINER_FLAGS,
     "",
     CONTAINER_OTHER_FLAGS},
    {"uv", {"run"}, LAUNCH_SCRIPT, UV_FLAGS, "", UV_OTHER_FLAGS},
    {"bun", {"run"}, LAUNCH_SCRIPT, "", "", ""},
    {"node bun", {""}, LAUNCH_SCRIPT, "--no-warnings --enable-source-maps", "", ""},
    {"python python[23] python3.*", {""}, LAUNCH_SCRIPT, "-u -m", "", ""},
    {"sh bash ruby php", {""}, LAUNCH_SCRIPT, "", "", ""},
};

char *argument_take(const char *patterns, char *const **words)
{
    const char *word = (*words)[0], *next = (*words)[1];

    if (patterns_match(patterns, word)) {
        ++*words;
        return mem_string(word);
    }
    if (word[0] != '-' || !next || next[0] == '-')
        return NULL;
    char *joined = mem_format("%s=%s", word, next);
    if (patterns_match(patterns, joined)) {
        *words += 2;
        return joined;
    }
    free(joined);
    return NULL;
}

static bool has_only(const char *string, const char *bytes)
{
    return !string[strspn(string, bytes)];
}

/* What may follow a name: a version, a range or a tag, but no URL, path, archive or alias. */
static bool version_is_plain(const char *suffix, const char *separators)
{
    return !*suffix || (strchr(separators, *suffix) && has_only(suffix + 1, VERSION_BYTES) &&
                        !patterns_match("?.* *.tgz *.tar *.gz *.whl *.zip", suffix));
}

/* The name in a package's specification, as a new string. NULL unless it is from a registry. */
static char *package_name(enum launch_kind kind, const char *spec)
{
    const char *name = kind == LAUNCH_SCRIPT ? file_name(spec) : spec, *end = name;

    if (kind == LAUNCH_NPM && *end == '@') {
        end += 1 + strspn(end + 1, NAME_BYTES);
        if (*end++ != '/')
            return NULL;
    }
    if (!isalnum((unsigned char)*end))
        return NULL;
    end += strspn(end, kind == LAUNCH_IMAGE ? NAME_BYTES "/" : NAME_BYTES);
    bool is_plain = kind == LAUNCH_IMAGE  ? has_only(end, NAME_BYTES ":@")
                    : kind == LAUNCH_PYPI ? version_is_plain(end, "@=<>~!")
                                          : version_is_plain(end, "@");
    return is_plain ? mem_format("%.*s", (int)(end - name), name) : NULL;
}

/* Finds a command's launcher, and moves *words past its name. */
static const struct launcher *launcher_take(char *const **words)
{
    for (const struct launcher *each = launchers; each < launchers + COUNT(launchers); each++) {
        char *const *word = *words + 1;
        size_t verb = 0;

        if (!patterns_match(each->programs, file_name(**words)))
            continue;
        while (*word && patterns_match(each->verbs[verb], *word))
            verb++, word++;
        if (!*each->verbs[verb]) {
            *words = word;
            return each;
        }
    }
    return NULL;
}

/* Moves past one of the launcher's flags. It fails where the next word could be its value. */
static bool flag_take(struct launch *launch, const struct launcher *launcher, char *const **words,
                      char **spec)
{
    char *flag = argument_take(launcher->package_flags, words);

    if (flag) {
        launch->is_certain &= !*spec;
        free(*spec);
        *spec = mem_string(strchr(flag, '=') + 1);
    } else if ((flag = argument_take(launcher->flags, words))) {
        if (strchr(flag, '='))
            words_add(&launch->flags, flag);
    } else {
        launch->is_certain = false;
        flag = patterns_match("--*=*", **words) ? mem_string(*(*words)++)
                                                : argument_take(launcher->other_flags, words);
    }
    bool is_taken = flag != NULL;
    free(flag);
    return is_taken;
}

/* `npm exec` keeps for itself each flag that comes before "--", even after the package. */
static void npm_arguments_take(struct launch *launch)
{
    if (*launch->arguments && strcmp(*launch->arguments, "--") == 0) {
        launch->arguments++;
        return;
    }
    for (char *const *word = launch->arguments; *word; word++)
        launch->is_certain &= **word != '-';
}

/* `words` follow the launcher's flags, and `spec` is the package if a flag has named it. */
static void operands_take(struct launch *launch, char *const *words, const char *spec, bool is_npm)
{
    bool has_separator = *words && strcmp(*words, "--") == 0;

    words += has_separator;
    if (!*words)
        return;
    launch->package = package_name(launch->kind, spec ? spec : *words);
    launch->program = spec && has_only(*words, NAME_BYTES) ? *words : NULL;
    launch->is_certain &= !spec || launch->program;
    launch->arguments = words + 1;
    if (is_npm && !has_separator)
        npm_arguments_take(launch);
}

struct launch launch_parse(char *const *argv)
{
    const char *command = file_name(argv[0]);
    char *const *words = argv;
    const struct launcher *launcher = launcher_take(&words);
    struct launch launch = {.is_certain = true, .arguments = argv + 1};
    bool is_readable = true;
    char *spec = NULL;

    if (!launcher) {
        launch.package = mem_string(command);
        return launch;
    }
    bool is_npm = strcmp(command, "npm") == 0;
    launch.kind = launcher->kind;
    launch.is_npx = is_npm || strcmp(command, "npx") == 0;
    while (is_readable && *words && **words == '-' && strcmp(*words, "--") != 0)
        is_readable = flag_take(&launch, launcher, &words, &spec);
    if (is_readable)
        operands_take(&launch, words, spec, is_npm);
    launch.is_certain &= launch.package != NULL;
    free(spec);
    return launch;
}

void launch_clear(struct launch *launch)
{
    free(launch->package);
    words_clear(&launch->flags);
}
