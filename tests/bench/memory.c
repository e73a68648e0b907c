/*
 * The measures of memory and of idleness. Each starts from a bridge whose one client has made a
 * small call, and most then bring on the row's other load.
 */
#include <err.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "report.h"

/* In seconds: how long a process has to go quiet, and how long it is then watched. */
#define SETTLE_TIME 2.5
#define WATCH_TIME 2.5

enum {
    PEAK_ROUNDS = 40
};

static pid_t subject_open(struct entrant *entrant, const struct row *row, enum side side)
{
    entrant_open(entrant, (struct bridge_setup){.side = side, .clients = row->other.clients},
                 row->workload);
    return bridge_subject(&entrant->bridge, load_first_client(entrant->load));
}

static double process_anonymous(pid_t pid)
{
    return process_figure(pid, "smaps_rollup", "Anonymous:");
}

static double process_resident(pid_t pid)
{
    return process_figure(pid, "smaps_rollup", "Rss:");
}

static double process_peak(pid_t pid)
{
    return process_figure(pid, "status", "VmHWM:");
}

static double process_switches(pid_t pid)
{
    return process_figure(pid, "status", "voluntary_ctxt_switches:") +
           process_figure(pid, "status", "nonvoluntary_ctxt_switches:");
}

void measure_idle_memory(const struct row *row, enum side side)
{
    struct entrant entrant;
    pid_t pid = subject_open(&entrant, row, side);
    report_figure(row, side, process_anonymous(pid), "PSS %.0f KiB, resident %.0f KiB",
                  process_pss(pid), process_resident(pid));
    entrant_close(&entrant);
}

void measure_wakeups(const struct row *row, enum side side)
{
    struct entrant entrant;
    pid_t pid = subject_open(&entrant, row, side);
    clock_sleep(SETTLE_TIME);
    double before = process_switches(pid);
    clock_sleep(WATCH_TIME);
    report_figure(row, side, process_switches(pid) - before, "watched for %g s", WATCH_TIME);
    entrant_close(&entrant);
}

void measure_connection_memory(const struct row *row, enum side side)
{
    struct entrant entrant;
    pid_t pid = subject_open(&entrant, row, side);
    double before = process_anonymous(pid);
    struct load *crowd = load_open(&entrant.bridge, &row->other);
    load_repeat(crowd, 1);
    clock_sleep(SETTLE_TIME);
    double growth = process_anonymous(pid) - before;
    report_figure(row, side, growth / row->other.clients, "%.0f KiB for %d", growth,
                  row->other.clients);
    load_close(crowd);
    entrant_close(&entrant);
}

void measure_total_memory(const struct row *row, enum side side)
{
    double mib[2];
    for (int i = 0; i < 2; i++) {
        struct entrant entrant;
        subject_open(&entrant, row, i ? sides[side].peer : side);
        load_repeat(entrant.load, 100);
        mib[i] = pids_sum(&entrant.pids, process_pss) / 1024;
        entrant_close(&entrant);
    }
    report_figure(row, side, mib[0], "PSS; socat takes %.1f MiB", mib[1]);
}

/* Large lines that have passed through a process whose size when idle is known. */
struct burst {
    struct entrant entrant;
    struct load *load;
    pid_t pid;
    double resident, anonymous;
};

static void burst_open(struct burst *burst, const struct row *row, enum side side)
{
    subject_open(&burst->entrant, row, side);
    burst->load = load_open(&burst->entrant.bridge, &row->other);
    burst->pid = bridge_subject(&burst->entrant.bridge, load_first_client(burst->load));
    burst->resident = process_resident(burst->pid);
    burst->anonymous = process_anonymous(burst->pid);
    load_repeat(burst->load, 10);
}

static void burst_close(struct burst *burst)
{
    load_close(burst->load);
    entrant_close(&burst->entrant);
}

/* The worst of fresh processes, since where a buffer lies decides how many huge pages it gets. */
void measure_peak(const struct row *row, enum side side)
{
    double growth = 0;
    for (int round = 0; round < PEAK_ROUNDS; round++) {
        struct burst burst;
        burst_open(&burst, row, side);
        double peak = process_peak(burst.pid) - burst.resident;
        growth = MAX(growth, peak);
        burst_close(&burst);
    }
    report_figure(row, side, 1024 * growth / (double)row->other.task.size, "%.0f KiB over idle",
                  growth);
}

void measure_return(const struct row *row, enum side side)
{
    struct burst burst;
    burst_open(&burst, row, side);
    clock_sleep(SETTLE_TIME);
    report_figure(row, side, process_anonymous(burst.pid),
                  "%g s after a peak of %.0f KiB; %.0f before", SETTLE_TIME,
                  process_peak(burst.pid), burst.anonymous);
    burst_close(&burst);
}

/* Makes a call that has a line over the limit, and checks the error that it gets. */
static void client_flood(const struct client *client, const struct task *task)
{
    char order[ORDER_LENGTH + 1], id[] = "7";
    task_format(task, order);
    memset(order + ORDER_TASK_LENGTH, '0', ORDER_LENGTH - ORDER_TASK_LENGTH);
    struct call call = {
        .action = task->action,
        .order = {order, ORDER_LENGTH},
        .id = {id, strlen(id)},
        .payload = payload_make(task->shape, task->size),
    };
    struct pieces request;
    call_request(&call, &request);
    if (!pieces_write(&request, client->out))
        err(1, "%s: write", client->name);
    free(call.payload.iov_base);
    json_t *reply = client_receive(client);
    int number;
    const char *reason;
    if (json_unpack(reply, "{si s{s{ss}}}", "id", &number, "error", "data", "reason", &reason) ||
        number != 7 || strcmp(reason, "line_too_long"))
        errx(1, "%s: wrong reply: %s", client->name, json_dumps(reply, JSON_COMPACT));
    json_decref(reply);
}

/* A daemon behind connect lets the line through, so that connect is the one to drop it. */
void measure_flood(const struct row *row, enum side side)
{
    const char *const *options = sides[side].launched ? WORDS("--max-line-bytes", "2G") : NULL;
    struct entrant entrant;
    entrant_open(&entrant, (struct bridge_setup){.side = side, .options = options}, row->workload);
    pid_t pid = bridge_subject(&entrant.bridge, load_first_client(entrant.load));
    double idle = process_resident(pid), start = clock_seconds();
    client_flood(load_first_client(entrant.load), &row->other.task);
    double seconds = clock_seconds() - start;
    load_repeat(entrant.load, 1);
    report_figure(row, side, (process_peak(pid) - idle) / 1024, "peak over idle; took %.2f s",
                  seconds);
    entrant_close(&entrant);
}
