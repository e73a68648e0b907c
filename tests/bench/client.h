/* One MCP client, on a socket or on the stdio of a process that it launched. It blocks. */
#ifndef BENCH_CLIENT_H
#define BENCH_CLIENT_H

#include <jansson.h>
#include <stdbool.h>
#include <sys/types.h>

#define LEGACY_VERSION "2025-11-25"
#define INITIALIZED "{\"jsonrpc\":\"2.0\",\"method\":\"notifications/initialized\"}\n"

struct client {
    const char *name; /* of its other end, for messages */
    int in, out;      /* the same on a socket */
    pid_t pid;        /* what it launched, or 0 */
};

/* Returns false if nothing listens at path. */
bool client_dial(struct client *client, const char *name, const char *path);
/* Gives the process a socket pair each way, as Node hosts do. */
struct client client_launch(const char *name, const char *const *words);
/* Ends the input, and waits for a launched process to exit with 0. */
void client_close(const struct client *client);

/* The next message that is not a notification. */
json_t *client_receive(const struct client *client);
/* An initialize request. Clients of different groups declare different capabilities. */
json_t *initialize_request(int group);
/* Does the legacy handshake. */
void client_initialize(const struct client *client, int group);
/* The result of tools/list, which must have tools. */
json_t *client_list_tools(const struct client *client);

#endif
