#include "upstream/chatter.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "os/fd.h"
#include "os/log.h"

enum {
    READ_MAX = 64 * 1024 /* all that a pipe holds */
};

static void tail_add(struct chatter *chatter, const char *data, size_t len)
{
    size_t fresh = LESSER(len, CHATTER_TAIL);
    size_t kept = LESSER(chatter->tail_len, CHATTER_TAIL - fresh);

    memmove(chatter->tail, chatter->tail + chatter->tail_len - kept, kept);
    memcpy(chatter->tail + kept, data + len - fresh, fresh);
    chatter->tail_len = kept + fresh;
}

static void line_end(struct chatter *chatter)
{
    size_t len = chatter->line_len;

    if (len && chatter->line[len - 1] == '\r')
        len--;
    if (len)
        log_quote(chatter->source, chatter->line, len);
    chatter->line_len = 0;
}

static void lines_add(struct chatter *chatter, const char *data, size_t len)
{
    if (!chatter->line)
        chatter->line = mem_alloc(CHATTER_LINE);
    while (len) {
        size_t room = LESSER(len, CHATTER_LINE - chatter->line_len);
        const char *newline = memchr(data, '\n', room);
        size_t taken = newline ? (size_t)(newline - data) : room;

        memcpy(chatter->line + chatter->line_len, data, taken);
        chatter->line_len += taken;
        if (newline || chatter->line_len == CHATTER_LINE)
            line_end(chatter);
        taken += newline != NULL;
        data += taken;
        len -= taken;
    }
}

static void chatter_close(struct chatter *chatter)
{
    if (chatter->fd >= 0)
        event_del(&chatter->readable);
    fd_close(&chatter->fd);
    line_end(chatter);
}

static void chatter_read(int fd, short what, void *context)
{
    struct chatter *chatter = context;
    char data[READ_MAX];

    (void)what;
    if (fd < 0)
        return;
    ssize_t got = read(fd, data, sizeof data);
    if (got > 0) {
        tail_add(chatter, data, (size_t)got);
        lines_add(chatter, data, (size_t)got);
    } else if (got == 0 || (errno != EAGAIN && errno != EINTR)) {
        chatter_close(chatter);
    }
    if (!chatter->line_len) {
        free(chatter->line);
        chatter->line = NULL;
    }
    log_flush();
}

void chatter_start(struct chatter *chatter, int fd, char *source)
{
    chatter->fd = fd;
    chatter->source = source;
    evutil_make_socket_nonblocking(fd);
    loop_assign(&chatter->readable, fd, EV_READ | EV_PERSIST, chatter_read, chatter);
    event_add(&chatter->readable, NULL);
}

const char *chatter_last_words(struct chatter *chatter)
{
    chatter_read(chatter->fd, EV_READ, chatter);

    size_t len = chatter->tail_len;
    while (len && (chatter->tail[len - 1] == '\n' || chatter->tail[len - 1] == '\r'))
        len--;
    chatter->tail[len] = '\0';

    /* A full tail starts in the middle of a line. */
    const char *newline = chatter->tail_len == CHATTER_TAIL ? strchr(chatter->tail, '\n') : NULL;
    return newline ? newline + 1 : chatter->tail;
}

void chatter_stop(struct chatter *chatter)
{
    chatter_read(chatter->fd, EV_READ, chatter);
    chatter_close(chatter);
    log_flush();
    free(chatter->line);
    free(chatter->source);
}
