#include "upstream/stderr_reader.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "os/fd.h"
#include "os/log.h"

enum {
    READ_MAX = 64 * 1024 /* all that a pipe holds */
};

static void tail_add(struct stderr_reader *reader, const char *data, size_t len)
{
    size_t fresh = LESSER(len, STDERR_TAIL);
    size_t kept = LESSER(reader->tail_len, STDERR_TAIL - fresh);

    if (!reader->tail)
        reader->tail = mem_alloc(STDERR_TAIL + 1);
    memmove(reader->tail, reader->tail + reader->tail_len - kept, kept);
    memcpy(reader->tail + kept, data + len - fresh, fresh);
    reader->tail_len = kept + fresh;
}

static void line_end(struct stderr_reader *reader)
{
    size_t len = reader->line_len;

    if (len && reader->line[len - 1] == '\r')
        len--;
    if (len)
        log_quote(reader->source, reader->line, len);
    reader->line_len = 0;
}

static void lines_add(struct stderr_reader *reader, const char *data, size_t len)
{
    if (!reader->line)
        reader->line = mem_alloc(STDERR_LINE);
    while (len) {
        size_t room = LESSER(len, STDERR_LINE - reader->line_len);
        const char *newline = memchr(data, '\n', room);
        size_t taken = newline ? (size_t)(newline - data) : room;

        memcpy(reader->line + reader->line_len, data, taken);
        reader->line_len += taken;
        if (newline || reader->line_len == STDERR_LINE)
            line_end(reader);
        taken += newline != NULL;
        data += taken;
        len -= taken;
    }
}

static void stderr_reader_close(struct stderr_reader *reader)
{
    if (reader->fd >= 0)
        event_del(&reader->readable);
    fd_close(&reader->fd);
    line_end(reader);
}

static void stderr_reader_read(int fd, short what, void *context)
{
    struct stderr_reader *reader = context;

    (void)what;
    if (fd < 0)
        return;
    char *data = mem_alloc(READ_MAX); /* on the stack, each of its pages would be probed */
    ssize_t got = read(fd, data, READ_MAX);
    if (got > 0) {
        tail_add(reader, data, (size_t)got);
        lines_add(reader, data, (size_t)got);
    } else if (got == 0 || (errno != EAGAIN && errno != EINTR)) {
        stderr_reader_close(reader);
    }
    free(data);
    if (!reader->line_len) {
        free(reader->line);
        reader->line = NULL;
    }
    log_flush();
}

void stderr_reader_start(struct stderr_reader *reader, int fd, char *source)
{
    reader->fd = fd;
    reader->source = source;
    if (fd < 0)
        return;
    evutil_make_socket_nonblocking(fd);
    loop_assign(&reader->readable, fd, EV_READ | EV_PERSIST, stderr_reader_read, reader);
    event_add(&reader->readable, NULL);
}

const char *stderr_reader_last_words(struct stderr_reader *reader)
{
    stderr_reader_read(reader->fd, EV_READ, reader);
    if (!reader->tail)
        return "";

    size_t len = reader->tail_len;
    while (len && (reader->tail[len - 1] == '\n' || reader->tail[len - 1] == '\r'))
        len--;
    reader->tail[len] = '\0';

    /* A full tail starts in the middle of a line. */
    const char *newline = reader->tail_len == STDERR_TAIL ? strchr(reader->tail, '\n') : NULL;
    return newline ? newline + 1 : reader->tail;
}

void stderr_reader_stop(struct stderr_reader *reader)
{
    stderr_reader_read(reader->fd, EV_READ, reader);
    stderr_reader_close(reader);
    log_flush();
    free(reader->line);
    free(reader->tail);
    free(reader->source);
}
