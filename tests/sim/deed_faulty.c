/* The deeds that go against the protocol, or against the other side's hopes. */
#include <stdio.h>
#include <string.h>

#include "choice.h"
#include "deed.h"
#include "model.h"
#include "transcript.h"

static void actor_flood(struct actor *actor)
{
    bool asks = actor->is_greeted && !actor->has_gone_modern && choose(2);

    for (unsigned count = choose_rarely(8) ? 80 : 8; count; count--) {
        if (asks)
            actor_request(actor, "ping", "", "");
        else if (actor->is_server)
            actor_notify(actor, "tools/list_changed", "{}");
        else if (actor->temper.era != TEMPER_PROBING)
            actor_request(actor, "tools/call", "", "");
    }
}

static void actor_babble(struct actor *actor)
{
    static const char *const lines[] = {
        "Listening on stdio",          "[]",   "{\"level\":30,\"msg\":\"up\"}",
        "{\"jsonrpc\":\"2.0\",\"meth", "\xff", ""};
    const char *line = CHOOSE(lines);

    wire_write(actor->wire, line, strlen(line));
}

void deed_faulty(struct actor *actor)
{
    struct link *wire = actor->wire;
    unsigned deed = choose(12);

    if (deed < 2) {
        wire->is_stalled = !wire->is_stalled;
        transcript_add("%s %s reading", wire->name, wire->is_stalled ? "stops" : "resumes");
    } else if (deed < 4) {
        actor->temper.is_slow = !actor->temper.is_slow;
    } else if (deed == 4) {
        actor_babble(actor);
    } else if (deed == 5) {
        actor->padding = wire->inbox.limit;
    } else if (deed == 6) {
        actor_flood(actor);
    } else if (deed == 7 && !actor->is_server) {
        actor->next_id -= actor->next_id && actor->is_greeted;
    } else if (deed < 10 && !actor->is_server && wire->state == WIRE_OPEN) {
        wire->state = WIRE_ENDING;
    } else {
        wire->state = WIRE_BROKEN;
    }
}

static const char *const strange_methods[] = {
    "initialize",
    "notifications/initialized",
    "server/discover",
    "subscriptions/listen",
    "notifications/subscriptions/acknowledged",
    "notifications/cancelled",
    "notifications/progress",
    "tools/call",
    "tools/list",
    "resources/list",
    "resources/subscribe",
    "resources/unsubscribe",
    "notifications/resources/updated",
    "logging/setLevel",
    "notifications/message",
    "roots/list",
    "notifications/roots/list_changed",
    "elicitation/create",
    "tasks/get",
    "ping",
};

static const char *const strange_members[] = {
    "'protocolVersion':'2025-11-25'",
    "'capabilities':{'roots':{}}",
    "'uri':'r:1'",
    "'uri':'r:1/a'",
    "'level':'debug'",
    "'taskId':'t'",
    "'task':{'taskId':'t'}",
    "'elicitationId':'e'",
    "'progressToken':1",
    "'cursor':'2'",
    "'nextCursor':'2'",
    "'roots':[]",
    "'code':-32022",
    "'code':-32042,'data':{'elicitations':[{'elicitationId':'e'}]}",
};

static const char *const strange_metas[] = {
    "",
    "'progressToken':1",
    "'" MCP_KEY("protocolVersion") "':'2026-07-28','" MCP_KEY("clientCapabilities") "':{}",
    "'" MCP_KEY("protocolVersion") "':1",
    "'" MCP_KEY("subscriptionId") "':2",
    "'" MCP_KEY("related-task") "':{'taskId':'t'}",
};

void deed_strange(struct actor *actor)
{
    const char *method = CHOOSE(strange_methods);
    const char *member = CHOOSE(strange_members);
    const char *meta = CHOOSE(strange_metas);
    unsigned kind = choose(5);
    char body[256];

    model_distrust(TRUST_LEDGER);
    snprintf(body, sizeof body, "{%s,'requestId':%u,'_meta':{%s}}", member, choose(4), meta);
    if (kind < 2)
        actor_say(actor, "'id':'%c%u','method':'%s','params':%s", actor->wire->name[0],
                  actor->next_id++, method, body);
    else if (kind == 2 || !actor->jobs)
        actor_say(actor, "'method':'%s','params':%s", method, body);
    else
        actor_say(actor, "'id':%s,'%s':%s", id_of(actor->jobs->request->id).text,
                  kind == 3 ? "result" : "error", body);
}

void deed_raw(struct actor *actor)
{
    char text[256];
    size_t len = choose(sizeof text);
    bool is_framed = choose(2);

    model_distrust(TRUST_NONE);
    for (size_t i = 0; i < len; i++) {
        unsigned byte = choose(256);

        text[i] = (char)(byte == '\n' ? ' ' : byte);
    }
    if (is_framed)
        actor_say(actor, "%.*s", (int)len, text);
    else
        wire_write(actor->wire, text, len);
}
