#include "wire/link.h"

#include <errno.h>
#include <stdlib.h>
#include <utlist.h>

#include "os/log.h"
#include "os/loop.h"
#include "os/pool.h"
#include "wire/inbox.h"
#include "wire/outbox.h"
#include "wire/pace.h"

enum {
    FULL_BYTES = 256 * 1024,
    /* libevent cannot wait for a hang-up alone, so a link that is not being read polls for one. */
    HANGUP_POLL_MS = 100,
    CROWD = 8,        /* so many other connections are ready in a busy turn */
    PIECE_MAX = 4096, /* a shorter read that ends within a line has got a piece of it */
    PIECE_TRIES = 2,
};

enum input {
    INPUT_LINES,
    INPUT_DISCARDED,
    INPUT_AT_END, /* the lines before the end may not all have been delivered */
    INPUT_OVER,
};

enum output {
    OUTPUT_OPEN,
    OUTPUT_FINISHING,
    OUTPUT_BROKEN, /* and the handler has yet to hear of it */
    OUTPUT_CLOSED,
};

struct link {
    struct stream stream;
    const struct link_handler *handler; /* NULL from link_free() until links_serve() frees it */
    void *context;
    enum input input;
    enum output output;
    enum pause pause;
    bool is_unwatched, may_delay, was_full, was_reset, is_reading, is_writing;
    struct inbox inbox;
    struct outbox outbox;
    struct link *prev, *next; /* in one of the lists below */
    int last_source;          /* what `reading` was when it was last sent anything */
    struct event readable, writable;
    struct timer timer;
    int64_t shrink_at;
};

static void links_serve(void *list);

/* The links with something to do at the end of this read, of this turn, and of the next. */
static struct link *after_read, *after_turn, *after_next_turn;
static struct timer turn_end = {.call = links_serve, .context = &after_turn};
static struct timer next_turn_end = {.call = links_serve, .context = &after_next_turn};
static int reading = -1; /* the descriptor whose lines are being delivered */
static bool has_lost_output;

static void link_schedule(struct link *link)
{
    if (link->prev)
        return;
    DL_APPEND(after_turn, link);
    if (!turn_end.armed)
        timer_start(&turn_end, 0);
}

/*
 * The peer that a write wakes often takes this process's core for as long as it has work. Woken
 * one after another, peers cost far fewer switches than with reads in between.
 */
static void link_delay_write(struct link *link)
{
    DL_APPEND(after_next_turn, link);
    if (!next_turn_end.armed)
        timer_start_next_turn(&next_turn_end);
}

/*
 * Waiting for the end of the turn saves writes only if several connections send to a link. If it is
 * the same one as last time, write after this read, so that the peer can start sooner.
 */
static void link_schedule_write(struct link *link)
{
    bool has_same_source = reading >= 0 && link->last_source == reading;

    link->last_source = reading;
    if (link->is_writing || link->prev)
        return;
    if (link->may_delay && (after_next_turn || loop_count_ready() >= CROWD))
        link_delay_write(link);
    else if (has_same_source)
        DL_APPEND(after_read, link);
    else
        link_schedule(link);
}

static void event_set_added(struct event *event, bool *is_added, bool wanted)
{
    if (wanted && !*is_added)
        event_add(event, NULL);
    else if (!wanted && *is_added)
        event_del(event);
    *is_added = wanted;
}

static void link_break(struct link *link)
{
    if (link->output < OUTPUT_BROKEN)
        link->output = OUTPUT_BROKEN;
    link_schedule(link);
}

static bool link_delivers(const struct link *link)
{
    return link->handler && (link->input == INPUT_LINES || link->input == INPUT_AT_END);
}

static void link_poll_hangup(struct link *link)
{
    event_set_added(&link->readable, &link->is_reading, false);
    if (link->output == OUTPUT_CLOSED || link->is_unwatched)
        return;
    if (stream_hung_up(&link->stream)) {
        link_break(link);
        return;
    }
    timer_start(&link->timer, HANGUP_POLL_MS);
    /* The peer has finished writing, so pausing holds it back no longer: deliver the rest. */
    if (link->pause && link_delivers(link) && stream_is_ending(&link->stream)) {
        link_drain(link);
        if (link->handler && link->output == OUTPUT_OPEN)
            link->handler->ended(link->context);
    }
}

/* Returns true if every complete line has been delivered, or discarded. */
static bool link_deliver(struct link *link, bool despite_pause)
{
    while (link_delivers(link) && (despite_pause || link->pause != PAUSE_DELIVERING)) {
        const struct message *message = inbox_next(&link->inbox);

        if (!message)
            return true;
        link->handler->message(link->context, message);
    }
    if (!link->handler || link->input != INPUT_DISCARDED)
        return false;
    inbox_clear(&link->inbox);
    return true;
}

