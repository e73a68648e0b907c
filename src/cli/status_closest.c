/*
 * The daemons of a command have nearly all their facts in common. Those are struck out first, so
 * that comparing each pair costs little.
 */
#include "cli/status_closest.h"

#include <stdint.h>
#include <string.h>

#include "config/description.h"
#include "os/mem.h"
#include "wire/member.h"

static json_t *report_facts(const json_t *report)
{
    return json_object_get(report, "description");
}

/* A new array with the facts of each daemon, less those that all of them have. */
static json_t *family_own_facts(const json_t *family)
{
    size_t count = json_array_size(family);
    json_t *own = json_array();
    const char *name;
    const json_t *value;

    for (size_t i = 0; i < count; i++)
        json_array_append_new(own, json_copy(report_facts(json_array_get(family, i))));
    json_object_foreach (report_facts(json_array_get(family, 0)), name, value) {
        size_t holders = 0;

        while (json_equal(json_object_get(json_array_get(own, holders), name), value))
            holders++;
        for (size_t i = 0; holders == count && i < count; i++)
            json_object_del(json_array_get(own, i), name);
    }
    return own;
}

/* In how many facts two differ. Another directory counts for more than all else. */
static size_t facts_distance(json_t *ours, const json_t *theirs)
{
    size_t distance = json_object_size(theirs);
    const char *name;
    const json_t *value;

    json_object_foreach (ours, name, value) {
        const json_t *other = json_object_get(theirs, name);

        if (!other)
            distance++;
        else if (json_equal(value, other))
            distance--;
    }
    if (strcmp(member_string(ours, "directory"), member_string(theirs, "directory")) != 0)
        distance += SIZE_MAX / 2;
    return distance;
}

/* Most often two windows differ in one fact, and the search ends at the first such. */
static size_t facts_find_closest(const json_t *own, size_t index)
{
    size_t closest = index;
    size_t least = SIZE_MAX;

    for (size_t i = 0; i < json_array_size(own) && least > 1; i++) {
        size_t distance = facts_distance(json_array_get(own, index), json_array_get(own, i));

        if (i != index && distance < least) {
            closest = i;
            least = distance;
        }
    }
    return closest;
}

static void family_add_closest(const json_t *family)
{
    json_t *own = family_own_facts(family);

    for (size_t i = 0; i < json_array_size(family); i++) {
        size_t other = facts_find_closest(own, i);
        const json_t *closest = json_array_get(family, other);
        /* In the same order from either side. */
        json_t *names = description_compare(json_array_get(own, LESSER(i, other)),
                                            json_array_get(own, GREATER(i, other)));

        json_object_set_new(json_array_get(family, i), "closest",
                            json_pack("{s:s, s:s, s:s, s:o}", "path",
                                      member_string(closest, "path"), "name",
                                      member_string(closest, "name"), "directory",
                                      member_string(closest, "directory"), "differs_in", names));
    }
    json_decref(own);
}

void reports_add_closest(const json_t *reports)
{
    json_t *families = json_object();
    const char *command;
    const json_t *family;

    for (size_t i = 0; i < json_array_size(reports); i++) {
        json_t *report = json_array_get(reports, i);

        command = member_string(report_facts(report), "command");
        if (!*command || member_is_true(report, "in_connect") ||
            !member_is(report, "state", "running"))
            continue;
        if (!json_object_get(families, command))
            json_object_set_new(families, command, json_array());
        json_array_append(json_object_get(families, command), report);
    }
    json_object_foreach (families, command, family)
        if (json_array_size(family) > 1)
            family_add_closest(family);
    json_decref(families);
}
