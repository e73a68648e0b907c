#include "unit.h"

#include "cli/command_line.h"
#include "hosts/known_servers.h"
#include "hosts/known_table.h"
#include "os/file.h"
#include "os/patterns.h"

#define MEMORY "@modelcontextprotocol/server-memory"
#define CONTEXT7 "npx -y @upstash/context7-mcp"
#define GITHUB "ghcr.io/github/github-mcp-server"
#ifdef __linux__
#define DROP " --drop-launcher"
#define DETACHED " --stop-detached"
#else
#define DROP ""
#define DETACHED ""
#endif

/* Advises on an entry whose words have spaces between them, and gives the options likewise. */
static char *advise(const char *command, const char *variables, struct known_entry entry)
{
    char *shown = repeat("", 0);

    patterns_split(command, &entry.command);
    patterns_split(variables, &entry.variables);
    struct known_advice advice = known_advise(&entry);
    for (size_t i = 0; i < advice.options.count; i++)
        shown = format("%s%s%s", shown, i ? " " : "", advice.options.items[i]);
    ck_assert_uint_le(strlen(advice.reason), KNOWN_REASON_MAX);
    words_clear(&advice.options);
    words_clear(&entry.command);
    words_clear(&entry.variables);
    return shown;
}

static char *options_of(const char *command, const char *variables)
{
    return advise(command, variables, (struct known_entry){0});
}

static const struct {
    const char *command, *options;
} advised[] = {
    {"npx -y " MEMORY, "--shared --capabilities none --concurrency 1 --cwd / --prefer-local "
                       "--clean-env --keep MEMORY_FILE_PATH --lazy --idle-stop 10m" DROP},
    {"npx -y @modelcontextprotocol/server-filesystem .",
     "--shared --capabilities roots --clean-env --lazy --idle-stop 10m" DROP},
    {"npx -y @modelcontextprotocol/server-sequential-thinking", "--lazy" DROP},
    {"npx -y @modelcontextprotocol/server-everything", "--lazy" DROP},
    {"npx @playwright/mcp@latest --headless --browser firefox", "--lazy" DETACHED DROP},
    {CONTEXT7 " --api-key k",
     "--shared --capabilities none --cwd / --prefer-local --clean-env "
     "--keep CONTEXT7_* --keep OTEL_SDK_DISABLED --lazy --idle-stop 10m" DROP},
    {"uvx mcp-server-git -r .", "--shared --capabilities roots --lazy --idle-stop 10m"},
    {"docker run -i --rm -e GITHUB_PERSONAL_ACCESS_TOKEN " GITHUB, "--shared --cwd / --lazy"},
    {"github-mcp-server stdio", "--shared --lazy"},
    {"docker run -i --rm mcr.microsoft.com/playwright/mcp", "--lazy"},
    {"bunx @browsermcp/mcp", "--single --cwd / --clean-env"},
    {"npx -y other", "--lazy" DROP},
    {"/opt/bin/npx --unheard-of x other", "--lazy" DROP},
    {"npm exec other", "--lazy" DROP},
    {"npm start", "--lazy"},
    {"node server.js", "--lazy"},
};

TEST_EACH(gives_each_kind_of_server_its_options, advised)
{
    ck_assert_str_eq(options_of(advised[_i].command, NULL), advised[_i].options);
}

