/* Prints results as they come, in columns that also line up on a terminal. */
#include "report.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "settings.h"

#define TOLERANCE 0.05

struct cell {
    char text[48];
};

/* Three significant digits, or all those before the point. */
static struct cell cell_number(double value)
{
    struct cell cell = {"-"};
    if (!isnan(value))
        snprintf(cell.text, sizeof cell.text, fabs(value) < 100 ? "%.3g" : "%.0f", value);
    return cell;
}

static struct cell cell_verdict(double value, double target, bool at_least)
{
    struct cell cell = {"-"};
    if (!isnan(value) && !isnan(target))
        snprintf(cell.text, sizeof cell.text, "%s %.20s %s",
                 at_least ? ">=" : "<=", cell_number(target).text,
                 (at_least ? value >= target : value <= target) ? "met" : "MISSED");
    return cell;
}

/* The figure of the earlier mcp-sockd, marked if the present one is too far behind it. */
static struct cell cell_base(double value, double base, bool at_least)
{
    struct cell cell;
    double loss = at_least ? base - value : value - base;
    snprintf(cell.text, sizeof cell.text, "%.20s%s", cell_number(base).text,
             loss > TOLERANCE * fabs(base) ? " WORSE" : "");
    return cell;
}

static struct cell cell_pair(double own, double peer)
{
    struct cell cell;
    snprintf(cell.text, sizeof cell.text, "%.20s / %.20s", cell_number(own).text,
             cell_number(peer).text);
    return cell;
}

static double row_target(const struct row *row, enum side side)
{
    return row->targets[MIN(side, SIDE_CONNECT)];
}

void report_preamble(void)
{
    char line[256], model[128] = "unnamed CPU";
    FILE *cpuinfo = fopen("/proc/cpuinfo", "re");
    while (cpuinfo && fgets(line, sizeof line, cpuinfo))
        sscanf(line, "model name : %127[^\n]", model);
    if (cpuinfo)
        fclose(cpuinfo);
    struct utsname system;
    uname(&system);
    printf("%s, %ld cores, %s %s, %s. Medians of %d rounds of %g s.\n", model,
           sysconf(_SC_NPROCESSORS_ONLN), system.sysname, system.release, system.machine,
           settings.rounds, settings.seconds);
}

#define RATES_LINE                                                                                 \
    "| %-25s | %-11s | %17s | %6s | %-13s | %-12s | %15s | %15s | %15s | %9s | %-13s | %15s |\n"
#define FIGURE_START "| %-25s | %-11s | %-13s | %-12s | %8s "

void report_heading(const struct row *row)
{
    static enum {
        TABLE_NONE,
        TABLE_RATES,
        TABLE_FIGURES
    } table;
    bool has_figures = row->method || settings.brief;
    if (table == (has_figures ? TABLE_FIGURES : TABLE_RATES))
        return;
    table = has_figures ? TABLE_FIGURES : TABLE_RATES;
    if (has_figures) {
        printf("\n" FIGURE_START "| from |\n|---|---|---|---|---|---|\n", "figure", "interface",
               "target", "earlier", "measured");
        return;
    }
    printf("\nPairs are mcp-sockd / socat.\n\n" RATES_LINE, "row", "interface", "calls a second",
           "ratio", "target", "earlier", "p50 us", "p99 us", "CPU us a call", "CPU ratio",
           "CPU target", "PSS KiB");
    puts("|---|---|--:|--:|---|---|--:|--:|--:|--:|---|--:|");
}

void report_rates(const struct row *row, enum side side, const double *score, const double *peer,
                  double base)
{
    struct cell pairs[METRIC_COUNT];
    for (int metric = 0; metric < METRIC_COUNT; metric++)
        pairs[metric] = cell_pair(score[metric], peer[metric]);
    double ratio = score[METRIC_RATE] / peer[METRIC_RATE];
    double cpu_ratio = score[METRIC_CPU] / peer[METRIC_CPU];
    /* A process for each client is all that either side has, so there is nothing to gain. */
    bool has_targets = side != SIDE_COMMAND;
    double cpu_target = has_targets && row->cpu_target > 0 ? row->cpu_target : NAN;
    struct cell verdict = cell_verdict(ratio, has_targets ? row_target(row, side) : NAN, true);
    struct cell earlier = cell_base(ratio, base / peer[METRIC_RATE], true);
    if (settings.brief) {
        printf(FIGURE_START "× socat's rate | %s calls a second |\n", row->name, sides[side].name,
               verdict.text, earlier.text, cell_number(ratio).text, pairs[METRIC_RATE].text);
        return;
    }
    printf(RATES_LINE, row->name, sides[side].name, pairs[METRIC_RATE].text,
           cell_number(ratio).text, verdict.text, earlier.text, pairs[METRIC_P50].text,
           pairs[METRIC_P99].text, pairs[METRIC_CPU].text, cell_number(cpu_ratio).text,
           cell_verdict(cpu_ratio, cpu_target, false).text, pairs[METRIC_PSS].text);
}

void report_figure(const struct row *row, enum side side, double value, const char *format, ...)
{
    static double values[2][ROUNDS_MAX];
    static size_t counts[2];
    bool is_base = settings.program == settings.base;
    values[is_base][counts[is_base]++] = value;
    if (counts[false] < (size_t)settings.repeats)
        return;
    double base = counts[true] ? values_quantile(values[true], counts[true], 0.5) : NAN;
    value = values_quantile(values[false], counts[false], 0.5);
    counts[false] = counts[true] = 0;
    bool at_least = row->method->at_least;
    printf(FIGURE_START "%s | ", row->name, sides[side].name,
           cell_verdict(value, row_target(row, side), at_least).text,
           cell_base(value, base, at_least).text, cell_number(value).text, row->method->unit);
    va_list arguments;
    va_start(arguments, format);
    vprintf(format, arguments);
    va_end(arguments);
    puts(" |");
}
