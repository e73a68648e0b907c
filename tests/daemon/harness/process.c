/* Starting commands, the product among them, and waiting for what they do. */
#include "harness.h"

#include <spawn.h>
#include <sys/wait.h>

static struct peer *script_start(char *script)
{
    int in[2];
    int out[2];
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t all;

    require(pipe2(in, O_CLOEXEC) == 0 && pipe2(out, O_CLOEXEC) == 0, "pipe: %s", strerror(errno));
    struct peer *process = peer_new("process", out[0], in[1]);
    char *argv[] = {(char[]){"sh"}, (char[]){"-c"}, script, NULL};

    process->log = text("%s/%s.log", home, process->name);
    transcript_add("%s is    %s", process->name, script);
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, in[0], STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, out[1], STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, process->log,
                                     O_WRONLY | O_CREAT | O_APPEND, 0600);
    posix_spawnattr_init(&attributes);
    sigfillset(&all);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);
    require(posix_spawn(&process->pid, "/bin/sh", &actions, &attributes, argv, environ) == 0,
            "cannot start %s", script);
    posix_spawn_file_actions_destroy(&actions);
    close(in[0]);
    close(out[1]);
    return process;
}

static struct outcome script_run(char *script)
{
    struct peer *process = script_start(script);
    struct outcome outcome;

    peer_half_close(process);
    outcome.out = peer_read_all(process);
    outcome.status = process_wait(process);
    outcome.err = file_read(process->log);
    peer_close(process);
    return outcome;
}

struct peer *process_start(const char *command, ...)
{
    TEXT_ARGUMENT(line, command);

    return script_start(text("exec %s", line));
}

struct outcome run(const char *command, ...)
{
    TEXT_ARGUMENT(line, command);

    return script_run(text("exec %s", line));
}

char *shell(const char *script, ...)
{
    TEXT_ARGUMENT(lines, script);
    struct outcome outcome = script_run(lines);

    require(outcome.status == 0, "%.500s failed: %.1000s", lines, outcome.err);
    return outcome.out;
}

int process_wait(struct peer *process)
{
    int status = 0;

    eventually(waitpid(process->pid, &status, WNOHANG) == process->pid);
    status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    transcript_add("%s exits with %d", process->name, status);
    require(status != 128 + SIGSEGV && status != 128 + SIGABRT, "%s crashed", process->name);
    return status;
}

int process_stop(struct peer *process, int signal_number)
{
    kill(process->pid, signal_number);
    return process_wait(process);
}

void daemon_await(const char *path)
{
    const char *control = text("%s.ctl", path);

    eventually(file_exists(path) && file_exists(control));
}

struct peer *serve(const char *options, ...)
{
    TEXT_ARGUMENT(given, options);
    struct peer *daemon = process_start("mcp-sockd --path $SOCKET %s -- puppet", given);

    eventually(file_exists(socket_path) || !proc_is_alive(daemon->pid));
    require(proc_is_alive(daemon->pid), "the daemon did not start: %s", file_read(daemon->log));
    daemon_await(socket_path);
    return daemon;
}

json_t *daemon_status(void)
{
    const char *output = shell("exec mcp-sockd status --path $SOCKET --json");
    json_t *status = json_loads(output, 0, NULL);

    require(json_is_object(status), "the status is not an object: %.1500s", output);
    return status;
}

void log_await(const struct peer *process, const char *words)
{
    const char *condition = text("%s logs \"%s\"", process->name, words);

    for (int waited_ms = 0;; waited_ms++) {
        char *log = file_read(process->log);
        bool found = strstr(log, words);

        free(log);
        if (found)
            return;
        wait_a_moment(waited_ms, condition);
    }
}
