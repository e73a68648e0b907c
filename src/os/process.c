#include "os/process.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>
#ifdef __linux__
#include <sys/prctl.h>
#endif

#include "os/fd.h"

#define DEFAULT_PATH "/usr/local/bin:/usr/bin:/bin"

enum {
    REPORT_FD = 3, /* in the child, until exec: where it writes errno if it gets no further */
};

/* Programs get back the limit that this process started with: some cannot handle a higher one. */
static struct rlimit first_file_limit;

void program_clear(struct program *program)
{
    words_clear(&program->argv);
    words_clear(&program->env);
    free(program->cwd);
    program->cwd = NULL;
    if (program->has_directory)
        close(program->directory);
    program->has_directory = false;
}

char *path_join(const char *directory, const char *path)
{
    return path[0] == '/' ? mem_string(path) : mem_format("%s/%s", directory, path);
}

/* Puts a path of the program's in the form that openat(2) and its like take. */
static int path_resolve(const struct program *program, const char *path, char **resolved)
{
    *resolved = path_join(program->has_directory ? "." : program->cwd, path);
    return program->has_directory ? program->directory : AT_FDCWD;
}

bool program_stat(const struct program *program, const char *path, struct stat *info)
{
    char *resolved;
    int base = path_resolve(program, path, &resolved);
    bool is_found = fstatat(base, resolved, info, 0) == 0;

    free(resolved);
    return is_found;
}

int program_open(const struct program *program, const char *path)
{
    char *resolved;
    int base = path_resolve(program, path, &resolved);
    int fd = openat(base, resolved, O_RDONLY | O_NONBLOCK | O_CLOEXEC);

    free(resolved);
    return fd;
}

/* Returns 0, or the errno that says why the path is not a usable file of this type. */
static int path_check(const struct program *program, const char *path, mode_t type)
{
    struct stat info;
    char *resolved;
    int base = path_resolve(program, path, &resolved);
    int problem = 0;

    if (fstatat(base, resolved, &info, 0) < 0 || faccessat(base, resolved, X_OK, 0) < 0)
        problem = errno;
    else if ((info.st_mode & S_IFMT) != type)
        problem = type == S_IFDIR ? ENOTDIR : EISDIR;
    free(resolved);
    return problem;
}

const char *program_search_path(const struct program *program)
{
    const char *own = env_get(&program->env, "PATH");

    return own ? own : DEFAULT_PATH;
}

static char *command_search(const struct program *program, struct error *error)
{
    const char *command = program->argv.items[0];
    const char *list = program_search_path(program);

    for (const char *entry = list;; entry++) {
        int len = (int)strcspn(entry, ":");
        char *path = mem_format("%.*s%s/%s", len, entry, len ? "" : ".", command);

        if (path_check(program, path, S_IFREG) == 0)
            return path;
        free(path);
        entry += len;
        if (!*entry)
            break;
    }
    error_format(error,
                 "cannot find the command \"%s\" in PATH (%s); give its full path or set PATH",
                 command, list);
    return NULL;
}

static void command_refuse(const struct program *program, const char *path, int cause,
                           const char *advice, struct error *error)
{
    char *whole = path_join(program->cwd, path);

    error_format(error, "cannot run the command %s: %s%s", whole, strerror(cause), advice);
    free(whole);
}

char *program_locate(const struct program *program, struct error *error)
{
    const char *command = program->argv.items[0];
    int problem = path_check(program, ".", S_IFDIR);

    if (problem) {
        error_format(error, "cannot run %s in the directory %s: %s", command, program->cwd,
                     strerror(problem));
        return NULL;
    }
    if (!strchr(command, '/'))
        return command_search(program, error);
    problem = path_check(program, command, S_IFREG);
    if (!problem)
        return mem_string(command);
    command_refuse(program, command, problem, "", error);
    return NULL;
}

void process_close_from(int first)
{
#ifdef HAVE_CLOSEFROM
    closefrom(first);
#else
    for (long fd = sysconf(_SC_OPEN_MAX); fd >= first; fd--)
        close((int)fd);
#endif
}

