/*
 * The input is what the cache holds: entries with a form feed between them, given out in turn. A
 * client of each era then talks to the real router, which can get no server. Whatever the entries
 * are, each request gets one response, in order, that jansson accepts.
 */
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "fuzz.h"
#include "os/cache.h"
#include "os/file.h"
#include "os/log.h"
#include "router/router.h"
#include "wire/compose.h"

#define REQUEST(id, method, params)                                                                \
    "{\"jsonrpc\":\"2.0\",\"id\":" #id ",\"method\":\"" method "\",\"params\":{" params "}}\n"
#define ENVELOPE                                                                                   \
    "\"_meta\":{\"" META_KEY("protocolVersion") "\":\"" MODERN_VERSION                             \
                                                "\",\"" META_KEY("clientCapabilities") "\":{}}"

enum {
    REQUESTS = 4,          /* in each script */
    INPUT_MAX = 16 * 1024, /* so that all responses fit into the socket */
    AGE_MS = 1000,
};

static const char *const scripts[][REQUESTS] = {
    {
        REQUEST(0, "initialize", "\"protocolVersion\":\"" LEGACY_VERSION "\",\"capabilities\":{}"),
        REQUEST(1, "tools/list", ""),
        REQUEST(2, "tools/list", "\"cursor\":\"next\""),
        REQUEST(3, "tools/call", "\"name\":\"echo\""),
    },
    {
        REQUEST(0, "server/discover", ENVELOPE),
        REQUEST(1, "prompts/list", ENVELOPE),
        REQUEST(2, "resources/templates/list", ENVELOPE),
        REQUEST(3, "tools/call", "\"name\":\"echo\"," ENVELOPE),
    },
};

static struct text entries;
static size_t entry_start;
static struct router *router;

__attribute__((constructor)) static void target_prepare(void)
{
    log_set_level(LEVEL_ERROR);
    REQUIRE(loop_open(false));
}

char *cache_read(const char *key, size_t *len, int64_t *age, struct error *error)
{
    const char *start = entries.data + entry_start;
    const char *end = memchr(start, '\f', entries.len - entry_start);

    (void)key;
    *len = end ? (size_t)(end - start) : entries.len - entry_start;
    *age = AGE_MS;
    error->text[0] = '\0';
    entry_start = end ? entry_start + *len + 1 : 0;
    return memcpy(mem_zeroed(*len + 1), start, *len);
}

void cache_write(const char *key, const char *data, size_t len)
{
    (void)key, (void)data, (void)len;
    fuzz_report("an entry is written though no server has answered");
}

void cache_remove_all(const char *prefix)
{
    (void)prefix;
}

static struct upstream *source_refuse(struct source *source, bool on_demand,
                                      struct refusal *refusal)
{
    (void)source, (void)on_demand;
    refusal->kind = REFUSAL_ABSENT;
    error_format(&refusal->error, "nothing listens");
    return NULL;
}

static void router_on_change(void *context)
{
    (void)context;
    if (router_is_done(router))
        loop_exit();
    else if (!router->client_count)
        router_abort(router);
}

/* Returns all that the client gets. */
static char *script_run(const char *const *script, bool is_lazy)
{
    const struct settings settings = {
        .dials = !is_lazy,
        .is_lazy = is_lazy,
        .catalog = digest_of("target"),
        .max_connections = 1,
        .max_in_flight = REQUESTS,
        .line_limit = CACHE_ENTRY_MAX,
        .client_line_limit = CACHE_ENTRY_MAX,
        .drain = 60 * 1000,
    };
    struct source source = {.open = source_refuse};
    size_t len;
    int ends[2];

    REQUIRE(fd_channel(ends, false));
    for (size_t i = 0; i < REQUESTS; i++)
        REQUIRE(file_write(ends[0], script[i], strlen(script[i])));
    shutdown(ends[0], SHUT_WR);
    router = router_new(&settings, &source, router_on_change, NULL);
    router_accept(router, stream_of_socket(ends[1]), (struct credentials){0});
    loop_run();
    router_free(router);
    char *output = file_read(ends[0], CACHE_ENTRY_MAX, &len);
    close(ends[0]);
    REQUIRE(output && strlen(output) == len);
    return output;
}

/* An answer from the catalog must not be cached by the client. */
static void response_check(struct text line, size_t id)
{
    json_t *response = value_parse(line);
    const json_t *result = json_object_get(response, "result");
    const json_t *ttl = json_object_get(result, "ttlMs");
    const json_t *scope = json_object_get(result, "cacheScope");

    REQUIRE(json_is_number(json_object_get(response, "id")));
    REQUIRE(json_number_value(json_object_get(response, "id")) == (double)id);
    REQUIRE(!result != !json_object_get(response, "error"));
    REQUIRE(!ttl || (json_is_number(ttl) && json_number_value(ttl) == 0));
    REQUIRE(!scope || (json_is_string(scope) && strcmp(json_string_value(scope), "private") == 0));
    json_decref(response);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    entries = (struct text){(const char *)data, LESSER(size, INPUT_MAX)};
    for (size_t run = 0; run < 2 * COUNT(scripts); run++) {
        entry_start = 0;
        char *output = script_run(scripts[run / 2], run % 2);
        const char *line = output;

        for (size_t id = 0; id < REQUESTS; id++) {
            size_t len = strcspn(line, "\r\n");

            REQUIRE(line[len] == '\n');
            response_check((struct text){line, len}, id);
            line += len + 1;
        }
        REQUIRE(!*line);
        free(output);
    }
    return 0;
}
