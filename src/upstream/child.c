#include "upstream/child.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>
#include <utlist.h>

#include "os/clock.h"
#include "os/launcher.h"
#include "os/log.h"
#include "os/procfs.h"
#include "os/stamp.h"
#include "upstream/detached.h"
#include "upstream/exit_reason.h"
#include "upstream/stderr_reader.h"

enum {
    STATUS_PATIENCE_MS = 100, /* from the end of stdout to the exit that explains it */
    KEEPER_RETRY_MS = 1000,   /* the least time between replacements of a keeper */
};

enum child_state {
    CHILD_RUNNING,
    CHILD_SILENT,   /* its stdout or stdin has closed */
    CHILD_STOPPING, /* `group` has the step */
};

struct child {
    struct upstream upstream;
    enum child_state state;
    struct process_group group;
    bool has_answered, has_exited;
    int status;
    int out;          /* our end of its stdout, which the link owns */
    ino_t streams[2]; /* its ends of its stdin and stdout */
    pid_t successor;  /* what takes the place of a launcher that has been killed but not reaped */
    struct timer timer;
    struct stderr_reader stderr_reader;
    struct child *prev, *next;
};

static struct child_source *child_source_of(const struct child *child)
{
    return CONTAINER(child->upstream.source, struct child_source, source);
}

/* The keeper runs only while there are servers. */
static void keeper_release(struct child_source *source)
{
    timer_stop(&source->keeper.retry);
    if (source->keeper.socket >= 0)
        event_del(&source->keeper.ended);
    fd_close(&source->keeper.socket);
    source->keeper.pid = 0;
}

static void keeper_on_end(int fd, short what, void *context)
{
    struct child_source *source = context;

    (void)fd, (void)what;
    log_warning(
        "the process that stops servers if mcp-sockd is killed has ended; starting another");
    keeper_release(source);
    timer_start(&source->keeper.retry, source->keeper.retry_at - clock_now());
}

static bool keeper_ensure(struct child_source *source)
{
    if (source->keeper.socket >= 0)
        return true;
    int socket = source->keeper.socket =
        keeper_start(source->locks, source->lock_count, &source->keeper.pid);
    if (socket < 0)
        return false;
    loop_assign(&source->keeper.ended, socket, EV_READ, keeper_on_end, source);
    event_add(&source->keeper.ended, NULL);
    for (const struct child *child = source->children; child; child = child->next)
        keeper_add(socket, child, &child->group, child->out, child->stderr_reader.fd);
    return true;
}

static void keeper_on_retry(void *context)
{
    struct child_source *source = context;

    source->keeper.retry_at = clock_now() + KEEPER_RETRY_MS;
    if (!keeper_ensure(source))
        timer_start(&source->keeper.retry, KEEPER_RETRY_MS);
}

/* Once a server's group is gone, whatever it left running has become this process's child. */
static void children_name_detached(const struct child_source *source)
{
    pid_t *pids = procfs_children(getpid());

    for (const pid_t *pid = pids; *pid; pid++)
        if (!child_source_owns(source, *pid))
            detached_name(*pid);
    free(pids);
}

/* Lets go of the group of a child that is not in the list, here and in the keeper. */
static void child_withdraw(struct child_source *source, struct child *child)
{
    process_group_close(&child->group);
    keeper_remove(source->keeper.socket, child);
    if (!source->children)
        keeper_release(source);
}

static void child_free(struct child *child)
{
    struct child_source *source = child_source_of(child);

    log_debug("server %ld is gone", child->upstream.pid);
    if (!child->group.mark)
        children_name_detached(source);
    DL_DELETE(source->children, child);
    child_withdraw(source, child);
    timer_stop(&child->timer);
    stderr_reader_stop(&child->stderr_reader);
    upstream_gone(&child->upstream);
    free(child);
}

static void child_report_lost(struct child *child)
{
    const struct child_source *source = child_source_of(child);

    link_drain(child->upstream.link);
    if (!child->upstream.handler)
        return;
    const char *last_words = stderr_reader_last_words(&child->stderr_reader);
    struct failed_start start = {source->program, !source->uses_pipes,
                                 source->passes_stderr ? NULL : last_words};
    char *how = child->has_exited
                    ? exit_reason_describe(child->status, child->has_answered ? NULL : &start)
                    : mem_string("closed its stdout or stdin");

    child->upstream.handler->lost(child->upstream.context, how, last_words);
    free(how);
}

