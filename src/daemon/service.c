#include "daemon/service.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "config/description.h"
#include "config/settings.h"
#include "control/protocol.h"
#include "daemon/calls.h"
#include "daemon/history.h"
#include "os/inspect.h"
#include "os/log.h"
#include "os/notes.h"
#include "wire/member.h"

enum {
    NAMES_MAX = 64
};

struct service service;

static struct digest digest_with_filters(const struct definition *definition)
{
    return description_add_filters(definition, description_digest(definition));
}

struct digest service_digest_of(const struct definition *definition)
{
    return definition->is_on_demand && service.binds_filters ? digest_with_filters(definition)
                                                             : description_digest(definition);
}

void service_use_program(const struct definition *definition)
{
    definition_configure_children(definition, &service.children);
    service.children.passes_stderr = definition->is_unshared;
}

/* Puts the definition into effect for the servers that start from now on. */
static struct settings service_apply(void)
{
    const struct definition *definition = &service.definition;
    struct settings settings = definition_settings(definition);

    if (!service.binds_filters)
        settings.filter = (struct filter){0};
    definition_set_log_level(definition);
    service_use_program(definition);
    if (!definition->is_unshared)
        service.digest = service_digest_of(definition);
    return settings;
}

/* For `status`, which estimates what a server for each client would take. */
static void service_note_size(pid_t server)
{
    struct definition bare = service.definition;
    int64_t size = inspect_private_memory(server);

    bare.program.env = (struct words){0}; /* only the command's digest is wanted */
    json_t *description = description_of(&bare);
    const char *command = member_string(description, "command");
    json_t *noted = note_read(NOTE_SIZE, command);
    /* The host's next request may wait for this, and writing takes far longer than reading. */
    if (size && llabs(size - json_integer_value(noted)) > size / 16)
        note_write(NOTE_SIZE, command, json_integer(size));
    json_decref(noted);
    json_decref(description);
    service.children.answered = NULL;
    mem_release();
}

void service_start(void)
{
    child_source_init(&service.children);
    service.children.answered = service_note_size;
    service.started_at = clock_now();
    history_start();
    words_add(&service.names, service.definition.name);
    if (service.definition.config)
        words_add(&service.configs, service.definition.config);

    struct settings settings = service_apply();
    service.router = router_new(&settings, &service.children.source, service.changed, NULL);
    service.router->observer = calls_observe;
}

void service_replace(struct definition *next)
{
    definition_clear(&service.definition);
    service.definition = *next;
    *next = (struct definition){0};

    struct settings settings = service_apply();
    router_restart(service.router, &settings);
}

void service_end(void)
{
    router_free(service.router);
    history_end();
    definition_clear(&service.definition);
    words_clear(&service.names);
    words_clear(&service.configs);
}

bool service_awaits_host(void)
{
    return service.definition.is_on_demand && !service.router->counters.connections;
}

void service_add_name(const char *name, const char *config)
{
    size_t known = service.names.count + service.configs.count;

    if (service.names.count < NAMES_MAX)
        words_add_once(&service.names, name);
    if (service.configs.count && service.configs.count < NAMES_MAX && *config)
        words_add_once(&service.configs, config);
    if (service.names.count + service.configs.count != known)
        service_leave_note();
}

bool service_entry_has_changed(void)
{
    struct definition now;
    struct error error;

    if (!service.definition.config)
        return false;
    bool has_changed =
        !definition_resolve(&now, service.invocation, &error) ||
        strcmp(digest_with_filters(&now).hex, digest_with_filters(&service.definition).hex) != 0;
    definition_clear(&now);
    return has_changed;
}

static json_t *words_to_json(const struct words *words)
{
    json_t *array = json_array();

    for (size_t i = 0; i < words->count; i++)
        json_array_append_new(array, value_of_string(words->items[i]));
    return array;
}

/* The members by which a target finds it. */
static json_t *service_names(void)
{
    const struct definition *definition = &service.definition;
    json_t *names = json_pack(
        "{s:o, s:o, s:b, s:o, s:o, s:b, s:b}", "name", value_of_string(definition->name), "names",
        words_to_json(&service.names), "is_named", definition->config || definition->options.name,
        "path", value_of_string(service.path), "directory",
        value_of_string(definition->program.cwd), "on_demand", definition->is_on_demand,
        "in_connect", definition->is_unshared);

    if (definition->config) {
        json_object_set_new(names, "config", value_of_string(definition->config));
        json_object_set_new(names, "configs", words_to_json(&service.configs));
    }
    return names;
}

void service_leave_note(void)
{
    history_leave_note(service_names());
}

json_t *service_status(struct control_call *call)
{
    const struct definition *definition = &service.definition;
    json_t *names = service_names();
    json_t *routing = router_status(service.router);
    char *log = log_place();
    json_t *status = json_pack(
        "{s:s, s:i, s:i, s:s, s:b, s:I, s:o, s:o, s:o}", "state",
        service.router->is_stopping ? "stopping" : "running", "pid", (int)getpid(), "keeper",
        (int)service.children.keeper.pid, "version", PACKAGE_VERSION, "outdated",
        inspect_is_outdated(), "uptime_ms", (json_int_t)(clock_now() - service.started_at), "log",
        value_of_string(log), "description", description_of(definition), "tools", calls_figures());

    (void)call;
    json_object_set_new(json_object_get(routing, "counters"), "log_lines_dropped",
                        json_integer((json_int_t)log_dropped()));
    json_object_set_new(status, "has_failed",
                        json_boolean(service.router->backoff.crashes && !service.router->servers));
    json_object_update(status, names);
    json_object_update(status, routing);
    json_decref(names);
    json_decref(routing);
    free(log);
    if (definition_idle_exit(definition))
        json_object_set_new(status, "idle_exit_ms", json_integer(definition_idle_exit(definition)));
    if (definition->config)
        json_object_set_new(status, "entry_changed", json_boolean(service_entry_has_changed()));
    return status;
}
