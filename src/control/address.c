#include "control/address.h"

#include <ctype.h>
#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "config/description.h"
#include "control/protocol.h"
#include "os/directories.h"
#include "os/fd.h"
#include "os/file.h"
#include "os/loop.h"

enum {
    NAME_MAX_LEN = 64,
    STEM_LEN = 16,
    FAMILY_DIGITS = 8,
    DIGEST_DIGITS = 15,
};

/* What a digest in a file's name looks like, with its family. */
#define HEX4 "[0-9a-f][0-9a-f][0-9a-f][0-9a-f]"
#define DIGEST_PATTERN "*-" HEX4 HEX4 "." HEX4 HEX4 "*" SOCKET_SUFFIX

static char *address_make(const char *title, const char *tail)
{
    char *address = mem_format("%.*s-%s" SOCKET_SUFFIX, STEM_LEN, title, tail);

    for (size_t i = 0; i < LESSER(strlen(title), STEM_LEN); i++)
        if (!isalnum((unsigned char)address[i]) && address[i] != '-')
            address[i] = '_';
    return address;
}

static const char *definition_title(const struct definition *definition)
{
    return definition->config ? definition->name : file_name(definition->program.argv.items[0]);
}

char *address_of_name(const char *name)
{
    struct digest digest = digest_of(name);

    if (name[0] != '.' && !strchr(name, '/') && strlen(name) <= NAME_MAX_LEN)
        return mem_format("%s" SOCKET_SUFFIX, name);
    digest.hex[DIGEST_DIGITS] = '\0';
    return address_make(name, digest.hex);
}

char *address_of_digest(const struct definition *definition, struct digest digest)
{
    char tail[FAMILY_DIGITS + 1 + DIGEST_DIGITS + 1];

    snprintf(tail, sizeof tail, "%.*s.%.*s", FAMILY_DIGITS, description_family(definition).hex,
             DIGEST_DIGITS, digest.hex);
    return address_make(definition_title(definition), tail);
}

/* The time tells apart two with one pid, in different containers. */
char *address_of_unshared(const struct definition *definition)
{
    char tail[48];

    snprintf(tail, sizeof tail, "%ld%06ld", (long)getpid(), (long)(clock_wall() % 1000000));
    return address_make(definition_title(definition), tail);
}

void address_add_everywhere(struct words *paths, char *address)
{
    struct words directories = directories_with_sockets();

    for (size_t i = 0; i < directories.count; i++)
        words_add_format(paths, "%s%s", directories.items[i], address);
    words_clear(&directories);
    free(address);
}

bool address_is_in_runtime_directory(const char *path)
{
    char *directory = file_directory(path);
    char *runtime = runtime_path("", "");
    bool is_in = file_is_same(directory, runtime);

    free(runtime);
    free(directory);
    return is_in;
}

bool address_is_of_name(const char *path, const char *name)
{
    char *address = address_of_name(name);
    bool is_of = strcmp(file_name(path), address) == 0;

    free(address);
    return is_of;
}

static void directory_list(const char *directory, bool with_unshared, struct words *paths)
{
    DIR *listing = opendir(directory);

    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        const char *name = entry->d_name;

        if (fnmatch("*" SOCKET_SUFFIX, name, 0) == 0) {
            words_add_format(paths, "%s%s", directory, name);
        } else if (with_unshared && fnmatch("*" SOCKET_SUFFIX CONTROL_SUFFIX, name, 0) == 0) {
            char *path =
                mem_format("%s%.*s", directory, (int)(strlen(name) - strlen(CONTROL_SUFFIX)), name);

            if (access(path, F_OK) < 0)
                words_add(paths, path);
            free(path);
        }
    }
    if (listing)
        closedir(listing);
}

static struct words addresses_gather(bool with_unshared)
{
    struct words directories = directories_with_sockets();
    struct words paths = {0};

    for (size_t i = 0; i < directories.count; i++)
        directory_list(directories.items[i], with_unshared, &paths);
    words_clear(&directories);
    words_sort(&paths);
    return paths;
}

struct words address_list(void)
{
    return addresses_gather(true);
}

struct words address_list_siblings(const struct definition *definition, const char *own)
{
    char *family = mem_format("-%.*s.", FAMILY_DIGITS, description_family(definition).hex);
    struct words all = addresses_gather(false);
    struct words siblings = {0};

    for (size_t i = 0; i < all.count; i++) {
        const char *name = file_name(all.items[i]);

        if ((strstr(name, family) || fnmatch(DIGEST_PATTERN, name, 0) != 0) &&
            !file_is_same(all.items[i], own))
            words_add(&siblings, all.items[i]);
    }
    words_clear(&all);
    free(family);
    return siblings;
}

char *address_lock_path(const struct definition *definition)
{
    return lock_path(description_single(definition).hex, ".lock");
}

char *address_lock_holder(const char *lock_file)
{
    int fd = open(lock_file, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    size_t len;
    char *holder =
        fd >= 0 && flock(fd, LOCK_SH | LOCK_NB) < 0 ? file_read(fd, PATH_MAX, &len) : NULL;

    fd_close(&fd);
    return holder;
}
