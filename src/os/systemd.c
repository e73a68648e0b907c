#include "os/systemd.h"

#include <event2/util.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

enum {
    FIRST_PASSED_FD = 3
};

static bool fd_is_unix_listener(int fd)
{
    struct sockaddr_storage address = {0};
    socklen_t address_len = sizeof address;
    int type = 0;
    int listening = 0;
    socklen_t len = sizeof type;

    getsockname(fd, (struct sockaddr *)&address, &address_len);
    getsockopt(fd, SOL_SOCKET, SO_TYPE, &type, &len);
    getsockopt(fd, SOL_SOCKET, SO_ACCEPTCONN, &listening, &len);
    return address.ss_family == AF_UNIX && type == SOCK_STREAM && listening;
}

bool systemd_listener(int *fd, struct error *error)
{
    const char *pid = getenv("LISTEN_PID");
    const char *count = getenv("LISTEN_FDS");

    *fd = -1;
    if (!pid || !count || strtol(pid, NULL, 10) != getpid() || strcmp(count, "0") == 0)
        return true;
    if (strcmp(count, "1") != 0)
        return FAIL(error, "LISTEN_FDS is %s; pass exactly one socket", count);
    if (!fd_is_unix_listener(FIRST_PASSED_FD))
        return FAIL(error, "the socket in LISTEN_FDS is not a listening Unix stream socket; "
                           "use ListenStream=PATH with Accept=no");
    *fd = FIRST_PASSED_FD;
    evutil_make_socket_nonblocking(*fd);
    evutil_make_socket_closeonexec(*fd);
    return true;
}

void systemd_notify(const char *format, ...)
{
    const char *path = getenv("NOTIFY_SOCKET");
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    char state[256];
    va_list args;

    if (!path || (path[0] != '/' && path[0] != '@') || strlen(path) >= sizeof address.sun_path)
        return;
    stpcpy(address.sun_path, path);
    if (path[0] == '@')
        address.sun_path[0] = '\0';
    va_start(args, format);
    vsnprintf(state, sizeof state, format, args);
    va_end(args);

    int fd = socket(AF_UNIX, SOCK_DGRAM, 0);
    if (fd < 0)
        return;
    /* The start depends on READY. The rest is not worth a wait. */
    sendto(fd, state, strlen(state), strcmp(state, "READY=1") == 0 ? 0 : MSG_DONTWAIT,
           (const struct sockaddr *)&address,
           (socklen_t)(offsetof(struct sockaddr_un, sun_path) + strlen(path)));
    close(fd);
}

bool systemd_has_journal(void)
{
    const char *stream = getenv("JOURNAL_STREAM");
    struct stat info;
    char own[48];

    if (!stream || fstat(STDERR_FILENO, &info) < 0)
        return false;
    snprintf(own, sizeof own, "%ju:%ju", (uintmax_t)info.st_dev, (uintmax_t)info.st_ino);
    return strcmp(stream, own) == 0;
}
