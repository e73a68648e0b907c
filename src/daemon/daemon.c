#include "daemon/daemon.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "config/description.h"
#include "config/settings.h"
#include "control/check.h"
#include "daemon/history.h"
#include "daemon/location.h"
#include "daemon/restart.h"
#include "daemon/service.h"
#include "daemon/siblings.h"
#include "daemon/single_lock.h"
#include "os/directories.h"
#include "os/file.h"
#include "os/log.h"
#include "os/systemd.h"
#include "wire/member.h"
#include "wire/trace.h"

enum {
    FIRST_HOST_PATIENCE_MS = 5000
};

static struct {
    struct sockets sockets;
    struct timer idle;
    unsigned signals;
    bool is_unreachable;
} self;

/* The control socket stays, so that `status` and `stop` can see it stopping. */
static void daemon_stop(void)
{
    if (service.router->is_stopping)
        return;
    log_info("stopping");
    systemd_notify("STOPPING=1");
    timer_stop(&self.idle);
    sockets_stop_accepting(&self.sockets);
    siblings_cancel();
    router_shutdown(service.router);
}

static void daemon_on_stop_signal(int number, short what, void *context)
{
    (void)number, (void)what, (void)context;
    daemon_stop();
    if (self.signals++) {
        child_source_kill(&service.children);
        router_abort(service.router);
    }
}

static void daemon_on_hangup(int number, short what, void *context)
{
    (void)number, (void)what, (void)context;
    json_decref(restart_on_order(&(struct control_call){0}));
}

static bool daemon_has_clients(void)
{
    return service.router->client_count != 0;
}

static void daemon_stop_if_unused(void *context)
{
    (void)context;
    if (!daemon_has_clients() && sockets_withdraw_if_unused(&self.sockets, daemon_has_clients))
        daemon_stop();
}

/* A daemon that was started for a host waits for that host, however short --idle-exit is. */
static int64_t daemon_idle_time(void)
{
    int64_t time = definition_idle_exit(&service.definition);

    return service_awaits_host() ? GREATER(time, FIRST_HOST_PATIENCE_MS) : time;
}

static void daemon_on_change(void *context)
{
    (void)context;
    single_lock_note_change();
    if (router_is_done(service.router)) {
        loop_exit();
        return;
    }
    if (service.router->is_stopping)
        return;
    if (!service.children.source.stopping)
        responder_close_held();
    siblings_note_change();
    systemd_notify("STATUS=%zu clients", service.router->client_count);
    if (daemon_has_clients() || service.router->trial.group ||
        !definition_idle_exit(&service.definition))
        timer_stop(&self.idle);
    else if (!self.idle.armed)
        timer_start(&self.idle, daemon_idle_time());
    if (self.is_unreachable && !daemon_has_clients())
        daemon_stop();
}

static void daemon_end_with_last_client(void)
{
    self.is_unreachable = true;
    router_wake(service.router);
}

/* On another socket, `status` and `stop` still see it. */
static void daemon_on_sockets_lost(void)
{
    if (service.definition.is_on_demand && daemon_has_clients())
        location_move(&self.sockets);
    daemon_end_with_last_client();
}

/* Its hosts then search again, and find the daemon that has the server. */
static void daemon_on_lock_refused(void)
{
    if (service.definition.is_on_demand)
        daemon_stop();
}

static bool daemon_accept(int fd, struct credentials credentials)
{
    const struct options *options = &service.definition.options;
    bool mode_decides = (options->mode & (S_IRWXG | S_IRWXO)) && !options->allowed.count;

    if (!mode_decides && !uid_is_trusted(&options->allowed, credentials.uid)) {
        log_warning("refused a connection from uid %u; --mode and --allow-uid say who may connect",
                    (unsigned)credentials.uid);
        return false;
    }
    if (child_source_owns(&service.children, credentials.pid)) {
        log_warning("refused a connection from a server: its command leads back to its own socket");
        return false;
    }
    timer_stop(&self.idle);
    return router_accept(service.router, stream_of_socket(fd), credentials);
}

static bool daemon_is_full(void)
{
    return service.router->client_count >= (size_t)service.definition.options.max_connections;
}

static void daemon_move(void)
{
    if (!location_move(&self.sockets))
        daemon_end_with_last_client();
}

static void daemon_on_restarted(void)
{
    timer_stop(&self.idle);
    if (location_follows_definition())
        daemon_move();
}

/* What a host that is not let in, or a daemon that wants its lock, needs to know. */
static json_t *daemon_describe(void)
{
    return json_pack("{s:b, s:b, s:o, s:o}", "entry_changed", service_entry_has_changed(), "in_use",
                     daemon_has_clients() && !service.router->is_stopping, "name",
                     value_of_string(service.definition.name), "description",
                     description_of(&service.definition));
}

static json_t *daemon_admit(const json_t *question)
{
    if (!member_is_true(question, "unknown"))
        service_add_name(member_string(question, "name"), member_string(question, "config"));
    return json_pack("{s:s, s:b, s:b}", "answer", CHECK_YES, "inherited", self.sockets.is_inherited,
                     "filters", filter_is_on(&service.router->settings.filter));
}

/*
 * NAME.sock, like a path that was given, is for the entry as it is now, and for the next --single
 * server once this one is idle. The hosts that are connected keep this daemon.
 */
