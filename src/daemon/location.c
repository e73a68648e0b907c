#include "daemon/location.h"

#include <stdlib.h>
#include <string.h>

#include "config/description.h"
#include "control/address.h"
#include "daemon/service.h"
#include "daemon/single_lock.h"
#include "os/directories.h"
#include "os/file.h"
#include "os/log.h"

static bool follows_definition;

bool location_follows_definition(void)
{
    return follows_definition;
}

bool location_is_for_name(void)
{
    return service.definition.config && address_is_of_name(service.path, service.definition.name);
}

static bool location_is_for_digest(void)
{
    char *address = address_of_digest(&service.definition, description_digest(&service.definition));
    bool is_for = strcmp(file_name(service.path), address) == 0;

    free(address);
    return is_for;
}

bool location_open(struct sockets *sockets, struct error *error)
{
    const struct definition *definition = &service.definition;
    const char *given = definition->options.path;
    char *address = definition->config ? address_of_name(definition->name) : NULL;
    char *usual = address && !given ? runtime_path(address, "") : NULL;
    bool done = (!usual || socket_path_fits(usual, error)) &&
                sockets_open(sockets, given ? given : usual, &definition->options, error);

    free(usual);
    free(address);
    service.path = sockets->path;
    if (!done)
        return false;
    if (given && !service.invocation->options.path && !file_is_same(given, service.path))
        return FAIL(error,
                    "%s: %s has its own path, %s, where hosts look for it, but systemd listens on "
                    "%s; remove the path from the entry, or disable the socket unit",
                    definition->config, definition->name, given, service.path);
    if (address_is_in_runtime_directory(service.path))
        directory_remember_runtime();
    follows_definition = definition->is_on_demand && location_is_for_digest();
    return true;
}

/* Takes over the address. */
static bool location_try(struct sockets *sockets, char *address)
{
    char *path = runtime_path(address, "");
    bool is_there = strcmp(path, service.path) == 0 && sockfile_is_ours(&sockets->file);
    bool has_moved = is_there || sockets_move(sockets, path);

    service.path = sockets->path;
    free(path);
    free(address);
    return has_moved;
}

bool location_move(struct sockets *sockets)
{
    if (!location_try(sockets, address_of_digest(&service.definition, service.digest)) &&
        !location_try(sockets, address_of_unshared(&service.definition)))
        return false;
    follows_definition = true;
    directory_remember_runtime();
    single_lock_note_move();
    service_leave_note();
    log_info("serving %s on %s", service.definition.name, service.path);
    return true;
}
