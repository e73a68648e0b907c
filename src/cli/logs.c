/*
 * `logs`: the log files and the daemons' records of calls, merged. To follow, it stays connected to
 * each daemon, and looks at the runtime directories now and then for new ones.
 */
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/commands.h"
#include "cli/daemons.h"
#include "cli/logs_file.h"
#include "control/address.h"
#include "control/survey.h"
#include "os/directories.h"
#include "os/inspect.h"
#include "os/log.h"
#include "os/notes.h"
#include "os/stamp.h"
#include "wire/member.h"

enum {
    LOOK_MS = 250,
    TARGET_BYTES = 4 * 1024 * 1024, /* of each log: more than it and its older file hold */
    OVERVIEW_BYTES = 16 * 1024,
};

static struct {
    const struct invocation *invocation;
    bool has_target, follows;
    struct survey survey;
    json_t *asked;  /* the report of each path of the survey, with its `origin` */
    json_t *known;  /* the daemons, by pid, and the files that have been dealt with */
    char *own_path; /* the target's, which may be outside the runtime directories */
    int64_t since;  /* when the history was read; 0 until then */
    bool is_gathering, has_found;
    struct timer print;
} self;

static struct error daemon_key(const json_t *report)
{
    struct error key;

    error_format(&key, "%lld %s", member_number(report, "pid"), member_string(report, "name"));
    return key;
}

/* Shows a log, given a daemon's answer or its note. */
static void log_gather(const json_t *place, const json_t *origin)
{
    const char *journal = member_string(place, "journal");
    const json_t *end = json_object_get(place, "file_bytes");
    struct log_part part = {
        .path = member_string(place, "file"),
        .end = end ? (off_t)json_integer_value(end) : -1,
        .most = self.has_target ? TARGET_BYTES : OVERVIEW_BYTES,
        .since = self.since ? GREATER(self.since, member_number(place, "started_at")) : 0,
        .calls_since = member_number(place, "calls_since"),
    };

    if (*journal)
        records_add_note(origin, "its whole log is in the journal: %s", journal);
    self.has_found |= *journal || (*part.path && (set_add(self.known, part.path) || self.since) &&
                                   log_part_read(part, origin));
}

static void logs_on_print(void *context)
{
    (void)context;
    records_print(self.invocation->options.json);
    if (ferror(stdout) && errno == EPIPE) {
        signal(SIGPIPE, SIG_DFL);
        raise(SIGPIPE);
    }
}

static void logs_on_heard(struct survey *survey, size_t index, const struct message *message)
{
    json_t *report = json_array_get(self.asked, index);
    const json_t *origin = json_object_get(report, "origin");
    struct text method = message ? message_field(message, FIELD_METHOD) : TEXT("");
    struct text params = message ? message_field(message, FIELD_PARAMS) : TEXT("");

    (void)survey;
    if (!message) {
        if (!member_is_true(report, "has_ended"))
            records_add_new(origin, RECORD_LOST, clock_wall(), json_object());
        json_object_del(self.known, daemon_key(report).text);
        json_array_set_new(self.asked, index, json_null());
    } else if (message->kind != MESSAGE_NOTIFICATION) {
        records_add_note(origin, "a message is left out, since it %s",
                         fault_describe(message->fault));
    } else if (text_equal(method, TEXT("\"call\""))) {
        records_add(origin, RECORD_CALL, params);
    } else if (text_equal(method, TEXT("\"message\""))) {
        records_add(origin, RECORD_MESSAGE, params);
    } else if (text_equal(method, TEXT("\"log\""))) {
        records_add(origin, RECORD_LOG, params);
    } else if (text_equal(method, TEXT("\"lost\""))) {
        records_add_new(origin, RECORD_LOST, clock_wall(), value_load(params, 0, NULL));
    } else if (text_equal(method, TEXT("\"end\""))) {
        json_object_set_new(report, "has_ended", json_true());
    }
    if (!self.is_gathering && !self.print.armed)
        timer_start(&self.print, 0);
}

/* A daemon that does not know the method still says in its report where it logs. */
static json_t *place_of_report(const json_t *report)
{
    if (!member_is(report, "log", "journal"))
        return json_pack("{s:s}", "file", member_string(report, "log"));
    char *command = inspect_journal_command((pid_t)member_number(report, "pid"));
    json_t *place = json_pack("{s:o}", "journal", value_of_string(command));
    free(command);
    return place;
}

static void logs_on_answer(struct survey *survey, size_t index, const struct query *query)
{
    const json_t *report = json_array_get(self.asked, index);
    const json_t *origin = json_object_get(report, "origin");
    json_t *place = query->result ? json_incref(query->result) : place_of_report(report);

    (void)survey;
    self.has_found = true;
    log_gather(place, origin);
    json_decref(place);
    if (!query->result && query->state == DAEMON_RUNNING)
        records_add_note(origin, "mcp-sockd %s keeps no record of calls, and cannot be followed",
                         member_string(report, "version"));
    else if (!query->result && query->state != DAEMON_ABSENT)
        records_add_note(origin, "%s", query->error.text);
    else if (self.has_target && member_is_true(report, "in_connect"))
        records_add_note(origin, "the server is not shared, so its stderr goes to its host");
}

