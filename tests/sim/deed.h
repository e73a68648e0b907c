/* The things that an actor can do in one step of a history, chosen by chance. */
#pragma once

#include "actor.h"

/* What the protocol provides for. */
void deed_of_client(struct actor *client);
void deed_of_server(struct actor *server);

/* Stalling, hanging, leaving, dying, and lines that are too long or no messages. */
void deed_faulty(struct actor *actor);
/* A well-formed message that makes no sense where it comes. */
void deed_strange(struct actor *actor);
/* A line of arbitrary bytes. */
void deed_raw(struct actor *actor);
