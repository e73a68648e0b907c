#include "cli/status_print.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "cli/daemons.h"
#include "cli/status_table.h"
#include "config/description.h"

enum {
    PROJECT_WIDTH = 32, /* in a remark */
    DETAILS_SHOWN = 4,
    MANY_COPIES = 5,
};

static struct cell name_cell(const json_t *report)
{
    char *name = daemon_name(report);
    struct cell shown = cell("%s", name);

    free(name);
    return shown;
}

static bool servers_have(const json_t *report, const char *flag)
{
    const json_t *servers = json_object_get(report, "servers");

    for (size_t i = 0; i < json_array_size(servers); i++)
        if (member_is_true(json_array_get(servers, i), flag))
            return true;
    return false;
}

/* The states of a daemon that answers. A row has the last of those that its daemons are in. */
enum health {
    HEALTH_IDLE,
    HEALTH_FAILED,
    HEALTH_STARTING,
    HEALTH_RUNNING,
    HEALTH_OUTDATED,
    HEALTH_HUNG,
};

static enum health report_health(const json_t *report)
{
    const json_t *servers = json_object_get(report, "servers");

    if (servers_have(report, "hung"))
        return HEALTH_HUNG;
    if (member_is_true(report, "has_failed"))
        return HEALTH_FAILED;
    if (servers_have(report, "out_of_date") || member_is_true(report, "entry_changed") ||
        member_is_true(report, "outdated"))
        return HEALTH_OUTDATED;
    for (size_t i = 0; i < json_array_size(servers); i++)
        if (!member_is(json_array_get(servers, i), "state", "starting"))
            return HEALTH_RUNNING;
    return json_array_size(servers) ? HEALTH_STARTING : HEALTH_IDLE;
}

/* The rows' names sort as they are to be shown. */
static void rows_add(json_t *rows, const json_t *report)
{
    const json_t *clients = json_object_get(report, "clients");
    const char *command = member_string(json_object_get(report, "description"), "command");
    struct cell label = name_cell(report);
    char *name = mem_format("%s\t%s\t%s\t%s", label.text, member_string(report, "directory"),
                            member_string(report, "state"),
                            *command ? command : member_string(report, "path"));
    json_t *row = rows_open(rows, name);

    free(name);
    json_object_set_new(row, "label", json_string(label.text));
    json_object_set(row, "directory", json_object_get(report, "directory"));
    json_object_set(row, "state", json_object_get(report, "state"));
    row_add(row, "processes", (long long)json_array_size(json_object_get(report, "servers")));
    row_add(row, "bytes", member_number(report, "total_bytes"));
    row_add(row, "health", GREATER(report_health(report) - member_number(row, "health"), 0));
    for (size_t i = 0; i < json_array_size(clients); i++) {
        struct cell host = cell_of_host(member_string(json_array_get(clients, i), "name"));

        row_add(rows_open(member_open(row, "hosts"), host.text), "count", 1);
    }
}

/* Puts what has been summed into words. The host with the most connections comes first. */
static void row_finish(json_t *row)
{
    static const char *const healths[] = {"idle",    "failed",   "starting",
                                          "running", "outdated", "hung"};
    json_t *hosts = rows_sort(json_incref(json_object_get(row, "hosts")), "count");
    struct cell list = {""};

    for (size_t i = 0; i < json_array_size(hosts); i++)
        list = cell("%s%s%lld %s", list.text, i ? ", " : "",
                    member_number(json_array_get(hosts, i), "count"),
                    member_string(json_array_get(hosts, i), "name"));
    json_object_set_new(row, "hosts", json_string(list.text));
    json_decref(hosts);
    if (member_is(row, "state", "running"))
        json_object_set_new(row, "state", json_string(healths[member_number(row, "health")]));
    else if (!member_number(row, "bytes"))
        json_object_del(row, "processes");
}

void status_print_rows(const json_t *reports)
{
    static const struct column columns[] = {
        {"NAME", "label", COLUMN_TEXT, 40},
        {"PROJECT", "directory", COLUMN_PATH, 12},
        {"HOSTS", "hosts", COLUMN_LIST, 18},
        {"PROCS", "processes", COLUMN_NUMBER, 0},
        {"MEMORY", "bytes", COLUMN_SIZE, 0},
        {"STATE", "state", COLUMN_STATE, 0},
        {0},
    };
    json_t *rows = json_object();

    for (size_t i = 0; i < json_array_size(reports); i++)
        rows_add(rows, json_array_get(reports, i));
    rows = rows_sort(rows, NULL);
    for (size_t i = 0; i < json_array_size(rows); i++)
        row_finish(json_array_get(rows, i));
    table_print(columns, rows);
    json_decref(rows);
}

static void remark_print(const char *remark, json_t *details, size_t most)
{
    size_t count = 0;
    const char *detail;
    const json_t *unused;

    print_wrapped(COLOUR_YELLOW, remark);
    json_object_foreach (details, detail, unused)
        if (count++ < most)
            print_wrapped(COLOUR_NONE, detail);
    if (count > most)
        printf("  and in %zu more, which status shows for that name\n", count - most);
}

