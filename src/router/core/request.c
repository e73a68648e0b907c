#include "router/core/request.h"

#include <stdlib.h>
#include <string.h>
#include <utlist.h>

#include "os/pool.h"
#include "router/core/client.h"

static struct pool requests = {.size = sizeof(struct request), .keep = 16};

static struct text id_copy(char room[ID_ROOM], struct text id)
{
    return text_copy(id.len <= ID_ROOM ? room : mem_alloc(id.len), id);
}

static void id_free(struct text id)
{
    if (id.len > ID_ROOM)
        free((void *)id.data);
}

struct request *request_new(struct router *router, struct peer *from, const struct message *message)
{
    struct request *request = pool_take(&requests);
    struct text token = message_field(message, FIELD_META_TOKEN);

    /* Apart, these are short enough to become a few stores. */
    memset(request, 0, offsetof(struct request, queued));
    memset((char *)request + offsetof(struct request, queued), 0,
           offsetof(struct request, serial) - offsetof(struct request, queued));
    request->by_sender.table = request->by_receiver.table = request->by_token.table = NULL;
    request->timer.armed = false;
    request->from = from;
    request->method = message->method;
    request->is_modern = message_is_modern(message);
    request->serial = ++router->serial;
    request->opened_at = request->sent_at = clock_held_now();
    if (value_is_id(token))
        request->token = id_copy(request->token_room, token);
    if (from) {
        DL_APPEND2(from->sent, request, sent_prev, sent_next);
        from->sent_count++;
    }
    return request;
}

struct request *request_open(struct peer *from, const struct message *message)
{
    struct key key = key_of(SPACE_SENT, message_field(message, FIELD_ID));

    if (table_find(&from->table, key))
        return NULL;
    struct request *request = request_new(from->router, from, message);
    key.value = request->id = id_copy(request->id_room, key.value);
    table_add(&from->table, &request->by_sender, key);
    return request;
}

void request_observe(struct request *request, const struct message *message)
{
    struct text name = message_field(message, FIELD_NAME);

    request->observed_at = clock_held_wall();
    request->size = message->line.end - message->line.start;
    name.len = value_is_string(name) ? LESSER(name.len, sizeof request->name) : 0;
    request->name_len = (uint8_t)name.len;
    if (name.len)
        text_copy(request->name, name);
}

static void request_fail_for_memory(struct request *request)
{
    request_fail(request, REASON_TOO_LONG, "The request is too long for the memory available.");
}

void request_enqueue(struct request *request, const struct message *message)
{
    request->queued = peer_enqueue(request->from, message);
    if (!request->queued) {
        request_fail_for_memory(request);
        return;
    }
    request->queued->request = request;
    request->state = REQUEST_QUEUED;
}

bool request_keep_line(struct request *request, const struct message *message)
{
    if (request->line || (request->line = message_hold(message)))
        return true;
    request_fail_for_memory(request);
    return false;
}

static size_t *request_tally(const struct request *request)
{
    return &request->from->in_flight[request->method == METHOD_PING];
}

/* The next integer from 1 to 2^31 - 1 that names nothing at the receiver. */
static struct key wire_id_make(struct request *request, struct peer *to)
{
    struct key key;

    to->has_made_ids = true;
    do {
        to->last_id = to->last_id < INT32_MAX ? to->last_id + 1 : 1;
        to->ids_have_wrapped |= to->last_id == INT32_MAX;
        key = (struct key){SPACE_OWED, (unsigned)to->last_id,
                           text_of_number(request->wire_id, (uint64_t)to->last_id)};
    } while ((to->ids_have_wrapped || !to->router->policy.rewrites_ids) &&
             (table_find(&to->table, key) || table_find(&to->table, key_in(SPACE_TOKEN, key))));
    return key;
}

/* A sender's open ids differ from each other, so one can clash only with an id made here. */
static bool request_needs_new_id(const struct request *request, const struct peer *to)
{
    return to->gets_own_ids || !request->id.len ||
           (to->has_made_ids &&
            table_find(&to->table, key_in(SPACE_OWED, request->by_sender.key))) ||
           (request->token.len && table_find(&to->table, key_of(SPACE_TOKEN, request->token)));
}

