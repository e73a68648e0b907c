/*
 * Moving a client: the one operation behind crash recovery, idle stop, restart, a change of roots
 * and reconnecting. A client is detached, later attached, and restored once its server is ready.
 */
#pragma once

#include "router/server.h"

/* Does nothing if it has no server. Its open requests stay where they are; its streams do not. */
void move_detach(struct client *client);
/* Detaches it, and has it look for its next server at once. */
void move_away(struct client *client);
void move_attach(struct client *client, struct server *server);

/* Restores the client if that is due. Returns whether its requests can go to its server. */
bool move_complete(struct client *client);
