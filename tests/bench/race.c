/* Alternating rounds, and their medians. */
#include "race.h"

#include <err.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/wait.h>
#include <unistd.h>

#include "settings.h"

#define COOLING_SECONDS 1.2
/* The kernel places processes by the recent load, which would otherwise be another entrant's. */
#define WARM_UP_SECONDS 0.1

static int value_compare(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

double values_quantile(double *values, size_t count, double quantile)
{
    qsort(values, count, sizeof *values, value_compare);
    return values[(size_t)((double)count * quantile)];
}

static void entrant_play_load(const struct entrant *entrant, double seconds, struct tally *tally)
{
    load_run(entrant->load, seconds, tally);
}

/* Starts `logs`. Once that has shown something, cat takes over the reading. */
static void entrant_follow(struct entrant *entrant, const char *const *options)
{
    struct command command = {0};
    command_add(&command, WORDS(settings.program, "logs", "--path", entrant->bridge.path));
    command_add(&command, options);
    struct client logs = client_launch("logs", command.words);
    char byte;
    if (read(logs.in, &byte, 1) != 1)
        errx(1, "logs: showed nothing");
    process_start(WORDS("cat"), logs.in, -1);
    close(logs.in);
    close(logs.out);
    entrant->logs = logs.pid;
}

void entrant_open(struct entrant *entrant, struct bridge_setup setup, struct workload workload)
{
    *entrant = (struct entrant){.play = entrant_play_load, .is_cold = workload.is_cold};
    setup.clients += workload.clients;
    setup.line_bytes = workload.task.size;
    if (workload.options)
        setup.options = workload.options;
    bridge_start(&entrant->bridge, setup);
    entrant->load = load_open(&entrant->bridge, &workload);
    load_repeat(entrant->load, 1);
    if (!workload.churn)
        load_list(entrant->load, &entrant->pids);
    if (workload.logs && setup.side < INTERFACE_COUNT)
        entrant_follow(entrant, workload.logs);
}

void entrant_close(struct entrant *entrant)
{
    if (!entrant->load)
        return;
    if (entrant->logs) {
        if (waitpid(entrant->logs, NULL, WNOHANG))
            errx(1, "logs: ended early");
        kill(entrant->logs, SIGTERM);
        process_wait(entrant->logs);
    }
    load_close(entrant->load);
    bridge_stop(&entrant->bridge);
    free(entrant->pids.at);
}

static double entrant_sum(const struct entrant *entrant, double (*measure)(pid_t))
{
    return entrant->pids.count ? pids_sum(&entrant->pids, measure) : NAN;
}

static void entrant_time(const struct entrant *entrant, double seconds,
                         double history[][ROUNDS_MAX], int round)
{
    static struct tally tally;
    alarm(WATCHDOG_SECONDS + (unsigned)seconds);
    if (!entrant->is_cold)
        entrant->play(entrant, WARM_UP_SECONDS, &tally);
    tally.calls = 0;
    double cpu = entrant_sum(entrant, process_cpu), start = clock_seconds();
    entrant->play(entrant, seconds, &tally);
    double calls = (double)tally.calls;
    history[METRIC_RATE][round] = calls / (clock_seconds() - start);
    history[METRIC_CPU][round] = 1e6 * (entrant_sum(entrant, process_cpu) - cpu) / calls;
    size_t samples = MIN(tally.calls, SAMPLE_COUNT);
    history[METRIC_P50][round] = 1e6 * values_quantile(tally.samples, samples, 0.5);
    history[METRIC_P99][round] = 1e6 * tally.samples[samples * 99 / 100];
    if (round == settings.rounds - 1)
        history[METRIC_PSS][0] = entrant_sum(entrant, process_pss);
}

void race_run(struct entrant *entrants, int count)
{
    double(*history)[METRIC_COUNT][ROUNDS_MAX] = memory_take((size_t)count, sizeof *history);
    bool is_cold = false;
    for (int i = 0; i < count; i++)
        is_cold |= entrants[i].is_cold;
    for (int round = 0; round < settings.rounds; round++) {
        if (is_cold)
            clock_sleep(COOLING_SECONDS);
        for (int turn = 0; turn < count; turn++) {
            int i = (round + turn) % count;
            if (entrants[i].play)
                entrant_time(&entrants[i], is_cold ? 0 : settings.seconds, history[i], round);
        }
    }
    for (int i = 0; i < count; i++) {
        for (int metric = 0; metric < METRIC_COUNT; metric++) {
            size_t rounds = metric == METRIC_PSS ? 1 : (size_t)settings.rounds;
            double median = values_quantile(history[i][metric], rounds, 0.5);
            entrants[i].score[metric] = entrants[i].play ? median : NAN;
        }
    }
    free(history);
}
