#include "world.h"

#include "clock.h"
#include "model.h"
#include "router/core/server.h"
#include "store.h"
#include "transcript.h"

enum {
    SPIN_LIMIT = 20000,
    STOPPING_MS = 10 * 1000,
};

struct process {
    struct upstream upstream;
    struct timer exit;
};

struct world world;

size_t world_table_size(void)
{
    size_t count = 0;

    for (const struct client *client = world.router->clients; client; client = client->next)
        count += client->peer.table.count;
    for (const struct server *server = world.router->servers; server; server = server->next)
        count += server->peer.table.count;
    return count;
}

static void process_on_exit(void *context)
{
    struct upstream *upstream = context;

    model_on_exit();
    upstream_gone(upstream);
}

static void process_stop(struct upstream *upstream)
{
    static const struct link_handler ignorer = {upstream_on_message, upstream_on_drained, NULL,
                                                NULL};

    upstream->link->handler = &ignorer;
    link_finish(upstream->link);
    timer_start(&CONTAINER(upstream, struct process, upstream)->exit, world.command.lingers);
}

static void process_on_closed(void *context)
{
    const struct upstream *upstream = context;

    link_drain(upstream->link);
    transcript_add("%s has died", upstream->link->name);
    model_on_death(upstream->link->party);
    upstream->handler->lost(upstream->context, "exited with status 1", "last words");
    REQUIRE(!upstream->handler, "%s is lost, but not stopped", upstream->link->name);
}

static struct upstream *process_open(struct source *source, bool on_demand, struct refusal *refusal)
{
    static const struct link_handler handler = {upstream_on_message, upstream_on_drained, NULL,
                                                process_on_closed};

    (void)on_demand;
    if (world.command.is_absent || world.command.refusal) {
        refusal->kind = world.settings.dials ? REFUSAL_ABSENT : world.command.refusal;
        error_format(&refusal->error, "it is absent");
        model_on_absence();
        return NULL;
    }
    struct process *process = store_alloc(sizeof *process);
    struct link *wire = wire_new(true, ++world.server_count, 0);
    process->upstream = (struct upstream){.source = source, .pid = world.server_count};
    process->upstream.link =
        link_open((struct stream){0}, world.settings.line_limit, &handler, &process->upstream);
    process->exit = (struct timer){.call = process_on_exit, .context = &process->upstream};
    world.newest_server = actor_new(wire, true, (struct temper){.is_slow = world.command.is_slow});
    if (world.command.crashes)
        wire->state = WIRE_BROKEN;
    return &process->upstream;
}

static struct digest process_stamp(const struct source *source)
{
    (void)source;
    return (struct digest){
        {(char)('a' + world.command.code % 26), (char)('a' + world.command.code / 26)}};
}

void world_set_last_id(const struct actor *server, int32_t id)
{
    const struct upstream *upstream = server->wire->context;

    if (server->wire->handler && upstream->handler)
        ((struct server *)upstream->context)->peer.last_id = id;
}

struct settings world_defaults(enum sharing sharing)
{
    return (struct settings){
        .sharing = sharing,
        .max_connections = 64,
        .max_in_flight = 256,
        .line_limit = 16 * 1024,
        .client_line_limit = 16 * 1024,
        .grace = 2000,
        .drain = 30 * 1000,
        .start_timeout = 120 * 1000,
        .catalog = digest_of("server"),
    };
}

/* A status request can come at any time, so one comes whenever the router reports a change. */
static void router_on_change(void *context)
{
    (void)context;
    if (world.wakes % 16 == 0) {
        json_t *status = router_status(world.router);

        REQUIRE(status, "there is no status");
        json_decref(status);
    }
}

void world_open(struct settings settings, struct command command)
{
    static struct source source;

    source = (struct source){
        .open = process_open, .stop = process_stop, .stamp = settings.dials ? NULL : process_stamp};
    world = (struct world){.settings = settings, .command = command};
    actors_reset();
    model_open(&world.settings);
    world.router = router_new(&settings, &source, router_on_change, NULL);
}

void world_close(bool is_orderly)
{
    transcript_add("the router %s", is_orderly ? "shuts down" : "aborts");
    model_on_shutdown(is_orderly);
    (is_orderly ? router_shutdown : router_abort)(world.router);
    world_pass(STOPPING_MS);
    REQUIRE(router_is_done(world.router), "the router does not finish stopping");
    REQUIRE(!wires, "the link of %s is left", wires->name);
    REQUIRE(!world.is_trying, "a trial has no end");
    REQUIRE(!world.router->groups, "a group is left");
    router_free(world.router);
    clock_reset();
    store_clear();
}

struct actor *world_connect(struct temper temper)
{
    struct credentials credentials = {temper.uid, 1};

    if (world.router->client_count >= world.settings.max_connections)
        return NULL;
    struct link *wire = wire_new(false, ++world.client_count, temper.uid);
    REQUIRE(router_accept(world.router, (struct stream){0}, credentials), "a client is refused");
    return actor_new(wire, false, temper);
}

void world_restart(void)
{
    transcript_add("restart");
    model_on_restart();
    router_restart(world.router, &world.settings);
}

static void world_on_tried(const char *failure)
{
    transcript_add("the trial ends: %s", failure ? failure : "passed");
    world.is_trying = false;
    model_on_trial(false);
    if (!failure && world.settings.sharing != SHARING_SINGLE)
        world_restart();
}

void world_try(void)
{
    if (world.is_trying)
        return;
    transcript_add("a trial is asked for");
    world.is_trying = router_try(world.router, world_on_tried);
    model_on_trial(world.is_trying);
    if (!world.is_trying || world.settings.sharing == SHARING_SINGLE)
        world_restart();
}

void world_change_code(void)
{
    transcript_add("the code changes");
    world.command.code++;
    model_on_new_code();
}

void world_stop_servers(void)
{
    transcript_add("stop");
    model_on_restart();
    model_on_stop(true);
    router_stop_servers(world.router);
    model_on_stop(false);
}

bool world_read(void)
{
    bool any = false;

    for (struct link *wire = wires; wire; wire = wire->next)
        any |= wire_serve_input(wire);
    return any;
}

void world_settle(void)
{
    unsigned turns = 0;

    for (bool any = true; any;) {
        any = world_read();
        for (; timers_run_one(); any = true, world.wakes++)
            REQUIRE(++turns < SPIN_LIMIT, "the router spins");
        for (struct link *wire = wires; wire; wire = wire->next)
            any |= wire_serve_output(wire);
        REQUIRE(++turns < SPIN_LIMIT, "lines go round without end");
        world.traffic += any;
    }
    for (const struct link *wire = wires; wire; wire = wire->next)
        model_check_backlog(wire->party, wire->backlog);
    model_check_step(world_table_size());
}

void world_pass(int64_t time)
{
    int64_t end = clock_now() + time;

    world_settle();
    while (timers_next() <= end) {
        clock_set(timers_next());
        world_settle();
    }
    clock_set(end);
}
