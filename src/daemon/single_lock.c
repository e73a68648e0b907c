#include "daemon/single_lock.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "control/address.h"
#include "control/check.h"
#include "daemon/service.h"
#include "daemon/siblings.h"
#include "os/file.h"
#include "os/log.h"
#include "wire/member.h"

enum {
    LOOK_AGAIN_MS = 20,
    REFUSAL_KEPT_MS = 1, /* until the clients that waited have had their turns */
};

static struct {
    struct upstream *(*open)(struct source *source, bool on_demand, struct refusal *refusal);
    void (*refused)(void);
    enum {
        LOCKS_FREE,
        LOCKS_AWAITED,
        LOCKS_HELD,
        LOCKS_REFUSED,
    } state;
    struct words paths; /* of the locks in `service.children` */
    struct error why;   /* it waits, or is refused */
    struct survey siblings;
    struct query holder;
    struct timer retry, timeout;
} * self; /* NULL without --single */

static void locks_sign(void)
{
    for (size_t i = 0; i < service.children.lock_count; i++) {
        int fd = service.children.locks[i];

        if (ftruncate(fd, 0) < 0 || !file_write(fd, service.path, strlen(service.path)))
            log_warning("cannot write to %s: %s", self->paths.items[i], strerror(errno));
    }
}

/* No server of this service may be alive. */
static void locks_release(void)
{
    for (size_t i = 0; i < service.children.lock_count; i++) {
        unlink(self->paths.items[i]);
        close(service.children.locks[i]);
    }
    service.children.lock_count = 0;
    words_clear(&self->paths);
}

static void waiting_stop(void)
{
    survey_clear(&self->siblings);
    query_clear(&self->holder);
    timer_stop(&self->retry);
    timer_stop(&self->timeout);
}

static void waiting_finish(bool has_locks)
{
    waiting_stop();
    self->state = has_locks ? LOCKS_HELD : LOCKS_REFUSED;
    if (!has_locks)
        timer_start(&self->timeout, REFUSAL_KEPT_MS);
    service.children.source.gone(service.children.source.context);
}

static void waiting_on_timeout(void *context)
{
    (void)context;
    if (self->state == LOCKS_REFUSED) {
        self->state = LOCKS_FREE;
        self->refused();
        return;
    }
    error_format(&self->why, "%s, and --start-timeout has run out", self->why.text);
    waiting_finish(false);
}

static void holder_on_answer(struct query *query)
{
    if (member_is_true(query->result, "in_use")) {
        check_explain_in_use(&service.definition, query->result, &self->why);
        waiting_finish(false);
    } else {
        timer_start(&self->retry, query->result ? 1 : LOOK_AGAIN_MS);
    }
}

static void holder_ask(const char *lock_file)
{
    char *holder = address_lock_holder(lock_file);
    json_t *params = json_pack("{s:I}", "before", (json_int_t)NEVER);

    if (!self->why.text[0])
        log_info("waiting for the --single server of another daemon to stop");
    error_format(&self->why, "the --single server of the daemon on %s has not stopped",
                 holder && *holder ? holder : lock_file);
    if (holder && *holder && !file_is_same(holder, service.path))
        query_start(&self->holder, holder, "release", params);
    else
        timer_start(&self->retry, LOOK_AGAIN_MS);
    json_decref(params);
    free(holder);
}

/* Takes over the path. Returns 0, EWOULDBLOCK if another has the lock, or why there is no file. */
static int lock_take(char *path)
{
    int fd = file_make_parents(path) ? file_open_append(path) : -1;
    int cause = fd < 0 ? errno : 0;

    if (fd >= 0 && file_lock(fd, AT_FDCWD, path)) {
        service.children.locks[service.children.lock_count++] = fd;
        words_add(&self->paths, path);
    } else if (fd >= 0) {
        close(fd);
        cause = EWOULDBLOCK;
        holder_ask(path);
    } else {
        log_warning("cannot make the lock %s: %s", path, strerror(cause));
    }
    free(path);
    return cause;
}

/* A lock that cannot be made at all cannot be another's either, and the other one has to do. */
static void locks_try(void *context)
{
    (void)context;
    if (lock_take(address_lock_path(&service.definition)) == EWOULDBLOCK ||
        lock_take(mem_format("%s.lock", service.path)) == EWOULDBLOCK) {
        locks_release();
        return;
    }
    error_format(&self->why, "no lock can be made for --single; see the log");
    locks_sign();
    waiting_finish(service.children.lock_count != 0);
}

static void siblings_on_released(struct survey *survey)
{
    (void)survey;
    locks_try(NULL);
}

static struct upstream *single_open(struct source *source, bool on_demand, struct refusal *refusal)
{
    if (self->state == LOCKS_HELD)
        return self->open(source, on_demand, refusal);
    if (self->state == LOCKS_FREE) {
        self->state = LOCKS_AWAITED;
        self->why.text[0] = '\0';
        timer_start(&self->timeout, service.definition.options.start_timeout);
        siblings_release_all(&self->siblings);
    }
    refusal->kind = self->state == LOCKS_REFUSED ? REFUSAL_BUSY : REFUSAL_PENDING;
    refusal->error = self->why;
    return NULL;
}

void single_lock_start(void (*refused)(void))
{
    self = mem_zeroed(sizeof *self);
    self->open = service.children.source.open;
    self->refused = refused;
    self->siblings.done = siblings_on_released;
    self->holder = (struct query){.done = holder_on_answer, .patience = CONTROL_PATIENCE_MS};
    self->retry.call = locks_try;
    self->timeout.call = waiting_on_timeout;
    service.children.source.open = single_open;
}

void single_lock_note_change(void)
{
    if (!service.router->client_count && !service.children.children)
        single_lock_end();
}

void single_lock_note_move(void)
{
    locks_sign();
}

void single_lock_end(void)
{
    if (!self)
        return;
    waiting_stop();
    locks_release();
    self->state = LOCKS_FREE;
}
