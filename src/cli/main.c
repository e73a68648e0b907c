#include <signal.h>
#include <stdlib.h>

#include "cli/command_line.h"
#include "os/fd.h"
#include "os/keeper.h"
#include "os/log.h"

static int command_run(const struct invocation *invocation)
{
    if (invocation_wants_usage(invocation)) {
        invocation_print_help(stdout);
        return EXIT_SUCCESS;
    }
    if (invocation->options.version) {
        puts(PACKAGE_STRING);
        return EXIT_SUCCESS;
    }
    return invocation->run(invocation);
}

/* Apart from main(), so that its error does not lie on the stack under all else. */
static __attribute__((noinline)) bool command_read(struct invocation *invocation, int argc,
                                                   char **argv)
{
    struct error error;
    bool is_read = invocation_parse(invocation, argc, argv, &error);

    if (!is_read)
        log_error("%s (see mcp-sockd --help)", error.text);
    return is_read;
}

int main(int argc, char **argv)
{
    struct invocation invocation;
    int status = EXIT_USAGE;

    keeper_run_if_asked(argv);
    fd_fill_stdio();
    mem_init();
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    if (command_read(&invocation, argc, argv))
        status = command_run(&invocation);
    invocation_clear(&invocation);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        log_error("cannot write the output");
        return EXIT_FAILURE;
    }
    return status;
}
