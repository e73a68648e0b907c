#include "os/watch.h"

#include "os/linux_only.h"

#ifdef __linux__

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>
#include <unistd.h>

#include "os/fd.h"
#include "os/file.h"
#include "os/log.h"
#include "os/loop.h"
#include "os/stamp.h"

enum {
    QUIET_MS = 200,       /* a burst is over after this long without an event, */
    BURST_MAX_MS = 10000, /* or after this long in any case */
    ENTRIES_MAX = 20000,
    DEPTH_MAX = 64,
    LINKS_MAX = 40, /* on the way to one path, as in the kernel */

    SELF_EVENTS = IN_DELETE_SELF | IN_MOVE_SELF,
    ARRIVAL_EVENTS = IN_CREATE | IN_MOVED_TO,
    /* IN_ATTRIB also comes when a file that is still open is removed or replaced. */
    FILE_EVENTS = SELF_EVENTS | IN_MODIFY | IN_ATTRIB,
    DIRECTORY_EVENTS = FILE_EVENTS | ARRIVAL_EVENTS | IN_DELETE | IN_MOVED_FROM | IN_EXCL_UNLINK,
};

/* clang-format off */
static const char skipped_names[][16] = {
    /* Version control and installed packages */
    ".git", ".hg", ".svn", ".jj", "node_modules", ".venv", "venv",
    /* What running a server writes */
    "__pycache__", "*.pyc", ".cache", ".*_cache", "*.log", "*.log.[0-9]*", "*.pid",
    "*.db", "*.sqlite", "*.sqlite3", "*.duckdb", "*.wal", "*.*-wal", "*.*-shm", "*.*-journal",
    /* What an editor writes before the file is saved */
    ".*.sw?", "*~", ".#*", "#*#", ".idea",
};
/* clang-format on */

struct watch {
    struct words paths;
    struct words own_names; /* of the files that this process writes */
    void (*changed)(void *context, const char *path);
    void *context;
    int fd;
    struct event readable;
    struct timer settled;
    int64_t burst_started_at;
    uint64_t sum; /* of the last scan */
};

/* One pass over all the paths, which also asks the kernel for their events. */
struct scan {
    const struct watch *watch;
    const char *root; /* the watched path that is being scanned */
    size_t entries;
    uint64_t sum; /* of a digest for each entry, so that their order does not matter */
    char newest[PATH_MAX];
    int64_t newest_time;
    bool has_failed;
    struct error *error;
};

/* The directories that a scan is inside, by which it knows a link that leads in a circle. */
struct ancestor {
    const struct ancestor *parent;
    const struct stat *info;
    unsigned depth;
};

static bool name_is_skipped(const struct watch *watch, const char *name)
{
    for (size_t i = 0; i < watch->own_names.count; i++)
        if (strcmp(watch->own_names.items[i], name) == 0)
            return true;
    for (size_t i = 0; i < COUNT(skipped_names); i++)
        if (fnmatch(skipped_names[i], name, 0) == 0)
            return true;
    return strcmp(name, ".") == 0 || strcmp(name, "..") == 0;
}

/* What has just gone or cannot be read is passed over, but running out of watches is an error. */
static void scan_subscribe(struct scan *scan, const char *path, uint32_t events)
{
    if (inotify_add_watch(scan->watch->fd, path, events | IN_MASK_ADD) >= 0 || errno != ENOSPC)
        return;
    scan->has_failed = true;
    error_format(scan->error,
                 "cannot watch %s: the system allows no more watches; watch less, or raise "
                 "fs.inotify.max_user_watches",
                 scan->root);
}

static void scan_route(struct scan *scan, const char *path, unsigned *links_left);

static void scan_link_route(struct scan *scan, const char *link, unsigned *links_left)
{
    char target[PATH_MAX] = "";

    if (!*links_left || readlink(link, target, sizeof target - 1) <= 0)
        return;
    --*links_left;
    char *directory = file_directory(link);
    char *whole = path_join(directory, target);

    scan_route(scan, whole, links_left);
    free(whole);
    free(directory);
}

