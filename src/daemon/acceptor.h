/*
 * Accepts connections, and pauses while there are no descriptors for them. It takes one in each
 * turn, since Linux makes and destroys a socket for an accept() that finds none.
 */
#pragma once

#include "os/loop.h"
#include "os/socket.h"

struct acceptor {
    /* Takes the connection, or returns false to have it closed. */
    bool (*accept)(int fd, struct credentials credentials);
    /* Whether accept() would refuse for lack of room. May be NULL. */
    bool (*is_full)(void);

    int fd;
    bool is_open;
    struct event readable;
    struct timer pause;
};

/* Takes over the descriptor. */
void acceptor_open(struct acceptor *acceptor, int fd);
/* Accepts the connections that are already waiting. */
void acceptor_drain(struct acceptor *acceptor);
void acceptor_close(struct acceptor *acceptor);
