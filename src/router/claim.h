/*
 * Tasks and elicitations outlive the request that began them. A claim says which client one belongs
 * to: the last that named it or was given it. Each client's claims are bounded, oldest out first.
 */
#pragma once

#include "router/server.h"

/* Notes what a message between the two names. */
void claims_note(struct server *server, struct client *client, const struct message *message,
                 bool is_from_server);

/*
 * Notes what a response names. Returns true if that is a new task, whose claim now owns the request
 * so that its progress token goes on working.
 */
bool claims_adopt(struct request *request, const struct message *response);

/* Whether a server's message names something claimed. *owner is NULL if its client has left. */
bool claims_find_owner(const struct server *server, const struct message *message,
                       struct client **owner);
/*
 * Delivers a server's notification if it names a task or an elicitation, and says whether it does.
 */
bool claims_deliver(struct server *server, const struct message *message);

void claims_forget_client(struct client *client);
void claims_forget_server(struct server *server);
