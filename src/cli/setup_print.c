#include "cli/setup_print.h"

#include <stdlib.h>
#include <string.h>

#include "cli/print.h"
#include "cli/setup_options.h"
#include "hosts/known_servers.h"
#include "os/escape.h"
#include "os/file.h"
#include "os/running.h"

#define PLAIN "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-+./:,@="

enum {
    SCREEN = 80,
    MODE_WIDTH = 8,
    GAP = 2,
};

/* An entry's name, with its project if it has one, as a new string. */
static char *entry_label(const struct host_entry *entry)
{
    char *label = entry->project ? mem_format("%s (%s)", entry->name, file_name(entry->project))
                                 : mem_string(entry->name);
    char *safe = escape_copy(label, strlen(label), "");

    free(label);
    return safe;
}

/* After a server's name that is too long, the row goes on in the next line. */
static void cells_print(struct widths widths, const char *host, const char *server,
                        const char *word, const char *text)
{
    int padding = widths.server - (int)text_width(server);

    printf("%-*s%s", widths.host + GAP, host, server);
    if (padding < 0)
        printf("\n%*s", widths.host + GAP + widths.server, "");
    printf("%*s%-*s%s\n", GREATER(padding, 0) + GAP, "", *text ? MODE_WIDTH + GAP : 0, word, text);
}

struct widths setup_print_heading(const struct plan *plans, size_t count, const char *third,
                                  const char *fourth)
{
    struct widths widths = {sizeof "HOST" - 1, sizeof "SERVER" - 1};

    for (const struct plan *plan = plans; plan < plans + count; plan++) {
        for (const struct step *step = plan->steps; step < plan->steps + plan->count; step++) {
            char *label = entry_label(step->entry);

            widths.host = GREATER(widths.host, (int)strlen(step->entry->host->name));
            widths.server = GREATER(widths.server, (int)text_width(label));
            free(label);
        }
    }
    widths.server =
        LESSER(widths.server, SCREEN - widths.host - MODE_WIDTH - KNOWN_REASON_MAX - 3 * GAP);
    cells_print(widths, "HOST", "SERVER", third, fourth);
    return widths;
}

void setup_print_row(struct widths widths, const struct host_entry *entry, const char *word,
                     const char *text)
{
    char *label = entry_label(entry);
    char *safe = escape_copy(text, strlen(text), "\n");
    char *rest = safe;
    int room = SCREEN - widths.host - widths.server - MODE_WIDTH - 3 * GAP;
    bool fits = (int)strcspn(safe, "\n") <= room;

    cells_print(widths, entry->host->name, label, word, fits ? strsep(&rest, "\n") : "");
    while (rest)
        printf("    %s\n", strsep(&rest, "\n"));
    free(safe);
    free(label);
}

static const char *step_mode(const struct step *step)
{
    if (step->action == ACTION_SKIP)
        return "skipped";
    return step->action == ACTION_UNWRAP ? "direct" : setup_options_mode(&step->options);
}

/* Prints a wrapper, the server's program, and "..." for its arguments. */
static void command_print(char sign, const struct step *step, char *const *wrapper, size_t count)
{
    putchar(sign);
    for (size_t i = 0; i <= count; i++) {
        const char *word = i < count ? wrapper[i] : step->command.items[step->wrapped];
        size_t len = strlen(word);
        size_t skipped = strncmp(word, "--env=", 6) == 0 ? 6 : 0;
        bool has_value = skipped || (i && strcmp(wrapper[i - 1], "--env") == 0);
        char *safe =
            escape_copy(word, has_value ? skipped + strcspn(word + skipped, "=") : len, "");
        const char *quote = safe[strspn(safe, PLAIN)] ? "'" : "";

        printf(" %s%s%s%s", quote, safe, quote, has_value ? "=..." : "");
        free(safe);
    }
    puts(step->command.count > step->wrapped + 1 ? " ..." : "");
}

/* The commands before and after, for --dry-run. */
static void plan_print_difference(const struct plan *plan)
{
    bool has_heading = false;

    for (const struct step *step = plan->steps; step < plan->steps + plan->count; step++) {
        if (!step_changes(step))
            continue;
        if (!has_heading) {
            putchar('\n');
            print_line(stdout, "--- %s", plan->file.path);
            has_heading = true;
        }
        char *label = entry_label(step->entry);
        printf("@@ %s\n", label);
        free(label);
        command_print('-', step, step->command.items, step->wrapped);
        command_print('+', step, step->wrapper.items, step->wrapper.count);
    }
}

/* JSON's strings are YAML's too. */
static void paste_print(const struct words *command)
{
    for (size_t i = 0; i < command->count; i++) {
        json_t *word = json_string(command->items[i]);

        fputs(i == 0 ? "    cmd: " : i > 1 ? ", " : "", stdout);
        json_dumpf(word, stdout, JSON_ENCODE_ANY | JSON_ENSURE_ASCII);
        fputs(i == 0 ? "\n    args: [" : "", stdout);
        json_decref(word);
    }
    puts("]");
}

/* The lines for a file that the user has to edit. */
static void plan_print_paste(const struct plan *plan)
{
    for (const struct step *step = plan->steps; step < plan->steps + plan->count; step++) {
        struct words command = {0};

        if (plan->file.document.syntax != SYNTAX_YAML || !step_changes(step))
            continue;
        putchar('\n');
        print_line(stdout, "In %s, paste this over the cmd and args of %s:", plan->file.path,
                   step->entry->name);
        words_add_all(&command, step->wrapper.items);
        words_add_all(&command, step->command.items + step->wrapped);
        paste_print(&command);
        words_clear(&command);
    }
}

/* Warns if others may share the file, or its host is running and may undo the change. */
static void plan_print_warning(const struct plan *plan, const struct setup *setup)
{
    const struct host *host = plan->file.host;

    if (!plan_changes(plan))
        return;
    if (plan->file.project && !setup->invocation->options.undo) {
        putchar('\n');
        print_line(stdout, "Warning: %s gets a path of this machine; do not commit that.",
                   plan->file.path);
    } else if (!plan->file.project && *host->overwriter && running_may_include(host->overwriter)) {
        printf("\nWarning: %s seems to be running, and may write its old entries back.\n"
               "Quit it first, or run \"" PACKAGE_NAME " setup --check\" once it has quit.\n",
               host->title);
    }
}

void setup_print_plans(const struct setup *setup, const struct plan *plans, size_t count)
{
    struct widths widths = setup_print_heading(plans, count, "MODE", "WHY");

    for (const struct plan *plan = plans; plan < plans + count; plan++)
        for (const struct step *step = plan->steps; step < plan->steps + plan->count; step++)
            setup_print_row(widths, step->entry, step_mode(step), step->why);
    for (const struct plan *plan = plans; plan < plans + count; plan++)
        (setup->invocation->options.dry_run ? plan_print_difference : plan_print_paste)(plan);
    for (const struct plan *plan = plans; plan < plans + count; plan++)
        plan_print_warning(plan, setup);
}
