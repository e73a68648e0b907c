/* The main job: each client gets a server of its own, and messages pass as they are. */
#include "harness/harness.h"

TEST(a_call_is_relayed)
{
    serve("");
    struct peer *client = client_connect();
    say(client, "'id':1,'method':'ping'");
    struct peer *server = server_accept();
    reply(server, hear(server, "'id':1,'method':'ping'"), "{}");
    hear(client, "'id':1,'result':{}");
}
