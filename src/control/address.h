/*
 * Where daemons are. In a runtime directory, a socket is one of:
 *
 *   NAME.sock                 an entry that is the same for every caller, or that the user serves
 *   STEM-FAMILY.DIGEST.sock   any other definition; the family is its command and directory
 *   STEM-NUMBER.sock.ctl      an unshared `connect`, which has only a control socket
 *
 * A file's name only says where to ask. Whether its daemon is the right one is up to `check`.
 */
#pragma once

#include "config/definition.h"

/* File names, as new strings. */
char *address_of_name(const char *name);
char *address_of_digest(const struct definition *definition, struct digest digest);
char *address_of_unshared(const struct definition *definition);

/* Adds the path that a file name has in each runtime directory, and takes over the name. */
void address_add_everywhere(struct words *paths, char *address);
bool address_is_in_runtime_directory(const char *path);
/* Whether a path is that of a name's socket, in whichever directory. */
bool address_is_of_name(const char *path, const char *name);

/* The sockets of all of this user's daemons, in order. */
struct words address_list(void);
/* Those that may be of the same family, less the one at `own`. */
struct words address_list_siblings(const struct definition *definition, const char *own);

/* The lock that the daemon of a --single server holds, as a new string. It names that socket. */
char *address_lock_path(const struct definition *definition);
/* The socket of whoever holds such a lock, as a new string, or NULL if nobody does. */
char *address_lock_holder(const char *lock_file);
