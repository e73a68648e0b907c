/* `names`: the configured servers, and the running ones, for people and for shell completion. */
#include <stdlib.h>
#include <unistd.h>

#include "cli/commands.h"
#include "cli/daemons.h"
#include "cli/print.h"
#include "config/config.h"
#include "config/definition.h"
#include "os/log.h"
#include "os/loop.h"

static void name_print_once(json_t *printed, const char *name)
{
    if (*name && set_add(printed, name))
        print_line(stdout, "%s", name);
}

static bool configured_print(json_t *printed, const char *path)
{
    struct host_file file;
    struct error error;
    bool is_read = config_load(&file, path, &error);

    if (!is_read)
        log_error("%s", error.text);
    for (size_t i = 0; is_read && i < file.count; i++)
        if (!host_entry_obstacle(&file.entries[i]))
            name_print_once(printed, file.entries[i].name);
    host_file_clear(&file);
    return is_read;
}

static bool running_print(json_t *printed, const struct invocation *invocation)
{
    if (!loop_open(false))
        return false;
    json_t *selected = daemons_filter(daemons_gather(invocation, true), invocation);

    loop_close();
    for (size_t i = 0; i < json_array_size(selected); i++) {
        const json_t *others = json_object_get(json_array_get(selected, i), "names");
        char *name = daemon_name(json_array_get(selected, i));

        name_print_once(printed, name);
        for (size_t k = 1; json_is_string(json_array_get(others, k)); k++)
            name_print_once(printed, json_string_value(json_array_get(others, k)));
        free(name);
    }
    json_decref(selected);
    return true;
}

int command_names(const struct invocation *invocation)
{
    const struct options *options = &invocation->options;
    char *path = definition_given_path(options);
    json_t *printed = json_object();
    bool succeeded = (options->all && !options->config && access(path, F_OK) < 0) ||
                     configured_print(printed, path);

    if (options->all)
        succeeded &= running_print(printed, invocation);
    json_decref(printed);
    free(path);
    return succeeded ? EXIT_SUCCESS : EXIT_FAILURE;
}
