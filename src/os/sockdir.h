/* The directory of a socket: whoever can change it, or the way to it, can replace the socket. */
#pragma once

#include "os/error.h"

/*
 * Walks to the directory that holds an absolute path, creating what is missing and refusing what
 * another account could change. Returns the open directory, or -1.
 */
int sockdir_open(const char *path, bool group_may_write, struct error *error);
