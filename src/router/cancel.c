#include "router/cancel.h"

#include <stdlib.h>

#include "router/era.h"
#include "router/legacy_ask.h"

/*
 * Python servers can crash on a cancellation that arrives just as its request finishes, which is
 * likely right behind the request, and while the server works through a backlog. So a shared
 * server gets one only after 50 ms in which it has answered nothing (and a little more, for the
 * timers' coarse clock), or when the request is old.
 */
enum {
    CANCEL_QUIET_MS = 50 + 11,
    CANCEL_DELAY_MAX_MS = 2000,
    CANCEL_KEPT_MAX = 4096, /* a longer one that has to wait loses its reason */
};

/* The handshake and the probe are never cancelled: some servers take that for the end. */
static bool request_can_cancel(const struct request *request)
{
    return request->to && request->method != METHOD_INITIALIZE &&
           request->method != METHOD_DISCOVER;
}

static struct message *cancel_with_envelope(void)
{
    return compose_notification(
        method_name(METHOD_CANCELLED),
        json_pack("{s:i, s:o}", "requestId", 0, "_meta", compose_envelope()));
}

static void cancel_send(const struct request *request, const struct message *cancel)
{
    const struct edit edit = {FIELD_REQUEST_ID, request->by_receiver.key.value};
    struct peer *to = request->to;
    struct message *enveloped = NULL;

    if (to->is_server && era_is_unsettled(server_of(to)) && !message_is_modern(cancel))
        cancel = enveloped = cancel_with_envelope();
    peer_send(to, request->from, cancel, &edit, request->is_rewritten || !cancel->owner);
    free(enveloped);
}

void cancel_flush(struct request *request)
{
    if (request->line && request->line->method == METHOD_CANCELLED)
        cancel_send(request, request->line);
    request_free(request);
}

static int64_t cancel_delay(const struct request *request)
{
    if (!request->to->is_server || !router_shares(request->to->router))
        return 0;
    int64_t quiet_at = GREATER(request->sent_at, request->to->answered_at) + CANCEL_QUIET_MS;
    return LESSER(quiet_at, request->sent_at + CANCEL_DELAY_MAX_MS) - clock_now();
}

static void cancel_when_due(void *context)
{
    struct request *request = context;
    int64_t delay = cancel_delay(request);

    if (delay > 0)
        request_set_timer(request, delay, cancel_when_due);
    else
        cancel_flush(request);
}

void cancel_request(struct request *request, const struct message *cancel, const char *why)
{
    if (!request_can_cancel(request)) {
        request_free(request);
        return;
    }
    if (request->to->is_server)
        asks_note_abandoned(request->to, request);
    if (cancel && cancel_delay(request) <= 0) {
        cancel_send(request, cancel);
        request_free(request);
        return;
    }
    request_leave_sender(request);
    request->on_reply = NULL;
    free(request->line);
    request->line = cancel && cancel->line.end <= CANCEL_KEPT_MAX ? message_copy(cancel)
                                                                  : compose_cancelled(why, false);
    cancel_when_due(request);
}

void cancel_and_fail(struct request *request, const char *reason, const char *text)
{
    struct message *failure = request_failure(request, reason, text);

    request_tell(request, failure);
    free(failure);
    cancel_request(request, NULL, reason);
}

void cancel_for_move(struct request *request)
{
    struct message *cancel = compose_cancelled("moved to another server", false);

    cancel_send(request, cancel);
    free(cancel);
    table_remove(&request->by_token);
    request_leave_receiver(request);
}
