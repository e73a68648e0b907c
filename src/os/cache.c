#include "os/cache.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "os/directories.h"
#include "os/file.h"
#include "os/log.h"
#include "os/loop.h"

enum {
    TOUCH_AFTER_MS = 60 * 1000 /* an entry that is younger is not marked as seen again */
};

char *cache_read(const char *key, size_t *len, int64_t *age, struct error *error)
{
    char *path = cache_path(key, ".json");
    int fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    char *data = NULL;
    struct stat info;

    error->text[0] = '\0';
    if (fd >= 0 && fstat(fd, &info) == 0) {
        *age = clock_wall() - (int64_t)info.st_mtime * 1000;
        errno = EPERM;
        if (info.st_uid == geteuid() && !(info.st_mode & (S_IWGRP | S_IWOTH)))
            data = file_read(fd, CACHE_ENTRY_MAX, len);
    }
    if (!data && errno != ENOENT)
        error_format(error, "%s", strerror(errno));
    if (fd >= 0)
        close(fd);
    free(path);
    return data;
}

static bool file_replace(const char *path, const char *data, size_t len)
{
    char *fresh = mem_format("%s.XXXXXX", path);
    int fd = file_make_parents(path) ? mkstemp(fresh) : -1;
    bool done =
        fd >= 0 && fchmod(fd, 0600) == 0 && file_write(fd, data, len) && rename(fresh, path) == 0;

    if (!done)
        log_warning("cannot write the catalog file %s: %s", path, strerror(errno));
    if (fd >= 0) {
        close(fd);
        if (!done)
            unlink(fresh);
    }
    free(fresh);
    return done;
}

void cache_write(const char *key, const char *data, size_t len)
{
    struct error ignored;
    size_t old_len;
    int64_t age;
    char *old = cache_read(key, &old_len, &age, &ignored);
    char *path = cache_path(key, ".json");

    if (len > CACHE_ENTRY_MAX) {
        unlink(path);
    } else if (!old || old_len != len || memcmp(old, data, len) != 0) {
        if (file_replace(path, data, len))
            file_prune_beside(path);
    } else if (age < 0 || age > TOUCH_AFTER_MS) {
        utimensat(AT_FDCWD, path, NULL, 0);
    }
    free(path);
    free(old);
}

void cache_remove_all(const char *prefix)
{
    char *path = cache_path("", "");
    DIR *directory = opendir(path);

    free(path);
    if (!directory)
        return;
    for (const struct dirent *entry; (entry = readdir(directory));)
        if (strncmp(entry->d_name, prefix, strlen(prefix)) == 0)
            unlinkat(dirfd(directory), entry->d_name, 0);
    closedir(directory);
}