/*
 * Asks to hear if a path comes to lead elsewhere: if a directory or link on the way is moved or
 * replaced, or if the first that is missing arrives.
 */
static void scan_route(struct scan *scan, const char *path, unsigned *links_left)
{
    bool exists = true;

    for (size_t len = 0; exists && path[len];) {
        len += 1 + strcspn(path + len + 1, "/");
        char *step = mem_format("%.*s", (int)len, path);
        struct stat info;

        if (lstat(step, &info) < 0) {
            char *directory = file_directory(step);

            scan_subscribe(scan, directory, ARRIVAL_EVENTS);
            free(directory);
        }
        scan_subscribe(scan, step, SELF_EVENTS | IN_DONT_FOLLOW);
        exists = lstat(step, &info) == 0;
        if (exists && S_ISLNK(info.st_mode))
            scan_link_route(scan, step, links_left);
        free(step);
    }
}

static void scan_record(struct scan *scan, const char *path, const struct stat *info)
{
    /* A directory's own time moves with its files, which are the better names for a change. */
    int64_t time = (int64_t)info->st_ctim.tv_sec * 1000 + info->st_ctim.tv_nsec / 1000000 -
                   (S_ISDIR(info->st_mode) ? QUIET_MS : 0);
    struct digester digester;

    digest_start(&digester);
    digest_add_string(&digester, path);
    if (S_ISREG(info->st_mode))
        stamp_add_file(&digester, info);
    struct digest digest = digest_finish(&digester);
    scan->sum += strtoull(digest.hex + sizeof digest.hex / 2, NULL, 16);
    if (time > scan->newest_time) {
        scan->newest_time = time;
        snprintf(scan->newest, sizeof scan->newest, "%s", path);
    }
}

static void scan_entry(struct scan *scan, const char *path, const struct ancestor *parent);

static void scan_directory(struct scan *scan, const char *path, const struct ancestor *self)
{
    for (const struct ancestor *above = self->parent; above; above = above->parent)
        if (above->info->st_dev == self->info->st_dev && above->info->st_ino == self->info->st_ino)
            return;
    scan_subscribe(scan, path, DIRECTORY_EVENTS);
    DIR *directory = opendir(path);
    if (!directory)
        return;
    for (const struct dirent *entry; !scan->has_failed && (entry = readdir(directory));) {
        if (name_is_skipped(scan->watch, entry->d_name))
            continue;
        char *inner = path_join(path, entry->d_name);

        scan_entry(scan, inner, self);
        free(inner);
    }
    closedir(directory);
}

/* Events are asked for before a file is looked at, so that no change falls between the two. */
static void scan_entry(struct scan *scan, const char *path, const struct ancestor *parent)
{
    struct stat info;
    struct ancestor self = {parent, &info, parent ? parent->depth + 1 : 0};

    if (++scan->entries > ENTRIES_MAX || self.depth > DEPTH_MAX) {
        scan->has_failed = true;
        error_format(scan->error,
                     "cannot watch %s: there are more than %d files, or %d levels of directories; "
                     "watch only the server's sources",
                     scan->root, ENTRIES_MAX, DEPTH_MAX);
        return;
    }
    /* Its directory reports on a plain entry, but not on the target of a link. */
    if (!parent || lstat(path, &info) < 0 || S_ISLNK(info.st_mode)) {
        scan_route(scan, path, &(unsigned){LINKS_MAX});
        scan_subscribe(scan, path, FILE_EVENTS);
        if (stat(path, &info) < 0)
            return;
    }
    if (S_ISREG(info.st_mode) || S_ISDIR(info.st_mode))
        scan_record(scan, path, &info);
    if (S_ISDIR(info.st_mode))
        scan_directory(scan, path, &self);
}

