#include "control/check.h"

#include <stdlib.h>
#include <string.h>

#include "config/description.h"
#include "control/address.h"
#include "os/file.h"
#include "wire/member.h"
#include "wire/value.h"

bool check_is_plain(const struct invocation *invocation)
{
    for (size_t i = 0; i < invocation->given_count; i++)
        if (invocation_passes_on(invocation, invocation->given[i].option) &&
            option_counts(invocation->given[i].option))
            return false;
    return invocation->name != NULL;
}

/* A digest stands in for a path, which need not be text. */
static struct digest directory_digest(void)
{
    char *here = file_absolute(".");
    struct digest digest = digest_of(here);

    free(here);
    return digest;
}

json_t *check_compose(const struct definition *wanted, const struct invocation *invocation,
                      const struct digest *digest)
{
    json_t *question = json_pack("{s:o, s:b}", "name", value_of_string(wanted->name), "plain",
                                 check_is_plain(invocation));

    if (digest)
        json_object_set_new(
            question, "digests",
            json_pack("[s, s]", digest->hex, description_add_filters(wanted, *digest).hex));
    if (wanted->config) {
        json_object_set_new(question, "config", value_of_string(wanted->config));
        json_object_set_new(question, "directory", json_string(directory_digest().hex));
        json_object_set_new(question, "unknown",
                            json_boolean(wanted->lacks_entry && !invocation->options.config));
    }
    return question;
}

bool check_names_digest(const json_t *question, struct digest digest)
{
    return member_lists(question, "digests", digest.hex);
}

/* Whether a member is the text, as value_of_string() spells it. */
static bool member_spells(const json_t *question, const char *key, const char *text)
{
    json_auto_t *value = value_of_string(text);

    return json_equal(json_object_get(question, key), value);
}

/* A name that no entry defines may be a socket's, as `status` shows it, and then means that. */
bool check_names_daemon(const json_t *question, const struct definition *running, const char *path)
{
    const char *name = member_string(question, "name");

    if (!member_is_true(question, "plain"))
        return false;
    if (member_is_true(question, "unknown") && address_is_of_name(path, name) &&
        (!running->config || strcmp(name, running->name) != 0))
        return true;
    return running->config && !running->is_on_demand &&
           member_spells(question, "config", running->config) &&
           member_spells(question, "name", running->name) &&
           (!running->uses.directory ||
            member_spells(question, "directory", directory_digest().hex));
}

char *check_differences(const struct definition *wanted, const json_t *answer)
{
    json_auto_t *ours = description_of(wanted);
    json_auto_t *names = description_compare(ours, json_object_get(answer, "description"));

    return json_array_size(names) ? description_explain(names)
                                  : mem_string("its socket or filters");
}

void check_explain_in_use(const struct definition *wanted, const json_t *answer, struct error *why)
{
    char *differences = check_differences(wanted, answer);
    const char *name = member_string(answer, "name");

    error_format(why,
                 "the --single server \"%s\" is in use, and its definition differs in: %s. "
                 "Close the hosts that use it, or run \"mcp-sockd %s %s\"",
                 name, differences, member_is_true(answer, "entry_changed") ? "restart" : "stop",
                 name);
    free(differences);
}
