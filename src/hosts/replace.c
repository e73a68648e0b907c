#include "hosts/replace.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "os/attributes.h"
#include "os/file.h"

/* With an ACL the mode's group bits are its mask, so they must not come without it. */
static bool draft_set_access(int fd, const struct host_file *like)
{
    if (!like)
        return fchmod(fd, 0600) == 0;
    return fchown(fd, like->info.st_uid, like->info.st_gid) == 0 &&
           attributes_copy(like->path, fd) && fchmod(fd, like->info.st_mode & 07777) == 0;
}

/* The draft is private, unless it is to be `like` a host's file. */
static bool draft_write(const char *draft, const char *data, size_t len,
                        const struct host_file *like)
{
    unlink(draft);

    int fd = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return false;
    bool is_written = draft_set_access(fd, like) && file_write(fd, data, len) && fsync(fd) == 0;
    int problem = errno;
    if (close(fd) < 0)
        return false;
    errno = problem;
    return is_written;
}

static bool draft_commit(const char *draft, const char *path)
{
    if (rename(draft, path) < 0)
        return false;

    char *directory = file_directory(path);
    int fd = open(directory, O_RDONLY | O_CLOEXEC);
    if (fd >= 0) {
        fsync(fd);
        close(fd);
    }
    free(directory);
    return true;
}

/* Times are too coarse to tell, so the bytes are compared. Then the name is looked at last. */
static bool file_is_unchanged(const struct host_file *file)
{
    struct stat now;
    size_t len;
    char *data = document_read(file->path, DOCUMENT_MAX, &len, &now, &(struct error){""});
    bool is_same = data && len == file->document.len && memcmp(data, file->document.data, len) == 0;

    free(data);
    return is_same && stat(file->path, &now) == 0 && now.st_ino == file->info.st_ino &&
           now.st_size == file->info.st_size && now.st_mode == file->info.st_mode &&
           now.st_mtime == file->info.st_mtime;
}

/* The draft's name is fixed, so that the next run removes what a killed one has left. */
static enum replacement file_replace(const char *path, const char *data, size_t len,
                                     const struct host_file *like, struct error *error)
{
    char *draft = mem_format("%s." PACKAGE_NAME "-new", path);
    bool is_written = (like || file_make_parents(path)) && draft_write(draft, data, len, like);
    enum replacement outcome = REPLACEMENT_FAILED;

    if (is_written && like && !file_is_unchanged(like))
        outcome = REPLACEMENT_OVERTAKEN;
    else if (is_written && draft_commit(draft, path))
        outcome = REPLACEMENT_DONE;
    if (outcome != REPLACEMENT_DONE) {
        error_format(error, "cannot write %s: %s", like ? like->path : path, strerror(errno));
        unlink(draft);
    }
    free(draft);
    return outcome;
}

bool replace_private_file(const char *path, const char *data, size_t len, struct error *error)
{
    return file_replace(path, data, len, NULL, error) == REPLACEMENT_DONE;
}

static bool file_is_replaceable(const struct host_file *file, struct error *error)
{
    if (!S_ISREG(file->info.st_mode))
        return FAIL(error, "%s is not a regular file", file->path);
    if (!(file->info.st_mode & S_IWUSR) || access(file->path, W_OK) < 0)
        return FAIL(error, "%s is read-only; change it where it comes from", file->path);
    if (file->info.st_nlink > 1)
        return FAIL(error,
                    "%s has other hard links, which would keep the old text; make them "
                    "symbolic links",
                    file->path);
    return true;
}

enum replacement replace_host_file(const struct host_file *file, const struct document *new,
                                   const char *backup, struct error *error)
{
    enum replacement outcome = REPLACEMENT_FAILED;
    char *target = realpath(file->path, NULL);

    if (!target)
        return REPLACEMENT_OVERTAKEN;
    if (file_is_replaceable(file, error) &&
        replace_private_file(backup, file->document.data, file->document.len, error))
        outcome = file_replace(target, new->data, new->len, file, error);
    free(target);
    return outcome;
}