/* Makes one read, and returns how much it got. */
static size_t link_read(struct link *link)
{
    size_t size;
    char *room = inbox_room(&link->inbox, &size);

    if (!room) {
        log_warning("out of memory: closing a connection");
        link->input = INPUT_OVER;
        link_break(link);
        return 0;
    }
    ssize_t got = stream_read(&link->stream, room, size);
    if (got > 0) {
        inbox_fill(&link->inbox, (size_t)got);
        return (size_t)got;
    }
    if (got == 0 || (errno != EAGAIN && errno != EINTR)) {
        link->was_reset |= got < 0 && errno == ECONNRESET;
        link->input = link->input == INPUT_LINES ? INPUT_AT_END : INPUT_OVER;
        inbox_finish(&link->inbox);
    }
    return 0;
}

/* Delivers what it has, and returns whether it may then be read. */
static bool link_catch_up(struct link *link)
{
    return link_deliver(link, false) && !link->pause;
}

/*
 * A peer that writes a line in pieces is usually about to write the next, and a few tries cost less
 * than to sleep and be woken. Only a socket can be tried without blocking.
 */
static void link_read_next_piece(struct link *link)
{
    for (int tries = 0; tries < PIECE_TRIES && link->stream.in_is_socket; tries++)
        if (link->input != INPUT_LINES || !link_catch_up(link) || link_read(link))
            return;
}

/* A peer that stops in the middle of a line must not keep a large buffer from being given back. */
static void link_shrink_inbox(struct link *link)
{
    if (!inbox_is_oversized(&link->inbox)) {
        link->shrink_at = 0;
        return;
    }
    int64_t now = clock_now();
    if (!link->shrink_at)
        link->shrink_at = now + POOL_TRIM_MS;
    if (now >= link->shrink_at)
        inbox_shrink(&link->inbox);
    else if (!link->timer.armed)
        timer_start(&link->timer, link->shrink_at - now);
}

/* Goes on with what has been read, as far as the link is allowed to. */
static void link_proceed(void *context)
{
    struct link *link = context;
    bool is_done = link_deliver(link, false);

    if (!link->handler)
        return;
    if (link->input == INPUT_AT_END && is_done) {
        link->input = INPUT_OVER;
        link_poll_hangup(link);
        if (link->output == OUTPUT_OPEN)
            link->handler->ended(link->context);
    } else if (link->input >= INPUT_AT_END || (link->pause && !link->is_reading)) {
        link_poll_hangup(link);
    } else {
        event_set_added(&link->readable, &link->is_reading, true);
        link_shrink_inbox(link);
    }
}

/* Pausing takes the event off the loop only if it fires meanwhile, which is seldom. */
static void link_on_readable(int fd, short what, void *context)
{
    struct link *link = context;

    (void)what;
    if (link->pause) {
        link_poll_hangup(link);
        return;
    }
    bool was_midway = inbox_has_large(&link->inbox);
    reading = fd;
    clock_hold(true);
    size_t got = link_catch_up(link) ? link_read(link) : 0;
    if (got && got < PIECE_MAX && inbox_ends_in_line(&link->inbox))
        link_read_next_piece(link);
    link_proceed(link);
    clock_hold(false);
    reading = -1;
    if (was_midway || inbox_has_large(&link->inbox))
        pace_note_step(inbox_has_large(&link->inbox));
    links_serve(&after_read);
}

void link_flush(struct link *link)
{
    if (link->output >= OUTPUT_BROKEN || outbox_write(&link->outbox, &link->stream))
        return;
    if (errno == EPIPE || errno == ECONNRESET) {
        link->was_reset = true;
    } else {
        log_warning("cannot write: %s", strerror(errno));
        has_lost_output = true;
    }
    link_break(link);
}

bool link_was_reset(const struct link *link)
{
    return link->was_reset;
}

bool links_have_lost_output(void)
{
    return has_lost_output;
}

