#include "os/sockfile.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#ifdef __linux__
#include <sys/inotify.h>
#endif

#include "os/fd.h"
#include "os/file.h"
#include "os/loop.h"
#include "os/sockdir.h"
#include "os/socket.h"

#define STAGE ".mcp-sockd"
#define STAGED_NAME "mcp-sockd"

enum {
    LOCK_PATIENCE_MS = 5000
};

/* The open stage if this process now has it to itself, or -1. */
static int stage_try(int directory)
{
    bool is_new = mkdirat(directory, STAGE, 0700) == 0;

    if (!is_new && errno != EEXIST)
        return -1;
    int stage = openat(directory, STAGE, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (stage >= 0 && file_lock(stage, directory, STAGE))
        return stage;
    int cause = stage < 0 && errno != ENOENT && errno != EACCES ? errno : EWOULDBLOCK;
    if (is_new && cause != EWOULDBLOCK)
        unlinkat(directory, STAGE, AT_REMOVEDIR);
    fd_close(&stage);
    errno = cause;
    return -1;
}

/*
 * The stage is a private directory beside the socket, and the lock too, which no other account can
 * take. It has a fixed name, so that each start clears away what a killed one left.
 */
static int stage_enter(int directory, const char *path, struct error *error)
{
    int64_t deadline = clock_now() + LOCK_PATIENCE_MS;
    int stage;

    while ((stage = stage_try(directory)) < 0 && errno == EWOULDBLOCK && clock_now() < deadline)
        poll(NULL, 0, 2);
    if (stage < 0)
        error_format(error, "cannot create the socket %s: %s", path,
                     errno == EWOULDBLOCK ? "someone else holds " STAGE " beside it"
                                          : strerror(errno));
    return stage;
}

static void stage_leave(int directory, int stage)
{
    if (stage < 0)
        return;
    unlinkat(stage, STAGED_NAME, 0);
    unlinkat(directory, STAGE, AT_REMOVEDIR);
    close(stage);
}

static bool path_may_be_replaced(int directory, const char *path, struct error *error)
{
    struct stat info;

    if (fstatat(directory, file_name(path), &info, AT_SYMLINK_NOFOLLOW) < 0)
        return errno == ENOENT || FAIL(error, "cannot use %s: %s", path, strerror(errno));
    return S_ISSOCK(info.st_mode) ||
           FAIL(error, "%s exists and is not a socket; remove it or choose another path", path);
}

static bool path_is_unused(const char *path, struct error *error)
{
    int probe = socket_connect(path);

    if (probe >= 0 || errno == EAGAIN) {
        fd_close(&probe);
        return FAIL(error, "%s is already in use; stop its server or choose another path", path);
    }
    return socket_is_absent(errno) ||
           FAIL(error, "cannot tell whether the socket %s is in use: %s", path, strerror(errno));
}

static bool stage_publish(int stage, int directory, struct sockfile *file)
{
    struct stat info;

    if (fchownat(stage, STAGED_NAME, (uid_t)-1, file->group, 0) < 0 ||
        fchmodat(stage, STAGED_NAME, file->mode, 0) < 0 ||
        fstatat(stage, STAGED_NAME, &info, 0) < 0 ||
        renameat(stage, STAGED_NAME, directory, file_name(file->path)) < 0)
        return false;
    file->exists = true;
    file->device = info.st_dev;
    file->inode = info.st_ino;
    return true;
}

static bool socket_make(int stage, int directory, struct sockfile *file, struct error *error)
{
    unlinkat(stage, STAGED_NAME, 0);
    file->fd = socket_listen_at(stage, STAGED_NAME);
    if (file->fd >= 0 && !stage_publish(stage, directory, file))
        fd_close(&file->fd);
    return file->fd >= 0 ||
           FAIL(error, "cannot create the socket %s: %s", file->path, strerror(errno));
}

bool sockfile_create(struct sockfile *file, struct sockfile *companion, bool group_may_write,
                     struct error *error)
{
    mode_t mask = umask(077);
    int directory = sockdir_open(file->path, group_may_write, error);
    int stage = directory < 0 ? -1 : stage_enter(directory, file->path, error);
    bool done = stage >= 0 && path_may_be_replaced(directory, file->path, error) &&
                path_is_unused(file->path, error) &&
                (!companion || (path_may_be_replaced(directory, companion->path, error) &&
                                socket_make(stage, directory, companion, error)));

    if (done && !socket_make(stage, directory, file, error)) {
        done = false;
        if (companion) {
            sockfile_remove(companion);
            fd_close(&companion->fd);
        }
    }
    stage_leave(directory, stage);
    fd_close(&directory);
    umask(mask);
    return done;
}

bool sockfile_is_ours(const struct sockfile *file)
{
    struct stat info;

    return file->exists && lstat(file->path, &info) == 0 && info.st_dev == file->device &&
           info.st_ino == file->inode;
}

/* No lock is needed: while the socket listens, no other daemon replaces it. */
void sockfile_remove(struct sockfile *file)
{
    if (sockfile_is_ours(file))
        unlink(file->path);
    file->exists = false;
}

int sockfile_watch(const struct sockfile *file, const struct sockfile *companion)
{
#ifdef __linux__
    const uint32_t events = IN_ATTRIB | IN_MOVE_SELF | IN_DONT_FOLLOW;
    int fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);

    if (fd >= 0 && (inotify_add_watch(fd, file->path, events) < 0 ||
                    inotify_add_watch(fd, companion->path, events) < 0))
        fd_close(&fd);
    return fd;
#else
    (void)file, (void)companion;
    return -1;
#endif
}
