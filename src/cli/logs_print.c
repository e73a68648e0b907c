#include "cli/logs_print.h"

#include <stdlib.h>
#include <time.h>
#include <unistd.h>
#include <utlist.h>

#include "cli/daemons.h"
#include "cli/print.h"
#include "os/clock.h"
#include "os/escape.h"
#include "os/file.h"

#define TIME_OPENING "{\"time\":"
#define MESSAGE_KEY ",\"message\":"

enum {
    LABEL_WIDTH_MAX = 24
};

struct record {
    int64_t time;
    const json_t *origin;
    enum record_type type;
    struct record *prev, *next;
    char members[];
};

static struct {
    json_t *origins; /* by name, and then by directory */
    json_t *notes;   /* each is made once */
    struct record *records;
    size_t label_width;
    char day[16];
} self;

/* A name that servers in several directories have gets the directory too. */
static struct cell origin_label(const json_t *origin)
{
    const char *name = member_string(origin, "name");

    if (json_object_size(json_object_get(self.origins, name)) < 2)
        return cell("%s", name);
    return cell("%s@%s", name, file_name(cell_of_path(member_string(origin, "directory")).text));
}

json_t *origin_of(const json_t *report)
{
    char *name = daemon_name(report);
    const char *directory = member_string(report, "directory");
    const char *key;
    const json_t *each;

    if (!self.origins) {
        self.origins = json_object();
        self.notes = json_object();
    }
    json_t *namesakes = member_open(self.origins, name);
    if (!json_object_get(namesakes, directory))
        json_object_set_new(
            namesakes, directory,
            json_pack("{s:o, s:s}", "name", value_of_string(name), "directory", directory));
    json_object_foreach (namesakes, key, each)
        self.label_width = GREATER(self.label_width, text_width(origin_label(each).text));
    self.label_width = LESSER(self.label_width, LABEL_WIDTH_MAX);
    free(name);
    return json_object_get(namesakes, directory);
}

void records_add(const json_t *origin, enum record_type type, struct text members)
{
    if (members.len <= strlen(TIME_OPENING))
        return;
    struct record *record = mem_zeroed(sizeof *record + members.len + 1);
    text_copy(record->members, members);
    record->time = strtoll(record->members + strlen(TIME_OPENING), NULL, 10);
    record->origin = origin;
    record->type = type;
    DL_APPEND(self.records, record);
}

void records_add_new(const json_t *origin, enum record_type type, int64_t time, json_t *members)
{
    json_t *whole = json_pack("{s:I}", "time", (json_int_t)time);

    json_object_update(whole, members);
    char *text = json_dumps(whole, JSON_COMPACT);
    records_add(origin, type, (struct text){text, strlen(text)});
    free(text);
    json_decref(whole);
    json_decref(members);
}

void records_add_note(const json_t *origin, const char *format, ...)
{
    json_t *made = member_open(member_open(self.notes, member_string(origin, "name")),
                               member_string(origin, "directory"));
    va_list args;

    va_start(args, format);
    char *note = mem_vformat(format, args);
    va_end(args);
    if (set_add(made, note))
        records_add_new(origin, RECORD_NOTE, clock_wall(),
                        json_pack("{s:o}", "text", value_of_string(note)));
    free(note);
}

static void print_escaped(enum colour colour, const char *text)
{
    char *safe = escape_copy(text, strlen(text), "");

    print_coloured(colour, safe);
    free(safe);
}

/* A server's own line starts with NAME[PID], and the name has been printed already. */
static void log_print(const json_t *line, const char *name)
{
    const char *text = member_string(line, "text");
    const char *level = member_string(line, "level");
    bool is_error = strcmp(level, "error") == 0;

    if (is_error || strcmp(level, "warning") == 0)
        print_coloured(is_error ? COLOUR_RED : COLOUR_YELLOW, is_error ? "error: " : "warning: ");
    if (strncmp(text, name, strlen(name)) == 0 && text[strlen(name)] == '[')
        text += strlen(name);
    print_escaped(COLOUR_NONE, text);
}

