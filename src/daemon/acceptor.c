#include "daemon/acceptor.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "os/log.h"

enum {
    REFUSALS_PER_TURN = 16,
    STARVED_PAUSE_MS = 100,
};

static void acceptor_pause(struct acceptor *acceptor, int64_t delay)
{
    event_del(&acceptor->readable);
    timer_start(&acceptor->pause, delay);
}

static bool acceptor_accept(struct acceptor *acceptor)
{
    struct credentials credentials;
    int fd = socket_accept(acceptor->fd);

    if (fd >= 0 && !(socket_credentials(fd, &credentials) && acceptor->accept(fd, credentials)))
        close(fd);
    if (fd < 0 && errno != EAGAIN && errno != EINTR && errno != ECONNABORTED) {
        log_warning("cannot accept a connection, and will try again: %s", strerror(errno));
        acceptor_pause(acceptor, STARVED_PAUSE_MS);
    }
    return fd >= 0;
}

static bool acceptor_is_full(const struct acceptor *acceptor)
{
    return acceptor->is_full && acceptor->is_full();
}

static void acceptor_on_readable(int fd, short what, void *context)
{
    struct acceptor *acceptor = context;

    (void)fd, (void)what;
    /* A client that closed just before this one came may be about to make room. */
    if (acceptor_is_full(acceptor))
        acceptor_pause(acceptor, 1);
    else
        acceptor_accept(acceptor);
}

static void acceptor_resume(void *context)
{
    struct acceptor *acceptor = context;

    event_add(&acceptor->readable, NULL);
    for (int i = 0; i < REFUSALS_PER_TURN && acceptor_is_full(acceptor); i++)
        if (!acceptor_accept(acceptor))
            break;
}

void acceptor_open(struct acceptor *acceptor, int fd)
{
    acceptor->fd = fd;
    acceptor->is_open = true;
    acceptor->pause = (struct timer){.call = acceptor_resume, .context = acceptor};
    loop_assign(&acceptor->readable, fd, EV_READ | EV_PERSIST, acceptor_on_readable, acceptor);
    event_add(&acceptor->readable, NULL);
}

void acceptor_drain(struct acceptor *acceptor)
{
    while (acceptor->is_open && acceptor_accept(acceptor))
        continue;
}

void acceptor_close(struct acceptor *acceptor)
{
    if (!acceptor->is_open)
        return;
    event_del(&acceptor->readable);
    timer_stop(&acceptor->pause);
    close(acceptor->fd);
    acceptor->is_open = false;
}
