#include "os/keeper.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>
#include <utlist.h>
#ifdef __linux__
#include <sys/prctl.h>
#endif

#include "os/clock.h"
#include "os/fd.h"
#include "os/process.h"

enum {
    FDS_MAX = 4,        /* in one order */
    EXEC_DELAY_MS = 10, /* which leaves the processor to the server, unless the supervisor ends */
};

_Static_assert((int)KEEPER_LOCKS_MAX <= FDS_MAX, "the locks go in one order");

/* What the supervisor sends, with descriptors attached. */
struct order {
    enum {
        ORDER_HOLD_LOCKS,
        ORDER_ADD,
        ORDER_REMOVE,
    } kind;
    const void *key;
    struct process_group group;
};

union rights {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(FDS_MAX * sizeof(int))];
};

/* A server, as the keeper knows it. */
struct kept {
    const void *key;
    struct process_group group;
    int fds[FDS_MAX]; /* its output, and its kill pipe, which is never ready to read */
    struct kept *next;
};

static struct kept *servers;

/* A keeper that has died needs no report here: its supervisor sees the socket end. */
static void order_send(int keeper, struct order order, const int *fds, size_t count)
{
    union rights rights = {0};
    struct msghdr message = {.msg_iov = &(struct iovec){&order, sizeof order}, .msg_iovlen = 1};

    if (count) {
        rights.header.cmsg_level = SOL_SOCKET;
        rights.header.cmsg_type = SCM_RIGHTS;
        rights.header.cmsg_len = CMSG_LEN(count * sizeof *fds);
        memcpy(CMSG_DATA(&rights.header), fds, count * sizeof *fds);
        message.msg_control = &rights;
        message.msg_controllen = CMSG_SPACE(count * sizeof *fds);
    }
    while (keeper >= 0 && sendmsg(keeper, &message, MSG_NOSIGNAL) < 0 && errno == EINTR)
        continue;
}

/* Fills in as many of `fds` as came with the order. Returns false when the supervisor is gone. */
static bool order_receive(struct order *order, int fds[FDS_MAX])
{
    union rights rights = {0};
    struct msghdr message = {.msg_iov = &(struct iovec){order, sizeof *order},
                             .msg_iovlen = 1,
                             .msg_control = &rights,
                             .msg_controllen = sizeof rights};

    if (recvmsg(STDIN_FILENO, &message, MSG_WAITALL) != sizeof *order)
        return false;
    if (CMSG_FIRSTHDR(&message))
        memcpy(fds, CMSG_DATA(&rights.header), rights.header.cmsg_len - CMSG_LEN(0));
    return true;
}

static void kept_free(struct kept *server)
{
    LL_DELETE(servers, server);
    for (int i = 0; i < FDS_MAX; i++)
        fd_close(&server->fds[i]);
    free(server);
}

/* Locks need nothing more than to have been received. */
static bool order_obey(void)
{
    int fds[FDS_MAX] = {-1, -1, -1, -1};
    struct order order;
    struct kept *server;

    if (!order_receive(&order, fds))
        return false;
    if (order.kind == ORDER_ADD) {
        server = mem_alloc(sizeof *server);
        *server = (struct kept){order.key, order.group, {fds[0], fds[1], fds[2], fds[3]}, servers};
        servers = server;
    } else if (order.kind == ORDER_REMOVE) {
        LL_SEARCH_SCALAR(servers, server, key, order.key);
        if (server)
            kept_free(server);
    }
    return true;
}

/* Waits a moment, discarding output, so that a server neither blocks nor gets SIGPIPE as it ends.
 */
static void outputs_drain(struct pollfd *watched)
{
    int64_t end = clock_now() + GROUP_POLL_MS;
    char discarded[4096];

    do {
        nfds_t count = 0;

        for (const struct kept *server = servers; server; server = server->next)
            for (int i = 0; i < FDS_MAX; i++)
                watched[count++] = (struct pollfd){.fd = server->fds[i], .events = POLLIN};
        poll(watched, count, GROUP_POLL_MS);
        count = 0;
        for (struct kept *server = servers; server; server = server->next)
            for (int i = 0; i < FDS_MAX; i++)
                if (watched[count++].revents &&
                    read(server->fds[i], discarded, sizeof discarded) == 0)
                    fd_close(&server->fds[i]);
    } while (clock_now() < end);
}

