#include "control/responder.h"

#include <fcntl.h>
#include <stdlib.h>
#include <utlist.h>

#include "os/loop.h"
#include "wire/compose.h"
#include "wire/link.h"

enum {
    CALLERS_MAX = 64, /* beyond which the oldest that has not spoken makes room */
    LINE_LIMIT = 16 * 1024,
    BACKLOG_MAX = 1024 * 1024, /* of a follower */
    TRIM_DELAY_MS = 100,       /* since a host that has been checked connects at once */
};

struct caller {
    struct link *link;
    int fd;
    enum {
        CALLER_SILENT,
        CALLER_AWAITS_REPLY,
        CALLER_HELD,
        CALLER_FOLLOWS,
        CALLER_ANSWERED,
    } state;
    unsigned topics;
    json_int_t lost; /* it is sent nothing until it has caught up */
    const struct control_method *table;
    struct caller *prev, *next;
};

static struct caller *callers;
unsigned responder_followed;

static void memory_release(void *context)
{
    (void)context;
    mem_release();
}

static void caller_free(void *context)
{
    static struct timer release = {.call = memory_release};
    struct caller *caller = context;

    DL_DELETE(callers, caller);
    link_free(caller->link);
    free(caller);
    responder_followed = 0;
    for (caller = callers; caller; caller = caller->next)
        responder_followed |= caller->topics;
    timer_start(&release, TRIM_DELAY_MS);
}

static void caller_send(const struct caller *caller, struct message *message)
{
    link_send(caller->link, message, NULL, 0);
    free(message);
}

static void caller_finish(struct caller *caller)
{
    caller->state = CALLER_ANSWERED;
    link_finish(caller->link);
}

static void caller_reply(const struct caller *caller, json_t *result, const char *failure)
{
    caller_send(caller, result ? compose_result(result, false)
                               : compose_error(CODE_INTERNAL, failure, NULL));
}

static void caller_on_drained(void *context)
{
    struct caller *caller = context;

    if (caller->lost)
        caller_send(caller,
                    compose_notification("lost", json_pack("{s:I}", "lines", caller->lost)));
    caller->lost = 0;
}

static void caller_tell(const struct caller *caller, enum topic topic, const struct text *parts,
                        size_t count)
{
#define OPENING(method) TEXT("{\"jsonrpc\":\"2.0\",\"method\":\"" method "\",\"params\":")
    link_send_text(caller->link, topic == TOPIC_CALL  ? OPENING("call")
                                 : topic == TOPIC_LOG ? OPENING("log")
                                                      : OPENING("message"));
    for (size_t i = 0; i < count; i++)
        link_send_text(caller->link, parts[i]);
    link_send_text(caller->link, TEXT("}\n"));
}

void responder_tell(const struct control_call *to, enum topic topic, const struct text *parts,
                    size_t count)
{
    if (to)
        caller_tell(to->caller, topic, parts, count);
    for (struct caller *caller = to ? NULL : callers; caller; caller = caller->next) {
        if (!(caller->topics & topic))
            continue;
        if (caller->lost || link_backlog(caller->link) > BACKLOG_MAX)
            caller->lost++;
        else
            caller_tell(caller, topic, parts, count);
    }
}

static void caller_on_message(void *context, const struct message *message)
{
    struct caller *caller = context;

    if (caller->state != CALLER_SILENT)
        return;
    json_t *name = value_parse(message_field(message, FIELD_METHOD));
    json_t *params = value_load(message_field(message, FIELD_PARAMS), 0, NULL);
    struct control_call call = {
        .caller = caller, .params = params, .error = {"unknown control method"}};
    json_t *result = NULL;

    for (const struct control_method *method = caller->table; method->name; method++)
        if (json_is_string(name) && strcmp(method->name, json_string_value(name)) == 0)
            result = method->call(&call);
    json_decref(name);
    json_decref(params);
    if (call.replies_in) {
        caller_send(caller, compose_notification("wait", json_pack("{s:I}", "within_ms",
                                                                   (json_int_t)call.replies_in)));
        caller->state = CALLER_AWAITS_REPLY;
        return;
    }
    if (call.holds_for)
        json_object_set_new(result, "exits_within_ms", json_integer(call.holds_for));
    if (call.follows)
        json_object_set_new(result, "follows", json_true());
    caller_reply(caller, result, call.error.text);
    caller->topics = call.follows;
    responder_followed |= call.follows;
    if (call.holds_for)
        caller->state = CALLER_HELD;
    else if (call.follows)
        caller->state = CALLER_FOLLOWS;
    else
        caller_finish(caller);
}

/* A caller whose request has arrived is about to be answered, however many came at once. */
static void callers_make_room(void)
{
    struct caller *oldest = NULL;
    size_t count = 0;

    for (struct caller *caller = callers; caller; caller = caller->next)
        count++;
    for (struct caller *caller = callers; caller && count >= CALLERS_MAX; caller = caller->next)
        if (!oldest && caller->state == CALLER_SILENT &&
            !stream_unread(&(struct stream){.in = caller->fd}))
            oldest = caller;
    if (oldest)
        caller_free(oldest);
}

bool responder_accept(int fd, struct credentials credentials, const struct control_method *table)
{
    static const struct link_handler handler = {caller_on_message, caller_on_drained, caller_free,
                                                caller_free};

    if (!uid_is_trusted(NULL, credentials.uid))
        return false;
    callers_make_room();
    struct caller *caller = mem_zeroed(sizeof *caller);
    caller->fd = fd;
    caller->table = table;
    caller->link = link_open(stream_of_socket(fd), LINE_LIMIT, &handler, caller);
    DL_APPEND(callers, caller);
    return true;
}

void responder_reply_late(const char *failure)
{
    for (struct caller *caller = callers; caller; caller = caller->next) {
        if (caller->state == CALLER_AWAITS_REPLY) {
            caller_reply(caller, failure ? NULL : json_object(), failure);
            caller_finish(caller);
        }
    }
}

void responder_close_held(void)
{
    for (struct caller *caller = callers; caller; caller = caller->next)
        if (caller->state == CALLER_HELD)
            caller_finish(caller);
}

void responder_close_all(void)
{
    while (callers) {
        if (callers->state == CALLER_FOLLOWS) {
            caller_on_drained(callers);
            caller_send(callers, compose_notification("end", NULL));
        }
        link_flush(callers->link);
        if (callers->state == CALLER_HELD)
            fcntl(callers->fd, F_DUPFD_CLOEXEC, 0);
        caller_free(callers);
    }
}
