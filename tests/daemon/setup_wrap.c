/* What `setup` writes into hosts' files, what it shows, and --undo. */
#include "harness/desk.h"

#define CLAUDE ".claude.json"
#define CODEX ".codex/config.toml"
#define ENTRY "{'a':{'command':'srv','args':['x']}}"
#define PLAIN "{'mcpServers':" ENTRY "}"
#define WORDS "'connect', '--name', 'a', '--lazy', '--', 'srv'"

/* These are a stored format: every later release must unwrap each `after` to its `before`. */
static const struct {
    const char *path, *before, *after;
} forms[] = {
    {CLAUDE, PLAIN, "{'mcpServers':{'a':{'command':'SOCKD','args':[" WORDS ", 'x']}}}"},
    {CLAUDE, "{'projects':{'/p':{'mcpServers':{'a':{'args':[],'command':'srv'}}}}}",
     "{'projects':{'/p':{'mcpServers':{'a':{'args':[" WORDS "],'command':'SOCKD'}}}}}"},
    {".gemini/settings.json",
     "\xef\xbb\xbf{'mcpServers': {'a': { // one\r\n\t'command': 'srv',\r\n},},}\r\n",
     "\xef\xbb\xbf{'mcpServers': {'a': { // one\r\n\t'command': 'SOCKD',\r\n\t'args': [ " WORDS
     " ],\r\n},},}\r\n"},
    {CODEX, "[mcp_servers.a]\ncommand = 'srv' # one\nargs = [\n  'x', # two\n]\n",
     "[mcp_servers.a]\ncommand = 'SOCKD' # one\nargs = [\n"
     "  'connect', '--name', 'a', '--lazy', '--',\n  'srv',\n  'x', # two\n]\n"},
    {CODEX, "[mcp_servers]\r\na.command = 'srv'",
     "[mcp_servers]\r\na.command = 'SOCKD'\r\na.args = [ " WORDS " ]"},
    {CODEX, "mcp_servers.a = { command = 'srv' }",
     "mcp_servers.a = { command = 'SOCKD', args = [ " WORDS " ] }"},
    {".config/opencode/opencode.jsonc", "{'mcp':{'a':{'type':'local','command':['srv']}}}",
     "{'mcp':{'a':{'type':'local','command':['SOCKD', " WORDS "]}}}"},
    {".config/zed/settings.json", "{'context_servers':{'a':{'command':{'path':'srv','args':[]}}}}",
     "{'context_servers':{'a':{'command':{'path':'SOCKD','args':[" WORDS "]}}}}"},
};

TEST_LOOP(an_entry_is_wrapped_where_it_stands_and_comes_back_without_a_backup, COUNT(forms))
{
    const char *before = desk_write(forms[_i].path, "%s", forms[_i].before);

    assert_contains(shell(SETUP "--yes"), "unshared  not a known server\n");
    ck_assert_str_eq(desk_read(forms[_i].path), forms[_i].after);
    assert_contains(shell(SETUP), "already wrapped\n\nNo file needs a change.\n");
    shell("rm -r .local && " SETUP "--undo --yes");
    ck_assert_str_eq(file_read(forms[_i].path), before);
}

static const struct {
    const char *host, *variables, *path;
} places[] = {
    {"claude-code", "CLAUDE_CONFIG_DIR=$HOME/c", "c/.claude.json"},
    {"claude-desktop", "", ".config/Claude/claude_desktop_config.json"},
    {"claude-desktop", "", "Library/Application Support/Claude/claude_desktop_config.json"},
    {"gemini", "GEMINI_CLI_HOME=$HOME/g", "g/.gemini/settings.json"},
    {"opencode", "XDG_CONFIG_HOME=\"$HOME/[x]\"", "[x]/opencode/opencode.json"},
    {"cursor", "", ".cursor/mcp.json"},
    {"vscode", "", ".config/Code/User/mcp.json"},
    {"vscode", "", ".config/Code - Insiders/User/profiles/-1a/mcp.json"},
    {"windsurf", "", ".codeium/windsurf/mcp_config.json"},
    {"cline", "", ".cline/data/settings/cline_mcp_settings.json"},
    {"cline", "",
     ".config/Code/User/globalStorage/saoudrizwan.claude-dev/settings/cline_mcp_settings.json"},
    {"kiro", "", ".kiro/settings/mcp.json"},
    {"copilot", "", ".copilot/mcp-config.json"},
};

TEST_LOOP(a_host_is_found_in_its_place_and_chosen_by_name, COUNT(places))
{
    const char *other = desk_write(CODEX, "[mcp_servers.a]\ncommand = 'srv'\n");

    desk_write(places[_i].path, PLAIN);
    shell(CLEARED "%s mcp-sockd setup --yes --host %s", places[_i].variables, places[_i].host);
    assert_contains(desk_read(places[_i].path), WORDS);
    ck_assert_str_eq(file_read(CODEX), other);
}

