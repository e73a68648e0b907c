#include "dialer/search.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "config/description.h"
#include "control/address.h"
#include "control/check.h"
#include "os/directories.h"
#include "os/file.h"
#include "wire/member.h"

enum {
    PAUSE_MS = 10,
    ACTIVATION_PATIENCE_MS = 10000,
    STARTS_MAX = 6, /* a start may lose a race, or the daemon may be stopped at once */
    HANGUPS_MAX = 3,
};

static void search_round(void *context);

static void search_finish(struct search *search, int fd)
{
    search_clear(search);
    search->fd = fd;
    search->done(search);
}

/* Ends the search with an error, which may be made from the text of the refusal so far. */
#define search_refuse(search, ...)                                                                 \
    (error_format(&(search)->refusal.error, __VA_ARGS__), search_finish(search, -1))

/* The refusal's text says what is waited for, in case that takes too long. */
static void search_pause(struct search *search, const char *path, const char *why)
{
    error_format(&search->refusal.error, "the daemon on %s %s", path, why);
    timer_start(&search->pause, PAUSE_MS);
}

static void search_on_timeout(void *context)
{
    struct search *search = context;

    search_refuse(search, "%s, and --start-timeout has run out", search->refusal.error.text);
}

/* NAME.sock is for an entry that is the same for every caller. */
static bool search_may_take_name(const struct search *search)
{
    const struct definition *definition = search->definition;
    char *usual = definition_config_path(&(struct options){0});
    bool is_usual = definition->config && strcmp(definition->config, usual) == 0;

    free(usual);
    return is_usual && check_is_plain(search->invocation) && !definition->uses.variables &&
           !definition->uses.directory && !search->name_is_taken;
}

static char *search_start_path(const struct search *search)
{
    const struct definition *definition = search->definition;

    if (definition->options.path)
        return mem_string(definition->options.path);
    char *address = search_may_take_name(search) ? address_of_name(definition->name)
                                                 : address_of_digest(definition, search->digest);
    char *path = runtime_path(address, "");
    free(address);
    return path;
}

static void search_on_started(struct starter *starter)
{
    search_round(CONTAINER(starter, struct search, starter));
}

static void search_start_daemon(struct search *search)
{
    const char *said = search->starter.said.text;
    char *path = search_start_path(search);

    error_format(&search->refusal.error, "the daemon on %s is starting", path);
    if (search->starts++ == STARTS_MAX ||
        !starter_start(&search->starter, search->invocation, search->definition, path))
        search_refuse(search, "the daemon for %s could not be started: %s", path,
                      *said ? said : "it gave no reason");
    free(path);
}

static void search_compose(struct search *search)
{
    const struct options *options = &search->definition->options;

    search->digest = description_digest(search->definition);
    search->question = check_compose(search->definition, search->invocation,
                                     search->is_resolved ? &search->digest : NULL);
    if (search->may_start && !search->problem && options->single && options->path)
        json_object_set_new(search->question, "replaces", json_true());
}

/* A new daemon reads the entry for itself, and would not be the one for an entry since edited. */
static bool search_is_outdated(struct search *search)
{
    json_t *before = search->question;

    search->resolve(search);
    search_compose(search);
    bool is_outdated = !json_equal(before, search->question);
    json_decref(before);
    return is_outdated;
}

/* No socket had the daemon. */
static void search_conclude(struct search *search)
{
    if (!search->may_start) {
        search->refusal.kind = REFUSAL_ABSENT;
        search_refuse(search, "no daemon is running for %s", search->definition->name);
    } else if (search->problem) {
        search_refuse(search, "%s", search->problem);
    } else if (search->lock_holder && !search->holder_answered) {
        search_pause(search, search->lock_holder,
                     "still has this --single server, and cannot be reached");
    } else if (search->definition->config && search_is_outdated(search)) {
        search->starts = 0;
        timer_start(&search->pause, PAUSE_MS);
    } else {
        search_start_daemon(search);
    }
}

static void search_ask_next(struct search *search)
{
    if (search->next == search->paths.count) {
        search_conclude(search);
        return;
    }
    const char *path = search->paths.items[search->next++];
    error_format(&search->refusal.error, "the daemon on %s does not answer", path);
    query_start(&search->query, path, "check", search->question);
}

static bool search_has_activated(const struct search *search, const struct query *query)
{
    return search->activator >= 0 && strcmp(search->activated, query->path) == 0;
}

static bool search_activator_is_closed(const struct search *search)
{
    return stream_hung_up(&(struct stream){.out = search->activator});
}

/* The socket may have changed hands since the daemon answered. Under systemd it is not its own. */
static void search_connect(struct search *search, const struct query *query)
{
    struct credentials listener = {0};
    struct error error;
    bool is_inherited = member_is_true(query->result, "inherited");
    int fd = search->activator;

    if (is_inherited && search_has_activated(search, query) && !search_activator_is_closed(search))
        search->activator = -1;
    else
        fd = socket_dial(query->path, &search->definition->options.allowed, &error);
    if (fd < 0 && !socket_is_absent(errno)) {
        search_refuse(search, "%s", error.text);
    } else if (fd >= 0 && (is_inherited ||
                           (socket_credentials(fd, &listener) && listener.pid == query->pid))) {
        search->daemon_filters = member_is_true(query->result, "filters");
        search_finish(search, fd);
    } else {
        fd_close(&fd);
        search_pause(search, query->path, "has lost its socket");
    }
}

