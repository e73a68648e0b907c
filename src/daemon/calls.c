#include "daemon/calls.h"

#include <stdlib.h>

#include "control/protocol.h"
#include "os/clock.h"
#include "os/escape.h"
#include "os/log.h"
#include "wire/trace.h"

enum {
    RING_SIZE = 256,
    NAMES_MAX = 1024, /* of tools, and of hosts; further ones count as NAME_OTHER */
    CLIENTS_CACHED = 64,
    RECORD_ROOM = 256,
};

#define NAME_OTHER "(other)"

/* A tool or a host. The text is the peer's own spelling, which spares decoding it at each call. */
struct name {
    struct name *next;
    struct text text;
    json_t *shown;
    char *quoted; /* `shown`, as JSON */
    uint64_t calls, errors;
    int64_t total_ms, max_ms;
    char bytes[];
};

/* The one that was used last is first. */
struct names {
    struct name *first;
    size_t count;
};

struct record {
    int64_t time, duration;
    const struct name *host, *tool;
    long client;
    uint32_t request_bytes, response_bytes;
    enum method method;
    enum call_outcome outcome;
};

static const char *const outcomes[] = {
    [CALL_OK] = "ok",
    [CALL_IS_ERROR] = "isError",
    [CALL_ERROR] = "error",
    [CALL_CANCELLED] = "cancelled",
    [CALL_TIMED_OUT] = "timed out",
};

/* Allocated at the first call. Its records take no memory until they are written. */
struct ring {
    struct known_client {
        long client;
        const struct name *host;
    } clients[CLIENTS_CACHED];
    struct record records[RING_SIZE];
};

static struct {
    struct ring *ring;
    size_t count; /* of all calls so far */
    struct names tools, hosts;
    bool is_logging;
} self;

static struct name *names_find(struct names *names, struct text text)
{
    for (struct name **link = &names->first; *link; link = &(*link)->next) {
        struct name *name = *link;

        if (!text_equal(name->text, text))
            continue;
        *link = name->next;
        name->next = names->first;
        return names->first = name;
    }
    return NULL;
}

/* Takes over `shown`. Another spelling of a known name is that name. */
static struct name *names_add(struct names *names, struct text text, json_t *shown)
{
    if (names->count >= NAMES_MAX) {
        json_decref(shown);
        shown = json_string(NAME_OTHER);
        text = TEXT(NAME_OTHER);
    }
    for (struct name *name = names->first; name; name = name->next) {
        if (json_equal(name->shown, shown)) {
            json_decref(shown);
            return name;
        }
    }
    struct name *name = mem_zeroed(sizeof *name + text.len);
    name->text = text_copy(name->bytes, text);
    name->shown = shown;
    name->quoted = json_dumps(shown, JSON_ENCODE_ANY);
    name->next = names->first;
    names->count++;
    return names->first = name;
}

static void names_clear(struct names *names)
{
    for (struct name *name; (name = names->first); free(name)) {
        names->first = name->next;
        json_decref(name->shown);
        free(name->quoted);
    }
    names->count = 0;
}

/* A name that was cut short is no JSON any more, and is shown as it was spelt. */
static json_t *tool_decode(struct text spelling)
{
    json_t *whole = value_parse(spelling);
    char *name = json_is_string(whole)
                     ? escape_copy(json_string_value(whole), json_string_length(whole), "")
                 : spelling.len ? mem_format("%.*s...", (int)spelling.len - 1, spelling.data + 1)
                                : mem_string("");
    json_t *shown = value_of_string(name);

    free(name);
    json_decref(whole);
    return shown;
}

static __attribute__((noinline)) struct name *tool_look_up(struct text text)
{
    struct name *tool = names_find(&self.tools, text);

    return tool ? tool : names_add(&self.tools, text, tool_decode(text));
}

static __attribute__((noinline)) const struct name *host_look_up(const char *name)
{
    struct text text = {name, strlen(name)};
    const struct name *host = names_find(&self.hosts, text);

    return host ? host : names_add(&self.hosts, text, value_of_string(name));
}

static struct name *tool_of(const struct call_end *call)
{
    struct name *last = self.tools.first;

    return last && text_equal(last->text, call->name) ? last : tool_look_up(call->name);
}