void request_send(struct request *request, struct peer *to, const struct message *message)
{
    bool has_token = request->token.len != 0;

    request->serial = ++to->router->serial;
    if (request->state != REQUEST_NEW)
        request->sent_at = clock_now();
    request->to = to;
    request->is_rewritten = request_needs_new_id(request, to);
    struct key key = request->is_rewritten ? wire_id_make(request, to) : request->by_sender.key;
    table_add(&to->table, &request->by_receiver, key_in(SPACE_OWED, key));
    if (has_token)
        table_add(&to->table, &request->by_token,
                  request->is_rewritten ? key_in(SPACE_TOKEN, key)
                                        : key_of(SPACE_TOKEN, request->token));
    DL_APPEND(to->owed, request);
    if (request->from)
        ++*request_tally(request);

    const struct edit edits[] = {{FIELD_ID, key.value}, {FIELD_META_TOKEN, key.value}};
    struct message *enveloped =
        to->needs_envelope && !request->is_modern ? compose_enveloped(message) : NULL;
    peer_send(to, request->from, enveloped ? enveloped : message, edits,
              request->is_rewritten ? 1U + has_token : 0);
    if (enveloped)
        free(enveloped);
    if (request->state == REQUEST_QUEUED)
        peer_dequeue(request->from, request->queued);
    request->state = REQUEST_SENT;
}

struct request *request_find(const struct peer *peer, enum space space, struct text value)
{
    struct request *oldest = peer->owed;

    /* Most responses are to the oldest request, and spell its id as they got it. */
    if (space == SPACE_OWED && oldest && text_equal(oldest->by_receiver.key.value, value)) {
        if (oldest->next)
            __builtin_prefetch(oldest->next);
        return oldest;
    }
    struct slot *slot = value.len ? table_find(&peer->table, key_of(space, value)) : NULL;

    if (!slot)
        return NULL;
    if (space == SPACE_SENT)
        return CONTAINER(slot, struct request, by_sender);
    if (space == SPACE_OWED)
        return CONTAINER(slot, struct request, by_receiver);
    return CONTAINER(slot, struct request, by_token);
}

static size_t edits_for_sender(const struct request *request, const struct message *message,
                               struct edit edits[EDITS_MAX])
{
    static const enum field tokens[] = {FIELD_PROGRESS_TOKEN, FIELD_META_TOKEN};
    size_t count = 0;

    edits[count++] = (struct edit){
        message->method == METHOD_CANCELLED ? FIELD_REQUEST_ID : FIELD_ID, request->id};
    if (request->method == METHOD_LISTEN || request->is_stream)
        edits[count++] = (struct edit){FIELD_META_SUBSCRIPTION, request->id};
    for (size_t i = 0; request->by_token.table && i < COUNT(tokens); i++)
        if (message_has(message, tokens[i]) &&
            value_equal(message_field(message, tokens[i]), request->by_token.key.value))
            edits[count++] = (struct edit){tokens[i], request->token};
    return count;
}

void request_tell(const struct request *request, const struct message *message)
{
    struct edit edits[EDITS_MAX];
    bool passes_unchanged = message->owner && request->to && !request->is_rewritten;

    if (!request_is_awaited(request))
        return;
    peer_send(request->from, request->to, message, edits,
              passes_unchanged ? 0 : edits_for_sender(request, message, edits));
}

void request_set_timer(struct request *request, int64_t delay, void (*call)(void *request))
{
    request->timer.call = call;
    request->timer.context = request;
    timer_start(&request->timer, delay);
}

static void request_leave_slot(struct request *request)
{
    if (!request->holds_slot)
        return;
    request->holds_slot = false;
    request->to->slots_used--;
    if (request->to->slot_waiters)
        peer_wake(request->to->slot_waiters);
}

void request_become_stream(struct request *request)
{
    request->is_stream = true;
    timer_stop(&request->timer);
    request_leave_slot(request);
}

static void request_leave_receiver(struct request *request)
{
    struct peer *to = request->to;

    table_remove(&request->by_receiver);
    DL_DELETE(to->owed, request);
    request_leave_slot(request);
    if (to->router->settings.idle_stop)
        to->active_at = clock_held_now();
    if (to->wakes_on_request_end || request->method == METHOD_LISTEN)
        peer_wake(to);
}

void request_hold_listen(struct request *listen)
{
    if (listen->state == REQUEST_QUEUED)
        peer_dequeue(listen->from, listen->queued);
    listen->is_acknowledged = listen->is_held = true;
    listen->state = REQUEST_RECALLED;
}

void request_recall(struct request *request)
{
    request_leave_receiver(request);
    table_remove(&request->by_token);
    --*request_tally(request);
    request->to = NULL;
    request->state = REQUEST_RECALLED;
}