static void link_write(struct link *link)
{
    bool is_large = outbox_has_large(&link->outbox);
    bool is_small = link->outbox.len && !link->outbox.borrowed;

    stream_set_narrow(&link->stream, is_large && link->outbox.is_paced);
    link_flush(link);
    if (is_large)
        pace_note_step(outbox_has_large(&link->outbox));
    else if (is_small)
        pace_note_small();
    /* A failed write can show that a socket's peer is gone before its last lines have been read. */
    if (link->output == OUTPUT_BROKEN && link->stream.in == link->stream.out && !link->pause)
        link_drain(link);
    if (!link->handler || link->output == OUTPUT_CLOSED)
        return;
    if (link->output == OUTPUT_BROKEN || (link->output == OUTPUT_FINISHING && !link->outbox.len)) {
        link->output = OUTPUT_CLOSED;
        outbox_clear(&link->outbox);
        event_set_added(&link->writable, &link->is_writing, false);
        stream_close_out(&link->stream);
        link->handler->closed(link->context);
        return;
    }
    event_set_added(&link->writable, &link->is_writing, link->outbox.len != 0);
    if (link->was_full && !link_is_full(link)) {
        link->was_full = false;
        if (link->handler->drained)
            link->handler->drained(link->context);
    }
}

static void link_on_writable(int fd, short what, void *context)
{
    (void)fd, (void)what;
    link_write(context);
}

static void links_serve(void *list)
{
    struct link **links = list;

    while (*links) {
        struct link *link = *links;

        DL_DELETE(*links, link);
        link->prev = NULL;
        if (link->handler) {
            link_write(link);
        } else {
            inbox_clear(&link->inbox);
            free(link);
        }
    }
}

struct link *link_open(struct stream stream, size_t limit, const struct link_handler *handler,
                       void *context)
{
    struct link *link = mem_alloc(sizeof *link);

    *link = (struct link){
        .stream = stream,
        .handler = handler,
        .context = context,
        .inbox = {.limit = limit},
        .last_source = -1,
        .timer = {.call = link_proceed, .context = link},
    };
    loop_assign(&link->readable, stream.in, EV_READ | EV_PERSIST, link_on_readable, link);
    loop_assign(&link->writable, stream.out, EV_WRITE | EV_PERSIST, link_on_writable, link);
    event_set_added(&link->readable, &link->is_reading, true);
    return link;
}

void link_free(struct link *link)
{
    if (!link)
        return;
    link->handler = NULL;
    event_set_added(&link->readable, &link->is_reading, false);
    event_set_added(&link->writable, &link->is_writing, false);
    timer_stop(&link->timer);
    outbox_clear(&link->outbox);
    stream_close(&link->stream);
    link_schedule(link);
}

static void link_add(struct link *link, const struct text *parts, size_t count,
                     struct buffer *owner)
{
    if (link->output != OUTPUT_OPEN)
        return;
    outbox_add(&link->outbox, parts, count, owner);
    link->was_full |= link_is_full(link);
    link_schedule_write(link);
}

void link_send(struct link *link, const struct message *message, const struct edit *edits,
               size_t count)
{
    struct text parts[PARTS_MAX];

    link_add(link, parts, message_splice(message, edits, count, parts), message->owner);
}

void link_send_text(struct link *link, struct text text)
{
    link_add(link, &text, 1, NULL);
}

size_t link_backlog(const struct link *link)
{
    return link->outbox.len;
}

bool link_is_full(const struct link *link)
{
    return link->outbox.len >= LESSER(FULL_BYTES, link->inbox.limit);
}

void link_pause(struct link *link, enum pause pause)
{
    if (pause < link->pause)
        timer_start(&link->timer, 0);
    link->pause = pause;
}

void link_unwatch(struct link *link)
{
    link->is_unwatched = true;
}

void link_set_limit(struct link *link, size_t limit)
{
    link->inbox.limit = limit;
    link_schedule(link); /* it may no longer be full */
}

void link_split_junk(struct link *link)
{
    link->inbox.splits_junk = true;
}

void link_allow_delay(struct link *link)
{
    link->may_delay = true;
}

void link_drain(struct link *link)
{
    size_t unread = link->input == INPUT_LINES ? stream_unread(&link->stream) : 0;

    while (link_deliver(link, true) && link->input == INPUT_LINES) {
        size_t got = unread ? link_read(link) : 0;

        unread -= LESSER(got, unread);
        if (!got && link->input == INPUT_LINES) {
            link->input = INPUT_AT_END;
            inbox_finish(&link->inbox);
        }
    }
    link->input = INPUT_OVER;
    event_set_added(&link->readable, &link->is_reading, false);
}

void link_finish(struct link *link)
{
    link->input = link->input <= INPUT_DISCARDED ? INPUT_DISCARDED : INPUT_OVER;
    link_pause(link, PAUSE_NONE);
    if (link->output == OUTPUT_OPEN)
        link->output = OUTPUT_FINISHING;
    link_schedule(link);
}