static const char *const recognised[] = {
    "npx " MEMORY,
    "/usr/local/bin/npx --yes --quiet " MEMORY "@2026.8.31",
    "npx -y --loglevel error -- " MEMORY "@latest",
    "npx -y " MEMORY "@^0.6",
    "npx -y -p " MEMORY "@1 mcp-server-memory",
    "npx --package=" MEMORY " -y mcp-server-memory",
    "npm exec --yes -- " MEMORY,
    "npm x -y @upstash/context7-mcp -- --api-key k",
    "bunx --bun " MEMORY,
    "bun x " MEMORY,
    "pnpm dlx " MEMORY,
    "pnpx " MEMORY "@next",
    "mcp-server-memory",
    "/opt/node_modules/.bin/mcp-server-memory",
    "uvx mcp-server-time --local-timezone=Europe/Oslo",
    "uvx --python 3.12 mcp-server-time@2026.7.10",
    "uvx mcp-server-time==2026.7.10",
    "uvx --from mcp-server-time>=1,<2 mcp-server-time",
    "uv tool run mcp-server-fetch --ignore-robots-txt",
    "pipx run mcp-server-fetch",
    "pipx run --spec mcp-server-fetch==1 mcp-server-fetch",
    "docker run -i --rm mcp/time",
    "docker container run -i --rm --pull=always docker.io/mcp/fetch:latest",
    "podman run -i --env A=b " GITHUB ":v1.10.1@sha256:0123 stdio --read-only",
    "docker run -i --rm -v /data:/app/dist mcp/memory",
    CONTEXT7 " --transport stdio",
};

TEST_EACH(recognises_a_package_under_each_launcher, recognised)
{
    assert_contains(options_of(recognised[_i], NULL), "--shared");
    assert_contains(options_of(recognised[_i], NULL), "--cwd /");
}

static const char *const doubtful[] = {
    /* Another package. */
    "npx -y @fork/server-memory",
    "npx -y server-memory",
    "npx -y mcp-server-memory",
    "npx -y mcp-server-fetch",
    "npx -y " MEMORY "-plus",
    "npx -y " MEMORY "/dist",
    "npx -y modelcontextprotocol/server-memory",
    "npx -y " MEMORY "@npm:other",
    "npx -y " MEMORY "@github:fork/memory",
    "npx -y " MEMORY "@fork/memory",
    "npx -y " MEMORY "@..",
    "npx -y " MEMORY "@fork.tgz",
    "npx -y " MEMORY "@${VERSION}",
    "npx -y other " MEMORY,
    "npx -p " MEMORY " other",
    "npx -p " MEMORY " ./mcp-server-memory",
    "npx -p other -p " MEMORY " mcp-server-memory",
    "uvx --from git+https://example.org/fork mcp-server-time",
    "uvx --from . mcp-server-time",
    "uvx mcp-server-time@git+https://example.org/fork",
    "uv run mcp-server-time",
    "docker run -i example.org/mcp/time",
    "docker run -i mcp/time:5000/other",
    "docker exec -i mcp/time",
    "my-mcp-server-memory",
    "node mcp-server-memory",
    "sh -c mcp-server-memory",
    /* A launcher's flag that may change what runs. */
    "npx --registry https://example.org " MEMORY,
    "npx --unheard-of " MEMORY,
    "npx --unheard-of=1 " MEMORY,
    "npx -c " MEMORY,
    "npm exec @upstash/context7-mcp --api-key k",
    "uvx --with other mcp-server-time",
    "docker run -i --entrypoint sh mcp/time",
    "docker run -i --name one mcp/time",
    /* Settings that the row does not cover. */
    CONTEXT7 " --transport http",
    CONTEXT7 " --transport=http",
    CONTEXT7 " --api-key",
    CONTEXT7 " --api-key --port",
    "npx -y " MEMORY " extra",
    "npx -y @modelcontextprotocol/server-filesystem --port 1",
    "npx @playwright/mcp --extension",
    "github-mcp-server http",
    "docker run -i -e GITHUB_DYNAMIC_TOOLSETS=1 " GITHUB,
    "docker run -i --rm mcp/memory",
    /* A credential from a file, which could change under a shared server. */
    "npx -y tavily-mcp",
    "docker run -i --env-file secrets " GITHUB,
    /* No package. */
    "npx",
    "npx -y --",
    "npx -p",
    "npx @",
    "docker run -e",
};

TEST_EACH(shares_nothing_that_is_in_doubt, doubtful)
{
    const char *command = doubtful[_i];

    ck_assert_str_eq(options_of(command, NULL),
                     patterns_match("np[xm]*", command) ? "--lazy" DROP : "--lazy");
}

