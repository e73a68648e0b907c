#include "os/fd.h"

#include <errno.h>
#include <event2/util.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#ifndef POLLRDHUP
#define POLLRDHUP 0
#endif

/* How much a socket holds. Linux doubles these, and by default allows no more than the first. */
enum width {
    WIDE = 208 * 1024, /* more than one write, so that a large line keeps both ends busy */
    NARROW = 48 * 1024,
};

static void socket_set_width(int fd, enum width width)
{
    setsockopt(fd, SOL_SOCKET, SO_SNDBUF, &(int){width}, sizeof(int));
}

struct stream stream_of_socket(int fd)
{
    socket_set_width(fd, WIDE);
    return (struct stream){.in = fd, .out = fd, .in_is_socket = true, .out_is_socket = true};
}

static mode_t fd_type(int fd)
{
    struct stat info;

    return fstat(fd, &info) == 0 ? info.st_mode & S_IFMT : 0;
}

static bool fd_is_channel(int fd)
{
    mode_t type = fd_type(fd);

    return type == S_IFIFO || type == S_IFSOCK;
}

bool stdio_is_piped(void)
{
    return fd_is_channel(STDIN_FILENO) && fd_is_channel(STDOUT_FILENO);
}

static int stdout_flags;

static void stdout_restore(void)
{
    fcntl(STDOUT_FILENO, F_SETFL, stdout_flags);
}

/*
 * Only a pipe on stdout needs O_NONBLOCK: sockets take it with each call, input is read once it is
 * ready, and files and terminals do not wait for a reader.
 */
static int stdout_pipe_open(void)
{
#ifdef __linux__
    /* This gives a description of its own, but only to the pipe's owner. */
    int own = open("/proc/self/fd/1", O_WRONLY | O_NONBLOCK | O_CLOEXEC);
    if (own >= 0)
        return own;
#endif
    stdout_flags = fcntl(STDOUT_FILENO, F_GETFL);
    atexit(stdout_restore);
    evutil_make_socket_nonblocking(STDOUT_FILENO);
    return fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
}

struct stream stream_of_stdio(void)
{
    mode_t out = fd_type(STDOUT_FILENO);

    if (out == S_IFSOCK)
        socket_set_width(STDOUT_FILENO, WIDE);
    return (struct stream){
        .in = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0),
        .out = out == S_IFIFO ? stdout_pipe_open() : fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0),
        .in_is_socket = fd_type(STDIN_FILENO) == S_IFSOCK,
        .out_is_socket = out == S_IFSOCK,
    };
}

ssize_t stream_read(const struct stream *stream, char *data, size_t size)
{
    if (stream->in_is_socket)
        return recv(stream->in, data, size, MSG_DONTWAIT);
    return read(stream->in, data, size);
}

ssize_t stream_write(const struct stream *stream, struct iovec *parts, int count)
{
    if (!stream->out_is_socket)
        return writev(stream->out, parts, count);
    if (count == 1)
        return send(stream->out, parts->iov_base, parts->iov_len, MSG_DONTWAIT);
    struct msghdr header = {.msg_iov = parts, .msg_iovlen = count};
    return sendmsg(stream->out, &header, MSG_DONTWAIT);
}

void stream_set_narrow(struct stream *stream, bool is_narrow)
{
    if (stream->is_narrow != is_narrow && stream->out_is_socket)
        socket_set_width(stream->out, is_narrow ? NARROW : WIDE);
    stream->is_narrow = is_narrow;
}

size_t stream_unread(const struct stream *stream)
{
    int count = 0;

    return ioctl(stream->in, FIONREAD, &count) == 0 ? (size_t)count : 0;
}

bool stream_hung_up(const struct stream *stream)
{
    struct pollfd state = {.fd = stream->out, .events = POLLOUT};

    return poll(&state, 1, 0) == 1 && (state.revents & (POLLHUP | POLLERR));
}

bool stream_is_ending(const struct stream *stream)
{
    struct pollfd state = {.fd = stream->in, .events = POLLRDHUP};

    return poll(&state, 1, 0) == 1 && (state.revents & (POLLRDHUP | POLLHUP));
}

void stream_close_out(struct stream *stream)
{
    if (stream->out == stream->in)
        stream->out = -1;
    fd_close(&stream->out);
}

void stream_close(struct stream *stream)
{
    stream_close_out(stream);
    fd_close(&stream->in);
}

bool fd_channel(int ends[2], bool as_pipe)
{
    if ((as_pipe ? pipe(ends) : socketpair(AF_UNIX, SOCK_STREAM, 0, ends)) < 0) {
        ends[0] = ends[1] = -1;
        return false;
    }
    if (!as_pipe)
        socket_set_width(ends[1], WIDE);
    evutil_make_socket_closeonexec(ends[0]);
    evutil_make_socket_closeonexec(ends[1]);
    return true;
}

void fd_close(int *fd)
{
    int saved = errno;

    if (*fd >= 0)
        close(*fd);
    *fd = -1;
    errno = saved;
}

void fd_fill_stdio(void)
{
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR) < 0)
            _exit(EXIT_FAILURE);
}
