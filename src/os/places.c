#include "os/places.h"

#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "os/mem.h"

/* The XDG specification has relative paths ignored. */
static const char *variable_path(const char *variable)
{
    const char *value = getenv(variable);

    return value && value[0] == '/' ? value : NULL;
}

const char *place_home(void)
{
    const char *home = variable_path("HOME");
    if (home)
        return home;
    const struct passwd *account = getpwuid(geteuid());
    return account ? account->pw_dir : "/";
}

static char *place(const char *base, const char *in_home, const char *name, const char *suffix)
{
    if (base)
        return mem_format("%s/mcp-sockd/%s%s", base, name, suffix);
    return mem_format("%s/%s/mcp-sockd/%s%s", place_home(), in_home, name, suffix);
}

char *place_runtime(const char *name, const char *suffix)
{
    const char *base = variable_path("XDG_RUNTIME_DIR");
    char usual[32];
    struct stat info;

    snprintf(usual, sizeof usual, "/run/user/%u", (unsigned)geteuid());
    if (!base && stat(usual, &info) == 0)
        base = usual;
    return place(base, ".local/state", name, suffix);
}

char *place_config(const char *name, const char *suffix)
{
    return place(variable_path("XDG_CONFIG_HOME"), ".config", name, suffix);
}

char *place_state(const char *name, const char *suffix)
{
    return place(variable_path("XDG_STATE_HOME"), ".local/state", name, suffix);
}

char *place_cache(const char *name, const char *suffix)
{
    return place(variable_path("XDG_CACHE_HOME"), ".cache", name, suffix);
}
