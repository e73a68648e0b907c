/* What counts in the definition of a COMMAND, and how its daemons are named and kept few. */
#include "harness/visit.h"

#define SHARED "mcp-sockd connect --shared -- puppet"

TEST(a_directory_that_was_replaced_is_another_directory)
{
    shell("mkdir proj");
    struct visit old = visit_start("env -C proj " SHARED);

    shell("mv proj proj.old && mkdir proj");
    ck_assert_str_eq(directory_of(visit_start("env -C proj " SHARED).server),
                     text("%s/proj", home));
    call_open(old.host, old.server, "1");
    server_exit(old.server, 1);
    hear_failure(old.host, "1", "server_exited");
    say_call(old.host, "2");
    ck_assert_str_eq(directory_of(server_accept()), text("%s/proj.old", home));
}

TEST(a_link_to_a_directory_is_that_directory)
{
    shell("mkdir proj && ln -s proj link");
    visit_join("mcp-sockd connect --shared --cwd link -- puppet",
               visit_start("mcp-sockd connect --shared --cwd proj -- puppet").server);
}

#define LOCAL "mcp-sockd connect --shared --cwd / --prefer-local -- npx -y tool"

static const char *const project_files[] = {".npmrc", "node_modules/tool"};

TEST_LOOP(a_project_with_its_own_package_keeps_its_directory_if_asked, COUNT(project_files))
{
    shell("mkdir -p bin plain node_modules/tool own/sub own/node_modules && touch .npmrc own/%s && "
          "printf '#!/bin/sh\\nexec puppet' >bin/npx && chmod +x bin/npx",
          project_files[_i]);
    const char *in = text("env PATH=\"%s/bin:$PATH\" env -C", home);
    struct peer *common = visit_start(text("%s plain " LOCAL, in)).server;

    ck_assert_str_eq(directory_of(common), "/");
    visit_join(text("%s / " LOCAL, in), common);
    visit_join(text("%s own mcp-sockd connect --shared --cwd / -- npx -y tool", in), common);
    struct peer *own = visit_start(text("%s own/sub " LOCAL, in)).server;
    ck_assert_str_eq(directory_of(own), text("%s/own/sub", home));
    visit_join(text("%s own/sub " LOCAL, in), own);
}

TEST(prefer_local_is_refused_with_single_and_for_a_name)
{
    assert_contains(run("mcp-sockd connect --single --prefer-local -- puppet").err,
                    "cannot have --prefer-local");
    shell("echo '{\"servers\":{\"a\":{\"command\":\"puppet\"}}}' >a.json && chmod 600 a.json");
    assert_contains(visit_refused("mcp-sockd connect a --config a.json --prefer-local"),
                    "prefer-local is for a COMMAND");
}

TEST(the_umask_counts_and_reaches_the_server)
{
    visit_start(SHARED);
    struct visit strict = visit_start("sh -c 'umask 077; exec " SHARED "'");

    assert_contains(proc_read(strict.server->pid, "status"), "Umask:\t0077");
}

static const char *const namespaces[][2] = {{"--mount", "mnt"}, {"--net", "net"}};

TEST_LOOP(namespaces_count, is_root() ? COUNT(namespaces) : 0)
{
    visit_start(SHARED);
    struct visit inside = visit_start(text("unshare %s " SHARED, namespaces[_i][0]));

    ck_assert_str_eq(shell("readlink /proc/%d/ns/%s", inside.server->pid, namespaces[_i][1]),
                     shell("readlink /proc/%d/ns/%s", inside.host->pid, namespaces[_i][1]));
}

TEST_IF(namespaces_that_cannot_be_told_are_refused, is_root() && !is_sanitized())
{
    assert_contains(
        visit_refused("unshare --mount sh -c 'mount -t tmpfs none /proc; exec " SHARED "'"),
        "namespaces");
}

TEST(options_at_their_defaults_and_the_name_do_not_count)
{
    struct peer *server = visit_start(SHARED).server;

    visit_join("mcp-sockd connect --shared --grace 2000ms --pipes=false --idle-exit 10m "
               "--mode 600 --name other -- puppet",
               server);
    assert_json(status_of("other"), "{'pid':%d}", daemon_of(server));
}

