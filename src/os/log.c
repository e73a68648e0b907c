#include "os/log.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "os/clock.h"
#include "os/escape.h"
#include "os/file.h"
#include "os/systemd.h"

enum {
    BATCH_MAX = 4096, /* what a writable pipe takes without blocking */
    PREFIX_MAX = 64,  /* the time and the level, with room to spare */
    FILE_MAX = 1024 * 1024,
    WARNING_BURST = 10,
    WARNING_PERIOD_MS = 5000,
};

static enum log_level threshold = LEVEL_INFO;

static struct {
    bool is_service, has_journal;
    char *file;
    uint64_t dropped, reported;
    size_t used;
    unsigned lines;
    char batch[BATCH_MAX];
} state;

void (*log_tap)(enum log_level level, const char *text, size_t len);

void log_set_level(enum log_level level)
{
    threshold = level;
}

static bool stderr_redirect(const char *path)
{
    int fd = file_open_append(path);
    if (fd < 0)
        return false;
    dup2(fd, STDERR_FILENO);
    close(fd);
    return true;
}

bool log_to_file(const char *path, struct error *error)
{
    if (!file_make_parents(path) || !stderr_redirect(path))
        return FAIL(error, "cannot open the log file %s: %s", path, strerror(errno));
    state.file = file_absolute(path);
    return true;
}

static void file_rotate(void)
{
    char old[PATH_MAX];

    if (lseek(STDERR_FILENO, 0, SEEK_CUR) < FILE_MAX)
        return;
    snprintf(old, sizeof old, "%s.1", state.file);
    if ((rename(state.file, old) < 0 || !stderr_redirect(state.file)) &&
        ftruncate(STDERR_FILENO, 0) < 0)
        state.dropped++;
}

const char *log_file(void)
{
    return state.file;
}

char *log_place(void)
{
    if (state.file || state.has_journal)
        return mem_string(state.file ? state.file : "journal");
    char *place = mem_zeroed(PATH_MAX);
    if (readlink("/proc/self/fd/2", place, PATH_MAX - 1) < 0 || place[0] != '/')
        stpcpy(place, "stderr");
    return place;
}

uint64_t log_dropped(void)
{
    return state.dropped;
}

/* A terminal that is ready may have room for one byte only, so it is opened again, non-blocking. */
static int stderr_fd(void)
{
    static int terminal = -1;
    static bool is_known;

    if (!is_known) {
        const char *name = ttyname(STDERR_FILENO);

        terminal = name ? open(name, O_WRONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC) : -1;
        is_known = true;
    }
    return terminal < 0 || state.file ? STDERR_FILENO : terminal;
}

static bool stderr_write(const char *data, size_t len)
{
    struct pollfd ready = {.fd = stderr_fd(), .events = POLLOUT};

    return poll(&ready, 1, 0) == 1 && ready.revents == POLLOUT &&
           write(ready.fd, data, len) == (ssize_t)len;
}

/* The time, formatted at most once a millisecond. */
static const char *timestamp(void)
{
    static char text[64];
    static int64_t formatted = -1;
    int64_t now = clock_wall();

    if (now != formatted) {
        time_t seconds = (time_t)(now / 1000);
        struct tm parts;
        size_t len = strftime(text, sizeof text, "%FT%T", gmtime_r(&seconds, &parts));
        snprintf(text + len, sizeof text - len, ".%03dZ ", (int)(now % 1000));
        formatted = now;
    }
    return text;
}

static char *line_start(char *line, enum log_level level)
{
    static const char *const names[] = {"error: ", "warning: ", "info: ", "debug: "};
    static const char *const priorities[] = {"<3>", "<4>", "<6>", "<7>"};

    if (state.has_journal)
        return stpcpy(line, priorities[level]);
    if (state.is_service)
        return stpcpy(stpcpy(line, timestamp()), names[level]);
    return stpcpy(stpcpy(line, LOG_PREFIX), level == LEVEL_WARNING ? names[level] : "");
}

static void dropped_report(void)
{
    char line[128];
    char *end = line_start(line, LEVEL_WARNING);

    end +=
        snprintf(end, 64, "%" PRIu64 " log lines were dropped\n", state.dropped - state.reported);
    if (stderr_write(line, (size_t)(end - line)))
        state.reported = state.dropped;
}

void log_flush(void)
{
    if (!state.used)
        return;
    if (state.dropped != state.reported)
        dropped_report();
    if (!stderr_write(state.batch, state.used))
        state.dropped += state.lines;
    state.used = state.lines = 0;
    if (state.file)
        file_rotate();
}

/* The line is written in place, since buffers on the stack would stay resident. */
static void line_add(enum log_level level, const char *source, const char *data, size_t len)
{
    if (state.used + PREFIX_MAX + NAME_MAX + ESCAPE_LEN * len > BATCH_MAX)
        log_flush();
    char *text = line_start(state.batch + state.used, level);
    char *end = text;

    if (source)
        end = stpcpy(end + escape_text(end, NAME_MAX, source, strlen(source), ""), ": ");
    end += escape_text(end, (size_t)(state.batch + BATCH_MAX - end), data, len, "");
    *end = '\n';
    state.used = (size_t)(end + 1 - state.batch);
    state.lines++;
    if (log_tap)
        log_tap(level, text, (size_t)(end - text));
}

static void exhaustion_log(const char *text)
{
    log_tap = NULL; /* it may allocate */
    line_add(LEVEL_ERROR, NULL, text, strlen(text));
    log_flush();
}

void log_start_service(void)
{
    mem_report = exhaustion_log;
    state.is_service = true;
    state.has_journal = systemd_has_journal();
}

void log_quote(const char *source, const char *data, size_t len)
{
    if (threshold >= LEVEL_INFO)
        line_add(LEVEL_INFO, source, data, len);
}

static PRINTF(2, 0) void line_format(enum log_level level, const char *format, va_list args)
{
    int saved = errno;

    if (level > threshold)
        return;
    char *text = mem_vformat(format, args);
    line_add(level, NULL, text, strlen(text));
    free(text);
    log_flush();
    errno = saved;
}

void log_at(enum log_level level, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    line_format(level, format, args);
    va_end(args);
}

void log_limited(struct log_allowance *allowance, const char *format, ...)
{
    va_list args;

    if (clock_now() - allowance->since >= WARNING_PERIOD_MS) {
        if (allowance->used > WARNING_BURST)
            log_at(LEVEL_WARNING, "%u warnings like the next were suppressed",
                   allowance->used - WARNING_BURST);
        *allowance = (struct log_allowance){.since = clock_now()};
    }
    if (++allowance->used > WARNING_BURST)
        return;
    va_start(args, format);
    line_format(LEVEL_WARNING, format, args);
    va_end(args);
}
