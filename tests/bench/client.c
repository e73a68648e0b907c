/* Opens and closes clients, and makes the requests that are not part of a load. */
#include "client.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "process.h"

bool client_dial(struct client *client, const char *name, const char *path)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%s", path);
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd < 0)
        err(1, "socket");
    *client = (struct client){name, fd, fd, 0};
    if (connect(fd, (struct sockaddr *)&address, sizeof address) == 0)
        return true;
    close(fd);
    return false;
}

struct client client_launch(const char *name, const char *const *words)
{
    int input[2], output[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, input) < 0 ||
        socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, output) < 0)
        err(1, "socketpair");
    pid_t pid = process_start(words, input[1], output[1]);
    close(input[1]);
    close(output[1]);
    return (struct client){name, output[0], input[0], pid};
}

void client_close(const struct client *client)
{
    close(client->out);
    if (!client->pid)
        return;
    int status = process_wait(client->pid);
    if (status)
        errx(1, "%s: a client's process ended with wait status %#x", client->name, status);
    close(client->in);
}

static void client_send(const struct client *client, const char *text, size_t length)
{
    if (send(client->out, text, length, MSG_NOSIGNAL) != (ssize_t)length)
        err(1, "%s: send", client->name);
}

/* Reads one line and nothing beyond it, so that a load can take over the descriptor. */
static json_t *client_read_message(const struct client *client)
{
    static char line[1 << 20];
    size_t length = 0;
    for (const char *end = NULL; !end;) {
        char *next = line + length;
        ssize_t got = recv(client->in, next, sizeof line - length, MSG_PEEK);
        if (got > 0) {
            end = memchr(next, '\n', (size_t)got);
            got = recv(client->in, next, (size_t)(end ? end + 1 - next : got), 0);
        }
        if (got <= 0)
            errx(1, "%s: closed before its reply", client->name);
        length += (size_t)got;
    }
    json_t *message = json_loadb(line, length, 0, NULL);
    if (!message)
        errx(1, "%s: not JSON: %.*s", client->name, (int)length, line);
    return message;
}

json_t *client_receive(const struct client *client)
{
    for (;;) {
        json_t *message = client_read_message(client);
        if (!json_object_get(message, "method"))
            return message;
        json_decref(message);
    }
}

/* Sends a request, which it releases, and returns a result that has the given member. */
static json_t *client_ask(const struct client *client, json_t *request, const char *member)
{
    char line[1024];
    size_t length = json_dumpb(request, line, sizeof line - 1, JSON_COMPACT);
    line[length++] = '\n';
    client_send(client, line, length);
    json_t *reply = client_receive(client);
    json_t *result = json_incref(json_object_get(reply, "result"));
    if (!json_object_get(result, member) ||
        !json_equal(json_object_get(reply, "id"), json_object_get(request, "id")))
        errx(1, "%s: wrong reply: %s", client->name, json_dumps(reply, JSON_COMPACT));
    json_decref(request);
    json_decref(reply);
    return result;
}

json_t *initialize_request(int group)
{
    return json_pack("{ss si ss s{ss s{s{s{si}}} s{ssss}}}", "jsonrpc", "2.0", "id", 0, "method",
                     "initialize", "params", "protocolVersion", LEGACY_VERSION, "capabilities",
                     "experimental", "bench", "group", group, "clientInfo", "name", "bench",
                     "version", "1");
}

void client_initialize(const struct client *client, int group)
{
    json_decref(client_ask(client, initialize_request(group), "serverInfo"));
    client_send(client, INITIALIZED, strlen(INITIALIZED));
}

json_t *client_list_tools(const struct client *client)
{
    json_t *request = json_pack("{ss si ss}", "jsonrpc", "2.0", "id", 1, "method", "tools/list");
    json_t *result = client_ask(client, request, "tools");
    if (!json_array_size(json_object_get(result, "tools")))
        errx(1, "%s: the list of tools is empty", client->name);
    return result;
}
