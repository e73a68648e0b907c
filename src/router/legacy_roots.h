/*
 * Roots. Real servers apply them to the whole process, so a shared server is told one set in its
 * life, and only clients with that set stay on it. They play no part until a server asks for them.
 * A server that is about to get its roots is sent no requests, which would run under the old ones.
 */
#pragma once

#include "router/server.h"

/* Whether the client can be placed: its roots do not matter, or asking for them has ended. */
bool roots_are_settled(const struct client *client);
/* In the client's turn: asks for its roots if they are needed. Returns when that runs out. */
int64_t roots_inquire(struct client *client);
enum step roots_on_changed(struct client *client);
void roots_forget(struct client *client);

bool roots_suit(const struct server *server, const struct client *client);
/* A server that is started for a client gets that client's roots, if they are known. */
void roots_assign(struct server *server, const struct client *client);

/*
 * Answers a shared server's `roots/list`, or returns false if that has to wait for roots_decide().
 */
bool roots_on_ask(struct server *server, struct request *ask);
/* In the server's turn: settles whose roots it gets, once its clients have given theirs. */
void roots_decide(struct server *server);
/* Refuses its waiting `roots/list`, and retires it. */
void roots_give_up(struct server *server);

/* The hold on a new server's requests: it begins, it is prolonged, and it soon ends. */
void roots_await(struct server *server);
void roots_note_asked(struct server *server);
void roots_note_told(struct server *server);