TEST(a_projects_file_is_changed_only_when_it_is_named)
{
    const char *before = desk_write("p/.mcp.json", ENTRY);

    assert_contains(shell("cd p && " SETUP "--yes"), "No servers were found");
    ck_assert_str_eq(file_read("p/.mcp.json"), before);
    desk_write(CLAUDE, PLAIN);
    assert_contains(shell("cd p && " SETUP "--yes --file .mcp.json"), "claude-code  a (p)");
    assert_lacks(desk_read(CLAUDE), "SOCKD");
    assert_contains(shell(SETUP "--dry-run --file p/.mcp.json --shared"), "do not commit");
    assert_contains(shell("cd p && " SETUP "--undo --yes"), text("--file %s/p/.mcp.json", home));
    assert_contains(desk_read("p/.mcp.json"), WORDS);
    shell(SETUP "--undo --yes --file p/.mcp.json");
    ck_assert_str_eq(file_read("p/.mcp.json"), before);
    assert_lacks(shell(SETUP "--undo --yes"), "--file");
}

static const struct {
    const char *beside, *entry, *why;
} skips[] = {
    {"", "'type':'http','url':'u'", "a URL, not a command"},
    {"", "'httpUrl':'u'", "a URL, not a command"},
    {"", "'settings':{}", "it has no command"},
    {"", "'command':'srv','disabled':true", "disabled"},
    {"", "'command':['srv'],'enabled':false", "disabled"},
    {"'mcp':{'excluded':['a']},", "'command':'srv'", "disabled"},
    {"", "'command':'srv','sandboxEnabled':true", "sandboxed by its host"},
    {"'tools':{'sandbox':'docker'},", "'command':'srv'", "sandboxed by its host"},
    {"", "'command':'srv','remote':true", "its host runs it on another machine"},
    {"", "'command':'srv','args':'x'", "its command or args are malformed"},
    {"", "'command':'srv --key hunter2'", "move its command's arguments to args"},
    {"", "'command':'mcp-sockd','args':['connect','--name','a','--','srv']", "uses mcp-sockd"},
};

TEST_LOOP(a_skipped_entry_says_why, COUNT(skips))
{
    const char *path = ".gemini/settings.json";
    const char *before =
        desk_write(path, "{%s'mcpServers':{'a':{%s}}}", skips[_i].beside, skips[_i].entry);

    assert_contains(shell(SETUP "--yes"), text("gemini  a       skipped   %s", skips[_i].why));
    shell(SETUP "--undo --yes");
    ck_assert_str_eq(file_read(path), before);
}

TEST(without_a_terminal_it_needs_yes)
{
    const char *before = desk_write(CLAUDE, PLAIN);
    struct outcome outcome = run(SETUP);

    ck_assert_int_eq(outcome.status, 2);
    assert_contains(outcome.err, "add --yes");
    ck_assert_str_eq(file_read(CLAUDE), before);
    ck_assert(!file_exists(".local"));
}

TEST_LOOP(on_a_terminal_it_asks, 3)
{
    static const char *const answers[] = {"y\n", "\n", "yellow\n"};
    int master = posix_openpt(O_RDWR | O_NOCTTY);

    require(master >= 0 && grantpt(master) == 0 && unlockpt(master) == 0, "no terminal");
    desk_write(CLAUDE, PLAIN);
    dprintf(master, "%s", answers[_i]);
    struct outcome outcome = run(SETUP "<%s", ptsname(master));
    assert_contains(outcome.out, "Change 1 entry in 1 file? [y/N]");
    assert_contains(outcome.out, _i ? "Nothing was changed." : "Restart Claude Code.");
    ck_assert_int_eq(outcome.status, _i != 0);
    ck_assert_int_eq(text_count(desk_read(CLAUDE), "SOCKD"), !_i);
}

TEST(a_dry_run_shows_the_difference_and_no_secret)
{
    const char *before = desk_write(CLAUDE, "{'mcpServers':{'a\\u001b[2J':{'command':'srv',"
                                            "'args':['hunter2'],'env':{'K':'hunter2'}}}}");
    const char *out = shell(SETUP "--dry-run --env T=hunter2");

    assert_contains(out, "\n- srv ...\n+ /");
    assert_contains(out, " --lazy --env T=... -- srv ...\n");
    assert_lacks(out, "hunter2");
    assert_lacks(out, "\x1b");
    ck_assert_str_eq(file_read(CLAUDE), before);
    ck_assert(!file_exists(".local"));
}

