/*
 * A daemon's two sockets: the one for clients, and the owner's control socket beside it. If either
 * file is deleted while the daemon runs, both are made again.
 */
#pragma once

#include "cli/listener.h"
#include "cli/options.h"
#include "os/sockfile.h"

#define CONTROL_SUFFIX ".ctl"

struct door {
    /* Set by the caller: the listeners' callbacks, and this, for when no client can come again. */
    struct listener clients, control;
    void (*lost)(void);

    char *path, *control_path;
    bool is_inherited;
    struct sockfile file, control_file;
    int watch;
    struct event changed;
    struct timer repair;
};

/* Uses the socket from systemd if there is one, and otherwise creates the one in the options. */
bool door_open(struct door *door, const struct options *options, struct error *error);

/* Closes, unless a client got in at the last moment: then it stays open and returns false. */
bool door_close_if_unused(struct door *door, bool (*is_used)(void));
void door_close(struct door *door);
void door_clear(struct door *door);
