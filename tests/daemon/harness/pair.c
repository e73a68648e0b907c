/* Steps that many dialogues share. */
#include "pair.h"

enum {
    FLOOD_BYTES = 64 << 20 /* far more than any queue should take */
};

struct pair pair_around(struct peer *daemon, struct peer *client)
{
    say(client, "'id':'first','method':'test/first'");
    struct peer *server = server_accept();

    reply(server, hear(server, "'method':'test/first'"), "{}");
    hear(client, "'id':'first','result':{}");
    return (struct pair){daemon, client, server};
}

struct pair pair_connect(struct peer *daemon)
{
    return pair_around(daemon, client_connect());
}

struct pair pair_serve(const char *options, ...)
{
    TEXT_ARGUMENT(given, options);

    return pair_connect(serve("%s", given));
}

struct pair pair_initialize(struct peer *daemon)
{
    struct peer *client = client_connect();

    return (struct pair){daemon, client, handshake(client, "{}")};
}

json_t *pair_call(struct pair pair, const char *id)
{
    return call_open(pair.client, pair.server, id);
}

void pair_listen(struct pair pair, const char *id)
{
    listen_open(pair.client, pair.server, id);
}

/* Each line is short enough to be taken whole or not at all. */
int peer_flood(struct peer *peer, const char *members)
{
    const char *quoted = text_requote(text("%s", members));
    const char *slot = strstr(quoted, "%d");
    char line[2048];

    for (int count = 0; count < FLOOD_BYTES / 1000; count++) {
        int size = snprintf(line, sizeof line, "{\"jsonrpc\":\"2.0\",%.*s%d%s%1000s}\n",
                            (int)(slot - quoted), quoted, count, slot + 2, "");

        if (peer_offer(peer, line, size) == 0) {
            transcript_add("%s is stalled after %d of %s", peer->name, count, quoted);
            return count;
        }
    }
    ck_abort_msg("%s was read without bound", peer->name);
}

char *assert_refused(int status, const char *words, const char *command, ...)
{
    TEXT_ARGUMENT(line, command);
    struct outcome outcome = run("%s", line);

    ck_assert_int_eq(outcome.status, status);
    ck_assert_str_eq(outcome.out, "");
    assert_contains(outcome.err, words);
    ck_assert_int_le(text_count(outcome.err, "\n"), 2);
    return outcome.err;
}