TEST(undo_keeps_whatever_else_has_changed)
{
    desk_write(CLAUDE, "{'mcpServers':{'a':{'command':'srv'}}}");
    shell(SETUP "--yes && sed -i 's|\"--lazy\", |&/* mine */ |; s|\"srv\"|&, \"y\"|; "
                "s|^{|{\"n\":1,|' " CLAUDE);
    shell(SETUP "--undo --yes");
    ck_assert_str_eq(desk_read(CLAUDE),
                     "{'n':1,'mcpServers':{'a':{'command':'srv', 'args': [ /* mine */ 'y' ]}}}");
}

TEST(undo_follows_a_host_that_has_laid_its_file_out_again)
{
    const char *before = desk_write(CLAUDE, "{\n  'mcpServers': {\n    'a': {\n      'command': "
                                            "'srv',\n      'args': []\n    }\n  }\n}");

    shell(SETUP "--yes");
    json_dump_file(json_load_file(CLAUDE, 0, NULL), CLAUDE, JSON_INDENT(2));
    assert_contains(shell(SETUP "--yes"), "already wrapped");
    shell(SETUP "--undo --yes");
    ck_assert_str_eq(file_read(CLAUDE), before);
}

TEST(goose_gets_lines_to_paste)
{
    const char *path = ".config/goose/config.yaml";
    const char *before = desk_write(path, "extensions:\r\n  a:\r\n    args:\r\n    - x # one\r\n"
                                          "    - 'y z'\r\n    cmd: srv\r\n    type: stdio\r\n"
                                          "  b:\r\n    cmd: srv\r\n    enabled: false\r\n");

    file_write("out", shell(SETUP "--yes"));
    assert_contains(desk_read("out"),
                    "of a:\n    cmd: 'SOCKD'\n    args: [" WORDS ", 'x', 'y z']\n");
    assert_contains(file_read("out"), "b       skipped   disabled");
    ck_assert_str_eq(file_read(path), before);
    desk_write(path, "extensions:\n  a:\n%s", shell("grep '^    ' out"));
    assert_contains(shell(SETUP "--undo --yes"), "    cmd: \"srv\"\n    args: [\"x\", \"y z\"]\n");
}

static const char *const unread_args[] = {
    "\n    - 'one' 'two'\n",
    "\n    - one\n      two: three\n",
    "\n    - |\n      one\n",
    " [one,\n      two]\n",
    " *other\n",
};

TEST_LOOP(goose_gets_no_lines_that_would_lose_an_argument, COUNT(unread_args))
{
    desk_write(".config/goose/config.yaml", "extensions:\n  a:\n    args:%s    cmd: srv\n",
               unread_args[_i]);
    assert_contains(shell(SETUP "--yes"), "skipped   its command or args are malformed");
}

TEST(a_running_host_that_overwrites_edits_is_warned_of)
{
    desk_write(".config/Claude/claude_desktop_config.json", PLAIN);
    shell("ln -s /bin/sh claude-desktop");
    struct peer *host = process_start("./claude-desktop -c 'echo up; read line'");
    hear_raw(host, "up");
    assert_contains(shell(SETUP "--dry-run"), "Warning: Claude Desktop seems to be running");
}

static const char *const misuses[][2] = {
    {"--dry-run --yes", "exclude each other"},
    {"--undo --check", "--check goes with neither"},
    {"--undo --shared", "take no options"},
    {"--config x", "--file"},
    {"--host claud", "not one of claude-code, claude-desktop, codex"},
};

TEST_LOOP(a_wrong_command_line_is_refused, COUNT(misuses))
{
    struct outcome outcome = run(SETUP "%s", misuses[_i][0]);

    ck_assert_int_eq(outcome.status, 2);
    assert_contains(outcome.err, misuses[_i][1]);
}

static const struct {
    const char *user, *variables;
    bool is_sandboxed;
} sandboxes[] = {
    {"{'sandbox':true}", "", true},
    {"// mine\n{'tools':{'sandbox':'docker'}}", "", true},
    {"{}", "GEMINI_SANDBOX=podman", true},
    {"{'tools':{'sandbox':true}}", "GEMINI_SANDBOX=false", false},
};

TEST_LOOP(geminis_sandbox_counts_wherever_it_is_chosen, COUNT(sandboxes))
{
    desk_write(".gemini/settings.json", "%s", sandboxes[_i].user);
    desk_write("p/.gemini/settings.json", PLAIN);
    assert_contains(shell(CLEARED "%s mcp-sockd setup --dry-run --file p/.gemini/settings.json",
                          sandboxes[_i].variables),
                    sandboxes[_i].is_sandboxed ? "sandboxed by its host" : "unshared");
}

#define RULE(list, words)                                                                          \
    "{'" list "McpServers':[{'serverName':'b'},{'serverCommand':[" words "]}]}"
#define BY_COMMAND "its host has a rule for its command"
#define IN_PART "a project sets part of it"