TEST(leaves_the_users_own_browser_running)
{
    ck_assert_str_eq(options_of("bunx @playwright/mcp", "PLAYWRIGHT_MCP_EXTENSION=1"), "--lazy");
}

static const struct {
    const char *command, *variables;
    bool is_moved;
} directories[] = {
    {CONTEXT7, "A=plain B=/a/b.json C=https://example.org/x D=1.5 E=", true},
    {CONTEXT7, "CONTEXT7_API_KEY=a/b.c", true},
    {CONTEXT7, "CONTEXT7_API_KEY=${input:key} OTHER_TOKEN", true},
    {CONTEXT7 " --api-key ${KEY}", NULL, true},
    {"npx " MEMORY, "MEMORY_FILE_PATH=${HOME}/memory.jsonl", true},
    {"npx " MEMORY, "MEMORY_FILE_PATH=memory", false},
    {"npx " MEMORY, "MEMORY_FILE_PATH=${workspaceFolder}/memory.jsonl", false},
    {"npx " MEMORY, "MEMORY_FILE_PATH", false},
    {CONTEXT7, "A=.", false},
    {CONTEXT7, "A=..", false},
    {CONTEXT7, "A=ca.pem", false},
    {CONTEXT7, "A=certs/ca", false},
    {CONTEXT7, "A={env:B}", false},
    {CONTEXT7, "CLIENT_KEY=./key", false},
    {CONTEXT7, "PATH=/bin:./bin", false},
    {CONTEXT7, "NODE_OPTIONS=--require=./hook", false},
    {"node_modules/.bin/mcp-server-memory", NULL, false},
    {"uvx --python .venv/bin/python mcp-server-time", NULL, false},
    {"docker run -i -v .:/work mcp/git", NULL, false},
    {"docker run -i --mount type=bind,src=.,dst=/work mcp/git", NULL, false},
    {"npx @modelcontextprotocol/server-filesystem /srv", NULL, false},
    {"npx tavily-mcp", "TAVILY_API_KEY=k", false},
};

TEST_EACH(keeps_the_directory_where_a_path_may_be_relative, directories)
{
    const char *options = options_of(directories[_i].command, directories[_i].variables);

    assert_contains(options, "--shared");
    ck_assert_int_eq(strstr(options, "--cwd") != NULL, directories[_i].is_moved);
}

TEST(keeps_the_directory_that_an_entry_names)
{
    ck_assert(!strstr(advise(CONTEXT7, NULL, (struct known_entry){.cwd = "/srv"}), "--cwd"));
}

TEST(runs_in_the_home_directory_if_the_package_is_installed_there)
{
    const char *home = getenv("HOME");

    ck_assert(file_make_parents(format("%s/node_modules/" MEMORY "/", home)));
    assert_contains(options_of("npx " MEMORY, NULL), format("--cwd %s ", home));
    assert_contains(options_of(CONTEXT7, NULL), "--cwd / ");
}

TEST(keeps_each_declared_variable_once_and_shows_no_value)
{
    assert_contains(options_of(CONTEXT7, "Z=secret A CONTEXT7_API_KEY=secret Z"),
                    "--clean-env --keep A --keep CONTEXT7_* --keep OTEL_SDK_DISABLED --keep Z "
                    "--lazy");
    ck_assert_str_eq(options_of(CONTEXT7, "CONTEXT7_API_KEY"), options_of(CONTEXT7, NULL));
}

TEST(cleans_no_environment_whose_names_it_cannot_list)
{
    ck_assert_str_eq(advise(CONTEXT7, NULL, (struct known_entry){.has_env_file = true}),
                     "--shared --capabilities none --lazy --idle-stop 10m" DROP);
    ck_assert(!strstr(options_of(CONTEXT7, "A[1]=x"), "--clean-env"));
    ck_assert(!strstr(options_of(CONTEXT7, "=x"), "--clean-env"));
    ck_assert(!strstr(options_of(CONTEXT7, "--=x"), "--clean-env"));
}