static bool daemon_yield_socket(const json_t *question)
{
    if (!service.definition.is_on_demand || location_follows_definition() || self.is_unreachable)
        return false;
    if (service_entry_has_changed()) {
        log_info("the entry has changed; new hosts get another daemon");
        daemon_stop_if_unused(NULL);
        if (!service.router->is_stopping)
            daemon_move();
        return true;
    }
    if (member_is_true(question, "replaces") && service.definition.options.single &&
        !service_awaits_host())
        daemon_stop_if_unused(NULL);
    return service.router->is_stopping;
}

static json_t *daemon_check(struct control_call *call)
{
    const json_t *question = call->params;

    if (service.router->is_stopping)
        return json_pack("{s:s}", "answer", CHECK_LEAVING);
    if (check_names_digest(question, service.digest))
        return daemon_admit(question);
    if (check_names_daemon(question, &service.definition, service.path)) {
        if (service_entry_has_changed())
            log_warning("the entry has changed since this daemon read it; to use the new one, run "
                        "mcp-sockd restart %s",
                        service.definition.name);
        return daemon_admit(question);
    }
    if (daemon_yield_socket(question))
        return json_pack("{s:s}", "answer", CHECK_LEAVING);
    json_t *answer = daemon_describe();
    json_object_set_new(answer, "answer", json_string(CHECK_NO));
    return answer;
}

static json_t *daemon_release(struct control_call *call)
{
    if (!service.router->is_stopping && siblings_want_release(call->params)) {
        log_info("making way for a later server of the same command");
        if (service.definition.is_on_demand)
            daemon_stop_if_unused(NULL);
        if (daemon_has_clients() || service.definition.options.spare)
            router_stop_idle(service.router);
        else
            router_stop_servers(service.router);
        router_wake(service.router);
        call->holds_for = child_source_stop_time(&service.children);
    } else if (service.router->is_stopping && siblings_are_family(call->params)) {
        call->holds_for = child_source_stop_time(&service.children);
    }
    return daemon_describe();
}

static json_t *daemon_stop_on_order(struct control_call *call)
{
    json_t *result = json_pack("{s:b}", "was_stopping", service.router->is_stopping);

    daemon_stop();
    call->holds_for = child_source_stop_time(&service.children);
    return result;
}

static bool daemon_accept_control(int fd, struct credentials credentials)
{
    static const struct control_method table[] = {
        {"status", service_status},
        {"logs", history_logs},
        {"check", daemon_check},
        {"release", daemon_release},
        {"restart", restart_on_order},
        {"stop", daemon_stop_on_order},
        {0},
    };

    return responder_accept(fd, credentials, table);
}

/* For an exit that skips the orderly stop, as when memory runs out. */
static void daemon_at_exit(void)
{
    child_source_kill(&service.children);
    sockfile_remove(&self.sockets.control_file);
    sockfile_remove(&self.sockets.file);
}

static bool daemon_open_log(struct error *error)
{
    if (service.definition.options.log_file)
        return log_to_file(service.definition.options.log_file, error);
    if (!service.definition.is_on_demand)
        return true;
    char *stem = file_stem(service.path);
    char *path = state_path(stem, ".log");
    file_prune_beside(path);
    bool done = log_to_file(path, error);
    free(path);
    free(stem);
    return done;
}

/*
 * Signals are caught before the socket appears, so that whoever sees it can stop the daemon. The
 * log file is opened last, since whoever started the daemon takes that as the sign that it serves.
 */
static bool daemon_start(struct error *error)
{
    const struct options *options = &service.definition.options;

    loop_signal(SIGTERM, daemon_on_stop_signal, NULL);
    loop_signal(SIGINT, daemon_on_stop_signal, NULL);
    loop_signal(SIGHUP, daemon_on_hangup, NULL);
    atexit(daemon_at_exit);
    self.idle.call = daemon_stop_if_unused;
    self.sockets.clients = (struct acceptor){.accept = daemon_accept, .is_full = daemon_is_full};
    self.sockets.control = (struct acceptor){.accept = daemon_accept_control};
    self.sockets.lost = daemon_on_sockets_lost;
    if ((options->trace && !trace_open(options->trace, error)) ||
        !location_open(&self.sockets, error))
        return false;
    service.binds_filters = !service.definition.is_on_demand || location_is_for_name();
    service_start();
    /* A watch leaves out the log only once that is open, but its errors belong on stderr. */
    if (!restart_open(daemon_on_restarted, error) || !daemon_open_log(error) ||
        (options->log_file && !restart_open(daemon_on_restarted, error)))
        return false;
    log_start_service();
    service_leave_note();
    log_info("serving %s on %s", service.definition.name, service.path);
    if (options->single)
        single_lock_start(daemon_on_lock_refused);
    if (service.definition.is_on_demand)
        siblings_explain();
    systemd_notify("READY=1");
    mem_release();
    return true;
}

int daemon_run(const struct invocation *invocation)
{
    int status = EXIT_FAILURE;
    struct error error;

    service = (struct service){.invocation = invocation, .changed = daemon_on_change};
    if (!definition_resolve_runnable(&service.definition, invocation, &error)) {
        log_error("%s", error.text);
        service_end();
    } else if (loop_open(false)) {
        if (daemon_start(&error)) {
            loop_run();
            status = self.is_unreachable ? EXIT_FAILURE : EXIT_SUCCESS;
        } else {
            log_error("%s", error.text);
        }
        restart_close();
        single_lock_end();
        sockets_clear(&self.sockets);
        responder_close_all();
        service_end();
        trace_close();
        loop_close();
    }
    return status;
}
