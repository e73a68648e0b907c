/* Collects the tests, one suite for each file, and runs them against the binary given. */
#include "harness.h"

#include <libgen.h>

enum {
    BACKSTOP_SECONDS = 300 /* the sandbox ends a test long before */
};

static SRunner *runner;

/* The tests of one file arrive one after another. */
static Suite *suite_for(const char *file)
{
    static const char *current_file = "";
    static Suite *current;

    if (strcmp(file, current_file) != 0) {
        const char *name = strrchr(file, '/') + 1;

        current_file = file;
        current = suite_create(text("%.*s", (int)strcspn(name, "."), name));
        if (runner)
            srunner_add_suite(runner, current);
        else
            runner = srunner_create(current);
    }
    return current;
}

void test_add(const TTest *test, int count)
{
    TCase *tcase = tcase_create(test->name);

    tcase_set_timeout(tcase, BACKSTOP_SECONDS);
    tcase_add_loop_test(tcase, test, 0, count);
    suite_add_tcase(suite_for(test->file), tcase);
}

bool is_root(void)
{
    return geteuid() == 0;
}

static bool variable_is_set(const char *name)
{
    const char *value = getenv(name);

    return value && *value;
}

bool is_sanitized(void)
{
    return variable_is_set("SANITIZE");
}

bool is_instrumented(void)
{
    return is_sanitized() || variable_is_set("COVERAGE");
}

static const char *directory_of(const char *program)
{
    char *path = realpath(program, NULL);

    if (!path) {
        perror(program);
        exit(EXIT_FAILURE);
    }
    return dirname(path);
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        fprintf(stderr, "usage: %s PATH/TO/mcp-sockd (from the top of the source tree)\n", argv[0]);
        return 2;
    }
    const char *tools = directory_of(argv[0]);

    setenv("PATH", text("%s:%s:%s", directory_of(argv[1]), tools, getenv("PATH")), 1);
    setenv("PUPPET", text("%s/puppet", tools), 1);
    setenv("SOURCE_DIR", directory_of("Makefile"), 1);
    srunner_set_fork_status(runner, CK_FORK);
    srunner_run_all(runner, CK_ENV);
    return srunner_ntests_failed(runner) || !srunner_ntests_run(runner);
}
