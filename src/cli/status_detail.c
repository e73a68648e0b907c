#include "cli/status_detail.h"

#include <string.h>

#include "cli/status_table.h"

static const char *server_state(const json_t *server)
{
    if (member_is_true(server, "hung"))
        return "hung";
    return member_is_true(server, "out_of_date") ? "outdated" : member_string(server, "state");
}

/* Says why it does not share with the daemon's first server, if it is not that one. */
static void server_explain(const json_t *server)
{
    const json_t *names = json_object_get(server, "differs_in");
    struct cell list = {""};

    for (size_t i = 0; i < json_array_size(names); i++)
        if (json_is_string(json_array_get(names, i)))
            list = cell("%s%s%s", list.text, i ? ", " : "",
                        json_string_value(json_array_get(names, i)));
    if (*list.text)
        print_wrapped(COLOUR_YELLOW, cell("Server %lld differs from the first in: %s",
                                          member_number(server, "pid"), list.text)
                                         .text);
}

static void servers_print(const json_t *servers)
{
    static const struct column columns[] = {
        {"SERVER", "pid", COLUMN_NUMBER, 0},
        {"STATE", "shown_state", COLUMN_STATE, 0},
        {"PROTOCOL", "protocol", COLUMN_WORD, 0},
        {"CLIENTS", "clients", COLUMN_NUMBER, 0},
        {"IN FLIGHT", "in_flight", COLUMN_NUMBER, 0},
        {"OLDEST", "oldest_request_ms", COLUMN_TIME, 0},
        {"MEMORY", "memory_bytes", COLUMN_SIZE, 0},
        {"UP", "uptime_ms", COLUMN_TIME, 0},
        {0},
    };

    for (size_t i = 0; i < json_array_size(servers); i++)
        json_object_set_new(json_array_get(servers, i), "shown_state",
                            json_string(server_state(json_array_get(servers, i))));
    putchar('\n');
    table_print(columns, servers);
    for (size_t i = 0; i < json_array_size(servers); i++)
        server_explain(json_array_get(servers, i));
}

static void clients_print(const json_t *clients)
{
    static const struct column columns[] = {
        {"CLIENT", "id", COLUMN_NUMBER, 0},
        {"HOST", "name", COLUMN_TEXT, 0},
        {"WINDOW", "window", COLUMN_NUMBER, 0},
        {"PID", "pid", COLUMN_NUMBER, 0},
        {"UID", "uid", COLUMN_NUMBER, 0},
        {"SERVER", "server", COLUMN_NUMBER, 0},
        {"IN FLIGHT", "in_flight", COLUMN_NUMBER, 0},
        {"QUEUED", "queued", COLUMN_NUMBER, 0},
        {0},
    };

    putchar('\n');
    table_print(columns, clients);
}

/* Only those that have counted anything. */
static struct cell counters_cell(json_t *counters)
{
    struct cell list = {""};
    const char *key;
    const json_t *value;

    json_object_foreach (counters, key, value)
        if (json_integer_value(value))
            list = cell("%s%s%s %lld", list.text, *list.text ? ", " : "", key,
                        (long long)json_integer_value(value));
    return list;
}

/* A path is not cut, since it is there to be copied. */
static void path_print(const char *label, const char *path)
{
    if (*path)
        print_line(stdout, "%-10s %s", label, *path == '/' ? cell_of_path(path).text : path);
}

static void daemon_print(const json_t *report)
{
    bool is_connect = member_is_true(report, "in_connect");
    const char *sharing = member_string(report, "sharing");
    struct cell counters = counters_cell(json_object_get(report, "counters"));

    putchar('\n');
    print_wrapped(COLOUR_BOLD,
                  cell("%-10s pid %lld, %s, up %s, mcp-sockd %s", is_connect ? "connect" : "daemon",
                       member_number(report, "pid"), strcmp(sharing, "none") ? sharing : "unshared",
                       cell_of_time(member_number(report, "uptime_ms")).text,
                       member_string(report, "version"))
                      .text);
    if (*member_string(report, "server_name"))
        print_wrapped(COLOUR_NONE,
                      cell("%-10s %s", "server", member_string(report, "server_name")).text);
    path_print("directory", member_string(report, "directory"));
    path_print("path", is_connect ? "" : member_string(report, "path"));
    path_print("config", member_string(report, "config"));
    path_print("log", member_string(report, "log"));
    if (*counters.text)
        print_wrapped(COLOUR_NONE, cell("%-10s %s", "counters", counters.text).text);
    if (json_array_size(json_object_get(report, "servers")))
        servers_print(json_object_get(report, "servers"));
    if (json_array_size(json_object_get(report, "clients")))
        clients_print(json_object_get(report, "clients"));
}

