/*
 * The command line: help, wrong usage, commands that cannot run, and the manual's list of options.
 */
#include "harness/pair.h"

TEST(help_and_version_go_to_stdout)
{
    struct outcome help = run("mcp-sockd --help");

    ck_assert_int_eq(help.status, 0);
    ck_assert_str_eq(help.err, "");
    for (const char *const *command =
             (const char *[]){"serve", "connect", "call", "status", "stop", "restart", NULL};
         *command; command++)
        assert_contains(help.out, *command);
    assert_contains(shell("mcp-sockd --version"), "mcp-sockd " PACKAGE_VERSION);
}

TEST(help_and_the_manual_list_the_same_options)
{
    const char *in_help = shell("mcp-sockd --help | grep -oE -e '--[a-z][a-z-]+' | sort -u");
    const char *in_manual = shell(
        "grep '^\\.It ' \"$SOURCE_DIR/man/mcp-sockd.1\" | sed 's/\\\\-/-/g; s/Fl Fl /Fl -/g' |"
        "grep -oE 'Fl -[a-z][a-z-]+' | sed 's/Fl /-/' | sort -u");

    assert_contains(in_help, "--max-line-bytes\n");
    ck_assert_str_eq(in_help, in_manual);
}

TEST(no_arguments_is_wrong_usage)
{
    struct outcome outcome = run("mcp-sockd");

    ck_assert_int_eq(outcome.status, 2);
    ck_assert_str_ne(outcome.err, "");
}

static const char *const wrong_options[][2] = {
    {"--no-such-option", "--no-such-option"},
    {"--mode 0899", "0899"},
    {"--mode rw", "rw"},
    {"--max-connections 0", "--max-connections"},
    {"--max-connections 12abc", "12abc"},
    {"--max-in-flight -3", "-3"},
    {"--max-line-bytes 5X", "5X"},
    {"--max-line-bytes 99999999999999999999G", "99999999999999999999G"},
    {"--max-line-bytes 17179869184G", "17179869184G"},
    {"--grace soon", "soon"},
    {"--drain -1s", "-1s"},
    {"--request-timeout 3days", "3days"},
    {"--start-timeout ''", "--start-timeout"},
    {"--env NO_VALUE", "--env"},
    {"--allow-uid -7", "-7"},
    {"--log-level loud", "loud"},
    {"--era ancient", "ancient"},
    {"--single --spare 1", "--spare"},
    {"--shared --single", "--single"},
    {"--era modern", "--era"},
    {"--json", "--json"},
    {"--cwd ''", "--cwd"},
    {"stray", "stray"},
};

TEST_LOOP(a_wrong_option_is_named, COUNT(wrong_options))
{
    assert_refused(2, wrong_options[_i][1], "mcp-sockd --path $SOCKET %s -- puppet",
                   wrong_options[_i][0]);
    ck_assert(!file_exists(socket_path));
}

static const char *const incomplete[][2] = {
    {"serve -- puppet", "--path"},
    {"--path $SOCKET", "COMMAND"},
    {"--path $SOCKET --", "COMMAND"},
    {"serve --path", "--path"},
    {"stop", "NAME"},
    {"start", "start"},
    {"restart", "NAME"},
};

TEST_LOOP(what_is_missing_is_named, COUNT(incomplete))
{
    assert_refused(2, incomplete[_i][1], "mcp-sockd %s", incomplete[_i][0]);
}

static const char *const right_options[] = {
    "--grace 1500ms --drain 2s --request-timeout 3m --start-timeout 1h",
    "--max-line-bytes 4096",
    "--max-line-bytes 1G",
    "--max-line-bytes=2M --log-level=debug",
};

TEST_LOOP(sizes_and_times_take_units, COUNT(right_options))
{
    struct pair pair = pair_serve("%s", right_options[_i]);

    ck_assert_int_eq(process_stop(pair.daemon, SIGTERM), 0);
}

TEST(the_word_serve_is_optional_and_arguments_pass_untouched)
{
    struct pair pair = pair_connect(
        process_start("mcp-sockd serve --path $SOCKET -- puppet --help 'a b' '' -- '$HOME'"));

    assert_contains(proc_read(pair.server->pid, "cmdline"), "puppet\n--help\na b\n\n--\n$HOME\n");
}

TEST(a_missing_command_is_refused_with_the_search_path)
{
    const char *message = assert_refused(
        1, "no-such-server",
        "env PATH=/nowhere:/nor/here \"$(command -v mcp-sockd)\" --path $SOCKET -- no-such-server");

    assert_contains(message, "/nowhere:/nor/here");
    ck_assert(!file_exists(socket_path));
}

static const char *const unusable[][2] = {
    {"-- ./plain-file", "plain-file"},
    {"-- ./config", "config"},
    {"--cwd no-such-directory -- puppet", "no-such-directory"},
    {"--log-file plain-file/log -- puppet", "plain-file/log"},
    {"--trace no-such-directory/trace -- puppet", "no-such-directory/trace"},
};

TEST_LOOP(what_cannot_be_used_is_refused_at_start, COUNT(unusable))
{
    file_write("plain-file", "not a program\n");
    assert_refused(1, unusable[_i][1], "mcp-sockd --path $SOCKET %s", unusable[_i][0]);
    ck_assert(!file_exists(socket_path));
}

TEST(an_unknown_group_is_refused)
{
    struct outcome outcome = run("mcp-sockd --path $SOCKET --group no-such-group -- puppet");

    ck_assert_int_ne(outcome.status, 0);
    assert_contains(outcome.err, "no-such-group");
}

TEST(a_path_that_names_a_directory_is_refused_before_it_is_made)
{
    assert_refused(1, "names a directory", "mcp-sockd --path run/new/ -- puppet");
    ck_assert(!file_exists("run/new"));
}
