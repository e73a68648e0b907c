#include "daemon/unshared.h"

#include <stdlib.h>

#include "control/address.h"
#include "control/protocol.h"
#include "daemon/acceptor.h"
#include "daemon/history.h"
#include "daemon/restart.h"
#include "os/directories.h"
#include "os/log.h"
#include "os/sockfile.h"

static struct {
    char *path, *control_path;
    struct sockfile file;
    struct acceptor acceptor;
    struct event first_turn;
    void (*changed)(void *context);
} self;

/* The host stays, as it does when a daemon stops, and its next request starts a new server. */
static json_t *unshared_stop(struct control_call *call)
{
    log_info("stopping the server");
    router_stop_servers(service.router);
    router_wake(service.router);
    call->holds_for = child_source_stop_time(&service.children);
    return json_object();
}

static bool unshared_accept(int fd, struct credentials credentials)
{
    static const struct control_method table[] = {{"status", service_status},
                                                  {"logs", history_logs},
                                                  {"stop", unshared_stop},
                                                  {"restart", restart_on_order},
                                                  {0}};

    return responder_accept(fd, credentials, table);
}

static void unshared_on_change(void *context)
{
    if (!service.children.source.stopping)
        responder_close_held();
    self.changed(context);
}

/* The host's server does not depend on the control socket. */
static void unshared_listen(int fd, short what, void *context)
{
    struct error error;

    (void)fd, (void)what, (void)context;
    if (service.router->is_stopping)
        return;
    self.control_path = mem_format("%s" CONTROL_SUFFIX, self.path);
    self.file = (struct sockfile){.path = self.control_path, .mode = 0600, .group = NO_GROUP};
    self.acceptor.accept = unshared_accept;
    if (!sockfile_create(&self.file, NULL, false, &error)) {
        log_warning("status, stop and restart will not see this server: %s", error.text);
        return;
    }
    acceptor_open(&self.acceptor, self.file.fd);
    directory_remember_runtime();
    atexit(unshared_withdraw);
}

bool unshared_start(const struct invocation *invocation, struct definition *definition,
                    void (*changed)(void *context), struct error *error)
{
    char *address = address_of_unshared(definition);

    self.path = runtime_path(address, "");
    self.changed = changed;
    free(address);
    service = (struct service){.invocation = invocation,
                               .definition = *definition,
                               .path = self.path,
                               .changed = unshared_on_change,
                               .binds_filters = true};
    *definition = (struct definition){0};
    if (!restart_open(NULL, error))
        return false;
    service_start();
    /* It runs after the loop's first look at its input, while a server may already be starting. */
    loop_assign(&self.first_turn, -1, 0, unshared_listen, NULL);
    event_add(&self.first_turn, &(struct timeval){0});
    service_leave_note();
    return true;
}

void unshared_withdraw(void)
{
    sockfile_remove(&self.file);
}

void unshared_end(void)
{
    unshared_withdraw();
    acceptor_close(&self.acceptor);
    responder_close_all();
    restart_close();
    service_end();
    free(self.path);
    free(self.control_path);
}
