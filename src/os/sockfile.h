/*
 * A listening socket's file. It appears in one step, with its mode, and never displaces anything
 * but a dead socket. Daemons take turns at this under a lock.
 */
#pragma once

#include <sys/types.h>

#include "os/error.h"

#define NO_GROUP ((gid_t)-1)

struct sockfile {
    /* Set by the caller, who keeps the path alive. */
    const char *path; /* absolute */
    mode_t mode;
    gid_t group;

    /* Set on creation. Close the descriptor only after sockfile_remove(). */
    int fd;
    bool exists;
    dev_t device;
    ino_t inode;
};

/*
 * Creates a socket, unless one is in use at its path. `companion`, which may be NULL, is in the
 * same directory, belongs to whoever has the socket, and appears just before it.
 */
bool sockfile_create(struct sockfile *file, struct sockfile *companion, bool group_may_write,
                     struct error *error);

/* Whether the path still leads to the file that was created. */
bool sockfile_is_ours(const struct sockfile *file);
void sockfile_remove(struct sockfile *file);

/* A descriptor that becomes readable when either file may have been removed, or -1. */
int sockfile_watch(const struct sockfile *file, const struct sockfile *companion);
