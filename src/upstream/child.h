/*
 * Servers as child processes. Each has a session and a process group of its own, and counts as
 * stopping until that whole group is gone, whether or not its leader went first. While there are
 * any, a keeper (os/keeper.h) stands by to stop them if this process dies.
 */
#pragma once

#include "os/keeper.h"
#include "os/loop.h"
#include "os/process.h"
#include "upstream/upstream.h"

struct child_source {
    struct source source;

    /* Set by the caller, who may change them between starts. */
    const struct program *program;
    const char *name; /* for the log */
    bool uses_pipes;
    bool passes_stderr;  /* servers inherit stderr, and so leave no last words */
    bool stops_detached; /* descendants that left a server's group are stopped with it */
    bool drops_launcher; /* an npx that only waits is ended once its server has answered */
    int64_t grace;
    size_t line_limit;
    void (*answered)(pid_t server); /* after its first response, before a launcher ends; or NULL */

    /*
     * Descriptors that stay open until every server's group is gone, even if this process is
     * killed. They remain the caller's. Change them only while no server runs or stops.
     */
    int locks[KEEPER_LOCKS_MAX];
    size_t lock_count;

    struct child *children;
    struct {
        pid_t pid; /* or 0 */
        int socket;
        struct event ended;
        struct timer retry;
        int64_t retry_at;
    } keeper;
};

/* There is one in a process, since it reaps all of that process's children. */
void child_source_init(struct child_source *source);

/* The longest that stopping a server can take. */
int64_t child_source_stop_time(const struct child_source *source);

/* Sends SIGKILL to every server's group. */
void child_source_kill(const struct child_source *source);

/* Whether a process belongs to one of the servers. */
bool child_source_owns(const struct child_source *source, pid_t pid);