static void search_refuse_other(struct search *search, const struct query *query)
{
    char *differences = check_differences(search->definition, query->result);

    if (search->is_resolved)
        search_refuse(search,
                      "the daemon on %s runs another server, which differs in: %s. Stop it, or "
                      "choose another path",
                      query->path, differences);
    else
        search_refuse(search, "%s", search->problem);
    free(differences);
}

static void search_refuse_unchecked(struct search *search, const struct query *query)
{
    search_refuse(search,
                  "cannot check which server is behind %s: %s. Stop its daemon, or use only "
                  "--path to take whatever is there",
                  query->path, query->error.text);
}

/* A name's socket may be systemd's, and its daemon is not started for a host that wants another. */
static bool search_may_activate(const struct search *search, const struct query *query)
{
    if (query->state == DAEMON_ABSENT)
        return false;
    if (search->definition->options.path)
        return true;
    return address_is_of_name(query->path, search->definition->name)
               ? check_is_plain(search->invocation)
               : query->state == DAEMON_UNMANAGED;
}

/* Whether what listens keeps closing the connection, or is this host's last hope and has done so.
 */
static bool search_is_turned_away(struct search *search, const struct query *query)
{
    if (!search_has_activated(search, query) || !search_activator_is_closed(search))
        return false;
    fd_close(&search->activator);
    return search->problem || !search->may_start || ++search->hangups == HANGUPS_MAX;
}

/*
 * No daemon answers for a socket. If something listens all the same, a connection may make systemd
 * start one; or it is a daemon that is about to make its control socket again.
 */
static void search_activate(struct search *search, const struct query *query)
{
    if (search_is_turned_away(search, query)) {
        if (search->problem)
            search_refuse(search, "%s", search->problem);
        else
            search_refuse(search, "%s closed the connection; see the log of its service",
                          query->path);
        return;
    }
    if (search->activator < 0 && search_may_activate(search, query)) {
        search->activator = socket_connect(query->path);
        free(search->activated);
        search->activated = mem_string(query->path);
    }
    if (!search_has_activated(search, query))
        search_ask_next(search);
    else if (clock_now() >= search->activation_deadline)
        search_refuse_unchecked(search, query);
    else
        search_pause(search, query->path, "has not started");
}

static void search_pass_over(struct search *search, const struct query *query)
{
    bool is_holder = search->lock_holder && file_is_same(search->lock_holder, query->path);
    struct error error;

    if (search_has_activated(search, query))
        fd_close(&search->activator);
    search->name_is_taken |= address_is_of_name(query->path, search->definition->name);
    search->holder_answered |= is_holder;
    if (is_holder && search->may_start && member_is_true(query->result, "in_use")) {
        check_explain_in_use(search->definition, query->result, &error);
        search_refuse(search, "%s", error.text);
    } else if (search->definition->options.path && search->next == 1) {
        search_refuse_other(search, query);
    } else {
        search_ask_next(search);
    }
}

static void search_on_answer(struct query *query)
{
    struct search *search = CONTAINER(query, struct search, query);
    const char *answer = member_string(query->result, "answer");

    if (strcmp(answer, CHECK_YES) == 0) {
        search_connect(search, query);
    } else if (strcmp(answer, CHECK_NO) == 0) {
        search_pass_over(search, query);
    } else if (*answer || query->state == DAEMON_ABSENT || query->state == DAEMON_STALE ||
               query->state == DAEMON_UNMANAGED) {
        search_activate(search, query);
    } else {
        search_refuse_unchecked(search, query);
    }
}

static void search_list_paths(struct search *search)
{
    const struct definition *definition = search->definition;

    if (definition->options.path)
        words_add(&search->paths, definition->options.path);
    if (!definition->options.path && definition->config)
        address_add_everywhere(&search->paths, address_of_name(definition->name));
    if (!definition->options.path && search->is_resolved)
        address_add_everywhere(&search->paths, address_of_digest(definition, search->digest));
    if (definition->options.single && search->is_resolved) {
        char *lock = address_lock_path(definition);

        search->lock_holder = address_lock_holder(lock);
        if (search->lock_holder && *search->lock_holder)
            words_add_once(&search->paths, search->lock_holder);
        free(lock);
    }
}

static void search_forget_round(struct search *search)
{
    words_clear(&search->paths);
    free(search->lock_holder);
    search->lock_holder = NULL;
    search->next = 0;
    search->holder_answered = search->name_is_taken = false;
}

static void search_round(void *context)
{
    struct search *search = context;

    search_forget_round(search);
    search_list_paths(search);
    search_ask_next(search);
}

void search_start(struct search *search)
{
    int64_t patience = search->definition->options.start_timeout;

    search->fd = search->activator = -1;
    search->refusal.kind = REFUSAL_FINAL;
    search->starts = search->hangups = 0;
    search->activation_deadline = clock_now() + ACTIVATION_PATIENCE_MS;
    search_compose(search);
    search->query = (struct query){.done = search_on_answer, .patience = 2 * patience};
    search->starter = (struct starter){.done = search_on_started};
    search->pause = (struct timer){.call = search_round, .context = search};
    search->timeout = (struct timer){.call = search_on_timeout, .context = search};
    timer_start(&search->pause, 0);
    timer_start(&search->timeout, patience);
}

void search_clear(struct search *search)
{
    search_forget_round(search);
    json_decref(search->question);
    search->question = NULL;
    fd_close(&search->activator);
    free(search->activated);
    search->activated = NULL;
    query_clear(&search->query);
    starter_clear(&search->starter);
    timer_stop(&search->pause);
    timer_stop(&search->timeout);
}
