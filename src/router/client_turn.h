/* A client's life: its arrival, its messages, its turn and its end. */
#pragma once

#include "router/core/client.h"

void client_new(struct router *router, struct stream stream, struct credentials credentials);
/* Disconnects it: its requests are cancelled. */
void client_free(struct client *client);
/* Ends its listens and requests because the router stops, and closes it. */
void client_dismiss(struct client *client);
