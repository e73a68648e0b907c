#include "os/directories.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "os/digest.h"
#include "os/file.h"
#include "os/log.h"
#include "os/mem.h"

#define HOME_STATE ".local/state"
#define RUNTIME_LINKS "links/runtime/"
#define CONFIG_LINK "links/config"

/* The XDG specification has relative paths ignored. */
static const char *variable_path(const char *variable)
{
    const char *value = getenv(variable);

    return value && value[0] == '/' ? value : NULL;
}

const char *home_directory(void)
{
    const char *home = variable_path("HOME");
    if (home)
        return home;
    const struct passwd *account = getpwuid(geteuid());
    return account ? account->pw_dir : "/";
}

static char *path_under(const char *base, const char *in_home, const char *name, const char *suffix)
{
    if (base)
        return mem_format("%s/mcp-sockd/%s%s", base, name, suffix);
    return mem_format("%s/%s/mcp-sockd/%s%s", home_directory(), in_home, name, suffix);
}

char *runtime_path(const char *name, const char *suffix)
{
    const char *base = variable_path("XDG_RUNTIME_DIR");
    char usual[32];
    struct stat info;

    snprintf(usual, sizeof usual, "/run/user/%u", (unsigned)geteuid());
    if (!base && stat(usual, &info) == 0)
        base = usual;
    return path_under(base, HOME_STATE, name, suffix);
}

/* The remembered directory stands in only for one that does not exist. */
char *config_path(const char *name, const char *suffix)
{
    const char *base = variable_path("XDG_CONFIG_HOME");
    char *usual = path_under(base, ".config", "", "");
    char *link = path_under(NULL, HOME_STATE, CONFIG_LINK, "");
    char *real = !base && access(usual, F_OK) < 0 ? realpath(link, NULL) : NULL;
    char *path = mem_format("%s%s%s%s", real ? real : usual, real ? "/" : "", name, suffix);

    free(real);
    free(link);
    free(usual);
    return path;
}

char *state_path(const char *name, const char *suffix)
{
    return path_under(variable_path("XDG_STATE_HOME"), HOME_STATE, name, suffix);
}

char *cache_path(const char *name, const char *suffix)
{
    return path_under(variable_path("XDG_CACHE_HOME"), ".cache", name, suffix);
}

/* Not in the state directory, which may be the runtime directory too, and be removed as that. */
char *lock_path(const char *name, const char *suffix)
{
    return mem_format("%s/" HOME_STATE "/mcp-sockd-locks/%s%s", home_directory(), name, suffix);
}

char *note_path(const char *kind, const char *key)
{
    char *directory = mem_format("notes/%s/", kind);
    char *path = path_under(NULL, HOME_STATE, directory, key);

    free(directory);
    return path;
}

/* Takes over both paths. Nothing depends on the link but a host that lacks the variable. */
static void directory_remember(char *directory, char *usual, const char *name, const char *suffix)
{
    char *link = path_under(NULL, HOME_STATE, name, suffix);

    if (!file_is_same(directory, usual) && !file_is_same(directory, link) &&
        file_make_parents(link)) {
        unlink(link);
        if (symlink(directory, link) < 0)
            log_debug("cannot make the link %s: %s", link, strerror(errno));
    }
    free(link);
    free(usual);
    free(directory);
}

void directory_remember_runtime(void)
{
    char *directory = runtime_path("", "");

    directory_remember(directory, path_under(NULL, HOME_STATE, "", ""), RUNTIME_LINKS,
                       digest_of(directory).hex);
}

void directory_remember_config(void)
{
    directory_remember(config_path("", ""), path_under(NULL, ".config", "", ""), CONFIG_LINK, "");
}

/* Takes over the path. */
static void directory_add_once(struct words *directories, char *path)
{
    bool is_new = true;

    for (size_t i = 0; i < directories->count; i++)
        is_new &= !file_is_same(directories->items[i], path);
    if (is_new)
        words_add(directories, path);
    free(path);
}

struct words directories_with_sockets(void)
{
    struct words directories = {0};
    char *links = path_under(NULL, HOME_STATE, RUNTIME_LINKS, "");
    DIR *listing = opendir(links);

    directory_add_once(&directories, runtime_path("", ""));
    directory_add_once(&directories, path_under(NULL, HOME_STATE, "", ""));
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        char target[PATH_MAX] = "";

        if (readlinkat(dirfd(listing), entry->d_name, target, sizeof target - 1) > 0 &&
            access(target, F_OK) == 0)
            directory_add_once(&directories, mem_string(target));
    }
    if (listing)
        closedir(listing);
    free(links);
    return directories;
}
