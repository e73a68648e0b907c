/* Later runs of `setup`: what they pick up, and what they keep. */
#include "harness/desk.h"

#define CLAUDE ".claude.json"
#define CURSOR ".cursor/mcp.json"
#define TWO "{'mcpServers':{'a':{'command':'srv'},'b':{'command':'srv'}}}"
#define MEMORY "{'mcpServers':{'a':{'command':'mcp-server-memory','env':{'ONE':'1'}}}}"
#define DENIED "'--name', 'a', '--lazy', '--deny-tool', 'delete_*', '--',"

TEST(a_second_run_writes_nothing_and_a_third_picks_up_a_new_entry)
{
    const char *listing = "find . -type f ! -name '*.log' -printf '%p %i %T@\\n' | sort";

    desk_write(CLAUDE, TWO);
    shell(SETUP "--yes");
    const char *before = shell("%s", listing);
    shell(SETUP "--yes");
    ck_assert_str_eq(shell("%s", listing), before);
    shell("sed -i 's|\"b\":|\"c\":{\"command\":\"srv\"},&|' " CLAUDE " && " SETUP "--yes");
    ck_assert_int_eq(text_count(desk_read(CLAUDE), "SOCKD"), 3);
}

TEST_LOOP(options_for_a_name_reach_every_host_and_are_kept, 2)
{
    desk_write(CLAUDE, TWO);
    desk_write(CURSOR, TWO);
    shell(SETUP "--yes && " SETUP "--yes a --deny-tool 'delete_*'");
    if (_i)
        shell("rm -r .local");
    assert_contains(shell(SETUP "--yes"), "No file needs a change");
    assert_contains(shell(SETUP "--yes a --deny-tool 'delete_*'"), "No file needs a change");
    assert_contains(desk_read(CLAUDE), DENIED);
    assert_contains(desk_read(CURSOR), DENIED);
    assert_contains(desk_read(CURSOR), "'--name', 'b', '--lazy', '--',");

    shell(SETUP "--yes a --deny-tool x --single --lazy=false && " SETUP "--yes a --shared");
    assert_contains(desk_read(CLAUDE),
                    "'a', '--deny-tool', 'delete_*', '--deny-tool', 'x', '--shared', '--',");
    assert_contains(shell(SETUP "--yes"), "No file needs a change");
}

TEST(choices_outlive_a_host_that_unwraps_and_reach_a_new_entry_until_undo)
{
    desk_write(CLAUDE, TWO);
    shell(SETUP "--yes a --deny-tool 'delete_*'");
    ck_assert_int_eq(text_count(desk_read(CLAUDE), "SOCKD"), 1);
    desk_write(CLAUDE, TWO);
    desk_write(CURSOR, TWO);
    desk_write(".kiro/settings/mcp.json", "{'mcpServers':{'a':{'command':'another'}}}");
    shell(SETUP "--yes");
    assert_contains(desk_read(CLAUDE), DENIED);
    assert_contains(desk_read(CURSOR), DENIED);
    assert_lacks(desk_read(".kiro/settings/mcp.json"), "--deny-tool");
    shell(SETUP "--yes --undo a && " SETUP "--yes");
    assert_lacks(desk_read(CLAUDE), "--deny-tool");
}

TEST(a_choice_for_one_host_stays_there)
{
    desk_write(CLAUDE, TWO);
    desk_write(CURSOR, TWO);
    shell(SETUP "--yes --host cursor a --shared --cwd sub && " SETUP "--yes");
    assert_contains(desk_read(CURSOR), text("'--shared', '--cwd', '%s/sub', '--',", home));
    assert_lacks(desk_read(CLAUDE), "--shared");
}

static const char *const for_all_projects[] = {"--cwd /", "--single"};

TEST_LOOP(a_choice_may_hold_in_a_project_with_its_own_package_too, COUNT(for_all_projects))
{
    desk_write(CLAUDE, "{'mcpServers':{'a':{'command':'npx','args':['@upstash/context7-mcp']}}}");
    shell(SETUP "--yes");
    assert_contains(desk_read(CLAUDE), "'--cwd', '/', '--prefer-local',");
    shell(SETUP "--yes a %s && " SETUP "--yes", for_all_projects[_i]);
    assert_contains(desk_read(CLAUDE), "'--cwd', '/', '--clean-env',");
}

static const char *const orders[] = {"--cwd /tmp --prefer-local", "--prefer-local --cwd /tmp"};