static enum call_outcome call_outcome_of(enum outcome outcome, const struct message *response)
{
    if (outcome == OUTCOME_TIMED_OUT)
        return CALL_TIMED_OUT;
    if (!response)
        return CALL_CANCELLED;
    if (message_has(response, FIELD_ERROR))
        return CALL_ERROR;
    return message_is_tool_error(response) ? CALL_IS_ERROR : CALL_OK;
}

static void request_report(const struct request *request, enum outcome outcome,
                           const struct message *response)
{
    const struct client *client = client_of(request->from);

    client->peer.router->observer(&(struct call_end){
        .client = client->peer.label,
        .pid = client->credentials.pid,
        .host = client->name,
        .method = request->method,
        .name = {request->name, request->name_len},
        .opened_at = request->observed_at,
        .request_bytes = request->size,
        .response_bytes = response ? response->line.end - response->line.start : 0,
        .outcome = call_outcome_of(outcome, response),
    });
}

void request_requeue(struct request *request)
{
    struct peer *from = request->from;
    size_t count = from->queue_count;

    request_recall(request);
    request_enqueue(request, request->line);
    if (from->queue_count > count) {
        DL_DELETE(from->queue, request->queued);
        DL_PREPEND(from->queue, request->queued);
    }
    peer_wake(from);
}

/* Every request ends here, once. Its sender gets the response, if any, and no longer has it open.
 */
static void request_end(struct request *request, enum outcome outcome,
                        const struct message *response)
{
    struct peer *from = request->from;

    if (!from)
        return;
    if (response)
        request_tell(request, response);
    if (request->size)
        request_report(request, outcome, response);
    if (outcome != OUTCOME_ANSWERED && request_is_awaited(request)) {
        from->router->counters.failed += outcome == OUTCOME_FAILED || outcome == OUTCOME_TIMED_OUT;
        from->router->counters.cancelled += outcome == OUTCOME_CANCELLED;
    }
    if (request->state == REQUEST_QUEUED)
        peer_dequeue(from, request->queued);
    *request_tally(request) -= request->state == REQUEST_SENT;
    table_remove(&request->by_sender);
    DL_DELETE2(from->sent, request, sent_prev, sent_next);
    from->sent_count--;
    if (from->wakes_on_request_end)
        peer_wake(from);
}

void request_free(struct request *request)
{
    if (!request)
        return;
    if (request->state == REQUEST_SENT || request->state == REQUEST_CANCEL_PENDING)
        request_leave_receiver(request);
    table_remove(&request->by_token);
    timer_stop(&request->timer);
    id_free(request->id);
    id_free(request->token);
    if (request->line)
        message_release(request->line);
    if (request->cancel)
        free(request->cancel);
    json_decref(request->resources);
    pool_give(&requests, request);
}

void request_finish(struct request *request, enum outcome outcome, const struct message *response)
{
    if (request->on_reply && response) {
        request_answer_and_keep(request, response);
        request->on_reply(request, response);
    } else {
        request_end(request, outcome, response);
    }
    request_free(request);
}

void request_answer(struct request *request, const struct message *response)
{
    request_finish(request, OUTCOME_ANSWERED, response);
}

void request_answer_own(struct request *request, struct message *response)
{
    request_answer(request, response);
    free(response);
}

void request_fail(struct request *request, const char *reason, const char *text)
{
    struct message *failure = compose_failure(CODE_INTERNAL, reason, text, true);

    request_finish(request, OUTCOME_FAILED, failure);
    free(failure);
}

bool requests_fail_queued(struct peer *from, const char *reason, const char *text)
{
    size_t count_before = from->queue_count;
    struct queued *queued;
    struct queued *next;

    DL_FOREACH_SAFE (from->queue, queued, next)
        if (queued->request)
            request_fail(queued->request, reason, text);
    return from->queue_count != count_before;
}

void request_answer_and_keep(struct request *request, const struct message *response)
{
    request_end(request, OUTCOME_ANSWERED, response);
    request_leave_receiver(request);
    timer_stop(&request->timer);
    request->state = REQUEST_ANSWERED;
}

void request_await_cancel(struct request *request, enum outcome outcome,
                          const struct message *response, struct message *cancel)
{
    request_end(request, outcome, response);
    request->from = NULL;
    request->on_reply = NULL;
    request->cancel = cancel;
    request->state = REQUEST_CANCEL_PENDING;
}
