/* Accepts connections, a few in each turn, and pauses while there are no descriptors for them. */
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
