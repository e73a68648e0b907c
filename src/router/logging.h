/* MCP's log messages: the levels that clients ask for, and who gets a shared server's. */
#pragma once

#include "router/server.h"

/* 1 for "emergency" up to 8 for "debug", so that more is more verbose. 0 for anything else. */
unsigned char logging_level(struct text value);

/* Notes the level in a `logging/setLevel`. Returns false if it names none. */
bool logging_note(struct client *client, const struct message *message);
void logging_forward(struct client *client, struct request *request, const struct message *message);
void logging_restore(const struct client *client);

void logging_deliver(struct server *server, const struct message *message);
