#include "os/procfs.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "os/fd.h"
#include "os/file.h"
#include "os/mem.h"

enum {
    PATH_SIZE = 64,
    FIELDS_FROM_STATE_TO_THREADS = 17, /* in /proc/PID/stat */
};

char *procfs_read(pid_t pid, const char *name)
{
    char path[PATH_SIZE];
    size_t len;

    snprintf(path, sizeof path, "/proc/%ld/%s", (long)pid, name);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    char *text = fd < 0 ? NULL : file_read(fd, SIZE_MAX, &len);

    fd_close(&fd);
    return text;
}

bool procfs_state(pid_t pid, struct process_state *state)
{
    char *text = procfs_read(pid, "stat");
    const char *opening = text ? strchr(text, '(') : NULL;
    const char *closing = opening ? strrchr(opening, ')') : NULL;
    const char *threads = closing ? strchr(closing, ' ') : NULL;

    for (int i = 0; threads && i < FIELDS_FROM_STATE_TO_THREADS; i++)
        threads = strchr(threads + 1, ' ');
    if (threads) {
        char *rest;

        state->parent = (pid_t)strtol(closing + strlen(") S"), &rest, 10);
        state->group = (pid_t)strtol(rest, &rest, 10);
        state->session = (pid_t)strtol(rest, NULL, 10);
        snprintf(state->name, sizeof state->name, "%.*s", (int)(closing - opening - 1),
                 opening + 1);
        /* A process whose main thread has ended shows as a zombie while its others run on. */
        state->is_dead = strchr("ZX", closing[2]) && strtol(threads, NULL, 10) <= 1;
    }
    free(text);
    return threads != NULL;
}

bool procfs_stat_fd(pid_t pid, int fd, struct stat *info)
{
    char path[PATH_SIZE];

    snprintf(path, sizeof path, "/proc/%ld/fd/%d", (long)pid, fd);
    return stat(path, info) == 0;
}

struct pid_list {
    pid_t *items;
    size_t count, room;
};

static void pid_list_add(struct pid_list *list, long pid)
{
    if (list->count == list->room) {
        list->room = 2 * list->room + 8;
        list->items = mem_resize(list->items, list->room * sizeof *list->items);
    }
    list->items[list->count++] = (pid_t)pid;
}

pid_t *procfs_children(pid_t pid)
{
    struct pid_list list = {0};
    char name[PATH_SIZE / 2];

    snprintf(name, sizeof name, "task/%ld/children", (long)pid);
    char *text = procfs_read(pid, name);
    char *rest = text;

    for (long child; rest && (child = strtol(rest, &rest, 10)) > 0;)
        pid_list_add(&list, child);
    free(text);
    pid_list_add(&list, 0);
    return list.items;
}

pid_t *procfs_list(void)
{
    struct pid_list list = {0};
    DIR *directory = opendir("/proc");

    for (const struct dirent *entry; directory && (entry = readdir(directory));) {
        long pid = strtol(entry->d_name, NULL, 10);

        if (pid > 0)
            pid_list_add(&list, pid);
    }
    if (directory)
        closedir(directory);
    pid_list_add(&list, 0);
    return list.items;
}
