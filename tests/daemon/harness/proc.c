/* Looking at processes through /proc. */
#include "harness.h"

#include <dirent.h>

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
    DIR *directory = opendir(text("/proc/%d/fd", pid));
    int count = 0;

    require(directory, "process %d is gone", pid);
    for (const struct dirent *entry; (entry = readdir(directory));)
        count += entry->d_name[0] != '.';
    closedir(directory);
    return count;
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