/* A client may give its name late, but never changes it. */
static const struct name *host_of(const struct call_end *call)
{
    struct known_client *known = &self.ring->clients[(size_t)call->client % CLIENTS_CACHED];

    if (known->client != call->client || (call->host && !known->host->text.len))
        *known = (struct known_client){call->client, host_look_up(call->host ? call->host : "")};
    return known->host;
}

/* Written by hand, since a follower would otherwise cost more than the call itself. */
static __attribute__((noinline)) void record_send(const struct record *record,
                                                  const struct control_call *to)
{
    char head[RECORD_ROOM];
    char *end = number_put(stpcpy(head, "{\"time\":"), record->time);

    end = number_put(stpcpy(end, ",\"client\":"), record->client);
    end = number_put(stpcpy(end, ",\"duration_ms\":"), record->duration);
    end = number_put(stpcpy(end, ",\"request_bytes\":"), record->request_bytes);
    end = number_put(stpcpy(end, ",\"response_bytes\":"), record->response_bytes);
    end = stpcpy(stpcpy(end, ",\"outcome\":\""), outcomes[record->outcome]);
    end = stpcpy(stpcpy(end, "\",\"method\":\""), method_name(record->method));
    end = stpcpy(end, "\",\"host\":");
    const struct text parts[] = {
        {head, (size_t)(end - head)},
        {record->host->quoted, strlen(record->host->quoted)},
        TEXT(",\"tool\":"),
        {record->tool->quoted, strlen(record->tool->quoted)},
        TEXT("}"),
    };
    responder_tell(to, TOPIC_CALL, parts, COUNT(parts));
}

static __attribute__((noinline)) void record_log(const struct record *record)
{
    const char *tool = json_string_value(record->tool->shown);
    const char *host = json_string_value(record->host->shown);

    self.is_logging = true;
    log_warning(FAILED_CALL_PREFIX "%s%s%s from client %ld%s%s%s: %s after %lld ms",
                method_name(record->method), *tool ? " " : "", tool, record->client,
                *host ? " (" : "", host, *host ? ")" : "", outcomes[record->outcome],
                (long long)record->duration);
    self.is_logging = false;
}

void calls_observe(const struct call_end *call)
{
    bool has_failed = call->outcome != CALL_OK && call->outcome != CALL_CANCELLED;
    struct name *tool = tool_of(call);
    int64_t now = clock_held_wall();

    if (!self.ring)
        self.ring = memset(mem_alloc(sizeof *self.ring), 0, sizeof self.ring->clients);
    struct record *record = &self.ring->records[self.count++ % RING_SIZE];
    *record = (struct record){
        .time = now,
        .duration = GREATER(now - call->opened_at, 0),
        .host = host_of(call),
        .tool = tool,
        .client = call->client,
        .request_bytes = call->request_bytes,
        .response_bytes = call->response_bytes,
        .method = call->method,
        .outcome = call->outcome,
    };
    if (call->method == METHOD_TOOLS_CALL) {
        tool->calls++;
        tool->errors += has_failed;
        tool->total_ms += record->duration;
        tool->max_ms = GREATER(tool->max_ms, record->duration);
    }
    if (responder_is_followed(TOPIC_CALL))
        record_send(record, NULL);
    if (has_failed)
        record_log(record);
}

void calls_clear(void)
{
    names_clear(&self.tools);
    names_clear(&self.hosts);
    free(self.ring);
    self.ring = NULL;
    self.count = 0;
}

bool calls_are_logging(void)
{
    return self.is_logging;
}

int64_t calls_replay(const struct control_call *to)
{
    size_t oldest = self.count - LESSER(self.count, RING_SIZE);

    for (size_t i = oldest; i < self.count; i++)
        record_send(&self.ring->records[i % RING_SIZE], to);
    return self.count ? self.ring->records[oldest % RING_SIZE].time : 0;
}

json_t *calls_figures(void)
{
    json_t *tools = json_array();

    for (const struct name *tool = self.tools.first; tool; tool = tool->next)
        if (tool->calls)
            json_array_append_new(tools, json_pack("{s:O, s:I, s:I, s:I, s:I}", "name", tool->shown,
                                                   "calls", (json_int_t)tool->calls, "errors",
                                                   (json_int_t)tool->errors, "total_ms",
                                                   (json_int_t)tool->total_ms, "max_ms",
                                                   (json_int_t)tool->max_ms));
    return tools;
}
