#include "os/sockdir.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "os/file.h"
#include "os/socket.h"

enum {
    LINKS_MAX = 40
};

struct walk {
    char done[PATH_MAX]; /* the directory reached, free of links; empty for the root */
    char rest[PATH_MAX]; /* what remains to be walked */
    char link[PATH_MAX];
    unsigned links;
};

static const char *walk_place(const struct walk *walk)
{
    return walk->done[0] ? walk->done : "/";
}

static void walk_up(struct walk *walk)
{
    char *slash = strrchr(walk->done, '/');

    if (slash)
        *slash = '\0';
}

/* Describes the entry reached, which becomes a directory if there is none. */
static bool entry_inspect(const char *path, struct stat *info, struct error *error)
{
    if (lstat(path, info) < 0 &&
        (errno != ENOENT || !file_make_directory(path) || lstat(path, info) < 0))
        return FAIL(error, "cannot use the directory %s: %s", path, strerror(errno));
    if (!uid_is_trusted(NULL, info->st_uid))
        return FAIL(error,
                    "%s belongs to uid %u, who could replace the socket; "
                    "choose a path that only you and root own",
                    path, (unsigned)info->st_uid);
    if (!S_ISDIR(info->st_mode) && !S_ISLNK(info->st_mode))
        return FAIL(error, "%s is not a directory; choose another path", path);
    return true;
}

static bool walk_follow(struct walk *walk, struct error *error)
{
    char *target = walk->link;
    ssize_t len = readlink(walk->done, target, sizeof walk->link);

    if (len <= 0 || ++walk->links > LINKS_MAX || (size_t)len + strlen(walk->rest) + 2 > PATH_MAX)
        return FAIL(error, "cannot follow the symbolic link %s: %s", walk->done,
                    strerror(len < 0 ? errno : ELOOP));
    target[len] = '/';
    stpcpy(target + len + 1, walk->rest);
    stpcpy(walk->rest, target);
    walk_up(walk);
    if (target[0] == '/')
        walk->done[0] = '\0';
    return true;
}

/* Moves the next name from `rest` to `done`. `info` describes the directory that holds it. */
static bool walk_step(struct walk *walk, const struct stat *info, struct error *error)
{
    size_t skip = strspn(walk->rest, "/");
    size_t len = strcspn(walk->rest + skip, "/");
    size_t used = strlen(walk->done);
    const char *name = walk->rest + skip;

    if (len == 2 && strncmp(name, "..", len) == 0) {
        walk_up(walk);
    } else if (len != 1 || name[0] != '.') {
        if ((info->st_mode & (S_IWGRP | S_IWOTH)) && !(info->st_mode & S_ISVTX))
            return FAIL(error,
                        "other accounts can write to %s, which has no sticky bit, and so replace "
                        "the socket; run chmod go-w on it or choose another path",
                        walk_place(walk));
        if (used + len + 2 > PATH_MAX)
            return FAIL(error, "the path under %s is too long", walk->done);
        snprintf(walk->done + used, PATH_MAX - used, "/%.*s", (int)len, name);
    }
    memmove(walk->rest, name + len, strlen(name + len) + 1);
    return true;
}

static bool walk_finish(struct walk *walk, struct stat *info, struct error *error)
{
    while (entry_inspect(walk_place(walk), info, error)) {
        bool is_link = S_ISLNK(info->st_mode);

        if (!is_link && !walk->rest[strspn(walk->rest, "/")])
            return true;
        if (!(is_link ? walk_follow(walk, error) : walk_step(walk, info, error)))
            break;
    }
    return false;
}

static bool walk_ends_safely(struct walk *walk, bool group_may_write, struct error *error)
{
    struct stat info;

    return walk_finish(walk, &info, error) &&
           (!(info.st_mode & (group_may_write ? S_IWOTH : S_IWOTH | S_IWGRP)) ||
            FAIL(error,
                 "%s can write to %s (mode %04o), and so replace the socket; "
                 "use a private directory, such as one under $XDG_RUNTIME_DIR",
                 info.st_mode & S_IWOTH ? "other accounts" : "its group", walk_place(walk),
                 (unsigned)info.st_mode & 07777));
}

int sockdir_open(const char *path, bool group_may_write, struct error *error)
{
    struct walk *walk = mem_zeroed(sizeof *walk);

    snprintf(walk->rest, sizeof walk->rest, "%.*s", (int)(file_name(path) - path), path);
    bool is_safe = walk_ends_safely(walk, group_may_write, error);
    int fd = is_safe ? open(walk_place(walk), O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    if (is_safe && fd < 0)
        error_format(error, "cannot open the directory %s: %s", walk_place(walk), strerror(errno));
    free(walk);
    return fd;
}
