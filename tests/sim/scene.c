#include "scene.h"

#include <string.h>

static struct actor *scene_client(struct temper temper)
{
    struct actor *client = world_connect(temper);

    ck_assert_ptr_nonnull(client);
    client_begin(client);
    world_settle();
    return client;
}

struct actor *scene_legacy_client(unsigned roots)
{
    return scene_client((struct temper){.roots = roots});
}

struct actor *scene_modern_client(void)
{
    return scene_client((struct temper){.era = TEMPER_MODERN});
}

void scene_close(void)
{
    world_close(true);
}

struct wish *scene_request(struct actor *client, const char *method)
{
    struct wish *wish = actor_request(client, method, "", "");

    world_settle();
    return wish;
}

struct wish *scene_call(struct actor *client)
{
    return scene_request(client, "resources/read");
}

void scene_kill(const struct actor *actor)
{
    actor->wire->state = WIRE_BROKEN;
    world_settle();
}

unsigned scene_heard(const struct actor *actor, const char *text)
{
    unsigned count = 0;

    for (const struct line *line = actor->wire->heard; line; line = line->next)
        count += strstr(line->text, text) != NULL;
    return count;
}

bool scene_got(const struct wish *wish, const char *text)
{
    return wish->response && strstr(wish->response->text, text);
}

bool scene_is_running(const struct actor *server)
{
    return !server->wire->is_finishing;
}
