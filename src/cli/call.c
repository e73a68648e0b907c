/* `call`: lists what a server offers, or asks it for one tool, resource or prompt. */
#include <stdlib.h>
#include <string.h>

#include "cli/call_arguments.h"
#include "cli/call_describe.h"
#include "cli/call_result.h"
#include "cli/call_save.h"
#include "cli/call_schema.h"
#include "cli/commands.h"
#include "cli/daemons.h"
#include "cli/print.h"
#include "cli/session_list.h"
#include "config/settings.h"
#include "dialer/target.h"
#include "os/escape.h"
#include "os/log.h"
#include "upstream/child.h"
#include "wire/filter.h"

struct call {
    const struct options *options; /* of the command line */
    enum method method;            /* a list's, or one that asks for `subject` */
    json_t *subject;               /* the name or URI */
    json_t *item;                  /* what its list says of it, once that has been found */
    char *const *words;            /* the arguments as they were given */
    char *arguments;               /* the same as JSON text, once that is known */
    struct filter filter;          /* the entry's, which a shared daemon leaves to each client */
    bool is_misused;
    struct session session;
    struct error error;
};

/* Takes over the array, and returns a new one. */
static json_t *tools_filter(const struct call *call, json_t *tools)
{
    json_t *shown = json_array();

    for (size_t i = 0; i < json_array_size(tools); i++)
        if (!filter_hides(&call->filter, member_string(json_array_get(tools, i), "name")))
            json_array_append(shown, json_array_get(tools, i));
    json_decref(tools);
    return shown;
}

static void list_print(const struct call *call, const json_t *items)
{
    const struct session *session = &call->session;
    const char *version = json_string_value(session->version);

    print_line(stdout, "%s %s (MCP %s)", member_string(session->server_info, "name"),
               member_string(session->server_info, "version"), version ? version : "unknown");
    describe_items(items, call->method == METHOD_RESOURCES_LIST);
    if (!json_array_size(items))
        print_line(stderr, "[the server lists no %s]", list_kind_of(call->method)->items);
}

static bool call_list(struct call *call)
{
    const enum method lists[] = {call->method, METHOD_TEMPLATES_LIST};
    size_t count = call->method == METHOD_RESOURCES_LIST ? 2 : 1;
    struct session *session = &call->session;
    json_t *rows = json_array();
    json_t *all = json_pack("{s:O?, s:O?}", "serverInfo", session->server_info, "protocolVersion",
                            session->version);
    bool is_whole = true;

    for (size_t i = 0; is_whole && i < count; i++) {
        json_t *items = json_array();

        is_whole = session_list(session, lists[i], items);
        if (call->method == METHOD_TOOLS_LIST)
            items = tools_filter(call, items);
        json_array_extend(rows, items);
        json_object_set_new(all, list_kind_of(lists[i])->items, items);
    }
    bool is_shown = is_whole || json_array_size(rows);
    if (is_shown && call->options->json)
        print_json(all);
    else if (is_shown)
        list_print(call, rows);
    json_decref(rows);
    json_decref(all);
    return is_whole;
}

/* Looks for the tool or prompt in its list. Fails if it cannot tell whether that has it. */
static bool subject_find(struct call *call)
{
    json_t *items = json_array();
    bool is_whole = session_list(
        &call->session, call->options->prompt ? METHOD_PROMPTS_LIST : METHOD_TOOLS_LIST, items);

    for (size_t i = 0; !call->item && i < json_array_size(items); i++)
        if (json_equal(json_object_get(json_array_get(items, i), "name"), call->subject))
            call->item = json_incref(json_array_get(items, i));
    json_decref(items);
    return is_whole || call->item;
}

static json_t *subject_schema(const struct call *call)
{
    return call->options->prompt ? schema_of_prompt(call->item)
                                 : json_incref(json_object_get(call->item, "inputSchema"));
}

static bool call_help(struct call *call)
{
    if (!subject_find(call))
        return false;
    if (!call->item)
        return FAIL(&call->error, "the server lists no %s \"%s\"",
                    call->options->prompt ? "prompt" : "tool", json_string_value(call->subject));
    json_t *schema = subject_schema(call);
    if (call->options->json)
        print_json(call->item);
    else
        describe_parameters(call->item, schema);
    json_decref(schema);
    return true;
}

/* A tool that is not listed is called all the same: the server's refusal says more. */
static bool pairs_encode(struct call *call)
{
    if (!call->options->prompt && !subject_find(call))
        return false;
    json_t *schema = subject_schema(call);
    call->arguments = arguments_from_pairs(call->words, schema, &call->error);
    call->is_misused = !call->arguments;
    json_decref(schema);
    return !call->is_misused;
}

static bool call_request(struct call *call)
{
    const struct options *options = call->options;

    if (arguments_are_pairs(call->words) && !pairs_encode(call))
        return false;
    json_t *params = json_pack("{s:O}", options->read ? "uri" : "name", call->subject);
    return session_request(&call->session, call->method, params, call->arguments) &&
           result_print(&call->session, options->json, options->save);
}

