/* The benchmark's command line: chooses rows and interfaces, and runs them. See README.md. */
#include <err.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

#include "report.h"
#include "sandbox.h"
#include "settings.h"

struct settings settings = {.rounds = 11, .repeats = 1, .seconds = 0.1};

static _Noreturn void usage(void)
{
    fputs("usage: bench [options] [ROW...]\n"
          "  ROW         rows whose names contain this (default: all)\n"
          "  -i WORD     the interface of this name, or those that contain it; repeatable:\n"
          "              own, shared, connect, connect-own, command\n"
          "  -r ROUNDS   rounds for each side (default 11, at most 99)\n"
          "  -n TIMES    measure each figure other than a rate so often (default 1, at most 99)\n"
          "  -t SECONDS  length of a round (default 0.1)\n"
          "  -a          alone: leave socat out of the rates, for profiling\n"
          "  -q          only the rows that README.md shows, in one table\n"
          "  -l          list the rows\n"
          "  -c          check the replies of each load, cut down, and time nothing\n"
          "  -p FILE     mcp-sockd (default: the one built with this program)\n"
          "  -b FILE     an earlier mcp-sockd, to run beside it\n"
          "  -f FILE     server-filesystem's script; without it, its rows are skipped\n"
          "  -x FILE     mcp-proxy's script; without it, its rows are skipped\n",
          stderr);
    exit(2);
}

static const char *path_resolve(const char *path)
{
    char *resolved = realpath(path, NULL);
    if (!resolved)
        err(1, "%s", path);
    return resolved;
}

static const char *path_beside_program(const char *name)
{
    char path[PATH_MAX];
    if (!realpath("/proc/self/exe", path))
        err(1, "/proc/self/exe");
    char *base = strrchr(path, '/') + 1;
    snprintf(base, (size_t)(path + sizeof path - base), "%s", name);
    return path_resolve(path);
}

static unsigned interfaces_match(const char *word)
{
    unsigned matches = 0;
    for (enum side side = 0; side < INTERFACE_COUNT; side++) {
        if (!strcmp(sides[side].name, word))
            return 1U << side;
        if (strstr(sides[side].name, word))
            matches |= 1U << side;
    }
    if (!matches)
        usage();
    return matches;
}

/* Fills in the settings, and returns the chosen interfaces. */
static unsigned options_parse(int argc, char **argv, bool *list)
{
    unsigned interfaces = 0;
    for (int option; (option = getopt(argc, argv, "hi:r:n:t:aqlcp:b:f:x:")) != -1;) {
        if (option == 'i')
            interfaces |= interfaces_match(optarg);
        else if (option == 'r')
            settings.rounds = (int)strtol(optarg, NULL, 10);
        else if (option == 'n')
            settings.repeats = (int)strtol(optarg, NULL, 10);
        else if (option == 't')
            settings.seconds = strtod(optarg, NULL);
        else if (option == 'a')
            settings.alone = true;
        else if (option == 'q')
            settings.brief = true;
        else if (option == 'b')
            settings.base = path_resolve(optarg);
        else if (option == 'l')
            *list = true;
        else if (option == 'c')
            settings.check = settings.alone = true;
        else if (option == 'p')
            settings.program = path_resolve(optarg);
        else if (option == 'f')
            settings.filesystem = path_resolve(optarg);
        else if (option == 'x')
            settings.proxy = path_resolve(optarg);
        else
            usage();
    }
    if (MIN(settings.rounds, settings.repeats) < 1 ||
        MAX(settings.rounds, settings.repeats) > ROUNDS_MAX || !(settings.seconds > 0))
        usage();
    if (!settings.program)
        settings.program = path_beside_program("../mcp-sockd");
    settings.copier = path_beside_program("copier");
    settings.server = path_beside_program("bench-server");
    settings.counter = path_beside_program("counter.so");
    return interfaces ? interfaces : EVERY;
}

static bool row_matches(const struct row *row, char *const *words)
{
    for (char *const *word = words; *word; word++)
        if (strstr(row->name, *word))
            return true;
    return !*words;
}

static bool row_can_run(const struct row *row)
{
    bool lacking = (row->need == NEED_FILESYSTEM && !settings.filesystem) ||
                   (row->need == NEED_PROXY && !settings.proxy);
    if (settings.check)
        return !lacking && !row->method;
    if (lacking)
        warnx("%s skipped: it needs %s", row->name,
              row->need == NEED_PROXY ? "mcp-proxy (PROXY=1, or -x)"
                                      : "server-filesystem (npm ci in tests/interop, or -f)");
    return !lacking;
}

static void descriptors_raise_limit(void)
{
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
}

int main(int argc, char **argv)
{
    bool list = false;
    unsigned interfaces = options_parse(argc, argv, &list);
    descriptors_raise_limit();
    setvbuf(stdout, NULL, _IOLBF, 0);
    int ran = 0, failed = 0;
    for (const struct row *row = plan; row->name; row++) {
        unsigned chosen = interfaces & (settings.brief ? row->brief : row->interfaces);
        if (!chosen || !row_matches(row, argv + optind))
            continue;
        if (list) {
            puts(row->name);
        } else if (row_can_run(row)) {
            if (!settings.check && !ran)
                report_preamble();
            if (!settings.check)
                report_heading(row);
            ran++;
            failed += !sandbox_run(row, chosen);
        }
    }
    if (!ran && !list)
        errx(2, "no row to run; -l lists them");
    if (settings.check)
        printf("bench: %d loads checked, %d failed\n", ran, failed);
    return failed ? 1 : 0;
}
