/* connect while nothing listens: what it answers, its catalog, and picking the other side up. */
#include "harness/mcp.h"

#define APP_CAPABILITIES "{'tools':{'listChanged':true}}"
#define FIRST_PAGE "{'tools':[{'name':'one'}],'nextCursor':'more'}"
#define LAST_PAGE "{'tools':[{'name':'two'}]}"

static struct peer *host_start(const char *version, const char *capabilities)
{
    struct peer *host = process_start("mcp-sockd connect --path $SOCKET");

    say_initialize(host, version, capabilities);
    return host;
}

static void host_list(struct peer *host, const char *params, const char *result)
{
    say(host, "'id':'list','method':'tools/list','params':%s", params);
    hear(host, "'id':'list','result':%s", result);
}

/* Plays an application with two pages of tools until the host has something to hear. */
static void app_serve(struct peer *app, struct peer *host, const char *last_page)
{
    for (;;) {
        eventually(peer_has_input(host) || peer_has_input(app));
        if (peer_has_input(host))
            return;
        json_t *request = hear(app, "");

        if (json_matches(request, "{'method':'initialize'}"))
            answer_initialize(app, request, APP_CAPABILITIES);
        else if (json_matches(request, "{'method':'tools/list'}"))
            reply(app, request, "%s", json_at(request, "params.cursor") ? last_page : FIRST_PAGE);
        else if (json_at(request, "id"))
            reply(app, request, "{}");
    }
}

/* One whole visit to an application, which then goes away and leaves a stale socket. */
static void catalog_fill(const char *last_page)
{
    unlink(socket_path);
    int listener = socket_listen(socket_path);
    struct peer *host = host_start(LEGACY_VERSION, "{}");
    struct peer *app = handshake_serve(socket_accept(listener), host, APP_CAPABILITIES);

    for (int page = 0; page < 2; page++) {
        say(host, "'id':1,'method':'tools/list','params':{%s}", page ? "'cursor':'more'" : "");
        app_serve(app, host, last_page);
        hear(host, "'id':1,'result':%s", page ? last_page : FIRST_PAGE);
    }
    peer_half_close(host);
    ck_assert_int_eq(process_wait(host), 0);
    close(listener);
}

static void host_list_all(struct peer *host, const char *last_page)
{
    assert_json(handshake_finish(host), "{'serverInfo':{'name':'puppet'}}");
    host_list(host, "{}", FIRST_PAGE);
    host_list(host, "{'cursor':'more'}", last_page);
}

static struct peer *app_appear(void)
{
    unlink(socket_path);
    return socket_accept(socket_listen(socket_path));
}

TEST_LOOP(with_no_catalog_the_host_still_starts, 2)
{
    static const char *const lists[][2] = {{"tools/list", "tools"},
                                           {"prompts/list", "prompts"},
                                           {"resources/list", "resources"},
                                           {"resources/templates/list", "resourceTemplates"}};
    if (_i)
        close(socket_listen(socket_path));
    struct peer *host = process_start("mcp-sockd connect --path $SOCKET");

    say_probe(host);
    hear(host, "'id':'probe','error':{'code':-32601}");
    say_initialize(host, "2025-06-18", "{}");
    assert_json(handshake_finish(host),
                "{'protocolVersion':'2025-06-18','serverInfo':{'name':'<any>','version':'<any>'},"
                "'capabilities':{'tools':{'listChanged':true}}}");
    for (int i = 0; i < COUNT(lists); i++) {
        say(host, "'id':1,'method':'%s'", lists[i][0]);
        hear(host, "'id':1,'result':{'%s':[]}", lists[i][1]);
    }
}

TEST(a_call_tells_the_model_what_to_do_and_other_requests_fail)
{
    struct peer *host = host_start(LEGACY_VERSION, "{}");

    handshake_finish(host);
    say_call(host, "1");
    hear(host, "'id':1,'result':{'isError':true,'content':[{'type':'text'}]}");
    assert_contains(host->line, "not running");
    assert_contains(host->line, socket_path);
    assert_contains(host->line, "try again");
    say(host, "'id':2,'method':'resources/read','params':{'uri':'x:1'}");
    hear_failure(host, "2", "server_unavailable");
}

TEST(an_application_that_starts_late_is_picked_up_unasked)
{
    struct peer *host = host_start(LEGACY_VERSION, "{}");

    handshake_finish(host);
    host_list(host, "{}", "{'tools':[]}");
    app_serve(app_appear(), host, LAST_PAGE);
    hear(host, TOOLS_CHANGED);
}

TEST(the_catalog_answers_the_handshake_and_every_page)
{
    catalog_fill("{'tools':[{'name':'older'}]}");
    catalog_fill(LAST_PAGE);
    host_list_all(host_start(LEGACY_VERSION, "{}"), LAST_PAGE);
}