/* SIGKILL, since npm would pass any other signal on to the server. */
static void child_drop_launcher(struct child *child)
{
    pid_t pid = (pid_t)child->upstream.pid;

    child->successor = launcher_child(pid, child->streams);
    if (child->successor)
        kill(pid, SIGKILL);
    else
        log_info("server %ld is not an npx that only waits; --drop-launcher leaves it alone",
                 (long)pid);
}

static void child_on_timer(void *context)
{
    struct child *child = context;
    const struct child_source *source = child_source_of(child);
    struct process_group *group = &child->group;

    if (child->state == CHILD_RUNNING && !child->has_exited) {
        if (source->answered)
            source->answered((pid_t)child->upstream.pid);
        if (source->drops_launcher)
            child_drop_launcher(child);
        return;
    }
    if (child->state != CHILD_STOPPING) {
        child_report_lost(child);
        return;
    }
    bool is_due = clock_now() >= group->deadline;
    if ((child->has_exited && !process_group_is_alive(group)) ||
        (is_due && group->step == GROUP_KILLED)) {
        child_free(child);
        return;
    }
    if (group->step == GROUP_KILLED) {
        process_group_signal(group, SIGKILL); /* for a detached process that forked meanwhile */
    } else if (is_due) {
        process_group_step(group);
        log_info("server %ld is still running; sending %s", child->upstream.pid,
                 group->step == GROUP_TERMINATED ? "SIGTERM" : "SIGKILL");
    }
    int64_t left = group->deadline - clock_now();
    timer_start(&child->timer, child->has_exited ? LESSER(left, GROUP_POLL_MS) : left);
}

static void child_on_silence(void *context)
{
    struct child *child = CONTAINER(context, struct child, upstream);

    if (child->state != CHILD_RUNNING)
        return;
    child->state = CHILD_SILENT;
    timer_start(&child->timer, child->has_exited ? 0 : STATUS_PATIENCE_MS);
}

/* What follows a first response is left to the timer, so that the response goes on before it. */
static void child_on_message(void *context, const struct message *message)
{
    struct child *child = CONTAINER(context, struct child, upstream);
    bool is_first = !child->has_answered && message->kind == MESSAGE_RESPONSE;

    child->has_answered |= is_first;
    upstream_on_message(context, message);
    if (is_first && child->state == CHILD_RUNNING)
        timer_start(&child->timer, 0);
}

/* A launcher's child is now ours, unless it ended first and the launcher has reaped it. */
static void child_on_exit(struct child *child, int status)
{
    siginfo_t unused;
    pid_t successor = child->successor;

    child->successor = 0;
    if (successor && waitid(P_PID, (id_t)successor, &unused, WEXITED | WNOHANG | WNOWAIT) == 0) {
        log_info("ended the launcher of server %ld, which goes on as %ld", child->upstream.pid,
                 (long)successor);
        child->upstream.pid = successor;
        return;
    }
    child->has_exited = true;
    child->status = status;
    timer_start(&child->timer, 0);
}

static void children_reap(int number, short what, void *context)
{
    struct child_source *source = context;
    int status;

    (void)number, (void)what;
    for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG)) > 0;) {
        for (struct child *child = source->children; child; child = child->next)
            if (child->upstream.pid == pid && !child->has_exited)
                child_on_exit(child, status);
        detached_forget(pid);
    }
}

static void child_stop(struct upstream *upstream)
{
    struct child *child = CONTAINER(upstream, struct child, upstream);

    link_finish(upstream->link);
    child->state = CHILD_STOPPING;
    child->group.grace = child_source_of(child)->grace;
    process_group_step(&child->group);
    timer_start(&child->timer, 0);
}

/* A server's stdio, as fd_channel() makes it. */
struct channels {
    int in[2], out[2], err[2];
};

/* Runs in the new process, so that there is no moment at which the keeper does not know of it. */
static bool child_prepare(void *context)
{
    struct child *child = context;

    if (!process_group_enter(&child->group))
        return false;
    keeper_add(child_source_of(child)->keeper.socket, child, &child->group, child->out,
               child->stderr_reader.fd);
    return true;
}

