/*
 * Unix stream sockets. Every descriptor made here is non-blocking and closed on exec. Functions
 * that fail leave the cause in errno.
 */
#pragma once

#include <sys/types.h>

#include "os/error.h"

/* Who is at the other end. The pid is 0 where the system does not tell. */
struct credentials {
    uid_t uid;
    pid_t pid;
};

/* The accounts that are trusted besides the user and root. */
struct uid_list {
    uid_t uids[32];
    size_t count;
};

bool uid_is_trusted(const struct uid_list *others, uid_t uid);

bool socket_path_fits(const char *path, struct error *error);

/* Binds to a name in an open directory, however long that directory's path, and listens. */
int socket_listen_at(int directory, const char *name);
int socket_accept(int listener);
/* The path that a socket is bound to, as a new string, or NULL. */
char *socket_path(int fd);

/* A path that is too long for an address is reached relative to its directory. */
int socket_connect(const char *path);

/*
 * Connects, and checks who listens. With errno ENOENT or ECONNREFUSED nothing listens; with EAGAIN
 * the listener has not been accepting.
 */
int socket_dial(const char *path, const struct uid_list *others, struct error *error);
bool socket_is_absent(int errno_value);

bool socket_credentials(int fd, struct credentials *credentials);
