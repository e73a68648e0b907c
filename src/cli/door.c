#include "cli/door.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "os/fd.h"
#include "os/log.h"
#include "os/systemd.h"

/* Whoever deleted the file may be about to put something there, or to remove the directory. */
enum {
    REPAIR_DELAY_MS = 1000
};

static bool door_is_whole(const struct door *door)
{
    return sockfile_is_ours(&door->file) && sockfile_is_ours(&door->control_file);
}

static void door_on_change(int fd, short what, void *context)
{
    struct door *door = context;
    char events[4096];

    (void)what;
    if (read(fd, events, sizeof events) > 0 && !door_is_whole(door))
        timer_start(&door->repair, REPAIR_DELAY_MS);
}

static bool door_create(struct door *door, struct error *error)
{
    if (!sockfile_create(&door->file, &door->control_file, door->file.mode & S_IRWXG, error))
        return false;
    listener_open(&door->clients, door->file.fd);
    listener_open(&door->control, door->control_file.fd);
    door->watch = sockfile_watch(&door->file, &door->control_file);
    if (door->watch >= 0) {
        loop_assign(&door->changed, door->watch, EV_READ | EV_PERSIST, door_on_change, door);
        event_add(&door->changed, NULL);
    }
    if (!door_is_whole(door))
        timer_start(&door->repair, REPAIR_DELAY_MS);
    return true;
}

static void door_reopen(struct door *door)
{
    struct error error;

    door_close(door);
    if (door_create(door, &error))
        return;
    log_error("the socket was removed, so the daemon ends with its last client: %s", error.text);
    door->lost();
}

static void door_repair(void *context)
{
    struct door *door = context;

    if (door_is_whole(door))
        return;
    log_warning("the socket %s was removed; creating it again",
                sockfile_is_ours(&door->file) ? door->control_path : door->path);
    listener_drain(&door->clients);
    door_reopen(door);
}

/* Serving does not depend on the control socket, when systemd chose the place. */
static void door_inherit(struct door *door, int fd)
{
    struct error error;

    door->is_inherited = true;
    listener_open(&door->clients, fd);
    if (sockfile_create(&door->control_file, NULL, door->file.mode & S_IRWXG, &error))
        listener_open(&door->control, door->control_file.fd);
    else
        log_warning("status, stop and restart will not work: %s", error.text);
}

bool door_open(struct door *door, const struct options *options, struct error *error)
{
    int inherited;

    door->watch = -1;
    door->repair = (struct timer){.call = door_repair, .context = door};
    if (!systemd_listener(&inherited, error))
        return false;
    door->path = inherited >= 0 ? socket_path(inherited) : NULL;
    if (!door->path && !options->path)
        return FAIL(error, "no socket to serve on: give --path PATH");
    if (!door->path)
        door->path = mem_string(options->path);
    door->control_path = mem_format("%s" CONTROL_SUFFIX, door->path);
    door->file = (struct sockfile){
        .path = door->path, .mode = (mode_t)options->mode, .group = (gid_t)options->group};
    door->control_file =
        (struct sockfile){.path = door->control_path, .mode = 0600, .group = NO_GROUP};
    if (inherited < 0)
        return door_create(door, error);
    door_inherit(door, inherited);
    return true;
}

bool door_close_if_unused(struct door *door, bool (*is_used)(void))
{
    sockfile_remove(&door->control_file);
    sockfile_remove(&door->file);
    /* What waits on systemd's socket starts the daemon again. */
    if (!door->is_inherited)
        listener_drain(&door->clients);
    if (is_used())
        door_reopen(door);
    else
        door_close(door);
    return !is_used();
}

/* The control socket goes first, so that the next daemon, which waits for the other, finds none. */
void door_close(struct door *door)
{
    sockfile_remove(&door->control_file);
    sockfile_remove(&door->file);
    listener_close(&door->control);
    listener_close(&door->clients);
    timer_stop(&door->repair);
    if (door->watch >= 0)
        event_del(&door->changed);
    fd_close(&door->watch);
}

void door_clear(struct door *door)
{
    door_close(door);
    free(door->path);
    free(door->control_path);
    door->path = door->control_path = NULL;
}
