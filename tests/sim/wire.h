/*
 * Stands in for links. A wire has the router at one end and an actor at the other, and shows the
 * model each line at the moment when the router reads or writes it.
 */
#pragma once

#include "line.h"
#include "wire/inbox.h"
#include "wire/link.h"

struct link {
    char name[16];
    struct actor *actor;
    struct party *party; /* what the model knows of the actor */

    const struct link_handler *handler; /* NULL once the router has freed the link */
    void *context;
    struct inbox inbox;
    bool is_paused, is_finishing, was_full;

    struct line *input;  /* what the router has yet to read */
    struct line *output; /* what the actor has yet to read */
    struct line *heard;  /* what it has read */
    size_t backlog;

    /* What the actor does to the wire. */
    bool is_stalled;
    enum {
        WIRE_OPEN,
        WIRE_ENDING, /* it writes no more */
        WIRE_ENDED,  /* and the router has heard so */
        WIRE_BROKEN,
    } state;

    struct link *prev, *next;
};

/* Those that the router has not freed, oldest first. */
extern struct link *wires;

/* Adds a wire, which the next link_open() gives to the router. */
struct link *wire_new(bool is_server, unsigned number, uid_t uid);
/* The actor writes a line. */
void wire_write(struct link *wire, const char *text, size_t len);

/* The two halves of a turn of the loop. Each returns whether anything happened. */
bool wire_serve_input(struct link *wire);
bool wire_serve_output(struct link *wire);
