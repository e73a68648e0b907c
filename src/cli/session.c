#include "cli/session.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "cli/print.h"
#include "wire/buffer.h"
#include "wire/compose.h"
#include "wire/junk.h"
#include "wire/large.h"
#include "wire/probe.h"

enum {
    PROBE_PATIENCE_MS = 5000,
    RETRIES_MAX = 20,   /* of a request that the server sends back with only a `requestState` */
    RETRY_STEP_MS = 25, /* each waits this much longer than the last */
};

/* Frees the message, which is dropped if the session is over. */
static void session_send(const struct session *session, struct message *message,
                         const struct edit *edits, size_t count)
{
    if (session->upstream)
        link_send(session->upstream->link, message, edits, count);
    free(message);
}

static struct text id_text(const struct session *session, char text[24])
{
    return text_of_number(text, (uint64_t)session->id);
}

static void session_end(struct session *session)
{
    if (session->upstream)
        upstream_stop(session->upstream);
    session->upstream = NULL;
    loop_exit();
}

static void session_cancel(const struct session *session, const char *why)
{
    char id[24];

    error_format(session->error, "%s %s", method_name(session->method), why);
    if (!method_has(session->method, TRAIT_HANDSHAKE))
        session_send(session, compose_cancelled(why, false),
                     &(struct edit){FIELD_REQUEST_ID, id_text(session, id)}, 1);
}

static void session_on_signal(int number, short what, void *context)
{
    struct session *session = context;

    (void)number, (void)what;
    session->is_interrupted = true;
    session_cancel(session, "was interrupted");
    session_end(session);
}

static void session_on_timer(void *context)
{
    struct session *session = context;

    session->is_late = true;
    loop_exit();
}

/* Runs the loop until there is a response, or the time is up. A `timeout` of 0 is no limit. */
static void session_wait(struct session *session, int64_t timeout)
{
    session->is_late = false;
    if (timeout)
        timer_start(&session->timer, timeout);
    while (session->upstream && !session->response && !session->is_late)
        loop_run();
    timer_stop(&session->timer);
}

/* A response may be large, so its buffer is held, and not copied. */
static struct message *response_hold(const struct message *response)
{
    if (!response->owner)
        return message_copy(response);
    response->owner->holders++;
    return memcpy(mem_alloc(sizeof *response), response, sizeof *response);
}

static void response_release(struct session *session)
{
    message_release(session->response);
    session->response = NULL;
}

/* NULL if the field is absent, or is no object or array that can be read. */
static json_t *field_load(const struct message *message, enum field field, json_error_t *fault)
{
    struct text text = message_field(message, field);
    json_t *value = large_load(text, 0, fault);

    return value ? value : large_load(text, JSON_DECODE_INT_AS_REAL, fault);
}

static void progress_print(const struct message *message)
{
    json_t *params = field_load(message, FIELD_PARAMS, NULL);
    const json_t *total = json_object_get(params, "total");
    const char *text = member_string(params, "message");

    print_line(stderr, "progress %g%s%s%s", json_number_value(json_object_get(params, "progress")),
               total ? cell("/%g", json_number_value(total)).text : "", *text ? " " : "", text);
    json_decref(params);
}

static void session_on_message(void *context, const struct message *message)
{
    struct session *session = context;
    struct text id = message_field(message, FIELD_ID);
    char open[24];

    if (message->kind == MESSAGE_REQUEST) {
        session_send(session,
                     message->method == METHOD_PING
                         ? compose_result(json_object(), false)
                         : compose_error(CODE_NO_METHOD, "This client has no capabilities.", NULL),
                     &(struct edit){FIELD_ID, id}, 1);
    } else if (message->kind == MESSAGE_NOTIFICATION) {
        if (message->method == METHOD_PROGRESS)
            progress_print(message);
    } else if (session->response || !value_equal(id, id_text(session, open)) ||
               !junk_is_response(message)) {
        return;
    } else if (message->kind == MESSAGE_BAD) {
        error_format(session->error, "the server's response %s", fault_describe(message->fault));
        session_end(session);
    } else {
        session->response = response_hold(message);
        loop_exit();
    }
}

static void session_on_lost(void *context, const char *how, const char *last_words)
{
    struct session *session = context;
    size_t len = strlen(last_words);

    while (len && last_words[len - 1] == '\n')
        len--;
    error_format(session->error, "the server %s%s%.*s", how, len ? ":\n" : "", (int)len,
                 last_words);
    session_end(session);
}

/* Shows the error as it came, if it has no message that can be read. */
static void response_report_error(const struct session *session)
{
    struct text raw = message_field(session->response, FIELD_ERROR);
    json_t *error = field_load(session->response, FIELD_ERROR, NULL);
    const char *text = member_string(error, "message");
    const char *method = method_name(session->method);

    if (*text)
        error_format(session->error, "%s failed: %.1900s (error %d)", method, text,
                     error_code(error));
    else
        error_format(session->error, "%s failed: %.*s", method, (int)raw.len, raw.data);
    json_decref(error);
}

/* Sends a request, and waits until it is answered or given up. `params` replaces its own. */
static const struct message *session_exchange(struct session *session, struct message *request,
                                              const char *params, int64_t timeout)
{
    char id[24];
    const struct edit edits[] = {{FIELD_ID, id_text(session, id)},
                                 {FIELD_PARAMS, {params, params ? strlen(params) : 0}}};

    response_release(session);
    session->method = request->method;
    session_send(session, request, edits, params ? 2 : 1);
    session_wait(session, timeout);
    if (session->is_late && !session->response)
        session_cancel(session, "timed out");
    session->id++;
    if (!session->response || !message_has(session->response, FIELD_ERROR))
        return session->response;
    response_report_error(session);
    return NULL;
}

