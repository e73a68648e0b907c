/* Who gets in, and how many. */
#include "harness/pair.h"

TEST_IF(another_user_is_kept_out_whatever_the_mode_has_become, is_root())
{
    struct peer *daemon = serve("");

    chmod(socket_path, 0666);
    hear_end(client_connect_as(OTHER_UID));
    log_await(daemon, text("%d", OTHER_UID));
    pair_connect(daemon);
}

TEST_IF(a_wider_mode_admits_whoever_the_file_admits, is_root())
{
    struct peer *daemon = serve("--mode 0666");

    pair_around(daemon, client_connect_as(OTHER_UID));
    assert_json(daemon_status(), "{'clients':[{'uid':%d}]}", OTHER_UID);
}

TEST_IF(allowed_uids_narrow_a_wider_mode, is_root())
{
    struct peer *daemon =
        serve("--mode 0666 --allow-uid %d --allow-uid %d", OTHER_UID, OTHER_UID + 1);

    pair_around(daemon, client_connect_as(OTHER_UID));
    pair_around(daemon, client_connect_as(OTHER_UID + 1));
    hear_end(client_connect_as(OTHER_UID + 2));
    pair_connect(daemon);
}

TEST_IF(root_gets_into_the_socket_of_a_user, is_root())
{
    shell("cp \"$(command -v mcp-sockd)\" . && chown -R %d .", OTHER_UID);
    process_start("setpriv --reuid %d ./mcp-sockd --path $SOCKET -- cat", OTHER_UID);
    struct peer *client = client_connect();

    say(client, "'method':'test/echo'");
    hear(client, "'method':'test/echo'");
}

TEST_IF(the_control_socket_is_for_the_owner_alone, is_root())
{
    serve("--mode 0666");
    socket_path = text("%s.ctl", socket_path);
    chmod(socket_path, 0666);
    hear_end(client_connect_as(OTHER_UID));
}

TEST(the_socket_gets_its_group)
{
    gid_t group = is_root() ? 1 : getegid();
    struct stat info;

    serve("--mode 0660 --group \"$(getent group %u | cut -d: -f1)\"", group);
    ck_assert_int_eq(stat(socket_path, &info), 0);
    ck_assert_uint_eq(info.st_gid, group);
}

TEST(one_connection_too_many_is_closed_at_once)
{
    struct pair first = pair_serve("--max-connections 2");
    struct pair second = pair_connect(first.daemon);

    hear_end(client_connect());
    log_await(first.daemon, "max-connections");
    hear_nothing(first.client, first.server);
    peer_close(second.client);
    hear_end(second.server);
    pair_connect(first.daemon);
}

TEST(the_default_is_64_connections)
{
    serve("");
    for (int i = 0; i < 64; i++)
        client_connect();
    hear_end(client_connect());
    ck_assert_uint_eq(json_array_size(json_at(daemon_status(), "clients")), 64);
}

TEST(call_suggests_the_limit_when_it_is_turned_away)
{
    pair_serve("--max-connections 1");
    assert_refused(1, "--max-connections", "mcp-sockd call --path $SOCKET");
}
