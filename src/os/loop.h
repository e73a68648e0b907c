/* The process's one event loop, with its timers and signals. Times are milliseconds. */
#pragma once

#include <event2/event.h>
#include <event2/event_struct.h>
#include <stdbool.h>

#include "os/clock.h"

/* With `any_file`, uses a back end that can wait on regular files too, as stdio may need. */
bool loop_open(bool any_file);
void loop_run(void);
/* Ends loop_run() once the current turn is over. */
void loop_exit(void);
void loop_close(void);

/* How many events have yet to be handled in this turn. */
int loop_count_ready(void);

/* Prepares an event on the loop, without adding it. */
void loop_assign(struct event *event, int fd, short what, event_callback_fn call, void *context);
/* Calls a function from the loop whenever the signal arrives. */
void loop_signal(int number, event_callback_fn call, void *context);

/* Set `call` and `context`, and leave the rest zero. Stop a timer before freeing it. */
struct timer {
    void (*call)(void *context);
    void *context;
    bool armed, is_distant;
    union {
        struct event event;
        struct {
            int64_t due;
            struct timer *prev, *next;
        };
    };
};

/* Starts or restarts a timer. With a delay of 0 or less it runs later in the current turn. */
void timer_start(struct timer *timer, int64_t delay);
/* Starts or restarts it, to run at the end of the next turn, which then waits for nothing. */
void timer_start_next_turn(struct timer *timer);
void timer_stop(struct timer *timer);
