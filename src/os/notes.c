#include "os/notes.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "os/directories.h"
#include "os/fd.h"
#include "os/file.h"

enum {
    NOTE_MAX = 64 * 1024
};

void note_write(const char *kind, const char *key, json_t *note)
{
    char *path = note_path(kind, key);
    char *text = json_dumps(note, JSON_COMPACT | JSON_ENCODE_ANY);
    bool is_new = access(path, F_OK) < 0;
    int fd = text && file_make_parents(path) ? file_open_append(path) : -1;

    if (fd >= 0 && ftruncate(fd, 0) == 0 && file_write(fd, text, strlen(text)) && is_new)
        file_prune_beside(path);
    fd_close(&fd);
    free(text);
    free(path);
    json_decref(note);
}

json_t *note_read(const char *kind, const char *key)
{
    char *path = note_path(kind, key);
    int fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    size_t len = 0;
    char *text = fd < 0 ? NULL : file_read(fd, NOTE_MAX, &len);
    json_t *note = text ? json_loadb(text, len, JSON_DECODE_ANY, NULL) : NULL;

    fd_close(&fd);
    free(text);
    free(path);
    return note;
}

json_t *notes_read(const char *kind)
{
    char *path = note_path(kind, "");
    DIR *listing = opendir(path);
    json_t *notes = json_array();

    for (const struct dirent *entry; listing && (entry = readdir(listing));)
        if (entry->d_name[0] != '.')
            json_array_append_new(notes, note_read(kind, entry->d_name));
    if (listing)
        closedir(listing);
    free(path);
    return notes;
}
