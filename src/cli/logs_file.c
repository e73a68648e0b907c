#include "cli/logs_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "cli/print.h"
#include "control/protocol.h"
#include "os/fd.h"

/* Moves past a time like 2027-01-31T12:00:00.000Z, if the line starts with one. */
static bool time_take(const char **line, int64_t *time)
{
    struct tm parts = {0};
    const char *rest = strptime(*line, "%Y-%m-%dT%H:%M:%S.", &parts);
    char *end = NULL;
    long ms = rest ? strtol(rest, &end, 10) : -1;

    if (ms < 0 || ms > 999 || strncmp(end, "Z ", 2) != 0)
        return false;
    *time = (int64_t)timegm(&parts) * 1000 + ms;
    *line = end + 2;
    return true;
}

static const char *level_take(const char **line)
{
    static const char *const levels[] = {"error", "warning", "info", "debug"};

    for (size_t i = 0; i < COUNT(levels); i++) {
        size_t len = strlen(levels[i]);

        if (strncmp(*line, levels[i], len) == 0 && strncmp(*line + len, ": ", 2) == 0) {
            *line += len + 2;
            return levels[i];
        }
    }
    return "info";
}

/* A line without a time has that of the line before it, or else the file's. */
static void lines_add(char *rest, int64_t time, const struct log_part *part, const json_t *origin)
{
    for (const char *line; (line = strsep(&rest, "\n"));) {
        const char *level = time_take(&line, &time) ? level_take(&line) : "info";
        bool is_repeat = part->calls_since && time >= part->calls_since &&
                         strncmp(line, FAILED_CALL_PREFIX, strlen(FAILED_CALL_PREFIX)) == 0;

        if (*line && time >= part->since && !is_repeat)
            records_add_new(origin, RECORD_LOG, time,
                            json_pack("{s:s, s:o}", "level", level, "text", value_of_string(line)));
    }
}

static void file_add(int fd, const struct stat *info, const struct log_part *part,
                     const json_t *origin)
{
    off_t end = part->end < 0 ? info->st_size : LESSER(part->end, info->st_size);
    off_t start = GREATER(end - part->most, 0);
    char *text = mem_alloc((size_t)(end - start) + 1);
    ssize_t got = pread(fd, text, (size_t)(end - start), start);

    text[GREATER(got, 0)] = '\0';
    lines_add(start ? strchr(text, '\n') : text, (int64_t)info->st_mtime * 1000, part, origin);
    if (start && !part->since)
        records_add_note(origin, "earlier lines are in %s", cell_of_path(part->path).text);
    free(text);
}

/* Only a regular file is read: a log can also be a terminal or a pipe. */
static int file_open(const char *path, struct stat *info, const json_t *origin)
{
    if (stat(path, info) < 0 || !S_ISREG(info->st_mode))
        return -1;
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        records_add_note(origin, "cannot read %s: %s", path, strerror(errno));
    return fd;
}

bool log_part_read(struct log_part part, const json_t *origin)
{
    struct stat info;
    struct stat old_info;
    int fd = file_open(part.path, &info, origin);

    if (fd < 0)
        return false;
    char *old_path = mem_format("%s.1", part.path);
    struct log_part old = {old_path, -1, part.most - info.st_size, part.since, part.calls_since};
    int old_fd = old.most > 0 ? file_open(old_path, &old_info, origin) : -1;
    if (old_fd >= 0)
        file_add(old_fd, &old_info, &old, origin);
    file_add(fd, &info, &part, origin);
    fd_close(&old_fd);
    fd_close(&fd);
    free(old_path);
    return true;
}
