#include "os/socket.h"

#include <errno.h>
#include <event2/util.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "os/fd.h"
#include "os/file.h"

#define PATH_LIMIT (sizeof((struct sockaddr_un *)0)->sun_path - 1)

bool uid_is_trusted(const struct uid_list *others, uid_t uid)
{
    for (size_t i = 0; others && i < others->count; i++)
        if (others->uids[i] == uid)
            return true;
    return uid == 0 || uid == geteuid();
}

bool socket_path_fits(const char *path, struct error *error)
{
    if (strlen(path) <= PATH_LIMIT)
        return true;
    return FAIL(error, "the socket path %s is %zu bytes long, and the limit is %zu; shorten it",
                path, strlen(path), PATH_LIMIT);
}

static int socket_prepare(int fd)
{
    if (fd >= 0) {
        evutil_make_socket_nonblocking(fd);
        evutil_make_socket_closeonexec(fd);
    }
    return fd;
}

/* A new socket that listens at, or is connected to, a path. */
static int socket_open(const char *path, bool listens)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    const struct sockaddr *generic = (const struct sockaddr *)&address;

    if (strlen(path) > PATH_LIMIT) {
        errno = ENAMETOOLONG;
        return -1;
    }
    stpcpy(address.sun_path, path);
    int fd = socket_prepare(socket(AF_UNIX, SOCK_STREAM, 0));
    if (fd >= 0 && (listens ? bind(fd, generic, sizeof address) || listen(fd, SOMAXCONN)
                            : connect(fd, generic, sizeof address)))
        fd_close(&fd);
    return fd;
}

/* There is no portable bindat or connectat, so this steps into the directory and back. */
static int socket_open_at(int directory, const char *name, bool listens)
{
    int home = file_open_directory(".");
    int fd = -1;

    if (home < 0 && errno != EACCES)
        return -1;
    if (fchdir(directory) == 0) {
        fd = socket_open(name, listens);
        int cause = errno;
        if ((home >= 0 ? fchdir(home) : chdir("/")) < 0)
            fd_close(&fd);
        else
            errno = cause;
    }
    fd_close(&home);
    return fd;
}

int socket_listen_at(int directory, const char *name)
{
    return socket_open_at(directory, name, true);
}

int socket_accept(int listener)
{
#ifdef SOCK_CLOEXEC
    return accept4(listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
#else
    return socket_prepare(accept(listener, NULL, NULL));
#endif
}

char *socket_path(int fd)
{
    struct sockaddr_un address = {0};
    socklen_t len = sizeof address;

    if (getsockname(fd, (struct sockaddr *)&address, &len) < 0 || address.sun_path[0] != '/')
        return NULL;
    return mem_format("%.*s", (int)sizeof address.sun_path, address.sun_path);
}

int socket_connect(const char *path)
{
    if (strlen(path) <= PATH_LIMIT)
        return socket_open(path, false);

    const char *name = file_name(path);
    char *parent = file_directory(path);
    int directory = file_open_directory(parent);
    int fd = directory < 0 ? -1 : socket_open_at(directory, name, false);
    fd_close(&directory);
    free(parent);
    return fd;
}

bool socket_is_absent(int errno_value)
{
    return errno_value == ENOENT || errno_value == ECONNREFUSED;
}

int socket_dial(const char *path, const struct uid_list *others, struct error *error)
{
    struct credentials listener;
    int fd = socket_connect(path);

    if (fd < 0 || !socket_credentials(fd, &listener)) {
        error_format(error, "cannot connect to %s: %s", path,
                     errno == EAGAIN ? "its listener is not accepting" : strerror(errno));
        fd_close(&fd);
    } else if (!uid_is_trusted(others, listener.uid)) {
        error_format(error, "%s is served by uid %u, not by you; add --allow-uid %u to trust it",
                     path, (unsigned)listener.uid, (unsigned)listener.uid);
        fd_close(&fd);
        errno = EPERM;
    }
    return fd;
}

bool socket_credentials(int fd, struct credentials *credentials)
{
#ifdef __linux__
    struct ucred peer;
    socklen_t len = sizeof peer;

    if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &len) < 0)
        return false;
    *credentials = (struct credentials){.uid = peer.uid, .pid = peer.pid};
    return true;
#else
    gid_t group;

    credentials->pid = 0;
    return getpeereid(fd, &credentials->uid, &group) == 0;
#endif
}
