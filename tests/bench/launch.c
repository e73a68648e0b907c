/* The measures of starting up, and those with a real server, server-filesystem. */
#include <err.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "report.h"
#include "settings.h"

enum {
    HOSTS = 10,
    SPARE_CLIENTS = 5,
};

#define FILESYSTEM "node", settings.filesystem, "."
#define CONNECT_SHARED settings.program, "connect", "--shared", "--"

/* Times launches up to the end of the handshake. The context, if any, is the command. */
static void entrant_play_launches(const struct entrant *entrant, double seconds,
                                  struct tally *tally)
{
    double deadline = clock_now() + seconds;
    do {
        double start = clock_now();
        struct client client = entrant->context ? client_launch("connect", entrant->context)
                                                : bridge_dial(&entrant->bridge);
        client_initialize(&client, 0);
        tally_add(tally, clock_now() - start);
        client_close(&client);
    } while (clock_now() < deadline);
}

/* The medians leave out the one launch of a command that starts its daemon. */
static void handshakes_compare(const struct row *row, enum side side, const char *const *command)
{
    struct entrant pair[2];
    for (int i = 0; i < 2; i++) {
        struct bridge_setup setup = {.side = i ? sides[side].peer : side};
        entrant_open(&pair[i], setup, row->workload);
        pair[i].play = entrant_play_launches;
    }
    pair[0].context = (void *)command;
    race_run(pair, 2);
    double own = pair[0].score[METRIC_P50], peer = pair[1].score[METRIC_P50];
    report_figure(row, side, own / peer, "%.0f / %.0f us", own, peer);
    for (int i = 0; i < 2; i++)
        entrant_close(&pair[i]);
}

void measure_handshake(const struct row *row, enum side side)
{
    handshakes_compare(row, side, NULL);
}

void measure_handshake_by_command(const struct row *row, enum side side)
{
    handshakes_compare(row, side, WORDS(CONNECT_SHARED, SERVER_LINK));
}

static void bridge_call(const struct bridge *bridge, const struct task *task, size_t number)
{
    char task_text[ORDER_TASK_LENGTH + 1], order[64], arguments[128];
    task_format(task, task_text);
    snprintf(order, sizeof order, "%s%0*zu", task_text, 2 * STAMP_LENGTH, number);
    snprintf(arguments, sizeof arguments, "{" ORDER_KEY "%s\"}", order);
    struct client call = client_launch("call", WORDS(settings.program, "call", "--path",
                                                     bridge->path, "bench", arguments, "--json"));
    FILE *output = fdopen(dup(call.in), "r");
    json_t *result = json_loadf(output, 0, NULL);
    const char *echo = json_string_value(json_object_get(result, "order"));
    if (!echo || strcmp(echo, order))
        errx(1, "call: wrong result: %s", result ? json_dumps(result, 0) : "not JSON");
    json_decref(result);
    fclose(output);
    client_close(&call);
}

static void entrant_play_calls(const struct entrant *entrant, double seconds, struct tally *tally)
{
    double deadline = clock_now() + seconds;
    do {
        double start = clock_now();
        bridge_call(&entrant->bridge, entrant->context, tally->calls);
        tally_add(tally, clock_now() - start);
    } while (clock_now() < deadline);
}

void measure_call(const struct row *row, enum side side)
{
    struct entrant entrant;
    entrant_open(&entrant, (struct bridge_setup){.side = side}, row->workload);
    entrant.play = entrant_play_calls;
    entrant.context = (void *)&row->workload.task;
    race_run(&entrant, 1);
    report_figure(row, side, entrant.score[METRIC_P50] / 1e3, "launch to exit; p99 %.2f ms",
                  entrant.score[METRIC_P99] / 1e3);
    entrant_close(&entrant);
}

/* Milliseconds from start to a finished tools/list. */
static double client_get_ready(const struct client *client, double start)
{
    client_initialize(client, 0);
    json_decref(client_list_tools(client));
    return 1e3 * (clock_now() - start);
}

void tools_save(void)
{
    struct client client = client_launch("server-filesystem", WORDS(FILESYSTEM));
    client_initialize(&client, 0);
    json_t *result = client_list_tools(&client);
    if (json_dump_file(result, TOOLS_FILE, 0) < 0)
        err(1, TOOLS_FILE);
    json_decref(result);
    client_close(&client);
}

void measure_spare(const struct row *row, enum side side)
{
    struct bridge bridges[2];
    struct bridge_setup setup = {.side = side, .server = WORDS(FILESYSTEM)};
    bridge_start(&bridges[0], setup);
    setup.options = WORDS("--spare", "1");
    bridge_start(&bridges[1], setup);
    struct client clients[2][SPARE_CLIENTS];
    double times[2][SPARE_CLIENTS], medians[2];
    for (int n = 0; n < SPARE_CLIENTS; n++) {
        for (int i = 0; i < 2; i++) {
            descendants_settle();
            double start = clock_now();
            clients[i][n] = bridge_dial(&bridges[i]);
            times[i][n] = client_get_ready(&clients[i][n], start);
        }
    }
    for (int i = 0; i < 2; i++) {
        medians[i] = values_quantile(times[i], SPARE_CLIENTS, 0.5);
        for (int n = 0; n < SPARE_CLIENTS; n++)
            client_close(&clients[i][n]);
        bridge_stop(&bridges[i]);
    }
    report_figure(row, side, medians[0] / medians[1], "%.1f ms, %.0f ms from cold", medians[1],
                  medians[0]);
}

struct hosts_cost {
    double first_ms, median_ms, mib;
};

/* Launches the hosts' commands one after another. The memory is that of every process. */
static struct hosts_cost hosts_run(const char *name, const char *const *command)
{
    struct client clients[HOSTS];
    double times[HOSTS];
    for (int i = 0; i < HOSTS; i++) {
        double start = clock_now();
        clients[i] = client_launch(name, command);
        times[i] = client_get_ready(&clients[i], start);
        descendants_settle();
    }
    struct hosts_cost cost = {.first_ms = times[0], .mib = descendants_sum(process_pss) / 1024};
    cost.median_ms = values_quantile(times, HOSTS, 0.5);
    for (int i = 0; i < HOSTS; i++)
        client_close(&clients[i]);
    return cost;
}

void measure_hosts_memory(const struct row *row, enum side side)
{
    double direct = hosts_run("direct", WORDS(FILESYSTEM)).mib;
    double shared = hosts_run("connect", WORDS(CONNECT_SHARED, FILESYSTEM)).mib;
    report_figure(row, side, shared / direct, "%.0f / %.0f MiB PSS", shared, direct);
}

void measure_hosts_time(const struct row *row, enum side side)
{
    struct hosts_cost direct = hosts_run("direct", WORDS(FILESYSTEM));
    struct hosts_cost shared = hosts_run("connect", WORDS(CONNECT_SHARED, FILESYSTEM));
    report_figure(row, side, shared.median_ms / direct.median_ms,
                  "%.1f / %.0f ms; the first host, which starts the daemon, %.0f ms",
                  shared.median_ms, direct.median_ms, shared.first_ms);
}
