#include "hosts/host_entry.h"

#include <stdlib.h>
#include <string.h>

void host_entry_examine(struct host_entry *entry)
{
    json_t *command = json_object_get(entry->value, "command");
    json_t *transport = json_object_get(entry->value, "transport");

    entry->launch = entry->value;
    entry->command_key = "command";
    if (json_is_object(command)) { /* Zed's older form */
        entry->launch = command;
        entry->command_key = "path";
    } else if (!command && json_is_object(transport)) { /* Cline's newer form */
        entry->launch = transport;
    } else if (!command && json_object_get(entry->value, "cmd")) { /* Goose */
        entry->command_key = "cmd";
    }
    entry->is_disabled |= json_is_true(host_entry_get(entry, "disabled")) ||
                          json_is_false(host_entry_get(entry, "enabled"));
    entry->is_sandboxed |= json_is_true(host_entry_get(entry, "sandboxEnabled"));
}

json_t *host_entry_get(const struct host_entry *entry, const char *key)
{
    json_t *member = json_object_get(entry->launch, key);

    if (!member)
        member = json_object_get(entry->value, key);
    return json_is_null(member) || (json_is_string(member) && !json_string_length(member)) ? NULL
                                                                                           : member;
}

json_t *host_entry_env(const struct host_entry *entry)
{
    json_t *env = host_entry_get(entry, "env");
    json_t *own = host_entry_get(entry, entry->host == host_find("goose") ? "envs" : "environment");

    /* opencode and Goose have keys of their own, and an entry may be pasted from opencode. */
    if (entry->host == host_find("opencode") || entry->host == host_find("goose"))
        return own ? own : env;
    return env || !json_is_object(own) ? env : own;
}

bool host_entry_is_stdio(const struct host_entry *entry)
{
    const char *type = json_string_value(host_entry_get(entry, "type"));

    return host_entry_get(entry, entry->command_key) &&
           (!type || strcmp(type, "stdio") == 0 || strcmp(type, "local") == 0);
}

bool host_entry_has_url(const struct host_entry *entry)
{
    return host_entry_get(entry, "url") || host_entry_get(entry, "httpUrl") ||
           host_entry_get(entry, "serverUrl") || host_entry_get(entry, "uri");
}

const char *host_entry_obstacle(const struct host_entry *entry)
{
    const char *place = json_string_value(host_entry_get(entry, "experimental_environment"));

    if (!host_entry_is_stdio(entry))
        return host_entry_has_url(entry) ? "a URL, not a command" : "it has no command";
    if (entry->is_disabled)
        return "disabled";
    if (entry->is_sandboxed)
        return "sandboxed by its host";
    if (json_is_true(host_entry_get(entry, "remote")) || (place && strcmp(place, "local") != 0))
        return "its host runs it on another machine";
    return NULL;
}

char *host_scalar(const json_t *value, struct error *error)
{
    const char *text = json_string_value(value);
    double number = json_number_value(value);

    if (json_is_boolean(value))
        return mem_string(json_is_true(value) ? "true" : "false");
    if (json_is_number(value) && GREATER(number, -number) < 0x1p53)
        return mem_format("%.16g", number);
    if (text && strlen(text) == json_string_length(value))
        return mem_string(text);
    if (json_is_number(value))
        error_format(error, "a number this long would be rounded; put it in quotes");
    else
        error_format(error, "it must be a string%s",
                     text ? " without NUL" : ", a number or a boolean");
    return NULL;
}

static bool word_add(struct words *words, const json_t *value)
{
    struct error unused;
    char *word = json_is_boolean(value) ? NULL : host_scalar(value, &unused);

    if (!word)
        return false;
    words_add(words, word);
    free(word);
    return true;
}

bool host_entry_command(const struct host_entry *entry, struct words *command)
{
    const json_t *program = json_object_get(entry->launch, entry->command_key);
    const json_t *args = json_object_get(entry->launch, "args");
    const json_t *list = json_is_array(program) ? program : args;

    if (list == program ? args != NULL : !json_is_string(program) || !word_add(command, program))
        return false;
    for (size_t i = 0; i < json_array_size(list); i++)
        if (!word_add(command, json_array_get(list, i)))
            return false;
    return (!list || json_is_array(list)) && command->count && *command->items[0];
}

void host_entry_passed(const struct host_entry *entry, struct words *names)
{
    const json_t *list = host_entry_get(entry, "env_vars");

    if (!list)
        list = host_entry_get(entry, "env_keys");
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *item = json_array_get(list, i);

        word_add(names, json_is_object(item) ? json_object_get(item, "name") : item);
    }
}