static void watch_on_events(int fd, short what, void *context)
{
    _Alignas(struct inotify_event) char events[4096];
    struct watch *watch = context;
    ssize_t len = read(fd, events, sizeof events);
    bool matters = false;

    (void)what;
    for (ssize_t at = 0; at < len && !matters;) {
        const struct inotify_event *event = (const void *)(events + at);

        matters = !event->len || !name_is_skipped(watch, event->name);
        at += (ssize_t)(sizeof *event + event->len);
    }
    if (!matters)
        return;
    if (!watch->settled.armed)
        watch->burst_started_at = clock_now();
    timer_start(&watch->settled,
                LESSER(QUIET_MS, watch->burst_started_at + BURST_MAX_MS - clock_now()));
}

static void watch_unsubscribe(struct watch *watch)
{
    if (watch->fd >= 0)
        event_del(&watch->readable);
    fd_close(&watch->fd);
}

/* Each scan starts with a new descriptor, so that what has left the trees is no longer watched. */
static bool watch_scan(struct watch *watch, struct scan *scan, struct error *error)
{
    int fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);

    *scan = (struct scan){.watch = watch, .error = error};
    if (fd >= 0) {
        watch_unsubscribe(watch);
        watch->fd = fd;
        loop_assign(&watch->readable, fd, EV_READ | EV_PERSIST, watch_on_events, watch);
        event_add(&watch->readable, NULL);
    } else if (watch->fd < 0) {
        return FAIL(error, "cannot watch files: %s (see fs.inotify.max_user_instances)",
                    strerror(errno));
    }
    for (size_t i = 0; i < watch->paths.count && !scan->has_failed; i++) {
        scan->root = watch->paths.items[i];
        scan_entry(scan, scan->root, NULL);
    }
    return !scan->has_failed;
}

static void watch_on_settled(void *context)
{
    struct watch *watch = context;
    struct error error;
    struct scan scan;

    if (!watch_scan(watch, &scan, &error))
        log_warning("some changes will be missed: %s", error.text);
    if (scan.sum == watch->sum)
        return;
    watch->sum = scan.sum;
    watch->changed(watch->context, scan.newest[0] ? scan.newest : scan.root);
}

static void watch_skip_own(struct watch *watch, const char *path)
{
    char *rotated = mem_format("%s.1", file_name(path));

    words_add(&watch->own_names, file_name(path));
    words_add(&watch->own_names, rotated);
    free(rotated);
}

struct watch *watch_open(const struct words *paths, const char *own_file,
                         void (*changed)(void *context, const char *path), void *context,
                         struct error *error)
{
    for (size_t i = 0; i < paths->count; i++) {
        if (access(paths->items[i], R_OK) < 0) {
            error_format(error, "cannot watch %s: %s", paths->items[i], strerror(errno));
            return NULL;
        }
    }
    struct watch *watch = mem_alloc(sizeof *watch);
    struct scan scan;

    *watch = (struct watch){.changed = changed, .context = context, .fd = -1};
    watch->settled = (struct timer){.call = watch_on_settled, .context = watch};
    for (size_t i = 0; i < paths->count; i++)
        words_add(&watch->paths, paths->items[i]);
    char *log = log_place();
    if (log[0] == '/')
        watch_skip_own(watch, log);
    free(log);
    if (own_file)
        watch_skip_own(watch, own_file);
    if (!watch_scan(watch, &scan, error)) {
        watch_close(watch);
        return NULL;
    }
    watch->sum = scan.sum;
    return watch;
}

void watch_close(struct watch *watch)
{
    if (!watch)
        return;
    timer_stop(&watch->settled);
    watch_unsubscribe(watch);
    words_clear(&watch->paths);
    words_clear(&watch->own_names);
    free(watch);
}

#else

struct watch *watch_open(const struct words *paths, const char *own_file,
                         void (*changed)(void *context, const char *path), void *context,
                         struct error *error)
{
    (void)paths, (void)own_file, (void)changed, (void)context;
    linux_only_check("watch", error);
    return NULL;
}

void watch_close(struct watch *watch)
{
    (void)watch;
}

#endif
