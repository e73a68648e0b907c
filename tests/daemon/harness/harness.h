/*
 * Black-box tests of mcp-sockd, written as dialogues in which the test plays every other part:
 *
 *     TEST(a_call_is_relayed)
 *     {
 *         serve("--grace 1s");
 *         struct peer *client = client_connect();
 *         say(client, "'id':1,'method':'ping'");
 *         struct peer *server = server_accept();
 *         reply(server, hear(server, "'method':'ping'"), "{}");
 *         hear(client, "'id':1,'result':{}");
 *     }
 *
 * In JSON text an apostrophe stands for a double quote. Each test runs in a directory of its own,
 * which is its HOME and holds its XDG directories (run, config, cache, state). Nothing needs
 * freeing or stopping. A helper that cannot do its job within PATIENCE_MS fails the test, and so
 * does a crash or a sanitizer report in any process; the dialogue and the logs are then printed.
 */
#ifndef TESTS_DAEMON_HARNESS_H
#define TESTS_DAEMON_HARNESS_H

#include <check.h>
#include <errno.h>
#include <fcntl.h>
#include <jansson.h>
#include <signal.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "../programs/puppet.h"

#define PRINTF(index) __attribute__((format(printf, index, (index) + 1)))
#define COUNT(array) ((int)(sizeof(array) / sizeof((array)[0])))

enum {
    PATIENCE_MS = 10000,
    OTHER_UID = 54321, /* for tests that run as root; it needs no account */
};

/* runner.c: a file is a suite, and a test adds itself to it. */