/* Their input ended with the supervisor, which was the only one to hold it. */
static void servers_stop(void)
{
    struct kept *server;
    struct kept *next;
    size_t count;

    LL_COUNT(servers, server, count);
    struct pollfd *watched = mem_alloc(count * FDS_MAX * sizeof *watched);

    while (servers) {
        LL_FOREACH_SAFE(servers, server, next)
        {
            if (!process_group_is_alive(&server->group))
                kept_free(server);
            else if (server->group.step == GROUP_KILLED || clock_now() >= server->group.deadline)
                process_group_step(&server->group);
        }
        if (servers)
            outputs_drain(watched);
    }
    free(watched);
}

static _Noreturn void keeper_run(void)
{
#ifdef __linux__
    prctl(PR_SET_NAME, KEEPER_NAME);
#endif
    while (order_obey())
        continue;
    servers_stop();
    _exit(EXIT_SUCCESS);
}

void keeper_run_if_asked(char *const *argv)
{
    if (argv[0] && strcmp(argv[0], KEEPER_NAME) == 0)
        keeper_run();
}

/*
 * Runs in a child of the supervisor, which forks the keeper, sends its pid, and exits with 0 or an
 * errno. Where it can, the keeper executes this program again, to drop the supervisor's memory.
 */
static _Noreturn void keeper_detach(int socket)
{
    /* The supervisor waits for this part, so that none of its sockets can outlive it in a copy. */
    if (setsid() < 0 || chdir("/") < 0 || dup2(socket, STDIN_FILENO) < 0)
        _exit(errno);
    process_close_from(STDOUT_FILENO);
    fd_fill_stdio();
    pid_t pid = fork();
    if (pid != 0)
        _exit(pid < 0 || write(STDIN_FILENO, &pid, sizeof pid) < 0 ? errno : 0);
#ifdef __linux__
    prctl(PR_SET_NAME, KEEPER_NAME);
    if (poll(&(struct pollfd){.fd = STDIN_FILENO}, 1, EXEC_DELAY_MS) == 0)
        fexecve(open("/proc/self/exe", O_PATH | O_CLOEXEC), (char *[]){(char[]){KEEPER_NAME}, NULL},
                environ);
#endif
    keeper_run();
}

/* Returns 0 or an errno. Signals are blocked before the fork, and stay so in the keeper. */
static int keeper_fork(int socket)
{
    sigset_t all;
    sigset_t before;
    int status = 0;

    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &before);
    process_adopt_orphans(false);
    pid_t pid = process_fork();
    if (pid == 0)
        keeper_detach(socket); /* NOLINT(*.Vfork): see process_fork() */
    int cause = pid < 0 || waitpid(pid, &status, 0) < 0 ? errno : WEXITSTATUS(status);
    process_adopt_orphans(true);
    sigprocmask(SIG_SETMASK, &before, NULL);
    return cause;
}

int keeper_start(const int *locks, size_t lock_count, pid_t *pid)
{
    int ends[2];

    if (!fd_channel(ends, false))
        return -1;
    order_send(ends[1], (struct order){.kind = ORDER_HOLD_LOCKS}, locks, lock_count);
    errno = keeper_fork(ends[0]);
    if (errno || recv(ends[1], pid, sizeof *pid, MSG_DONTWAIT) != sizeof *pid)
        fd_close(&ends[1]);
    fd_close(&ends[0]);
    return ends[1];
}

void keeper_add(int keeper, const void *key, const struct process_group *group, int out, int err)
{
    int fds[FDS_MAX] = {out, err, group->kill_pipe[0], group->kill_pipe[1]};
    size_t count = 0;

    for (int i = 0; i < FDS_MAX; i++)
        if (fds[i] >= 0)
            fds[count++] = fds[i];
    order_send(keeper, (struct order){ORDER_ADD, key, *group}, fds, count);
}

void keeper_remove(int keeper, const void *key)
{
    order_send(keeper, (struct order){.kind = ORDER_REMOVE, .key = key}, NULL, 0);
}
