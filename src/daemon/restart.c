#include "daemon/restart.h"

#include "daemon/service.h"
#include "os/log.h"
#include "os/watch.h"

static struct {
    void (*restarted)(void);
    struct watch *watch, *next_watch;
    struct definition next;
    bool is_trying;
    bool is_wanted_again; /* the entry or the files may have changed since the trial began */
    bool follows_change;  /* of a watched file, so whoever calls now expects the new code */
    struct timer again;
} self;

/* The first are fixed when the daemon starts. The others are settled for each connected host. */
static const char *fixed_option_changed(const struct options *next)
{
    static const char fixed[][20] = {
        "shared",        "single",   "path",       "mode",         "group",
        "trace",         "log-file", "allow-uid",  "capabilities", "max-line-bytes",
        "max-in-flight", "drain",    "allow-tool", "deny-tool",
    };

    for (size_t i = 0; i < COUNT(fixed); i++)
        if (!option_is_same(option_find(fixed[i]), &service.definition.options, next))
            return fixed[i];
    return NULL;
}

/* A daemon has only the directory and the variables of the host that it was started for. */
static bool definition_takes_more_from_hosts(const struct definition *next)
{
    const struct definition *old = &service.definition;
    bool takes_more = !option_is_same(option_find("keep"), &old->options, &next->options);

    for (size_t i = 0; i < next->asked.count; i++)
        takes_more |= !words_have(&old->asked, next->asked.items[i]);
    return next->uses.directory != old->uses.directory || (old->is_on_demand && takes_more);
}

/* The hosts that are connected must not end up with a server that they would not have resolved. */
static bool definition_may_follow(const struct definition *next, struct error *error)
{
    const char *option = fixed_option_changed(&next->options);

    if (option)
        return FAIL(error, "%s cannot change in a running daemon", option);
    if (next->options.era != service.definition.options.era && service.router->client_count)
        return FAIL(error, "era cannot change while hosts are connected");
    if (definition_takes_more_from_hosts(next))
        return FAIL(error, "what the entry takes from each host has changed");
    if (service.configs.count > 1 && !digest_equal(service_digest_of(next), service.digest))
        return FAIL(error, "the entry has changed, and hosts also have this server from %s",
                    service.configs.items[1]);
    return true;
}

static void restart_on_change(void *context, const char *path)
{
    (void)context;
    log_info("%s has changed", path);
    json_decref(restart_on_order(&(struct control_call){0}));
    self.follows_change = self.is_wanted_again;
    router_hold_calls(service.router);
}

static bool watch_start(struct watch **watch, const struct options *options, struct error *error)
{
    if (options->watch.count)
        *watch = watch_open(&options->watch, options->trace, restart_on_change, NULL, error);
    return *watch || !options->watch.count;
}

static bool next_watches_the_same(void)
{
    return option_is_same(option_find("watch"), &service.definition.options, &self.next.options);
}

/* A command's variables were settled for its hosts. A link in PATH may lead elsewhere by now. */
static bool next_resolve(struct error *error)
{
    if (!definition_resolve(&self.next, service.invocation, error))
        return false;
    if (!self.next.config) {
        words_clear(&self.next.program.env);
        words_add_all(&self.next.program.env, service.definition.program.env.items);
    }
    if (!definition_is_runnable(&self.next, error))
        return false;
    if (!definition_may_follow(&self.next, error))
        return FAIL(error, "%s; stop the daemon, and start it again", error->text);
    return next_watches_the_same() || watch_start(&self.next_watch, &self.next.options, error);
}

static void next_discard(void)
{
    watch_close(self.next_watch);
    self.next_watch = NULL;
    definition_clear(&self.next);
}

static void next_adopt(void)
{
    if (!next_watches_the_same()) {
        watch_close(self.watch);
        self.watch = self.next_watch;
        self.next_watch = NULL;
    }
    service_replace(&self.next);
    if (self.restarted)
        self.restarted();
}

static void restart_on_tried(const char *failure)
{
    bool is_adopted = !self.next.name;
    struct error error;

    self.is_trying = false;
    if (failure) {
        error_format(&error, "%s: %s",
                     is_adopted ? "the new server failed"
                                : "not restarting, since the new server failed",
                     failure);
        log_error("%.*s", (int)strcspn(error.text, "\n"), error.text);
        service_use_program(&service.definition);
        next_discard();
    } else if (!is_adopted) {
        next_adopt();
    }
    if (self.is_wanted_again)
        timer_start(&self.again, 0);
    else
        responder_reply_late(failure ? error.text : NULL);
}

/* Returns false if it is refused. Otherwise it is done, unless a server is on trial. */
static bool restart_begin(struct error *error)
{
    if (service.router->is_stopping)
        return FAIL(error, "the daemon is stopping");
    if (!next_resolve(error)) {
        next_discard();
        error_format(error, "not restarting: %s", error->text);
        log_error("%s", error->text);
        return false;
    }
    log_info("restarting the servers");
    self.is_trying = self.next.options.era == service.definition.options.era &&
                     router_try(service.router, restart_on_tried);
    if (self.is_trying && !service.definition.options.single)
        service_use_program(&self.next);
    else
        next_adopt();
    return true;
}

static void restart_again(void *context)
{
    struct error error;

    (void)context;
    self.is_wanted_again = false;
    if (!restart_begin(&error))
        responder_reply_late(error.text);
    else if (!self.is_trying)
        responder_reply_late(NULL);
    if (self.follows_change)
        router_hold_calls(service.router);
    self.follows_change = false;
}

json_t *restart_on_order(struct control_call *call)
{
    if (self.is_trying || self.is_wanted_again)
        self.is_wanted_again = true;
    else if (!restart_begin(&call->error))
        return NULL;
    else if (!self.is_trying)
        return json_object();

    const struct options *options = &service.definition.options;
    int64_t start_time = GREATER(options->start_timeout, self.next.options.start_timeout);
    call->replies_in =
        (1 + self.is_wanted_again) *
        (options->drain + child_source_stop_time(&service.children) + 2 * start_time);
    return NULL;
}

bool restart_open(void (*restarted)(void), struct error *error)
{
    self.restarted = restarted;
    self.again.call = restart_again;
    watch_close(self.watch);
    self.watch = NULL;
    return watch_start(&self.watch, &service.definition.options, error);
}

void restart_close(void)
{
    watch_close(self.watch);
    self.watch = NULL;
    timer_stop(&self.again);
    next_discard();
}
