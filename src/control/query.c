#include "control/query.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "os/socket.h"
#include "wire/compose.h"
#include "wire/member.h"

enum {
    LINE_LIMIT = 64 * 1024 * 1024
};

static void query_note_hung(struct query *query)
{
    query->state = DAEMON_HUNG;
    error_format(&query->error, "the daemon on %s is hung: pid %ld %s", query->path,
                 (long)query->pid, query->result ? "has not stopped" : "does not answer");
    json_decref(query->result);
    query->result = NULL;
}

static void query_note_refusal(struct query *query, int cause)
{
    const char *path = query->path;

    if (cause == EAGAIN) {
        query_note_hung(query);
    } else if (cause == ECONNREFUSED) {
        query->state = DAEMON_STALE;
        error_format(&query->error, "%s is stale: its daemon died; the next one replaces it", path);
    } else if (cause == EMFILE || cause == ENFILE || cause == ENOMEM || cause == ENOBUFS) {
        query->state = DAEMON_UNASKED;
    } else if (cause != ENOENT) {
        query->state = DAEMON_FORBIDDEN;
    } else if (access(path, F_OK) == 0) {
        query->state = DAEMON_UNMANAGED;
        error_format(&query->error,
                     "no daemon is running behind %s: it waits for systemd to start "
                     "one, or is another program's, or is stale",
                     path);
    } else {
        query->state = DAEMON_ABSENT;
        error_format(&query->error, "no daemon is running on %s", path);
    }
}

static void query_disconnect(struct query *query)
{
    if (query->link)
        link_free(query->link);
    query->link = NULL;
    timer_stop(&query->timer);
}

static void query_finish(struct query *query)
{
    query->is_following = query->heard && member_is_true(query->result, "follows");
    if (query->is_following)
        timer_stop(&query->timer);
    else
        query_disconnect(query);
    query->done(query);
}

static void query_on_timer(void *context)
{
    struct query *query = context;

    if (query->link)
        query_note_hung(query);
    query_finish(query);
}

static void query_on_closed(void *context)
{
    struct query *query = context;

    if (query->is_following) {
        query_disconnect(query);
        query->heard(query, NULL);
        return;
    }
    if (!query->result)
        query_note_refusal(query, ENOENT);
    query_finish(query);
}

static void query_on_message(void *context, const struct message *message)
{
    struct query *query = context;

    if (query->is_following || (query->heard && message->kind == MESSAGE_NOTIFICATION)) {
        query->heard(query, message);
        return;
    }
    json_t *whole = value_load(message_text(message, message->line), JSON_ALLOW_NUL, NULL);
    int64_t wait = member_number(json_object_get(whole, "params"), "within_ms");

    if (!wait && !query->result) {
        query->result = json_incref(json_object_get(whole, "result"));
        wait = member_number(query->result, "exits_within_ms");
        error_format(&query->error, "%s",
                     whole ? member_string(json_object_get(whole, "error"), "message")
                           : "the daemon's answer cannot be read");
    }
    json_decref(whole);
    if (wait)
        timer_start(&query->timer, wait + CONTROL_PATIENCE_MS);
    else
        query_finish(query);
}

static int query_dial(struct query *query)
{
    char *control = mem_format("%s" CONTROL_SUFFIX, query->path);
    struct credentials daemon = {0};
    int fd = socket_dial(control, NULL, &query->error);

    if (fd < 0 && errno == EPERM && geteuid() == 0)
        fd = socket_connect(control); /* root may manage anyone's daemon */
    if (fd < 0)
        query_note_refusal(query, errno);
    else if (socket_credentials(fd, &daemon))
        query->pid = daemon.pid;
    free(control);
    return fd;
}

void query_start(struct query *query, const char *path, const char *method, json_t *params)
{
    static const struct link_handler handler = {query_on_message, NULL, query_on_closed,
                                                query_on_closed};
    char *copy = mem_string(path);

    query_clear(query);
    query->path = copy;
    query->pid = 0;
    query->is_following = false;
    query->state = DAEMON_RUNNING;
    query->timer = (struct timer){.call = query_on_timer, .context = query};
    int fd = query_dial(query);
    timer_start(&query->timer, fd < 0 ? 0 : query->patience);
    if (fd < 0)
        return;
    struct message *request = compose_request(method, json_incref(params));
    query->link = link_open(stream_of_socket(fd), LINE_LIMIT, &handler, query);
    link_send(query->link, request, NULL, 0);
    link_flush(query->link);
    free(request);
}

void query_clear(struct query *query)
{
    query_disconnect(query);
    json_decref(query->result);
    free(query->path);
    query->result = NULL;
    query->path = NULL;
}