TEST(a_name_means_every_daemon_of_that_name)
{
    const char *connect = "mcp-sockd connect --shared --name 'my/files' -- puppet";

    shell("mkdir one two");
    struct visit one = visit_start(text("env -C one %s", connect));
    struct visit other = visit_start(SHARED " unrelated");

    assert_json(status_of("my/files"), "{'name':'my/files','pid':%d}", daemon_of(one.server));
    struct visit two = visit_start(text("env -C two %s", connect));

    assert_json(status_of("my/files"), "[{'name':'my/files'},{'name':'my/files'}]");
    server_log(two.server, "a line\n");
    eventually(run("grep -rq 'my/files.*: a line' state").status == 0);
    shell("mcp-sockd stop my/files");
    ck_assert(!proc_is_alive(one.server->pid) && !proc_is_alive(two.server->pid));
    call_through(other.host, other.server);
}

TEST(all_means_every_daemon)
{
    struct visit shared = visit_start(SHARED);
    struct visit own = visit_start("mcp-sockd connect -- puppet");

    shell("mcp-sockd stop --all && mcp-sockd stop --all");
    ck_assert(!proc_is_alive(shared.server->pid) && !proc_is_alive(own.server->pid));
    assert_refused(2, "--all", "mcp-sockd stop --all puppet");

    /* The shared daemon has gone, and the unshared connect is still there. */
    struct peer *restart = process_start("mcp-sockd restart --all");
    server_accept_restored();
    ck_assert_int_eq(process_wait(restart), 0);
}

TEST(of_the_idle_servers_of_one_command_and_directory_the_latest_stays)
{
    shell("mkdir elsewhere");
    struct visit first = visit_start("env WINDOW_ID=1 " SHARED);
    struct visit second = visit_start("env WINDOW_ID=2 " SHARED);
    struct visit busy = visit_start("env WINDOW_ID=3 " SHARED);
    struct visit unrelated = visit_start("env -C elsewhere " SHARED);
    pid_t daemon = daemon_of(first.server);

    visit_end(unrelated.host);
    visit_end(first.host);
    proc_await_rest(daemon, 20);
    visit_end(second.host);
    eventually(!proc_is_alive(first.server->pid) && !proc_is_alive(daemon));
    call_through(busy.host, busy.server);
    visit_join("env WINDOW_ID=2 " SHARED, second.server);
    visit_join("env -C elsewhere " SHARED, unrelated.server);
}

TEST(the_log_and_status_name_the_variable_that_parts_the_closest_daemon)
{
    for (int i = 0; i < 4; i++)
        visit_start(text("env A=%d B=%d C=%d " SHARED, i, i, i));
    struct visit v = visit_start("env A=2 B=2 C=2 NOISE=secret-value " SHARED);
    const char *shown = shell("mcp-sockd status");

    assert_contains(shown, "$NOISE; --unset NOISE");
    assert_lacks(shown, "secret-value");
    eventually(run("grep -rqF 'differs in: $NOISE; --unset NOISE' state").status == 0);
    call_through(v.host, v.server);
}

#define STRIPPED "env -u XDG_RUNTIME_DIR -u XDG_CONFIG_HOME -u XDG_STATE_HOME -u XDG_CACHE_HOME "
#define CLEAN "mcp-sockd connect --shared --clean-env -- puppet"

/* Where the account has a runtime directory, a stripped host would put its socket in the real one.
 */
static bool account_has_runtime_directory(void)
{
    return file_exists(text("/run/user/%u", geteuid()));
}

TEST_LOOP(a_host_without_xdg_variables_reaches_the_same_daemons,
          account_has_runtime_directory() ? 1 : 2)
{
    struct visit first = visit_start(_i ? STRIPPED CLEAN : CLEAN);

    visit_join(_i ? CLEAN : STRIPPED CLEAN, first.server);
    assert_json(status_of(""), "[{'pid':%d}]", daemon_of(first.server));
    assert_json(json_loads(shell(STRIPPED "mcp-sockd status --json"), 0, NULL), "[{'pid':%d}]",
                daemon_of(first.server));
}

TEST(a_host_without_xdg_variables_finds_the_same_names)
{
    entry_write(SERVERS_JSON, "'sockd':{'shared':true}");
    visit_join(STRIPPED "mcp-sockd connect db", visit_start("mcp-sockd connect db").server);
}

TEST(a_given_path_with_another_server_behind_it_is_refused)
{
    visit_start("env TOKEN=a mcp-sockd connect --shared --path $SOCKET -- puppet");
    assert_contains(
        visit_refused("env TOKEN=b mcp-sockd connect --shared --path $SOCKET -- puppet"), "$TOKEN");
}