static void call_print(const json_t *call)
{
    const char *host = member_string(call, "host");
    const char *method = member_string(call, "method");
    const char *tool = member_string(call, "tool");
    const char *outcome = member_string(call, "outcome");
    long long response = member_number(call, "response_bytes");

    printf("%s ",
           (*host ? cell_of_host(host) : cell("client %lld", member_number(call, "client"))).text);
    if (strcmp(method, "tools/call") != 0 || !*tool)
        fputs(cell("%s%s", method, *tool ? " " : "").text, stdout);
    print_escaped(COLOUR_BOLD, tool);
    fputs(": ", stdout);
    print_escaped(strcmp(outcome, "ok") == 0          ? COLOUR_GREEN
                  : strcmp(outcome, "cancelled") == 0 ? COLOUR_YELLOW
                                                      : COLOUR_RED,
                  outcome);
    printf(", %s, %s in", cell_of_time(member_number(call, "duration_ms")).text,
           cell_of_size(member_number(call, "request_bytes")).text);
    if (response)
        printf(", %s out", cell_of_size(response).text);
}

/* The message itself keeps its bytes, and so is not parsed. */
static void message_print(char *members)
{
    char *key = strstr(members, MESSAGE_KEY);

    if (!key)
        return;
    *key = '}';
    members[strlen(members) - 1] = '\0';
    json_t *route = json_loadb(members, (size_t)(key + 1 - members), 0, NULL);
    const char *direction = member_string(route, "direction");
    const char *role = strstr(direction, "server") ? "server" : "client";

    print_coloured(COLOUR_FAINT, cell("%s %s %lld: ", direction[0] == 't' ? "to" : "from", role,
                                      member_number(route, role))
                                     .text);
    print_escaped(COLOUR_NONE, key + strlen(MESSAGE_KEY));
    json_decref(route);
}

static void lost_print(const json_t *lost)
{
    long long lines = member_number(lost, "lines");

    print_coloured(COLOUR_YELLOW,
                   lines ? cell("lost %lld lines, which were not read in time", lines).text
                         : "the connection to the daemon broke; its last lines may be lost");
}

/* The day has a line of its own whenever it changes. */
static void stamp_print(const struct record *record)
{
    time_t seconds = (time_t)(record->time / 1000);
    struct cell label = origin_label(record->origin);
    size_t width = text_width(label.text);
    struct tm parts = {0};
    char text[sizeof self.day];

    localtime_r(&seconds, &parts);
    if (strftime(text, sizeof text, "%F\n", &parts) && strcmp(text, self.day) != 0) {
        print_coloured(COLOUR_BOLD, text);
        memcpy(self.day, text, sizeof text);
    }
    strftime(text, sizeof text, "%T", &parts);
    print_coloured(COLOUR_FAINT, text);
    printf(" %s%*s", label.text, (int)(GREATER(self.label_width, width) - width) + 2, "");
}

static void record_print(struct record *record)
{
    json_t *members = record->type == RECORD_MESSAGE ? NULL : json_loads(record->members, 0, NULL);

    stamp_print(record);
    if (record->type == RECORD_MESSAGE)
        message_print(record->members);
    else if (record->type == RECORD_CALL)
        call_print(members);
    else if (record->type == RECORD_LOG)
        log_print(members, member_string(record->origin, "name"));
    else if (record->type == RECORD_LOST)
        lost_print(members);
    else
        print_escaped(COLOUR_FAINT, member_string(members, "text"));
    json_decref(members);
}

static void record_print_json(const struct record *record, bool is_terminal)
{
    static const char *const types[] = {"log", "call", "message", "lost", "note"};

    putchar('{');
    json_dumpf(record->origin, stdout, JSON_COMPACT | JSON_EMBED);
    printf(",\"type\":\"%s\",", types[record->type]);
    if (is_terminal)
        print_escaped(COLOUR_NONE, record->members + 1);
    else
        fputs(record->members + 1, stdout);
}

static int records_compare(const struct record *a, const struct record *b)
{
    return (a->time > b->time) - (a->time < b->time);
}

void records_print(bool as_json)
{
    bool is_terminal = as_json && isatty(STDOUT_FILENO);
    struct record *record;
    struct record *next;

    DL_SORT(self.records, records_compare); /* those of one time keep their order */
    DL_FOREACH_SAFE (self.records, record, next) {
        if (as_json)
            record_print_json(record, is_terminal);
        else
            record_print(record);
        putchar('\n');
        free(record);
    }
    self.records = NULL;
    fflush(stdout);
}

void records_clear(void)
{
    json_decref(self.origins);
    json_decref(self.notes);
}
