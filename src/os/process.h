/* Starting other programs. */
#pragma once

#include <sys/stat.h>
#include <sys/types.h>

#include "os/error.h"
#include "os/words.h"

/*
 * For a child that soon executes a program or calls _exit(), and changes no memory that matters.
 * vfork(2) copies no pages, but only Linux lets its child do what one must before that.
 */
#ifdef __linux__
#define process_fork() vfork() /* NOLINT(*.vfork) */
#else
#define process_fork() fork()
#endif

struct program {
    struct words argv, env;
    char *cwd; /* absolute */

    /* The directory itself, whatever its name has become. `cwd` then serves only for messages. */
    bool has_directory;
    int directory;

    bool sets_umask;
    mode_t umask;
};

/* Frees the strings, and closes the directory. */
void program_clear(struct program *program);

/* A new string: the path itself if it is absolute, or else the path within the directory. */
char *path_join(const char *directory, const char *path);

/* Look at a file, or open it for reading, as the program would from its own directory. */
bool program_stat(const struct program *program, const char *path, struct stat *info);
int program_open(const struct program *program, const char *path);

/* The PATH on which its command is looked for. */
const char *program_search_path(const struct program *program);

/*
 * Finds the executable on the program's own PATH. Returns a new string, which may be relative to
 * the program's directory, or NULL.
 */
char *program_locate(const struct program *program, struct error *error);

/*
 * Runs a program in a session of its own, with default signal handling and no descriptors but
 * `stdio`. `prepare` is called in that child (see above), and may fail with errno. Returns the pid
 * once the program has been executed, or -1.
 */
pid_t program_spawn(const struct program *program, const int stdio[3],
                    bool (*prepare)(void *context), void *context, struct error *error);

/* Runs a program as a daemon. Returns a blocking descriptor that reads its stderr, or -1. */
int program_start_daemon(const struct program *program, struct error *error);

/* Prepares to supervise: orphans of servers come to this process, and it may open more files. */
void process_supervise(void);
void process_adopt_orphans(bool adopts);

/* Closes this descriptor and all above it. */
void process_close_from(int first);
