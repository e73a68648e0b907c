/* Starting other programs. */
#pragma once

#include <sys/types.h>

#include "os/error.h"
#include "os/words.h"

struct program {
    struct words argv, env;
    char *cwd; /* absolute */
};

void program_clear(struct program *program);

/* Finds the executable on the program's own PATH. Returns a new string, or NULL. */
char *program_locate(const struct program *program, struct error *error);

/*
 * Runs a program in a process group of its own, with default signal handling and no descriptors
 * but `stdio`. Returns its pid once it has been executed, or -1.
 */
pid_t program_spawn(const struct program *program, const int stdio[3], struct error *error);

/*
 * Runs a program as a daemon, in a session of its own. Returns once it has closed or replaced its
 * stderr; `said` is what it wrote there.
 */
void program_detach(const struct program *program, struct error *said);

/* Prepares to supervise: orphans of servers come to this process, and it may open more files. */
void process_supervise(void);
