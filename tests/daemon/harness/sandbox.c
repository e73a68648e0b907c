/*
 * Gives each test a directory and an environment of its own, and a keeper: a parent process that
 * adopts whatever the test leaves running, however the test ends. The keeper stops those processes,
 * looks for crashes and sanitizer reports, prints the evidence of a failure and removes the files.
 */
#include "harness.h"

#include <ftw.h>
#include <sys/prctl.h>
#include <sys/wait.h>

enum {
    TEST_SECONDS = 120,
    EVIDENCE_BYTES = 5000,
    OPEN_DIRECTORIES = 16,
    INHERITED_FDS = 64, /* from make and from Check */
};

const char *home;
const char *socket_path;

static int transcript = -1;
static const char *fault; /* what the keeper found wrong */

void transcript_add(const char *format, ...)
{
    TEXT_ARGUMENT(entry, format);

    dprintf(transcript, "%.*s\n", (int)strnlen(entry, 400), entry);
    free(entry);
}

static void environment_set(void)
{
    static const char *const directories[][2] = {{"XDG_RUNTIME_DIR", "run"},
                                                 {"XDG_CONFIG_HOME", "config"},
                                                 {"XDG_CACHE_HOME", "cache"},
                                                 {"XDG_STATE_HOME", "state"}};
    static const char *const unwanted[] = {"LISTEN_FDS", "LISTEN_PID", "NOTIFY_SOCKET",
                                           "JOURNAL_STREAM"};

    for (int i = 0; i < COUNT(directories); i++) {
        require(mkdir(directories[i][1], 0700) == 0, "mkdir: %s", strerror(errno));
        setenv(directories[i][0], text("%s/%s", home, directories[i][1]), 1);
    }
    for (int i = 0; i < COUNT(unwanted); i++)
        unsetenv(unwanted[i]);
    socket_path = text("%s/run/test.sock", home);
    setenv("HOME", home, 1);
    setenv("SOCKET", socket_path, 1);
    setenv("ASAN_OPTIONS", text("log_path=%s/sanitizer.log:abort_on_error=1", home), 1);
    setenv("UBSAN_OPTIONS", "print_stacktrace=1:abort_on_error=1", 1);
}

static void keeper_judge(int status)
{
    int cause = WIFSIGNALED(status) ? WTERMSIG(status) : 0;

    if (cause == SIGSEGV || cause == SIGABRT || cause == SIGBUS || cause == SIGILL ||
        cause == SIGFPE)
        fault = text("a process crashed: %s", strsignal(cause));
}

static void keeper_stop(pid_t child)
{
    int status = 0;

    /* A needless SIGCONT would hang LeakSanitizer, which stops its process at exit. */
    if (proc_state(child) == 'T')
        kill(child, SIGCONT);
    kill(child, SIGTERM);
    for (int waited_ms = 0; waitpid(child, &status, WNOHANG) == 0; waited_ms++) {
        if (waited_ms == PATIENCE_MS) {
            fault = text("SIGTERM did not stop %s", proc_read(child, "cmdline"));
            kill(child, SIGKILL);
        }
        usleep(1000);
        /* An orphan that nobody reaps would keep its process group alive. */
        siginfo_t other = {0};
        if (waitid(P_ALL, 0, &other, WEXITED | WNOHANG | WNOWAIT) == 0 && other.si_pid &&
            other.si_pid != child && waitpid(other.si_pid, &status, 0) > 0)
            keeper_judge(status);
    }
    keeper_judge(status);
}

/* The product's own keepers come last: they take no SIGTERM, and end after their supervisors. */
static pid_t keeper_choose(void)
{
    pid_t children[1024] = {0};
    int count = proc_children(getpid(), children, COUNT(children));

    for (int i = 0; i < count && i < COUNT(children); i++)
        if (strcmp(proc_read(children[i], "comm"), "sockd-keeper\n") != 0)
            return children[i];
    return children[0];
}

static bool is_log(const char *path, const struct stat *info)
{
    return S_ISREG(info->st_mode) && strstr(path, ".log");
}

static int log_inspect(const char *path, const struct stat *info, int type, struct FTW *walk)
{
    (void)type;
    (void)walk;
    const char *log = is_log(path, info) ? file_read(path) : "";

    if (strstr(log, "Sanitizer") || strstr(log, "runtime error:"))
        fault = text("there is a sanitizer report in %s", path);
    return 0;
}

static int log_print(const char *path, const struct stat *info, int type, struct FTW *walk)
{
    (void)type;
    (void)walk;
    const char *log = is_log(path, info) ? file_read(path) : "";
    size_t size = strlen(log);

    if (size > EVIDENCE_BYTES && !strstr(path, "sanitizer"))
        log += size - EVIDENCE_BYTES;
    if (size)
        fprintf(stderr, "--- %s\n%s", path, log);
    return 0;
}

static int entry_remove(const char *path, const struct stat *info, int type, struct FTW *walk)
{
    (void)info;
    (void)type;
    (void)walk;
    return remove(path);
}

static _Noreturn void keeper_run(pid_t test, const char *name)
{
    int status = 0;
    pid_t child = 0;

    while (wait(&status) != test)
        keeper_judge(status);
    while ((child = keeper_choose()) > 0)
        keeper_stop(child);
    nftw(".", log_inspect, OPEN_DIRECTORIES, FTW_PHYS);
    if (WIFSIGNALED(status))
        fault = text("the test itself ended with: %s", strsignal(WTERMSIG(status)));
    if (status != 0 || fault) {
        fprintf(stderr, "=== %s failed\n", name);
        nftw(".", log_print, OPEN_DIRECTORIES, FTW_PHYS);
    }
    if (nftw(home, entry_remove, OPEN_DIRECTORIES, FTW_PHYS | FTW_DEPTH) != 0)
        fault = text("%s could not be removed", home);
    require(!fault || (WIFEXITED(status) && status != 0), "%s", fault);
    _exit(WEXITSTATUS(status));
}

/* Returns in the test's process. Not under TMPDIR, which may be too long for a socket's path. */
void sandbox_enter(const char *name)
{
    static char directory[] = "/tmp/sockd-test-XXXXXX";

    umask(022);
    require(mkdtemp(directory) && chdir(directory) == 0, "mkdtemp: %s", strerror(errno));
    home = directory;
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    pid_t test = fork();
    require(test >= 0, "fork: %s", strerror(errno));
    if (test > 0)
        keeper_run(test, name);
    for (int fd = STDERR_FILENO + 1; fd < INHERITED_FDS; fd++)
        fcntl(fd, F_SETFD, FD_CLOEXEC);
    alarm(TEST_SECONDS);
    signal(SIGPIPE, SIG_IGN);
    transcript = open("dialogue.log", O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    environment_set();
    server_listen();
}

/* The programs are copied, since the build directory may be closed to others. */
void sandbox_drop_root(void)
{
    if (!is_root())
        return;
    shell("mkdir bin && cp \"$(command -v mcp-sockd)\" \"$PUPPET\" bin && chown -R %d:%d .",
          OTHER_UID, OTHER_UID);
    setenv("PATH", text("%s/bin:/usr/bin:/bin", home), 1);
    setenv("GCOV_PREFIX", home, 1);
    require(setgid(OTHER_UID) == 0 && setuid(OTHER_UID) == 0, "setuid: %s", strerror(errno));
}