/* A test that runs count times, with _i counting from 0. */
#define TEST_LOOP(name, count)                                                                     \
    static void name##_body(int _i);                                                               \
    START_TEST(name)                                                                               \
    {                                                                                              \
        sandbox_enter(#name);                                                                      \
        name##_body(_i);                                                                           \
    }                                                                                              \
    __attribute__((constructor)) static void name##_add(void)                                      \
    {                                                                                              \
        test_add(name, count);                                                                     \
    }                                                                                              \
    static void name##_body(int _i CK_ATTRIBUTE_UNUSED)
#define TEST(name) TEST_LOOP(name, 1)
#define TEST_IF(name, condition) TEST_LOOP(name, (condition) ? 1 : 0)

void test_add(const TTest *test, int count);
bool is_root(void);
bool is_sanitized(void);
bool is_instrumented(void); /* by the sanitizers or for coverage, which need memory of their own */

/* sandbox.c: the test's directory. $SOCKET, $PUPPET and $SOURCE_DIR are in the environment. */

extern const char *home;
extern const char *socket_path; /* $HOME/run/test.sock */

void sandbox_enter(const char *name);
void sandbox_drop_root(void); /* if the test runs as root, it goes on as OTHER_UID */
void transcript_add(const char *format, ...) PRINTF(1);

/* util.c */

/* An assertion that is cheap enough for loops. */
#define require(condition, ...) ((condition) ? (void)0 : ck_abort_msg(__VA_ARGS__))
/* Waits for a state that no descriptor announces. */
#define eventually(condition)                                                                      \
    for (int waited_ms = 0; !(condition); waited_ms++)                                             \
    wait_a_moment(waited_ms, #condition)

/* Declares name as the text that the function's format and arguments give. */
#define TEXT_ARGUMENT(name, format)                                                                \
    va_list arguments;                                                                             \
    va_start(arguments, format);                                                                   \
    char *name = text_v(format, arguments);                                                        \
    va_end(arguments)

void wait_a_moment(int waited_ms, const char *condition);
char *text(const char *format, ...) PRINTF(1);
char *text_v(const char *format, va_list arguments) __attribute__((format(printf, 1, 0)));
char *text_repeat(const char *piece, size_t count);
char *text_requote(char *json); /* apostrophes to double quotes, in place */
int text_count(const char *haystack, const char *needle);
void assert_contains(const char *haystack, const char *needle);
void assert_lacks(const char *haystack, const char *needle);
char *file_read(const char *path); /* "" if it is missing */
void file_write(const char *path, const char *content);
bool file_exists(const char *path); /* links are not followed */
unsigned file_mode(const char *path);

/* peer.c: whoever exchanges lines with the product, be it a client, a server or a host. */

struct peer {
    const char *name;
    int in, out;  /* the test reads the one and writes the other */
    char *buffer; /* read but not yet heard: from start to end */
    size_t start, end, capacity;
    char *line;      /* the last line heard, without its LF */
    pid_t pid;       /* of a process or a server */
    const char *log; /* the file that has a process's stderr */
    int err;         /* a server's stderr */
    int orders;      /* a server's side socket */
};

struct peer *peer_new(const char *kind, int in, int out);
void peer_write(struct peer *peer, const char *bytes, size_t size);
/* Writes what fits; less than size means that the other side has stopped reading. */
size_t peer_offer(struct peer *peer, const char *bytes, size_t size);
char *peer_read_line(struct peer *peer); /* NULL at the end */
char *peer_read_all(struct peer *peer);
bool peer_has_input(struct peer *peer); /* does not wait */
void peer_half_close(struct peer *peer);
void peer_close(struct peer *peer);
void fd_await(int fd, short events, const char *what);

struct peer *client_connect(void); /* to socket_path */
struct peer *client_connect_to(const char *path);
struct peer *client_connect_as(uid_t uid); /* needs root */
int socket_dial(const char *path);         /* one try: -1 and errno if it fails */
int socket_listen(const char *path);
struct peer *socket_accept(int listener);

/*
 * dialogue.c. "Members" are the text of a message between {"jsonrpc":"2.0", and }. In a pattern,
 * objects match if the members given do, arrays match item by item, '<any>' matches every value,
 * '<absent>' a missing member, and '~word' a string that contains the word.
 */

/* The _meta member of a modern request, and what is inside it. */
#define MODERN_FIELDS                                                                              \
    "'io.modelcontextprotocol/protocolVersion':'2026-07-28',"                                      \
    "'io.modelcontextprotocol/clientCapabilities':{}"
#define MODERN_META "'_meta':{" MODERN_FIELDS "}"

void say(struct peer *peer, const char *members, ...) PRINTF(2);
void say_raw(struct peer *peer, const char *bytes, ...) PRINTF(2); /* adds nothing, not even LF */
void reply(struct peer *peer, const json_t *request, const char *result, ...) PRINTF(3);
/* The next line must match the pattern's members. */
json_t *hear(struct peer *peer, const char *members, ...) PRINTF(2);
/* Skips lines until one matches. */
json_t *hear_eventually(struct peer *peer, const char *members, ...) PRINTF(2);
/* The next line must be these bytes and LF. */
void hear_raw(struct peer *peer, const char *bytes, ...) PRINTF(2);
/* The next line must be the daemon's own -32603 error. The id is JSON text. */
json_t *hear_failure(struct peer *peer, const char *id, const char *reason);
void hear_end(struct peer *peer);
/* A round trip, which proves that nothing else was on its way to either side. */
void hear_nothing(struct peer *client, struct peer *server);
bool json_matches(const json_t *value, const char *pattern, ...) PRINTF(2);
void assert_json(const json_t *value, const char *pattern, ...) PRINTF(2);
json_t *json_at(const json_t *value, const char *path); /* "params.items.0.uri"; NULL if absent */
char *json_text_at(const json_t *value, const char *path); /* as JSON text, to say it back */

/* process.c: commands are one simple command of sh, with mcp-sockd and puppet on the PATH. */

struct outcome {
    int status; /* the exit status, or 128 and the signal */
    char *out, *err;
};

/* Starts a command with pipes as its stdin and stdout. */
struct peer *process_start(const char *command, ...) PRINTF(1);
int process_wait(struct peer *process);
int process_stop(struct peer *process, int signal_number);
/* Runs a command to its end, with an empty stdin. */
struct outcome run(const char *command, ...) PRINTF(1);
/* Runs a script of sh that must succeed, and returns its output. */
char *shell(const char *script, ...) PRINTF(1);
/* Starts a daemon on socket_path with the puppet as its server, and waits for its sockets. */
struct peer *serve(const char *options, ...) PRINTF(1);
void daemon_await(const char *path);
json_t *daemon_status(void); /* of the daemon on socket_path */
void log_await(const struct peer *process, const char *words);

/* proc.c: what Linux's /proc tells about any process. */

char *proc_read(pid_t pid, const char *file); /* with NUL bytes as LF */
char proc_state(pid_t pid);                   /* R, S, T, Z and so on; 0 if there is none */
bool proc_is_alive(pid_t pid);                /* a zombie is not */
long proc_status(pid_t pid, const char *field);
int proc_count_fds(pid_t pid);
int proc_children(pid_t pid, pid_t *children, int room); /* the count, zombies included */
/* Waits until it has slept this long at a stretch: it neither spins nor polls. */
void proc_await_rest(pid_t pid, int rest_ms);
void proc_limit(pid_t pid, int resource, rlim_t value); /* sets the soft limit */
void proc_freeze(pid_t pid);                            /* SIGSTOP */

/* server.c: the test speaks as the server, through the descriptors of a puppet. */

void server_listen(void);
struct peer *server_accept(void); /* the next one that was started */
bool server_is_waiting(void);     /* has one started that was not accepted? */
void server_order(struct peer *server, enum puppet_order order);
void server_await_sigterm(struct peer *server); /* after PUPPET_SURVIVE_SIGTERM */
void server_log(struct peer *server, const char *bytes);
void server_exit(struct peer *server, int status); /* waits until it is dead */

#endif
