/*
 * How much one read or write may move. A large line keeps this process and its peer running for a
 * millisecond on end, and with few cores a small call would wait behind them. So while small
 * messages pass, large lines go in short steps, which make their peers sleep, and this process
 * gives up its core after each. Large calls alone keep their speed.
 *
 * A large line's `connect` does not see other hosts' small messages, but it does see the short
 * steps. So a line that came in them goes out through a narrow socket, to the same effect.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum {
    PACE_STEP = 256 * 1024 /* the usual one. A line that needs more than one is large */
};

size_t pace_step_size(bool is_large);
/* Whether a read of this length shows that the writer takes short steps. */
bool pace_is_peers_short_step(size_t len);

/* After a read or a write of part of a large line. */
void pace_note_step(bool is_unfinished);
/* After a write that has nothing of a long line, not even its end. */
void pace_note_small(void);