TEST_LOOP(a_directory_and_prefer_local_can_be_chosen_in_either_order, COUNT(orders))
{
    desk_write(CLAUDE, "{'mcpServers':{'a':{'command':'npx','args':['@upstash/context7-mcp']}}}");
    shell(SETUP "--yes a %s", orders[_i]);
    assert_contains(desk_read(CLAUDE), "'--cwd', '/tmp', '--prefer-local',");
    assert_contains(shell(SETUP "--yes"), "No file needs a change");
}

static const char *const clashes[] = {"--single --prefer-local", "--prefer-local --single"};

TEST_LOOP(single_and_prefer_local_are_refused_in_either_order, COUNT(clashes))
{
    desk_write(CLAUDE, "{'mcpServers':{'a':{'command':'npx','args':['@upstash/context7-mcp']}}}");
    struct outcome outcome = run(SETUP "--yes a %s", clashes[_i]);

    ck_assert_int_ne(outcome.status, 0);
    assert_contains(outcome.err, "cannot have --prefer-local");
    assert_lacks(desk_read(CLAUDE), "connect");
}

TEST(a_known_server_can_be_made_unshared)
{
    desk_write(CLAUDE, MEMORY);
    assert_contains(shell(SETUP "--yes"), "a       shared ");
    assert_contains(shell(SETUP "--yes a --shared=false"), "unshared  with your options");
    assert_contains(desk_read(CLAUDE), "'--name', 'a', '--lazy', '--idle-stop', '10m', '--',");
    assert_contains(shell(SETUP "--yes"), "No file needs a change");
    shell(SETUP "--yes a --shared");
    assert_contains(desk_read(CLAUDE), "'--concurrency', '1', '--cwd', '/', '--clean-env',");
}

TEST(an_entry_that_has_become_another_server_gets_options_afresh)
{
    desk_write(CLAUDE, MEMORY);
    shell(SETUP "--yes --deny-tool 'delete_*' && sed -i s/mcp-server-memory/srv/ " CLAUDE);
    shell(SETUP "--yes");
    assert_contains(desk_read(CLAUDE), DENIED);
}

TEST(options_edited_by_hand_stay_and_a_new_variable_is_let_through)
{
    desk_write(CLAUDE, MEMORY);
    shell(SETUP
          "--yes && sed -i 's|\"--lazy\"|\"--grace=9s\"|; s|\"ONE\":|\"TWO\":\"\",&|' " CLAUDE);
    shell(SETUP "--yes && " SETUP "--yes");
    assert_contains(desk_read(CLAUDE), "'--grace=9s'");
    assert_contains(desk_read(CLAUDE), "'--keep', 'ONE'");
    assert_contains(desk_read(CLAUDE), "'--keep', 'TWO'");
    assert_lacks(desk_read(CLAUDE), "--lazy");
}

TEST(entries_follow_the_program_to_its_link_on_the_path)
{
    desk_write(CLAUDE, TWO);
    shell("mkdir old new && cp \"$(command -v mcp-sockd)\" old && " CLEARED
          "old/mcp-sockd setup --yes");
    shell("rm -r old && ln -s \"$(command -v mcp-sockd)\" new && PATH=$HOME/new:$PATH && " SETUP
          "--yes");
    ck_assert_int_eq(text_count(file_read(CLAUDE), text("\"%s/new/mcp-sockd\"", home)), 2);
}

TEST(a_name_that_no_host_has_is_an_error)
{
    desk_write(CLAUDE, TWO);
    struct outcome outcome = run(SETUP "--yes c --shared");

    ck_assert_int_eq(outcome.status, 1);
    assert_contains(outcome.err, "no entry is named \"c\"");
}

TEST(options_that_contradict_an_entrys_change_nothing)
{
    desk_write(CLAUDE, TWO);
    shell(SETUP "--yes a --single");
    const char *before = file_read(CLAUDE);
    struct outcome outcome = run(SETUP "--yes a --spare 1");

    ck_assert_int_eq(outcome.status, 1);
    assert_contains(outcome.err, "a: --single runs exactly one server");
    ck_assert_str_eq(file_read(CLAUDE), before);
}

TEST(a_variable_that_the_user_has_written_in_an_option_stays)
{
    desk_write(CLAUDE, TWO);
    shell(SETUP "--yes a --env K=V && sed -i 's/K=V/K=${V}/' " CLAUDE);
    shell(SETUP "--yes a --shared");
    assert_contains(desk_read(CLAUDE), "'--env', 'K=${V}', '--shared',");
}
