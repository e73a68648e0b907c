/*
 * `connect`: the router again, with stdio as its one client. Its upstream is a socket, or, for a
 * command that shares nothing, a child process.
 */
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/commands.h"
#include "config/settings.h"
#include "daemon/unshared.h"
#include "dialer/target.h"
#include "os/log.h"
#include "wire/trace.h"

static struct {
    struct target target;
    struct router *router;
    struct event stdout_changed;
    char *problem; /* why nothing can be relayed */
} self;

static void connect_abort(void)
{
    unshared_withdraw();
    router_abort(self.router);
}

static void connect_on_change(void *context)
{
    (void)context;
    if (router_is_done(self.router))
        loop_exit();
    else if (!self.router->client_count && !self.router->is_stopping)
        connect_abort();
}

static void connect_on_signal(int number, short what, void *context)
{
    (void)number, (void)what, (void)context;
    connect_abort();
}

/* A pipe or socket that is only written to becomes readable when its other end closes. */
static void connect_on_stdout(int fd, short what, void *context)
{
    (void)what, (void)context;
    if (stream_hung_up(&(struct stream){.out = fd}))
        connect_abort();
}

static int connect_refuse(struct dial_source *dial, bool on_demand, struct refusal *refusal)
{
    (void)dial, (void)on_demand;
    refusal->kind = REFUSAL_FINAL;
    error_format(&refusal->error, "%s", self.problem);
    return -1;
}

static void connect_on_target_change(struct target *target)
{
    struct settings settings = definition_dial_settings(&target->definition, target->invocation);

    settings.is_filtered_twice = target->search->daemon_filters;
    router_configure(self.router, &settings);
}

/* With a daemon of its own, the trace and the log file are that daemon's. */
static bool records_open(const struct definition *definition, struct error *error)
{
    const struct options *options = &definition->options;

    return (self.target.dial.find && !definition->is_unshared) ||
           ((!options->trace || trace_open(options->trace, error)) &&
            (!options->log_file || log_to_file(options->log_file, error)));
}

/* A host learns of a failure only in answer to a request, so a router is needed in any case. */
static bool connect_start(const struct invocation *invocation)
{
    struct definition *definition = &self.target.definition;
    struct settings settings = definition_dial_settings(definition, invocation);
    struct error error;
    bool is_ready = records_open(definition, &error);

    if (is_ready && definition->is_unshared) {
        is_ready = unshared_start(invocation, definition, connect_on_change, &error);
        self.router = service.router;
    }
    if (!is_ready) {
        log_error("%s", error.text);
        self.problem = mem_string(error.text);
        self.target.dial.find = connect_refuse;
        self.target.cannot_start = true;
    }
    self.target.changed = connect_on_target_change;
    if (!self.router)
        self.router = router_new(&settings, &self.target.dial.source, connect_on_change, NULL);
    return is_ready || (invocation->server && !isatty(STDIN_FILENO));
}

static void connect_run(void)
{
    loop_assign(&self.stdout_changed, STDOUT_FILENO, EV_READ, connect_on_stdout, NULL);
    event_add(&self.stdout_changed, NULL);
    router_accept(self.router, stream_of_stdio(), (struct credentials){geteuid(), getppid()});
    loop_run();
    event_del(&self.stdout_changed);
}

int command_connect(const struct invocation *invocation)
{
    target_init(&self.target, invocation);
    /* On a terminal, exit now: the error is on stderr. A host must get it as a reply. */
    if ((self.target.cannot_start && isatty(STDIN_FILENO)) || !loop_open(!stdio_is_piped())) {
        target_clear(&self.target);
        return EXIT_FAILURE;
    }
    loop_signal(SIGTERM, connect_on_signal, NULL);
    loop_signal(SIGINT, connect_on_signal, NULL);
    loop_signal(SIGHUP, connect_on_signal, NULL);
    if (connect_start(invocation))
        connect_run();
    if (self.router != service.router)
        router_free(self.router);
    unshared_end();
    target_cancel(&self.target);
    trace_close();
    loop_close();
    target_clear(&self.target);
    return self.target.cannot_start || links_have_lost_output() ? EXIT_FAILURE : EXIT_SUCCESS;
}
