/* The test's end of programs/puppet.c. */
#include "harness.h"

#include <poll.h>

static int listener = -1;

void server_listen(void)
{
    listener = socket_listen(PUPPET_SOCKET);
}

bool server_is_waiting(void)
{
    return poll(&(struct pollfd){.fd = listener, .events = POLLIN}, 1, 0) > 0;
}

struct peer *server_accept(void)
{
    int fds[3];
    pid_t pid = 0;
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof fds)];
    struct msghdr message = {.msg_iov = &(struct iovec){&pid, sizeof pid},
                             .msg_iovlen = 1,
                             .msg_control = control,
                             .msg_controllen = sizeof control};

    fd_await(listener, POLLIN, "a server to start");
    int orders = accept4(listener, NULL, NULL, SOCK_CLOEXEC);

    require(recvmsg(orders, &message, MSG_CMSG_CLOEXEC) == sizeof pid, "a server died at birth");
    memcpy(fds, CMSG_DATA((struct cmsghdr *)control), sizeof fds);
    struct peer *server = peer_new("server", fds[STDIN_FILENO], fds[STDOUT_FILENO]);

    server->pid = pid;
    server->err = fds[STDERR_FILENO];
    server->orders = orders;
    transcript_add("%s starts as pid %d", server->name, pid);
    return server;
}

static void order_send(const struct peer *server, enum puppet_order order, int argument)
{
    require(write(server->orders, (char[]){(char)order, (char)argument}, 2) == 2, "%s is gone",
            server->name);
}

static void echo_await(const struct peer *server, enum puppet_order order)
{
    unsigned char echo[2];

    fd_await(server->orders, POLLIN, server->name);
    require(read(server->orders, echo, 2) == 2 && echo[0] == order, "%s is gone", server->name);
}

static void fd_close(int *fd)
{
    close(*fd);
    *fd = -1;
}

void server_order(struct peer *server, enum puppet_order order)
{
    if (order == PUPPET_CLOSE_STDIN)
        fd_close(&server->in);
    if (order == PUPPET_CLOSE_STDOUT)
        fd_close(&server->out);
    order_send(server, order, 0);
    echo_await(server, order);
}

void server_await_sigterm(struct peer *server)
{
    echo_await(server, PUPPET_SURVIVE_SIGTERM);
}

void server_log(struct peer *server, const char *bytes)
{
    peer_write(&(struct peer){.name = server->name, .out = server->err}, bytes, strlen(bytes));
}

void server_exit(struct peer *server, int status)
{
    peer_close(server);
    fd_close(&server->err);
    order_send(server, PUPPET_EXIT, status);
    eventually(!proc_is_alive(server->pid));
}
