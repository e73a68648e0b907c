/* Looking at processes through /proc. */
#include "harness.h"

#include <glob.h>

char *proc_read(pid_t pid, const char *file)
{
    char path[128];

    snprintf(path, sizeof path, "/proc/%d/%s", pid, file);
    return file_read(path);
}

/* What follows "FIELD:" in the process's status, or "" if the process is gone. */
static const char *status_field(pid_t pid, const char *field)
{
    const char *label = text("\n%s:\t", field);
    const char *found = strstr(proc_read(pid, "status"), label);

    return found ? found + strlen(label) : "";
}

long proc_status(pid_t pid, const char *field)
{
    return strtol(status_field(pid, field), NULL, 10);
}

char proc_state(pid_t pid)
{
    return *status_field(pid, "State");
}

bool proc_is_alive(pid_t pid)
{
    return !strchr("ZX", proc_state(pid));
}

int proc_count_fds(pid_t pid)
{
    glob_t found;

    require(glob(text("/proc/%d/fd/*", pid), GLOB_NOSORT, NULL, &found) == 0, "process %d is gone",
            pid);
    return (int)found.gl_pathc;
}

int proc_children(pid_t pid, pid_t *children, int room)
{
    char *list = proc_read(pid, text("task/%d/children", pid));
    int count = 0;

    for (pid_t child; (child = (pid_t)strtol(list, &list, 10)) > 0; count++) {
        if (count < room)
            children[count] = child;
    }
    return count;
}

static long proc_count_wakings(pid_t pid)
{
    return proc_status(pid, "voluntary_ctxt_switches") +
           proc_status(pid, "nonvoluntary_ctxt_switches");
}

void proc_await_rest(pid_t pid, int rest_ms)
{
    for (int waited_ms = 0; waited_ms < PATIENCE_MS; waited_ms += rest_ms) {
        long before = proc_count_wakings(pid);
        bool was_asleep = proc_state(pid) == 'S';

        usleep(rest_ms * 1000);
        if (was_asleep && proc_state(pid) == 'S' && proc_count_wakings(pid) == before)
            return;
    }
    ck_abort_msg("process %d never rests for %d ms", pid, rest_ms);
}

void proc_limit(pid_t pid, int resource, rlim_t value)
{
    struct rlimit limit;

    require(prlimit(pid, resource, NULL, &limit) == 0, "prlimit: %s", strerror(errno));
    limit.rlim_cur = value < limit.rlim_max ? value : limit.rlim_max;
    require(prlimit(pid, resource, &limit, NULL) == 0, "prlimit: %s", strerror(errno));
}

void proc_freeze(pid_t pid)
{
    kill(pid, SIGSTOP);
    eventually(proc_state(pid) == 'T');
}
