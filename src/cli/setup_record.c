#include "cli/setup_record.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "hosts/replace.h"
#include "os/directories.h"

#define RECORD "record.json"

char *record_place(const char *name)
{
    return state_path("setup/", name);
}

json_t *record_load(struct error *error)
{
    char *path = record_place(RECORD);
    bool is_missing = access(path, F_OK) < 0 && errno == ENOENT;
    json_auto_t *record = is_missing ? json_object() : json_load_file(path, 0, NULL);

    if (!json_is_object(record))
        error_format(error, "cannot read %s; if it is damaged, remove it", path);
    free(path);
    return json_is_object(record) ? json_incref(record) : NULL;
}

bool record_save(const json_t *record, struct error *error)
{
    char *path = record_place(RECORD);
    char *text = json_dumps(record, JSON_INDENT(1));
    bool is_saved = replace_private_file(path, text, strlen(text), error);

    free(text);
    free(path);
    return is_saved;
}

/* The keys are ended by NULL. */
static json_t *nested_get(json_t *object, const char *const *keys)
{
    return *keys ? nested_get(json_object_get(object, *keys), keys + 1) : object;
}

/* Makes the objects on the way, and removes those that are left empty. */
static void nested_set(json_t *object, const char *const *keys, json_t *value)
{
    if (keys[1]) {
        json_t *inner = json_object_get(object, *keys);

        inner = json_is_object(inner) ? json_incref(inner) : json_object();
        nested_set(inner, keys + 1, value);
        value = inner;
    }
    if (json_object_size(value) || json_array_size(value))
        json_object_set(object, *keys, value);
    else
        json_object_del(object, *keys);
    json_decref(value);
}

#define ENTRY_KEYS(entry)                                                                          \
    ((const char *[]){"files", (entry)->path, (entry)->project ? (entry)->project : "",            \
                      (entry)->name, NULL})

json_t *record_get(json_t *record, const struct host_entry *entry)
{
    return nested_get(record, ENTRY_KEYS(entry));
}

void record_set(json_t *record, const struct host_entry *entry, json_t *note)
{
    nested_set(record, ENTRY_KEYS(entry), note);
}

json_t *record_get_chosen(json_t *record, const char *name, const char *package)
{
    return nested_get(record, (const char *[]){"chosen", name, package, NULL});
}

void record_set_chosen(json_t *record, const char *name, const char *package, json_t *chosen)
{
    nested_set(record, (const char *[]){"chosen", name, package, NULL}, chosen);
}
