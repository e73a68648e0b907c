/* Reading other processes' state from Linux's /proc. On other systems it finds nothing. */
#pragma once

#include <stdbool.h>
#include <sys/stat.h>
#include <sys/types.h>

struct process_state {
    char name[16];
    pid_t parent, group, session;
    bool is_dead; /* it only waits to be reaped */
};

/* One of a process's files, as a new string, or NULL. */
char *procfs_read(pid_t pid, const char *name);
bool procfs_state(pid_t pid, struct process_state *state);

/* What one of a process's descriptors is open on. */
bool procfs_stat_fd(pid_t pid, int fd, struct stat *info);

/* The children of a process's main thread, as a new array that is ended by 0. */
pid_t *procfs_children(pid_t pid);

/* Every process, as a new array that is ended by 0. */
pid_t *procfs_list(void);