/* Two daemons that name each other make the same remark. */
static void remarks_add_closest(json_t *remarks, const json_t *report, bool in_full)
{
    const json_t *closest = json_object_get(report, "closest");
    const char *directory = member_string(report, "directory");
    bool is_here = strcmp(directory, member_string(closest, "directory")) == 0;
    const char *ours = member_string(report, "name");
    const char *theirs = member_string(closest, "name");
    int order = strcmp(ours, theirs);

    if (!closest || !(is_here || in_full))
        return;
    char *differences = description_explain(json_object_get(closest, "differs_in"));
    char *detail = mem_format("  %s", *differences ? differences : "their sockets only");
    struct cell subject = order < 0   ? cell("%s and %s", ours, theirs)
                          : order > 0 ? cell("%s and %s", theirs, ours)
                                      : cell("Daemons of %s", ours);
    if (is_here)
        subject = cell("%s in %s", subject.text,
                       path_cut(cell_of_path(directory).text, PROJECT_WIDTH).text);
    set_add(
        member_open(remarks, cell("%s run the same command, but differ in:", subject.text).text),
        detail);
    free(detail);
    free(differences);
}

static void remarks_add_states(json_t *remarks, const json_t *report)
{
    const struct {
        bool applies;
        const char *text;
    } states[] = {
        {member_is_true(report, "has_failed"), "crashed or could not start; see its logs."},
        {servers_have(report, "hung"), "has a server that is hung: it does not answer."},
        {servers_have(report, "out_of_date"),
         "has a server that is out of date: its file has changed since it started."},
        {member_is_true(report, "entry_changed"),
         "is outdated: its entry has changed; restart it to use the new one."},
        {member_is_true(report, "outdated"),
         member_is_true(report, "in_connect")
             ? "is older than the installed mcp-sockd, until its host starts again."
             : "is older than the installed mcp-sockd; stop it to run the new one."},
    };

    for (size_t i = 0; i < COUNT(states); i++)
        if (states[i].applies)
            member_open(remarks, cell("%s %s", name_cell(report).text, states[i].text).text);
}

/* Only the user can know that a server may be shared, so this says where that would pay. */
static void remarks_add_copies(json_t *remarks, const json_t *reports)
{
    json_t *copies = json_object();
    const char *name;
    const json_t *count;

    for (size_t i = 0; i < json_array_size(reports); i++) {
        const json_t *report = json_array_get(reports, i);

        if (member_is_true(report, "in_connect"))
            row_add(copies, name_cell(report).text,
                    (long long)json_array_size(json_object_get(report, "servers")));
    }
    json_object_foreach (copies, name, count)
        if (json_integer_value(count) >= MANY_COPIES)
            set_add(
                member_open(
                    remarks,
                    cell("%s runs %lld times, unshared.", name, member_number(copies, name)).text),
                "  If it keeps nothing of one window's, run: mcp-sockd setup NAME --shared");
    json_decref(copies);
}

void status_print_remarks(const json_t *reports, bool in_full)
{
    json_t *remarks = json_object(); /* each once, with the set of its details */
    const char *remark;
    json_t *details;

    for (size_t i = 0; i < json_array_size(reports); i++) {
        remarks_add_states(remarks, json_array_get(reports, i));
        remarks_add_closest(remarks, json_array_get(reports, i), in_full);
    }
    remarks_add_copies(remarks, reports);
    if (json_object_size(remarks))
        putchar('\n');
    json_object_foreach (remarks, remark, details)
        remark_print(remark, details, in_full ? SIZE_MAX : DETAILS_SHOWN);
    json_decref(remarks);
}

static struct cell count_cell(size_t count, const char *one, const char *many)
{
    return cell("%zu %s", count, count == 1 ? one : many);
}

struct totals {
    json_t *windows;
    size_t connections, processes;
    long long bytes, direct_bytes;
    bool is_partial;
};

static void totals_add(struct totals *totals, const json_t *report)
{
    const json_t *clients = json_object_get(report, "clients");

    totals->connections += json_array_size(clients);
    totals->processes += json_array_size(json_object_get(report, "servers"));
    totals->bytes += member_number(report, "total_bytes");
    totals->direct_bytes += member_number(report, "direct_bytes");
    totals->is_partial |= member_is_true(report, "direct_is_partial");
    for (size_t i = 0; i < json_array_size(clients); i++) {
        long long window = member_number(json_array_get(clients, i), "window");

        if (window)
            set_add(totals->windows, cell("%lld", window).text);
    }
}

/* Each step of `brevity` shortens some words. What the system does not tell is left out. */
static struct cell totals_cell(const struct totals *totals, int brevity)
{
    static const char *const estimates[][2] = {{"about ", "~"}, {"over ", ">"}};
    size_t windows = json_object_size(totals->windows);
    struct cell line = cell(
        "%s%s, %s", windows ? count_cell(windows, "window, ", "windows, ").text : "",
        count_cell(totals->connections, "connection", brevity > 2 ? "conns" : "connections").text,
        count_cell(totals->processes, "process", brevity > 1 ? "procs" : "processes").text);

    if (totals->bytes)
        line = cell("%s, %s", line.text, cell_of_size(totals->bytes).text);
    if (totals->direct_bytes)
        line = cell("%s (%s%s without mcp-sockd)", line.text,
                    estimates[totals->is_partial][brevity > 0],
                    cell_of_size(totals->direct_bytes).text);
    return line;
}

void status_print_totals(const json_t *reports)
{
    struct totals totals = {.windows = json_object()};
    int brevity = 0;

    for (size_t i = 0; i < json_array_size(reports); i++)
        totals_add(&totals, json_array_get(reports, i));
    while (brevity < 3 && strlen(totals_cell(&totals, brevity).text) > screen_width())
        brevity++;
    putchar('\n');
    print_wrapped(COLOUR_BOLD, totals_cell(&totals, brevity).text);
    json_decref(totals.windows);
}