/* Adds what its row shows of its one client, and of its server; as a rule it has at most one. */
static json_t *connect_make_row(json_t *report)
{
    const json_t *client = json_array_get(json_object_get(report, "clients"), 0);
    const json_t *server = json_array_get(json_object_get(report, "servers"), 0);
    const char *vacancy = member_is_true(report, "has_failed") ? "failed" : "idle";

    json_object_set_new(report, "host",
                        json_string(cell_of_host(member_string(client, "name")).text));
    json_object_set(report, "window", json_object_get(client, "window"));
    json_object_set(report, "server", json_object_get(server, "pid"));
    json_object_set_new(report, "shown_state",
                        json_string(server ? server_state(server) : vacancy));
    return report;
}

void status_print_daemons(const json_t *reports)
{
    static const struct column columns[] = {
        {"CONNECT", "pid", COLUMN_NUMBER, 0},      {"PROJECT", "directory", COLUMN_PATH, 0},
        {"HOST", "host", COLUMN_TEXT, 0},          {"WINDOW", "window", COLUMN_NUMBER, 0},
        {"SERVER", "server", COLUMN_NUMBER, 0},    {"STATE", "shown_state", COLUMN_STATE, 0},
        {"MEMORY", "total_bytes", COLUMN_SIZE, 0}, {0},
    };
    json_t *connects = json_array();

    for (size_t i = 0; i < json_array_size(reports); i++) {
        json_t *report = json_array_get(reports, i);

        if (member_is_true(report, "in_connect") && json_array_size(reports) > 1)
            json_array_append(connects, connect_make_row(report));
        else if (!json_object_get(report, "problem"))
            daemon_print(report);
    }
    if (json_array_size(connects)) {
        putchar('\n');
        table_print(columns, connects);
    }
    json_decref(connects);
}

/* The times are put into words here, since the table would show a dash for 0. */
static void tools_add(json_t *rows, const json_t *tool)
{
    json_t *row = rows_open(rows, member_string(tool, "name"));

    row_add(row, "calls", member_number(tool, "calls"));
    row_add(row, "errors", member_number(tool, "errors"));
    row_add(row, "total_ms", member_number(tool, "total_ms"));
    row_add(row, "max_ms",
            GREATER(member_number(tool, "max_ms") - member_number(row, "max_ms"), 0));

    long long mean = member_number(row, "total_ms") / GREATER(member_number(row, "calls"), 1);
    json_object_set_new(row, "mean", json_string(cell_of_time(mean).text));
    json_object_set_new(row, "max", json_string(cell_of_time(member_number(row, "max_ms")).text));
}

void status_print_tools(const json_t *reports)
{
    static const struct column columns[] = {
        {"TOOL", "name", COLUMN_TEXT, 0},       {"CALLS", "calls", COLUMN_NUMBER, 0},
        {"ERRORS", "errors", COLUMN_NUMBER, 0}, {"MEAN", "mean", COLUMN_TIME, 0},
        {"LONGEST", "max", COLUMN_TIME, 0},     {0},
    };
    json_t *rows = json_object();

    for (size_t i = 0; i < json_array_size(reports); i++) {
        const json_t *tools = json_object_get(json_array_get(reports, i), "tools");

        for (size_t k = 0; k < json_array_size(tools); k++)
            tools_add(rows, json_array_get(tools, k));
    }
    rows = rows_sort(rows, "calls");
    if (json_array_size(rows)) {
        putchar('\n');
        table_print(columns, rows);
    }
    json_decref(rows);
}
