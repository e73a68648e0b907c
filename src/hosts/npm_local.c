#include "hosts/npm_local.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "hosts/known_launch.h"
#include "os/directories.h"
#include "os/file.h"
#include "os/mem.h"

static bool directory_has(const char *directory, const char *folder, const char *name)
{
    char *path = mem_format("%s/%s/%s", directory, folder, name);
    bool has = access(path, F_OK) == 0;

    free(path);
    return has;
}

bool npm_has_copy(const char *directory, const char *package)
{
    return directory_has(directory, "node_modules", package);
}

/* npx looks in the directories above too. What is in the home or the root is no one project's. */
static bool project_has_own(const char *package)
{
    char *directory = file_absolute(".");
    bool has = false;

    while (!has && strchr(directory, '/') && directory[1] &&
           !file_is_same(directory, home_directory())) {
        has = directory_has(directory, ".", ".npmrc") || npm_has_copy(directory, package);
        *strrchr(directory, '/') = '\0';
    }
    free(directory);
    return has;
}

bool npm_is_local(char *const *argv)
{
    struct launch launch = launch_parse(argv);
    bool is_local = launch.kind == LAUNCH_NPM && launch.package && project_has_own(launch.package);

    launch_clear(&launch);
    return is_local;
}