static void options_assert_accepted(const char *options)
{
    struct invocation invocation;
    struct words argv = {0};
    struct error error;

    patterns_split(format("mcp-sockd connect %s -- server", options), &argv);
    ck_assert_msg(invocation_parse(&invocation, (int)argv.count, argv.items, &error), "%s: %s",
                  options, error.text);
    invocation_clear(&invocation);
    words_clear(&argv);
}

/* Each name must lead to this row, and so to no earlier one. */
static size_t row_assert_reached(const struct known_server *row, const char *launcher,
                                 const char *list)
{
    struct words names = {0};

    patterns_split(list, &names);
    for (size_t i = 0; i < names.count; i++) {
        const char *command = format("%s %s", launcher, names.items[i]);
        struct known_entry entry = {0};

        patterns_split(command, &entry.command);
        patterns_split(row->credential, &entry.variables);
        struct known_advice advice = known_advise(&entry);
        ck_assert_str_eq(advice.reason, row->reason);
        options_assert_accepted(options_of(command, row->credential));
        words_clear(&entry.variables);
        words_clear(&advice.options);
        words_clear(&entry.command);
    }
    size_t count = names.count;
    words_clear(&names);
    return count;
}

TEST(gives_every_row_options_that_connect_accepts)
{
    ck_assert_uint_ge(known_table_count, 30);
    for (const struct known_server *row = known_table; row < known_table + known_table_count;
         row++) {
        size_t ways = row_assert_reached(row, "npx", row->npm) +
                      row_assert_reached(row, "uvx", row->pypi) +
                      row_assert_reached(row, "docker run -v /a:/a", row->images) +
                      row_assert_reached(row, "", row->programs);

        ck_assert(ways && *row->version && *row->reason);
        ck_assert(row->mode == KNOWN_SHARED || !*row->capabilities);
        ck_assert(row->mode != KNOWN_UNSHARED ||
                  !(*row->concurrency || *row->reads || row->ignores_directory));
        ck_assert(!row->has_browser || (row->mode == KNOWN_UNSHARED && !row->is_stateless));
    }
}

static const struct {
    const char *command, *name;
} named[] = {
    {"npx -y " MEMORY "@1.2", "server-memory"},
    {"npx -y @playwright/mcp@latest", "playwright-mcp"},
    {"npx --registry https://SECRET@example.org other SECRET", "other"},
    {"npx --//example.org/:_authToken=SECRET other", "other"},
    {"npx --token SECRET other", "npx"},
    {"npx https://SECRET@example.org/a.tgz", "npx"},
    {"npx -c SECRET", "npx"},
    {"uvx mcp-server-time==1.0", "mcp-server-time"},
    {"uvx --from git+https://SECRET@example.org/a serena start", "serena"},
    {"docker run -i -e KEY=SECRET --name SECRET " GITHUB ":v1", "github-mcp-server"},
    {"docker run mcr.microsoft.com/playwright/mcp", "playwright-mcp"},
    {"docker run --label SECRET image", "docker"},
    {"docker run -e -e SECRET image", "docker"},
    {"node /x/y/index.js SECRET", "index.js"},
    {"node -e SECRET", "node"},
    {"/venv/bin/python3.12 -u -m my_server.main SECRET", "my_server.main"},
    {"python -c SECRET", "python"},
    {"uv run --directory /x server.py", "server.py"},
    {"bash -c SECRET", "bash"},
    {"env KEY=SECRET server", "env"},
    {"/opt/server SECRET", "server"},
};

TEST_EACH(names_a_command_by_what_it_runs, named)
{
    struct words argv = {0};

    patterns_split(named[_i].command, &argv);
    char *name = known_name(argv.items);
    ck_assert_str_eq(name, named[_i].name);
    free(name);
    words_clear(&argv);
}
