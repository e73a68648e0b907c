#include "hosts/host.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "os/directories.h"
#include "os/file.h"
#include "os/mem.h"

#define CONFIG ".config/"
#define CLINE_FILE "settings/cline_mcp_settings.json"

const struct host host_table[] = {
    {.name = "claude-code",
     .title = "Claude Code",
     .user_files = {".claude.json"},
     .directory_variable = "CLAUDE_CONFIG_DIR",
     .project_files = {".mcp.json"},
     .expands = EXPANDS_BRACED,
     .overwriter = "claude"},
    {.name = "claude-desktop",
     .title = "Claude Desktop",
     .user_files = {CONFIG "Claude/claude_desktop_config.json"},
     .passes = {"HOME", "LOGNAME", "PATH", "SHELL", "TERM", "USER"},
     .start = "/",
     .overwriter = "claude-desktop"},
    {.name = "codex",
     .title = "Codex",
     .user_files = {".codex/config.toml"},
     .directory_variable = "CODEX_HOME",
     .project_files = {".codex/config.toml"},
     .passes = {"HOME", "LANG", "LOGNAME", "PATH", "SHELL", "TERM", "TMPDIR", "USER"}},
    {.name = "gemini",
     .title = "Gemini CLI",
     .user_files = {".gemini/settings.json"},
     .home_variable = "GEMINI_CLI_HOME",
     .project_files = {".gemini/settings.json"},
     .expands = EXPANDS_BRACED | EXPANDS_BARE},
    {.name = "opencode",
     .title = "opencode",
     .user_files = {CONFIG "opencode/opencode.json", CONFIG "opencode/opencode.jsonc",
                    CONFIG "opencode/config.json"},
     .project_files = {".opencode/opencode.json*", "opencode.json*"},
     .expands = EXPANDS_OPENCODE},
    {.name = "cursor",
     .title = "Cursor",
     .user_files = {".cursor/mcp.json"},
     .project_files = {".cursor/mcp.json"},
     .expands = EXPANDS_EDITOR,
     .start = "~"},
    {.name = "vscode",
     .title = "VS Code",
     .user_files = {CONFIG "Code/User/mcp.json", CONFIG "Code/User/profiles/*/mcp.json",
                    CONFIG "Code - Insiders/User/mcp.json",
                    CONFIG "Code - Insiders/User/profiles/*/mcp.json"},
     .project_files = {".vscode/mcp.json", ".vscode/settings.json"},
     .expands = EXPANDS_EDITOR | EXPANDS_TILDE},
    {.name = "zed",
     .title = "Zed",
     .user_files = {CONFIG "zed/settings.json"},
     .project_files = {".zed/settings.json"}},
    {.name = "windsurf",
     .title = "Windsurf",
     .user_files = {".codeium/windsurf/mcp_config.json"},
     .expands = EXPANDS_EDITOR},
    {.name = "cline",
     .title = "Cline",
     .user_files = {CONFIG "Code/User/globalStorage/saoudrizwan.claude-dev/" CLINE_FILE,
                    ".cline/data/" CLINE_FILE},
     .project_files = {".roo/mcp.json"},
     .expands = EXPANDS_EDITOR,
     .start = "/"},
    {.name = "kiro",
     .title = "Kiro",
     .user_files = {".kiro/settings/mcp.json"},
     .project_files = {".kiro/settings/mcp.json"},
     .expands = EXPANDS_BRACED},
    {.name = "copilot",
     .title = "Copilot CLI",
     .user_files = {".copilot/mcp-config.json"},
     .directory_variable = "COPILOT_HOME",
     .project_files = {".github/mcp.json"},
     .expands = EXPANDS_BRACED | EXPANDS_BARE},
    {.name = "goose", .title = "Goose", .user_files = {CONFIG "goose/config.yaml"}},
    {.name = ""},
};

const struct host host_none = {
    .name = "other",
    .title = "the host",
    .expands = EXPANDS_BRACED | EXPANDS_EDITOR,
};

const struct host *host_find(const char *name)
{
    for (const struct host *host = host_table; *host->name; host++)
        if (strcmp(host->name, name) == 0)
            return host;
    return NULL;
}

static const char *directory_get(const char *variable)
{
    const char *value = getenv(variable);

    return value && *value ? value : NULL;
}

const char *host_home(const struct host *host)
{
    const char *own = directory_get(host->home_variable);

    return own ? own : home_directory();
}

const char *host_directory(const struct host *host)
{
    return directory_get(host->directory_variable);
}

void host_list_files(const struct host *host, struct words *paths)
{
    const char *moved = host_directory(host);
    const char *config = directory_get("XDG_CONFIG_HOME");
    char *mac_config = mem_format("%s/Library/Application Support", home_directory());

    for (size_t i = 0; i < COUNT(host->user_files) && *host->user_files[i]; i++) {
        const char *pattern = host->user_files[i];
        bool is_config = strncmp(pattern, CONFIG, strlen(CONFIG)) == 0;

        if (moved)
            file_matches_add(paths, moved, file_name(pattern));
        else if (is_config && config && *config == '/')
            file_matches_add(paths, config, pattern + strlen(CONFIG));
        else
            file_matches_add(paths, host_home(host), pattern);
        if (is_config)
            file_matches_add(paths, mac_config, pattern + strlen(CONFIG));
    }
    free(mac_config);
}

/* Where the last parts of a path match one of a host's files: the slash before them, or NULL. */
static const char *tail_find(const char *path, const char (*patterns)[HOST_PATTERN_SIZE])
{
    for (size_t i = 0; i < HOST_FILES_MAX && *patterns[i]; i++)
        for (const char *slash = path; (slash = strchr(slash, '/')); slash++)
            if (fnmatch(patterns[i], slash + 1, FNM_PATHNAME) == 0)
                return slash;
    return NULL;
}

static bool host_has_user_file(const struct host *host, const char *path, bool follows_links)
{
    struct words paths = {0};

    host_list_files(host, &paths);
    bool has_it = words_have(&paths, path);
    for (size_t i = 0; follows_links && i < paths.count; i++)
        has_it |= file_is_same(paths.items[i], path);
    words_clear(&paths);
    return has_it;
}

/* A file's own name comes before any link to it. The home directory is no project. */
const struct host *host_of_file(const char *path, char **project)
{
    *project = NULL;
    if (strcmp(file_name(path), "servers.json") == 0)
        return &host_none;
    for (const struct host *host = host_table; *host->name; host++)
        if (host_has_user_file(host, path, false))
            return host;
    for (const struct host *host = host_table; *host->name; host++) {
        const char *tail = tail_find(path, host->project_files);

        if (!tail)
            continue;
        *project = mem_format("%.*s", (int)GREATER(tail - path, 1), path);
        if (file_is_same(*project, home_directory()) && host_has_user_file(host, path, true)) {
            free(*project);
            *project = NULL;
        }
        return host;
    }
    for (const struct host *host = host_table; *host->name; host++)
        if (tail_find(path, host->user_files) || host_has_user_file(host, path, true))
            return host;
    return &host_none;
}