static void daemon_add(json_t *report)
{
    if (json_object_get(report, "problem")) {
        if (!member_is(report, "state", "absent") &&
            (self.has_target || !member_is(report, "state", "no-daemon")))
            records_add_note(origin_of(report), "%s", member_string(report, "problem"));
    } else if (set_add(self.known, daemon_key(report).text)) {
        json_object_set(report, "origin", origin_of(report));
        json_array_append(self.asked, report);
        words_add(&self.survey.paths, member_string(report, "path"));
    }
}

/* Asks the daemons that the target means, but for those that are followed already. */
static void daemons_ask(void)
{
    json_t *reports = daemons_gather(self.invocation, false);

    if (!self.own_path && member_is_true(json_array_get(reports, 0), "is_target"))
        self.own_path = mem_string(member_string(json_array_get(reports, 0), "path"));
    json_t *selected = daemons_filter(reports, self.invocation);
    for (size_t i = 0; i < json_array_size(selected); i++)
        daemon_add(json_array_get(selected, i));
    json_decref(selected);
    self.is_gathering = true;
    survey_run(&self.survey);
    self.is_gathering = false;
}

/* A log that is named after the target is found even without its note. */
static void stopped_logs_gather(void)
{
    const char *name = self.invocation->name;
    json_t *selected = daemons_filter(notes_read(NOTE_LOG), self.invocation);
    char *path = name && !self.invocation->options.config ? state_path(name, ".log") : NULL;

    if (path && !json_array_size(selected))
        json_array_append_new(selected, json_pack("{s:o, s:o}", "name", value_of_string(name),
                                                  "file", value_of_string(path)));
    for (size_t i = 0; i < json_array_size(selected); i++) {
        const json_t *note = json_array_get(selected, i);

        if (json_object_get(note, "journal") || access(member_string(note, "file"), F_OK) == 0)
            log_gather(note, origin_of(note));
    }
    free(path);
    json_decref(selected);
}

/* Changes when a control socket comes, goes or is replaced. */
static struct digest sockets_digest(void)
{
    struct words paths = {0};
    struct digester digester;

    if (!self.invocation->options.path)
        paths = address_list();
    if (self.own_path)
        words_add(&paths, self.own_path);
    digest_start(&digester);
    for (size_t i = 0; i < paths.count; i++) {
        char *control = mem_format("%s" CONTROL_SUFFIX, paths.items[i]);
        struct stat info = {0};

        stat(control, &info);
        digest_add_string(&digester, control);
        stamp_add_file(&digester, &info);
        free(control);
    }
    words_clear(&paths);
    return digest_finish(&digester);
}

static void logs_on_look(void *context)
{
    (void)context;
    loop_exit();
}

/* A daemon's end counts as a change too, since its successor's socket may look the same. */
static void logs_follow(void)
{
    struct timer look = {.call = logs_on_look};
    struct digest seen = {0};
    size_t known = 0;

    while (!ferror(stdout)) {
        timer_start(&look, LOOK_MS);
        loop_run();
        struct digest now = sockets_digest();
        if (digest_equal(now, seen) && known == json_object_size(self.known))
            continue;
        seen = now;
        daemons_ask();
        known = json_object_size(self.known);
        logs_on_print(NULL);
    }
}

static void target_explain_absence(void)
{
    const struct invocation *invocation = self.invocation;

    if (!self.has_target)
        log_info("no daemon is running, and none has left a log");
    else
        log_error("no daemon is running %s %s, and none has left a log%s",
                  invocation->name ? "by the name" : "on",
                  invocation->name ? invocation->name : invocation->options.path,
                  self.follows ? "; waiting for one" : "");
}

int command_logs(const struct invocation *invocation)
{
    const struct options *options = &invocation->options;

    if (!loop_open(false))
        return EXIT_FAILURE;
    self.invocation = invocation;
    self.has_target = invocation->name || options->path;
    self.follows = options->follow || options->messages;
    self.asked = json_array();
    self.known = json_object();
    self.print.call = logs_on_print;
    self.survey = (struct survey){
        .method = "logs",
        .params = json_pack("{s:b, s:b}", "follow", self.follows, "messages", options->messages),
        .each = logs_on_answer,
        .heard = logs_on_heard,
    };
    int64_t started_at = clock_wall();
    daemons_ask();
    stopped_logs_gather();
    self.since = started_at;
    logs_on_print(NULL);
    if (!self.has_found)
        target_explain_absence();
    if (self.follows)
        logs_follow();
    timer_stop(&self.print);
    records_print(options->json);
    survey_clear(&self.survey);
    loop_close();
    records_clear();
    json_decref(self.asked);
    json_decref(self.known);
    free(self.own_path);
    return self.has_found || !self.has_target ? EXIT_SUCCESS : EXIT_FAILURE;
}
