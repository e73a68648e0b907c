#include "os/inspect.h"

#include <fnmatch.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "os/file.h"
#include "os/mem.h"
#include "os/procfs.h"

#define DELETED " (deleted)"

enum {
    FAMILY_MAX = 64
};

char *inspect_own_path(const char *argv0)
{
    char path[PATH_MAX];
    ssize_t len = readlink("/proc/self/exe", path, sizeof path - 1);

    if (len <= 0)
        return strchr(argv0, '/') ? file_absolute(argv0) : mem_string(argv0);
    if (inspect_is_outdated() && (size_t)len > strlen(DELETED))
        len -= (ssize_t)strlen(DELETED);
    return mem_format("%.*s", (int)len, path);
}

bool inspect_is_outdated(void)
{
    char path[PATH_MAX] = "";
    ssize_t len = readlink("/proc/self/exe", path, sizeof path - 1);

    return len > (ssize_t)strlen(DELETED) && strcmp(path + len - strlen(DELETED), DELETED) == 0;
}

char *inspect_namespaces(void)
{
#ifdef __linux__
    static struct stat mount;
    static struct stat network;

    if (!network.st_ino &&
        (stat("/proc/self/ns/mnt", &mount) < 0 || stat("/proc/self/ns/net", &network) < 0))
        return NULL;
    return mem_format("%ju %ju", (uintmax_t)mount.st_ino, (uintmax_t)network.st_ino);
#else
    return mem_string("");
#endif
}

int64_t inspect_memory(pid_t pid)
{
    char *text = procfs_read(pid, "smaps_rollup");
    const char *line = text ? strstr(text, "\nPss:") : NULL;
    int64_t bytes = line ? strtoll(line + strlen("\nPss:"), NULL, 10) * 1024 : 0;

    free(text);
    return bytes;
}

static int64_t process_private_memory(pid_t pid)
{
    char *text = procfs_read(pid, "statm");
    char *rest = text ? strchr(text, ' ') : NULL;
    int64_t resident = rest ? strtoll(rest, &rest, 10) : 0;
    int64_t shared = rest ? strtoll(rest, NULL, 10) : 0;

    free(text);
    return (resident - shared) * sysconf(_SC_PAGESIZE);
}

/* Any thread can have children. Returns the new count. */
static size_t family_add_children(pid_t *family, size_t count, pid_t pid)
{
    char pattern[64];
    glob_t lists = {0};

    snprintf(pattern, sizeof pattern, "/proc/%ld/task/*", (long)pid);
    glob(pattern, GLOB_NOSORT, NULL, &lists);
    for (size_t i = 0; i < lists.gl_pathc; i++) {
        pid_t *children = procfs_children((pid_t)strtol(file_name(lists.gl_pathv[i]), NULL, 10));

        for (const pid_t *child = children; *child && count < FAMILY_MAX; child++)
            family[count++] = *child;
        free(children);
    }
    globfree(&lists);
    return count;
}

int64_t inspect_private_memory(pid_t pid)
{
    pid_t family[FAMILY_MAX] = {pid};
    size_t count = 1;
    int64_t bytes = 0;

    for (size_t i = 0; i < count; i++) {
        bytes += process_private_memory(family[i]);
        count = family_add_children(family, count, family[i]);
    }
    return bytes;
}

/* A process of a unit is in a control group of that unit's name. */
char *inspect_journal_command(pid_t pid)
{
    char *text = procfs_read(pid, "cgroup");
    char *command = NULL;

    for (char *rest = text, *line; !command && (line = strsep(&rest, "\n"));) {
        line[strcspn(line, "'")] = '\0';
        const char *unit = file_name(line);

        if (fnmatch("*.service", unit, 0) == 0 && strncmp(unit, "user@", 5) != 0)
            command =
                mem_format("journalctl %s-u '%s'", strstr(line, "/user@") ? "--user " : "", unit);
    }
    free(text);
    return command ? command : mem_format("journalctl _PID=%ld", (long)pid);
}
