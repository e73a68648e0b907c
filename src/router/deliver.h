/* The way of a server's message to the clients that it is meant for. */
#pragma once

#include "wire/message.h"

/* The upstream's `message` callback. The context is the server. */
void deliver(void *context, const struct message *message);