TEST_LOOP(list_changed_is_sent_only_if_the_real_list_differs, 2)
{
    const char *real = _i ? "{'tools':[{'name':'new'}]}" : LAST_PAGE;

    catalog_fill(LAST_PAGE);
    struct peer *host = host_start(LEGACY_VERSION, "{}");

    host_list_all(host, LAST_PAGE);
    struct peer *app = app_appear();

    if (_i) {
        app_serve(app, host, real);
        hear(host, TOOLS_CHANGED);
        return;
    }
    /* Each call lets the comparison advance by a page. */
    for (int id = 0; id < 4; id++) {
        say_call(host, text("%d", id));
        app_serve(app, host, real);
        hear(host, "'id':%d,'result':{'isError':'<absent>'}", id);
    }
}

TEST_LOOP(the_catalog_is_kept_by_version_capabilities_and_target, 3)
{
    catalog_fill(LAST_PAGE);
    if (_i == 2)
        setenv("SOCKET", text("%s/run/other.sock", home), 1);
    struct peer *host =
        host_start(_i == 0 ? "2025-06-18" : LEGACY_VERSION, _i == 1 ? "{'sampling':{}}" : "{}");

    handshake_finish(host);
    host_list(host, "{}", "{'tools':[]}");
}

TEST_LOOP(the_catalog_is_private_and_in_the_cache, 2)
{
    if (_i)
        unsetenv("XDG_CACHE_HOME");
    catalog_fill(LAST_PAGE);
    ck_assert_str_eq(
        shell("find %s/mcp-sockd -type f -printf '%%m\\n' | sort -u", _i ? ".cache" : "cache"),
        "600\n");
}

TEST(the_catalog_is_replaced_not_rewritten)
{
    catalog_fill("{'tools':[{'name':'older'}]}");
    shell("cp -al cache before");
    catalog_fill(LAST_PAGE);
    shell("grep -rq older before && ! grep -rq older cache");
}

static const char *const damages[] = {"truncate -s 20", "truncate -s 0",
                                      "sh -c 'echo [1] >\"$0\"'"};

TEST_LOOP(a_damaged_catalog_is_named_ignored_and_mended, COUNT(damages))
{
    catalog_fill(LAST_PAGE);
    shell("find cache -type f -exec %s {} ';'", damages[_i]);
    struct peer *host = host_start(LEGACY_VERSION, "{}");

    handshake_finish(host);
    host_list(host, "{}", "{'tools':[]}");
    log_await(host, "catalog");
    say_call(host, "1");
    hear(host, "'id':1,'result':{'isError':true,'content':[{'text':'~catalog'}]}");
    process_stop(host, SIGTERM);
    catalog_fill(LAST_PAGE);
    host_list_all(host_start(LEGACY_VERSION, "{}"), LAST_PAGE);
}

TEST(the_oldest_entries_make_room)
{
    shell("mkdir cache/mcp-sockd && truncate -s 1G cache/mcp-sockd/old && "
          "touch -d yesterday cache/mcp-sockd/old");
    catalog_fill(LAST_PAGE);
    ck_assert(!file_exists("cache/mcp-sockd/old"));
    host_list_all(host_start(LEGACY_VERSION, "{}"), LAST_PAGE);
}

TEST(a_cache_that_cannot_be_written_does_no_harm)
{
    file_write("cache/mcp-sockd", "in the way");
    catalog_fill(LAST_PAGE);
    ck_assert_str_eq(file_read("cache/mcp-sockd"), "in the way");
}

TEST(modern_answers_from_the_catalog_are_not_to_be_cached)
{
    const char *list = "'id':1,'method':'tools/list','params':{" MODERN_META "}";
    int listener = socket_listen(socket_path);
    struct peer *host = process_start("mcp-sockd connect --path $SOCKET");

    say_probe(host);
    struct peer *app = socket_accept(listener);

    answer_probe(app);
    hear(host, "'id':'probe','result':{}");
    say(host, "%s", list);
    reply(app, hear(app, "'method':'tools/list'"),
          "{'resultType':'complete','tools':[{'name':'one'}],'ttlMs':60000,'cacheScope':'public'}");
    hear(host, "'id':1,'result':{}");
    process_stop(host, SIGTERM);
    close(listener);

    host = process_start("mcp-sockd connect --path $SOCKET");
    say_probe(host);
    hear(host, "'id':'probe','result':{'supportedVersions':['2026-07-28']}");
    say(host, "%s", list);
    hear(host, "'id':1,'result':{'resultType':'complete','tools':[{'name':'one'}],'ttlMs':0,"
               "'cacheScope':'private'}");
    say(host, "'id':2,'method':'tools/call','params':{'name':'one'," MODERN_META "}");
    hear(host, "'id':2,'result':{'resultType':'complete','isError':true}");
}

TEST(the_absence_is_logged_once)
{
    struct peer *host = process_start("mcp-sockd connect --path $SOCKET");

    for (int id = 0; id < 3; id++) {
        say_call(host, text("%d", id));
        hear(host, "'id':%d", id);
    }
    process_stop(host, SIGTERM);
    ck_assert_int_eq(text_count(file_read(host->log), "nothing is listening"), 1);
}