/* How a program is to be started. */
struct launch {
    const struct program *program;
    const int *stdio;
    bool is_daemon;
    bool (*prepare)(void *context);
    void *context;
};

/* A daemon is forked once more, so that it is not the caller's child and leads no session. */
static bool child_separate(const struct launch *launch)
{
    if (setsid() < 0)
        return false;
    if (!launch->is_daemon)
        return launch->prepare(launch->context);
    pid_t grandchild = fork();
    if (grandchild > 0)
        _exit(EXIT_SUCCESS);
    return grandchild == 0;
}

static _Noreturn void child_run(const struct launch *launch, const char *path, int report)
{
    static char *const no_variables[] = {NULL};
    const struct program *program = launch->program;
    const int *stdio = launch->stdio;
    sigset_t none;

    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL);
    if (program->sets_umask)
        umask(program->umask);
    if (child_separate(launch) &&
        (program->has_directory ? fchdir(program->directory) : chdir(program->cwd)) == 0 &&
        dup2(stdio[0], 0) == 0 && dup2(stdio[1], 1) == 1 && dup2(stdio[2], 2) == 2 &&
        dup2(report, REPORT_FD) == REPORT_FD) {
        report = REPORT_FD;
        fcntl(report, F_SETFD, FD_CLOEXEC);
        process_close_from(REPORT_FD + 1);
        if (first_file_limit.rlim_cur)
            setrlimit(RLIMIT_NOFILE, &first_file_limit);
        sigemptyset(&none);
        sigprocmask(SIG_SETMASK, &none, NULL);
        execve(path, program->argv.items, program->env.count ? program->env.items : no_variables);
    }
    int cause = errno;
    _exit(write(report, &cause, sizeof cause) < 0 ? 126 : 127);
}

/* Signals stay blocked until the child has reset them, or it would run this process's handlers. */
static pid_t program_fork(const struct launch *launch, const char *path)
{
    sigset_t all;
    sigset_t before;
    int report[2];

    if (!fd_channel(report, true))
        return -1;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &before);
    pid_t pid = process_fork();
    if (pid == 0)
        child_run(launch, path, report[1]); /* NOLINT(*.Vfork): see process_fork() */
    int cause = errno;
    close(report[1]);
    bool failed = pid < 0 || read(report[0], &cause, sizeof cause) > 0;
    if (pid > 0 && (failed || launch->is_daemon))
        waitpid(pid, NULL, 0);
    close(report[0]);
    sigprocmask(SIG_SETMASK, &before, NULL);
    errno = cause;
    return failed ? -1 : pid;
}

static pid_t program_start(const struct launch *launch, struct error *error)
{
    char *path = program_locate(launch->program, error);

    if (!path)
        return -1;
    pid_t pid = program_fork(launch, path);
    if (pid < 0)
        command_refuse(launch->program, path, errno,
                       errno == ENOENT || errno == ENOEXEC ? " (check its #! line)" : "", error);
    free(path);
    return pid;
}

pid_t program_spawn(const struct program *program, const int stdio[3],
                    bool (*prepare)(void *context), void *context, struct error *error)
{
    return program_start(&(struct launch){program, stdio, false, prepare, context}, error);
}

int program_start_daemon(const struct program *program, struct error *error)
{
    int null = open("/dev/null", O_RDWR | O_CLOEXEC);
    int errors[2];

    if (null < 0 || !fd_channel(errors, true)) {
        error_format(error, "%s", strerror(errno));
        fd_close(&null);
        return -1;
    }
    struct launch launch = {
        .program = program, .stdio = (int[]){null, null, errors[1]}, .is_daemon = true};

    if (program_start(&launch, error) < 0)
        fd_close(&errors[0]);
    close(errors[1]);
    close(null);
    return errors[0];
}

void process_adopt_orphans(bool adopts)
{
#ifdef __linux__
    prctl(PR_SET_CHILD_SUBREAPER, (unsigned long)adopts);
#else
    (void)adopts;
#endif
}

void process_supervise(void)
{
    process_adopt_orphans(true);
    if (getrlimit(RLIMIT_NOFILE, &first_file_limit) == 0) {
        rlim_t most = first_file_limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){.rlim_cur = most, .rlim_max = most});
    }
}
