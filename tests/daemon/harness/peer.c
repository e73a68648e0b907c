/* Bytes and lines to and from the product, over sockets or pipes, never waiting for ever. */
#include "harness.h"

#include <poll.h>
#include <sys/un.h>

enum {
    READ_BYTES = 1 << 16,
    STALL_MS = 200, /* a reader that takes nothing for this long is taken to have stopped */
};

struct peer *peer_new(const char *kind, int in, int out)
{
    static int count;
    struct peer *peer = malloc(sizeof *peer);

    require(peer, "out of memory");
    *peer = (struct peer){
        .name = text("%s-%d", kind, ++count), .in = in, .out = out, .err = -1, .orders = -1};
    fcntl(in, F_SETFL, O_NONBLOCK);
    fcntl(out, F_SETFL, O_NONBLOCK);
    return peer;
}

static bool fd_is_ready(int fd, short events, int timeout_ms)
{
    return poll(&(struct pollfd){.fd = fd, .events = events}, 1, timeout_ms) > 0;
}

void fd_await(int fd, short events, const char *what)
{
    require(fd_is_ready(fd, events, PATIENCE_MS), "gave up waiting for %s", what);
}

static size_t peer_write_within(struct peer *peer, const char *bytes, size_t size, int timeout_ms)
{
    size_t done = 0;

    while (done < size && fd_is_ready(peer->out, POLLOUT, timeout_ms)) {
        ssize_t count = write(peer->out, bytes + done, size - done);

        require(count > 0 || errno == EAGAIN, "%s cannot write: %s", peer->name, strerror(errno));
        done += count > 0 ? (size_t)count : 0;
    }
    return done;
}

size_t peer_offer(struct peer *peer, const char *bytes, size_t size)
{
    return peer_write_within(peer, bytes, size, STALL_MS);
}

void peer_write(struct peer *peer, const char *bytes, size_t size)
{
    require(peer_write_within(peer, bytes, size, PATIENCE_MS) == size, "%s is not being read",
            peer->name);
}

/* Reads some more into the buffer; false at the end. */
static bool peer_fill(struct peer *peer)
{
    if (peer->start > 0) {
        memmove(peer->buffer, peer->buffer + peer->start, peer->end - peer->start);
        peer->end -= peer->start;
        peer->start = 0;
    }
    if (peer->capacity - peer->end < READ_BYTES) {
        peer->capacity = 2 * peer->capacity + READ_BYTES;
        peer->buffer = realloc(peer->buffer, peer->capacity);
        require(peer->buffer, "out of memory");
    }
    require(fd_is_ready(peer->in, POLLIN, PATIENCE_MS), "%s heard nothing", peer->name);
    ssize_t count = read(peer->in, peer->buffer + peer->end, peer->capacity - peer->end);

    require(count >= 0 || errno == ECONNRESET, "%s cannot read: %s", peer->name, strerror(errno));
    peer->end += count > 0 ? (size_t)count : 0;
    return count > 0;
}

char *peer_read_line(struct peer *peer)
{
    size_t size = 0;

    for (;; size++) {
        if (peer->start + size == peer->end && !peer_fill(peer)) {
            require(size == 0, "%s heard a line with no end: %.*s", peer->name,
                    size < 300 ? (int)size : 300, peer->buffer);
            transcript_add("%s hears the end", peer->name);
            return NULL;
        }
        if (peer->buffer[peer->start + size] == '\n')
            break;
    }
    peer->line = strndup(peer->buffer + peer->start, size);
    peer->start += size + 1;
    transcript_add("%s hears %.400s", peer->name, peer->line);
    return peer->line;
}

char *peer_read_all(struct peer *peer)
{
    while (peer_fill(peer))
        continue;
    peer->start = peer->end;
    return strndup(peer->buffer, peer->end);
}

bool peer_has_input(struct peer *peer)
{
    return peer->start < peer->end || fd_is_ready(peer->in, POLLIN, 0);
}

void peer_half_close(struct peer *peer)
{
    transcript_add("%s stops writing", peer->name);
    if (peer->out == peer->in)
        shutdown(peer->out, SHUT_WR);
    else
        close(peer->out);
    peer->out = -1;
}

void peer_close(struct peer *peer)
{
    transcript_add("%s closes", peer->name);
    if (peer->out != peer->in)
        close(peer->out);
    close(peer->in);
    peer->in = peer->out = -1;
}

static struct sockaddr_un socket_address(const char *path)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};

    require(strlen(path) <= sizeof address.sun_path, "too long for a socket: %s", path);
    memcpy(address.sun_path, path, strlen(path));
    return address;
}

int socket_dial(const char *path)
{
    struct sockaddr_un address = socket_address(path);
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);

    if (connect(fd, (struct sockaddr *)&address, sizeof address) == 0)
        return fd;
    int cause = errno;

    close(fd);
    errno = cause;
    return -1;
}

int socket_listen(const char *path)
{
    struct sockaddr_un address = socket_address(path);
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);

    require(bind(fd, (struct sockaddr *)&address, sizeof address) == 0 &&
                listen(fd, SOMAXCONN) == 0,
            "cannot listen on %s: %s", path, strerror(errno));
    return fd;
}

struct peer *socket_accept(int listener)
{
    fd_await(listener, POLLIN, "a connection");
    int fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC);

    return peer_new("listener", fd, fd);
}

struct peer *client_connect_to(const char *path)
{
    int fd = -1;

    eventually((fd = socket_dial(path)) >= 0);
    return peer_new("client", fd, fd);
}

struct peer *client_connect(void)
{
    return client_connect_to(socket_path);
}

/* Opens the way to the socket, but leaves the socket's own mode alone. */
struct peer *client_connect_as(uid_t uid)
{
    require(chmod(home, 0755) == 0 && chmod("run", 0755) == 0 && seteuid(uid) == 0,
            "cannot become uid %u: %s", uid, strerror(errno));
    int fd = socket_dial(socket_path);
    int cause = errno;

    require(seteuid(0) == 0 && fd >= 0, "uid %u cannot connect: %s", uid, strerror(cause));
    return peer_new("client", fd, fd);
}
