#include "os/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "os/mem.h"

#ifndef O_PATH
#define O_PATH O_RDONLY
#endif

enum {
    KEPT_FILES_MAX = 1024,
    KEPT_BYTES_MAX = 64 * 1024 * 1024,
};

char *file_absolute(const char *path)
{
    char here[PATH_MAX];

    if (path[0] == '/' || !getcwd(here, sizeof here))
        return mem_string(path);
    if (strcmp(path, ".") == 0)
        return mem_string(here);
    return mem_format("%s/%s", here[1] ? here : "", path);
}

char *file_resolve(const char *path)
{
    char *real = realpath(path, NULL);

    return real ? real : file_absolute(path);
}

const char *file_name(const char *path)
{
    const char *slash = strrchr(path, '/');

    return slash ? slash + 1 : path;
}

char *file_directory(const char *path)
{
    int len = (int)(file_name(path) - path);

    return len ? mem_format("%.*s", len, path) : mem_string("./");
}

char *file_stem(const char *path)
{
    char *stem = mem_string(file_name(path));
    char *suffix = strrchr(stem, '.');

    if (suffix)
        *suffix = '\0';
    return stem;
}

bool file_is_same(const char *a, const char *b)
{
    struct stat one;
    struct stat other;

    return strcmp(a, b) == 0 || (stat(a, &one) == 0 && stat(b, &other) == 0 &&
                                 one.st_dev == other.st_dev && one.st_ino == other.st_ino);
}

bool file_make_directory(const char *path)
{
    mode_t mask = umask(0);
    bool made = mkdir(path, 0700) == 0 || errno == EEXIST;

    umask(mask);
    return made;
}

bool file_make_parents(const char *path)
{
    char *copy = mem_string(path);
    bool made = true;

    for (char *slash = copy; made && *slash && (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        made = file_make_directory(copy);
        *slash = '/';
    }
    free(copy);
    return made;
}

int file_open_directory(const char *path)
{
    return open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
}

int file_open_append(const char *path)
{
    struct stat info;
    int fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0600);

    if (fd >= 0 && fstat(fd, &info) == 0 && S_ISREG(info.st_mode) && fchmod(fd, 0600) < 0) {
        close(fd);
        return -1;
    }
    return fd;
}

bool file_lock(int fd, int directory, const char *name)
{
    struct stat opened;
    struct stat named;

    return flock(fd, LOCK_EX | LOCK_NB) == 0 && fstat(fd, &opened) == 0 &&
           fstatat(directory, name, &named, AT_SYMLINK_NOFOLLOW) == 0 &&
           opened.st_ino == named.st_ino && opened.st_uid == geteuid() && !(opened.st_mode & 077);
}

char *file_read(int fd, size_t limit, size_t *len)
{
    size_t size = 512;
    char *data = mem_alloc(size);
    ssize_t got;

    *len = 0;
    while ((got = read(fd, data + *len, size - *len - 1)) > 0) {
        *len += (size_t)got;
        if (*len > limit) {
            errno = EFBIG;
            break;
        }
        if (*len + 1 == size)
            data = mem_resize(data, size = GREATER(2 * size, 32 * 1024));
    }
    if (got != 0) {
        free(data);
        return NULL;
    }
    data[*len] = '\0';
    return data;
}

bool file_write(int fd, const char *data, size_t len)
{
    for (size_t done = 0; done < len;) {
        ssize_t put = write(fd, data + done, len - done);
        if (put < 0)
            return false;
        done += (size_t)put;
    }
    return true;
}

/* Removes the oldest file if the directory is over its bounds, and says whether it did. */
static bool directory_shrink(DIR *directory)
{
    char oldest[NAME_MAX + 1] = "";
    time_t oldest_time = 0;
    off_t bytes = 0;
    unsigned files = 0;
    struct stat info;

    rewinddir(directory);
    for (const struct dirent *entry; (entry = readdir(directory));) {
        if (fstatat(dirfd(directory), entry->d_name, &info, AT_SYMLINK_NOFOLLOW) < 0 ||
            !S_ISREG(info.st_mode))
            continue;
        if (!files++ || info.st_mtime < oldest_time) {
            snprintf(oldest, sizeof oldest, "%.*s", NAME_MAX, entry->d_name);
            oldest_time = info.st_mtime;
        }
        bytes += info.st_size;
    }
    return (files > KEPT_FILES_MAX || bytes > KEPT_BYTES_MAX) &&
           unlinkat(dirfd(directory), oldest, 0) == 0;
}

void file_prune_beside(const char *file)
{
    char *path = file_directory(file);
    DIR *directory = opendir(path);

    free(path);
    if (!directory)
        return;
    while (directory_shrink(directory))
        continue;
    closedir(directory);
}

void file_matches_add(struct words *paths, const char *directory, const char *pattern)
{
    char *whole = mem_alloc(2 * strlen(directory) + strlen(pattern) + 2);
    char *end = whole;
    glob_t found;

    for (; *directory; *end++ = *directory++)
        if (strchr("*?[\\", *directory))
            *end++ = '\\';
    *end++ = '/';
    memcpy(end, pattern, strlen(pattern) + 1);
    if (glob(whole, 0, NULL, &found) == 0)
        words_add_all(paths, found.gl_pathv);
    globfree(&found);
    free(whole);
}
