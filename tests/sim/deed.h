/* The things that an actor can do in one step of a history, chosen by chance. */
#pragma once

#include "actor.h"

enum {
    DEED_CHANGE_ROOTS = 13,
    DEED_ASK_FOR_ROOTS = 15,
    DEED_COUNT = 16,
};

/* What the protocol provides for. `deed` is below DEED_COUNT. */
void deed_of_client(struct actor *client, unsigned deed);
void deed_of_server(struct actor *server, unsigned deed);

/* Stalling, hanging, leaving, dying, and lines that are too long or no messages. */
void deed_faulty(struct actor *actor);
/* A well-formed message that makes no sense where it comes. */
void deed_strange(struct actor *actor);
/* A line of arbitrary bytes. */
void deed_raw(struct actor *actor);