/* Whatever can be refused without the server is refused first, before a tool has done its work. */
static bool call_prepare(struct call *call, const struct options *resolved, size_t line_limit)
{
    call->session.start_timeout = resolved->start_timeout;
    call->session.request_timeout = resolved->request_timeout;
    words_add_all(&call->filter.allow, resolved->allow_tool.items);
    words_add_all(&call->filter.deny, resolved->deny_tool.items);

    const char *name = json_string_value(call->subject);
    const char *option =
        call->method == METHOD_TOOLS_CALL ? filter_hides(&call->filter, name) : NULL;
    if (option)
        return FAIL(&call->error, "the tool \"%s\" is hidden by %s", name, option);
    if (!call->subject || call->options->help)
        return true;
    if (!call->options->read && !arguments_are_pairs(call->words)) {
        call->arguments = arguments_from_json(call->words, line_limit, &call->error);
        call->is_misused = !call->arguments;
    }
    return !call->is_misused &&
           (!call->options->save || save_prepare(call->options->save, &call->error));
}

static bool call_run(struct call *call, struct source *source)
{
    call->session.source = source;
    bool succeeded = session_open(&call->session);

    if (succeeded && !call->subject)
        succeeded = call_list(call);
    else if (succeeded)
        succeeded = call->options->help ? call_help(call) : call_request(call);
    /* A server may take seconds to stop, and may say more meanwhile. */
    fflush(stdout);
    session_close(&call->session);
    return succeeded;
}

static bool call_target(struct call *call, const struct invocation *invocation)
{
    struct target target;

    target_init(&target, invocation);
    bool succeeded = call_prepare(call, &target.definition.options, target.dial.line_limit) &&
                     !target.cannot_start && call_run(call, &target.dial.source);
    target_clear(&target);
    return succeeded;
}

/* A running daemon's label stands for its --path. */
static bool call_named(struct call *call, const struct invocation *invocation)
{
    struct invocation by_path = *invocation;
    char *path;

    if (!daemons_find_label(invocation, &path, &call->error))
        return false;
    if (!path)
        return call_target(call, invocation);
    by_path.name = NULL;
    by_path.options.path = path;
    by_path.given = mem_alloc(++by_path.given_count * sizeof *by_path.given);
    memcpy(by_path.given + 1, invocation->given, invocation->given_count * sizeof *by_path.given);
    by_path.given[0] = (struct given){option_find("path"), path};
    bool succeeded = call_target(call, &by_path);
    free(by_path.given);
    free(path);
    return succeeded;
}

/* The server's stderr is logged as information, which would bury the result. */
static void log_choose_level(const struct definition *definition,
                             const struct invocation *invocation)
{
    log_set_level(LEVEL_WARNING);
    for (size_t i = 0; i < invocation->given_count; i++)
        if (invocation->given[i].option == option_find("log-level"))
            definition_set_log_level(definition);
}

static bool call_command(struct call *call, const struct invocation *invocation)
{
    static struct child_source children; /* its signal handler lasts as long as the loop */
    struct definition definition;
    bool succeeded = definition_resolve_runnable(&definition, invocation, &call->error);

    if (succeeded) {
        definition_configure_children(&definition, &children);
        log_choose_level(&definition, invocation);
        child_source_init(&children);
        succeeded = call_prepare(call, &definition.options, children.line_limit) &&
                    call_run(call, &children.source);
    }
    definition_clear(&definition);
    return succeeded;
}

/* Finds what is asked for. */
static bool call_choose(struct call *call, const struct invocation *invocation)
{
    static char *const no_words[] = {NULL};
    const struct options *options = &invocation->options;
    const char *subject = options->prompt ? options->prompt : options->read;
    char *const *words = invocation->operands.count ? invocation->operands.items : no_words;

    if (!subject && *words)
        subject = *words++;
    if (options->resources + options->prompts + (subject != NULL) > 1 ||
        (options->read && (options->prompt || *words)))
        return FAIL(&call->error,
                    "give only one of a TOOL, --resources, --read, --prompts and --prompt");
    if (invocation->server && options->path)
        return FAIL(&call->error, "give either --path or a COMMAND");
    if (options->save && !subject)
        return FAIL(&call->error, "--save needs a TOOL, --read or --prompt");
    if (options->read || options->prompt)
        call->method = options->read ? METHOD_RESOURCES_READ : METHOD_PROMPTS_GET;
    else if (options->resources || options->prompts)
        call->method = options->resources ? METHOD_RESOURCES_LIST : METHOD_PROMPTS_LIST;
    else
        call->method = subject ? METHOD_TOOLS_CALL : METHOD_TOOLS_LIST;
    call->words = words;
    call->subject = json_string(subject);
    return !subject || call->subject || FAIL(&call->error, "\"%s\" is not valid UTF-8", subject);
}

int command_call(const struct invocation *invocation)
{
    struct call call = {.options = &invocation->options, .session.error = &call.error};
    bool succeeded = false;

    call.is_misused = !call_choose(&call, invocation);
    if (!call.is_misused && loop_open(false)) {
        succeeded = (invocation->server ? call_command : call_named)(&call, invocation);
        loop_close();
    }
    if (!succeeded && call.error.text[0]) {
        char *safe = escape_copy(call.error.text, strlen(call.error.text), "\n\t");

        fprintf(stderr, "mcp-sockd: %s\n", safe);
        free(safe);
    }
    json_decref(call.subject);
    json_decref(call.item);
    free(call.arguments);
    words_clear(&call.filter.allow);
    words_clear(&call.filter.deny);
    if (call.is_misused)
        return EXIT_USAGE;
    return succeeded ? EXIT_SUCCESS : EXIT_FAILURE;
}