TEST(a_daemon_that_does_not_answer_is_refused_and_does_not_stall_connect)
{
    const char *connect = "mcp-sockd connect --shared --start-timeout 1s -- puppet";
    struct visit v = visit_start(connect);

    proc_freeze(daemon_of(v.server));
    assert_contains(visit_refused(connect), "does not answer");
    ck_assert(!server_is_waiting());
}

TEST(connect_takes_signals_while_it_waits_for_a_daemon)
{
    struct visit v = visit_start(SHARED);

    proc_freeze(daemon_of(v.server));
    struct peer *host = host_start(SHARED);

    proc_await_rest(host->pid, 20);
    ck_assert_int_eq(process_stop(host, SIGTERM), 0);
}

TEST(a_variable_given_with_env_stays_out_of_the_daemons_arguments)
{
    struct visit v = visit_start("mcp-sockd connect --shared --env TOKEN=hunter2 -- puppet");

    ck_assert_str_eq(variable_of(v.server, "TOKEN"), "hunter2");
    assert_lacks(proc_read(daemon_of(v.server), "cmdline"), "hunter2");
    assert_lacks(proc_read(v.server->pid, "environ"), "MCP_SOCKD_ON_DEMAND");
}

TEST(a_host_waits_for_a_control_socket_that_was_removed)
{
    struct visit first = visit_start(SHARED);

    shell("rm run/mcp-sockd/*.ctl");
    visit_join(SHARED, first.server);
}

TEST(a_daemon_whose_socket_was_taken_can_still_be_stopped)
{
    struct visit first = visit_start(SHARED);

    proc_freeze(daemon_of(first.server));
    shell("rm run/mcp-sockd/*");
    struct visit second = visit_start(SHARED);

    kill(daemon_of(first.server), SIGCONT);
    eventually(text_count(shell("ls run/mcp-sockd"), ".ctl") == 2);
    shell("mcp-sockd stop puppet");
    ck_assert(!proc_is_alive(first.server->pid) && !proc_is_alive(second.server->pid));
}

static const char *const advice[][2] = {
    {"env TOKEN=other " SHARED, "--unset TOKEN would join them, but is safe only if"},
    {"env -C two " SHARED, "--cwd DIR would join them, but is safe only if"},
    {"env TOKEN=other mcp-sockd connect --shared --pipes -- puppet", NULL},
};

TEST_LOOP(advice_on_joining_has_a_caution_and_is_given_only_if_it_would_work, COUNT(advice))
{
    shell("mkdir two");
    visit_start(SHARED);
    visit_start(advice[_i][0]);
    const char *shown = shell("mcp-sockd status puppet | tr -s ' \\n' ' '");

    assert_contains(shown, advice[_i][1] ? advice[_i][1] : "$TOKEN, --pipes");
    ck_assert_int_eq(text_count(shown, "would join"), advice[_i][1] != NULL);
}

/* Each host's number is in LINES, which counts only if it is kept. */
static const struct {
    const char *options;
    int daemons;
} crowds[] = {{"--shared", 1},
              {"--single", 1},
              {"--shared --keep LINES", 16},
              {"--spare 1 --keep LINES", 16}};

TEST_LOOP(hosts_that_arrive_at_once_are_all_served, COUNT(crowds))
{
    const char *answer = "/'id'/!d; s/'method'.*/'result':{'protocolVersion':'1'}}/";
    struct peer *hosts[16];

    setenv("ANSWER", text_requote(text("%s", answer)), 1);
    for (size_t i = 0; i < COUNT(hosts); i++) {
        hosts[i] = process_start("env LINES=%zu mcp-sockd connect %s -- sed -u \"$ANSWER\"", i,
                                 crowds[_i].options);
        say(hosts[i], "'id':1,'method':'m'");
    }
    for (size_t i = 0; i < COUNT(hosts); i++)
        hear(hosts[i], "'id':1,'result':{}");
    ck_assert_int_eq(json_array_size(status_of("")), crowds[_i].daemons);
}

TEST(a_daemon_with_a_spare_waits_for_the_host_that_it_was_started_for)
{
    process_start("env MCP_SOCKD_ON_DEMAND=[] mcp-sockd --path run/mcp-sockd/a.sock --spare 1 -- "
                  "puppet");
    pid_t daemon = daemon_of(server_accept());

    visit_end(visit_start(SHARED).host);
    proc_await_rest(daemon, 100);
    assert_json(status_of("--path run/mcp-sockd/a.sock"), "{'state':'running'}");
}
