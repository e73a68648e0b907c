/* The model's rules about roots: one set in a server's life, and no call under another's. */
#include "ledger.h"

void roots_check_read(struct party *from, const struct line *line, const struct call *answered)
{
    if (line_is(line, "notifications/roots/list_changed")) {
        from->roots_changes++;
        from->seat = NULL;
    } else if (line_is(line, "roots/list")) {
        LIST_EACH (party, client, ledger.parties)
            if (client->seat == from)
                client->seat = NULL;
    } else if (call_is(answered, "roots/list") && !answered->from) {
        from->roots = line_get(line, "roots");
        from->roots_age = from->roots_changes;
        from->seat = NULL;
    }
}

/* A server that asks one client directly is that client's own, whatever its roots turn into. */
static bool roots_are_own(const struct party *server, const struct party *client)
{
    return server->roots_owner ? server->roots_owner == client
                               : json_equal(server->roots, client->roots);
}

void roots_check_told(struct party *server, const struct call *ask, const struct line *response)
{
    const json_t *roots = line_get(response, "roots");

    if (!roots || !ledger_shares())
        return;
    RULE(!server->roots ||
             (ask->to ? server->roots_owner == ask->to : json_equal(server->roots, roots)),
         "%s is told two sets of roots", server->name);
    bool is_first = !server->roots;
    server->roots = roots;
    server->roots_owner = ask->to;
    LIST_EACH (call, call, ledger.calls)
        if (is_first && call->to == server && call->state == CALL_OPEN && line_is_call(call->line))
            RULE(roots_are_own(server, call->from) || call->roots_changes < call->from->roots_age,
                 "mark %d of %s comes under another's roots", call->line->mark, call->from->name);
}

void roots_check_run(const struct party *server, const struct call *call)
{
    const struct party *client = call->from;

    if (!server->roots)
        return;
    RULE(roots_are_own(server, client), "mark %d of %s runs under another's roots",
         call->line->mark, client->name);
    RULE(server->roots_owner || client->roots_age >= call->roots_changes,
         "mark %d of %s runs under roots that it has given up", call->line->mark, client->name);
}
