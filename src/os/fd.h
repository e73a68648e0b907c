/* Descriptors that carry a stream of bytes: sockets, pipes, and whatever stdio turns out to be. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>
#include <sys/uio.h>

/* The two directions of a connection. They may be one descriptor. */
struct stream {
    int in, out;
    bool in_is_socket, out_is_socket, is_narrow;
};

struct stream stream_of_socket(int fd);

/* Whether stdin and stdout are both pipes or sockets, as under any host. */
bool stdio_is_piped(void);
/* Copies of stdin and stdout whose use leaves the originals' flags as they are. */
struct stream stream_of_stdio(void);

ssize_t stream_read(const struct stream *stream, char *data, size_t size);
ssize_t stream_write(const struct stream *stream, struct iovec *parts, int count);
/* A narrow socket holds so little that its reader has to wait for each write. */
void stream_set_narrow(struct stream *stream, bool is_narrow);
/* How many bytes have arrived and wait to be read. */
size_t stream_unread(const struct stream *stream);
/* Whether the peer is gone altogether, as opposed to having finished writing. Reads nothing. */
bool stream_hung_up(const struct stream *stream);
/* Whether the peer has finished writing, even if some of that is unread, where the system tells. */
bool stream_is_ending(const struct stream *stream);
void stream_close_out(struct stream *stream);
void stream_close(struct stream *stream);

/* Makes a one-way channel, read at [0] and written at [1]. Both ends block and close on exec. */
bool fd_channel(int ends[2], bool as_pipe);

/* Closes a descriptor if it is open, and sets it to -1. Leaves errno alone. */
void fd_close(int *fd);

/* Opens /dev/null over whichever of 0, 1 and 2 is closed. */
void fd_fill_stdio(void);