static const struct message *session_try(struct session *session, enum method method,
                                         json_t *params, const char *arguments)
{
    json_t *meta = session->is_modern ? compose_envelope() : json_object();

    if (method == METHOD_TOOLS_CALL)
        json_object_set_new(meta, "progressToken", json_integer(session->id));
    if (json_object_size(meta))
        json_object_set(params, "_meta", meta);
    json_decref(meta);

    char *text = json_dumps(params, JSON_COMPACT);
    char *whole = arguments ? mem_format("{\"arguments\":%s,%s", arguments, text + 1) : NULL;
    const struct message *response =
        session_exchange(session, compose_request(method_name(method), json_incref(params)), whole,
                         session->request_timeout);
    free(whole);
    free(text);
    return response;
}

/* If the response asks for no input but its own `requestState`, puts that in `params`. */
static bool response_wants_retry(const struct message *response, json_t *params)
{
    if (!value_equal(message_field(response, FIELD_RESULT_TYPE), TEXT("\"input_required\"")))
        return false;
    json_auto_t *result = field_load(response, FIELD_RESULT, NULL);
    json_t *state = json_object_get(result, "requestState");

    return json_is_string(state) && !json_object_size(json_object_get(result, "inputRequests")) &&
           json_object_set(params, "requestState", state) == 0;
}

const struct message *session_request(struct session *session, enum method method, json_t *params,
                                      const char *arguments)
{
    const struct message *response = session_try(session, method, params, arguments);

    for (int64_t retry = 1; response && response_wants_retry(response, params); retry++) {
        response_release(session);
        if (retry > RETRIES_MAX) {
            error_format(session->error, "%s still gives input_required after %d retries",
                         method_name(method), RETRIES_MAX);
            response = NULL;
            break;
        }
        session_wait(session, retry * RETRY_STEP_MS);
        response = session_try(session, method, params, arguments);
    }
    json_decref(params);
    return response;
}

json_t *session_parse(const struct session *session, enum field field)
{
    json_error_t fault;
    json_t *value = field_load(session->response, field, &fault);

    if (!value)
        error_format(session->error, "cannot read the result of %s: %s",
                     method_name(session->method), fault.text);
    return value;
}

static void session_on_gone(void *context)
{
    (void)context;
    loop_exit();
}

static bool session_dial(struct session *session)
{
    static const struct upstream_handler handler = {session_on_message, NULL, session_on_lost};
    struct refusal refusal;

    session->upstream = session->source->open(session->source, true, &refusal);
    if (!session->upstream)
        return FAIL(session->error, "%s", refusal.error.text);
    session->upstream->handler = &handler;
    session->upstream->context = session;
    return true;
}

static enum probe_verdict session_probe(struct session *session, int64_t patience)
{
    session->is_modern = true;
    session_exchange(session, compose_probe(NULL), NULL, patience);
    return probe_judge(session->response);
}

static bool session_initialize(struct session *session)
{
    session->is_modern = false;
    if (!session_exchange(session, compose_initialize(), NULL, session->start_timeout))
        return false;
    session_send(session, compose_notification(method_name(METHOD_INITIALIZED), NULL), NULL, 0);
    return true;
}

/* A legacy server refuses a probe, ignores it, or dies of it. A modern one may just be slow. */
static bool session_handshake(struct session *session)
{
    enum probe_verdict verdict =
        session_probe(session, LESSER(PROBE_PATIENCE_MS, session->start_timeout));
    bool was_late = !session->response && session->is_late;

    if (verdict == PROBE_MODERN || verdict == PROBE_REFUSED || session->is_interrupted)
        return verdict == PROBE_MODERN;
    if (verdict == PROBE_UNPROVEN && !was_late)
        session_end(session);
    if (!session->upstream && !session_dial(session))
        return false;
    return session_initialize(session) ||
           (was_late && session->response && code_is_modern(response_code(session->response)) &&
            session_probe(session, session->start_timeout) == PROBE_MODERN);
}

static void session_learn(struct session *session)
{
    json_t *result = session_parse(session, FIELD_RESULT);
    json_t *meta = json_object_get(result, "_meta");

    session->capabilities = json_incref(json_object_get(result, "capabilities"));
    session->server_info =
        json_incref(session->is_modern ? json_object_get(meta, META_KEY("serverInfo"))
                                       : json_object_get(result, "serverInfo"));
    session->version = session->is_modern ? json_string(MODERN_VERSION)
                                          : json_incref(json_object_get(result, "protocolVersion"));
    json_decref(result);
}

bool session_open(struct session *session)
{
    static const int signals[] = {SIGINT, SIGTERM};

    session->id = 1;
    session->timer = (struct timer){.call = session_on_timer, .context = session};
    session->source->gone = session_on_gone;
    for (size_t i = 0; i < COUNT(signals); i++) {
        loop_assign(&session->signals[i], signals[i], EV_SIGNAL | EV_PERSIST, session_on_signal,
                    session);
        event_add(&session->signals[i], NULL);
    }
    if (!session_dial(session) || !session_handshake(session))
        return false;
    session_learn(session);
    return true;
}

void session_close(struct session *session)
{
    session_end(session);
    while (session->source->stopping)
        loop_run();
    for (size_t i = 0; i < COUNT(session->signals); i++)
        event_del(&session->signals[i]);
    response_release(session);
    json_decref(session->server_info);
    json_decref(session->version);
    json_decref(session->capabilities);
}