static ino_t fd_inode(int fd)
{
    struct stat info;

    return fstat(fd, &info) == 0 ? info.st_ino : 0;
}

static bool child_spawn(struct child *child, struct channels *channels, struct error *error)
{
    struct child_source *source = child_source_of(child);

    if (!process_group_open(&child->group, source->grace, source->stops_detached) ||
        !keeper_ensure(source) || !fd_channel(channels->in, source->uses_pipes) ||
        !fd_channel(channels->out, source->uses_pipes) ||
        (!source->passes_stderr && !fd_channel(channels->err, true)))
        return FAIL(error, "cannot start the server: %s", strerror(errno));

    const int stdio[] = {channels->in[0], channels->out[1],
                         source->passes_stderr ? STDERR_FILENO : channels->err[1]};

    child->out = channels->out[0];
    child->stderr_reader.fd = channels->err[0];
    child->streams[0] = fd_inode(stdio[0]);
    child->streams[1] = fd_inode(stdio[1]);
    child->group.id = program_spawn(source->program, stdio, child_prepare, child, error);
    child->upstream.pid = child->group.id;
    return child->group.id > 0;
}

static void child_attach(struct child *child, const struct channels *channels)
{
    static const struct link_handler handler = {child_on_message, upstream_on_drained,
                                                child_on_silence, child_on_silence};
    struct child_source *source = child_source_of(child);
    struct stream stream = {.in = channels->out[0],
                            .out = channels->in[1],
                            .in_is_socket = !source->uses_pipes,
                            .out_is_socket = !source->uses_pipes};

    evutil_make_socket_nonblocking(stream.in);
    evutil_make_socket_nonblocking(stream.out);
    child->upstream.link = link_open(stream, source->line_limit, &handler, &child->upstream);
    link_unwatch(child->upstream.link);
    link_split_junk(child->upstream.link);
    child->timer = (struct timer){.call = child_on_timer, .context = child};
    stderr_reader_start(&child->stderr_reader, channels->err[0],
                        mem_format("%s[%ld]", source->name, child->upstream.pid));
    DL_APPEND(source->children, child);
    log_info("started server %ld", child->upstream.pid);
}

static struct upstream *child_open(struct source *base, bool on_demand, struct refusal *refusal)
{
    struct channels channels = {{-1, -1}, {-1, -1}, {-1, -1}};
    struct child *child = mem_zeroed(sizeof *child);

    (void)on_demand;
    refusal->kind = REFUSAL_FINAL;
    child->upstream.source = base;
    bool is_started = child_spawn(child, &channels, &refusal->error);
    fd_close(&channels.in[0]);
    fd_close(&channels.out[1]);
    fd_close(&channels.err[1]);
    if (is_started) {
        child_attach(child, &channels);
        return &child->upstream;
    }
    fd_close(&channels.in[1]);
    fd_close(&channels.out[0]);
    fd_close(&channels.err[0]);
    child_withdraw(child_source_of(child), child);
    free(child);
    return NULL;
}

static struct digest child_stamp(const struct source *source)
{
    return program_stamp(CONTAINER(source, const struct child_source, source)->program);
}

void child_source_init(struct child_source *source)
{
    source->source = (struct source){.open = child_open, .stop = child_stop, .stamp = child_stamp};
    source->keeper.socket = -1;
    source->keeper.retry = (struct timer){.call = keeper_on_retry, .context = source};
    process_supervise();
    loop_signal(SIGCHLD, children_reap, source);
}

int64_t child_source_stop_time(const struct child_source *source)
{
    return 2 * source->grace + GROUP_KILL_PATIENCE_MS;
}

void child_source_kill(const struct child_source *source)
{
    for (const struct child *child = source->children; child; child = child->next)
        process_group_signal(&child->group, SIGKILL);
}

bool child_source_owns(const struct child_source *source, pid_t pid)
{
    pid_t group = pid > 0 ? getpgid(pid) : -1;
    const struct child *child;

    DL_SEARCH_SCALAR(source->children, child, group.id, group);
    return group > 0 && child;
}
