/*
 * A row's process may simply exit at a failure: its parent is a subreaper, so whatever the row
 * started, a detached daemon included, falls to the parent, which kills it.
 */
#include "sandbox.h"

#include <err.h>
#include <ftw.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "settings.h"

enum {
    LOG_EXCERPT = 2000
};

static void directory_enter(const char *directory)
{
    static const char *const variables[] = {
        "HOME", "XDG_RUNTIME_DIR", "XDG_CONFIG_HOME", "XDG_CACHE_HOME", "XDG_STATE_HOME",
    };
    for (size_t i = 0; i < sizeof variables / sizeof *variables; i++)
        setenv(variables[i], directory, 1);
    if (chdir(directory) < 0 || symlink(settings.server, SERVER_LINK) < 0)
        err(1, "%s", directory);
}

static int entry_remove(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status, (void)type, (void)walk;
    return remove(path);
}

static void figure_measure(const struct row *row, enum side side, const char *program)
{
    const char *present = settings.program;
    settings.program = program;
    alarm(WATCHDOG_SECONDS);
    row->method->measure(row, side);
    descendants_kill();
    settings.program = present;
}

static void row_measure(const struct row *row, unsigned interfaces)
{
    prctl(PR_SET_CHILD_SUBREAPER, 1); /* so that a detached daemon's memory is counted */
    if (!row->method) {
        alarm(WATCHDOG_SECONDS);
        measure_rates(row, interfaces);
        return;
    }
    for (enum side side = 0; side < INTERFACE_COUNT; side++) {
        for (int i = 0; interfaces & 1U << side && i < settings.repeats; i++) {
            if (row_has_base(row))
                figure_measure(row, side, settings.base);
            figure_measure(row, side, settings.program);
        }
    }
}

static void failure_report(const struct row *row, int status, const char *directory)
{
    char text[LOG_EXCERPT + 1];
    warnx("%s FAILED: %s", row->name,
          WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "see above");
    snprintf(text, sizeof text, "%s/" LOG_FILE, directory);
    FILE *log = fopen(text, "re");
    if (!log)
        return;
    fseek(log, -LOG_EXCERPT, SEEK_END); /* fails for a shorter log, which is then read whole */
    fwrite(text, 1, fread(text, 1, LOG_EXCERPT, log), stderr);
    fclose(log);
}

/* Waits for the row's process, or for a signal to stop, which is left pending. */
static int row_wait(pid_t pid, const sigset_t *signals)
{
    int status, number;
    while (!waitpid(pid, &status, WNOHANG)) {
        if (!sigwait(signals, &number) && number != SIGCHLD) {
            raise(number);
            return 0;
        }
    }
    return status;
}

bool sandbox_run(const struct row *row, unsigned interfaces)
{
    sigset_t signals, before;
    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    sigaddset(&signals, SIGHUP);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    sigprocmask(SIG_BLOCK, &signals, &before);
    prctl(PR_SET_CHILD_SUBREAPER, 1);

    char directory[] = "/tmp/mcp-sockd-bench.XXXXXX";
    if (!mkdtemp(directory))
        err(1, "%s", directory);
    pid_t pid = fork();
    if (pid < 0)
        err(1, "fork");
    if (pid == 0) {
        sigprocmask(SIG_SETMASK, &before, NULL);
        directory_enter(directory);
        row_measure(row, interfaces);
        _exit(0);
    }
    int status = row_wait(pid, &signals);
    descendants_kill();
    if (status)
        failure_report(row, status, directory);
    nftw(directory, entry_remove, 8, FTW_DEPTH | FTW_PHYS);
    sigprocmask(SIG_SETMASK, &before, NULL);
    return status == 0;
}