static const struct {
    const char *path, *settings, *why;
} rules[] = {
    {".claude/settings.json", RULE("denied", "'srv','x'"), BY_COMMAND},
    {"p/.claude/settings.local.json", RULE("allowed", "'srv','${X}'"), BY_COMMAND},
    {".claude/settings.json", RULE("denied", "'srv'"), NULL},
    {".claude/settings.json", RULE("denied", "'srv','x','y'"), NULL},
    {"p/" CODEX, "[mcp_servers.a]\nargs = []\n", IN_PART},
    {"p/" CODEX, "[mcp_servers.a.env]\nTOKEN = 'ours'\n", IN_PART},
    {"p/" CODEX, "[mcp_servers.a]\ncommand = 'other'\nargs = []\n", NULL},
    {"p/" CODEX, "[mcp_servers.a]\nenabled = false\n", NULL},
};

TEST_LOOP(an_entry_is_not_wrapped_if_that_would_change_what_other_settings_mean, COUNT(rules))
{
    const char *why = rules[_i].why;

    desk_write(CLAUDE, "{'mcpServers':{'a':{'command':'srv','args':['x']}},'projects':{'%s/p':{}}}",
               home);
    desk_write(CODEX, "[mcp_servers.a]\ncommand = 'srv'\n[projects.'%s']\n[projects.'%s/p']\n",
               home, home);
    shell(SETUP "--yes");
    desk_write(rules[_i].path, "%s", rules[_i].settings);
    ck_assert_int_eq(text_count(shell(SETUP "--yes"), "undo it"), why != NULL);
    if (why)
        assert_contains(run(SETUP "--check").out, text("%s; run setup --undo", why));
    const char *shown = shell(SETUP "--undo --yes >/dev/null && " SETUP "--yes");
    ck_assert_int_eq(text_count(shown, "skipped"), why != NULL);
    assert_contains(shown, why ? why : "unshared");
}

TEST(a_pipe_in_the_place_of_other_settings_is_not_read)
{
    desk_write(CLAUDE, PLAIN);
    assert_contains(shell("mkdir -p .claude && mkfifo .claude/settings.json && " SETUP "--yes"),
                    "unshared");
}

TEST(a_tool_named_sandbox_is_no_sandbox)
{
    desk_write(".config/opencode/opencode.json",
               "{'tools':{'sandbox':true},'mcp':{'a':{'command':['srv']}}}");
    assert_contains(shell(SETUP "--dry-run"), "unshared");
}

static const char *const expanded[][2] = {
    {".gemini/settings.json", "--env 'PASSWORD=a$hunter2'"},
    {CLAUDE, "--cwd '/a/${hunter2}'"},
    {".config/Code/User/mcp.json", "--deny-tool '~'"},
    {".config/opencode/opencode.json", "--env 'K={env:hunter2}'"},
};

TEST_LOOP(no_option_is_written_that_the_host_would_expand, COUNT(expanded))
{
    const char *before = desk_write(expanded[_i][0], PLAIN);

    desk_write(CODEX, "[mcp_servers.a]\ncommand = 'srv'\n");
    struct outcome outcome = run(SETUP "--yes a %s", expanded[_i][1]);
    ck_assert_int_eq(outcome.status, 1);
    assert_contains(outcome.err, "would take part of --");
    assert_lacks(outcome.err, "hunter2");
    assert_contains(desk_read(CODEX), "SOCKD");
    assert_contains(shell(SETUP "--yes"), "skipped   your earlier options do not fit it");
    ck_assert_str_eq(file_read(expanded[_i][0]), before);
}

TEST(a_name_that_the_host_would_expand_is_no_label)
{
    desk_write(".gemini/settings.json", "{'mcpServers':{'a$B':{'command':'srv'}}}");
    assert_contains(shell(SETUP "--yes"), "skipped   its name cannot be a label");
}

TEST(a_shared_server_gets_its_entrys_variables_whatever_their_names)
{
    desk_write(CODEX, "[mcp_servers.a]\ncommand = 'mcp-server-git'\nenv_vars = ['CODEX_MODEL']\n"
                      "env = { TERM = 'dumb', OTHER = '1' }\n");
    assert_contains(shell(SETUP "--yes"), "Run setup again after you add or edit an entry.");
    assert_contains(desk_read(CODEX), "'--keep', 'TERM', '--keep', 'CODEX_MODEL', '--',");
    assert_lacks(desk_read(CODEX), "'OTHER'");
    assert_contains(shell(SETUP "--yes"), "No file needs a change");
}

TEST(the_table_keeps_its_columns_after_wide_characters)
{
    desk_write(CLAUDE, "{'mcpServers':{'abcdef':{'command':'srv'},'日本語':{'command':'srv'}}}");
    const char *shown = shell(SETUP "--dry-run");

    assert_contains(shown, "  abcdef  unshared");
    assert_contains(shown, "  日本語  unshared");
}
