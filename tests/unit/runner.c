/* Runs the unit tests, with a test case for each file. */
#include "unit.h"

#include "os/words.h"

enum {
    TIMEOUT_SECONDS = 300 /* enough for an emulated processor */
};

static Suite *suite;
static struct words strings;

static void test_prepare(void)
{
    srand48(1);
}

void runner_add(const TTest *test, int count)
{
    static const char *file;
    static TCase *tests;

    if (!suite)
        suite = suite_create("unit");
    if (!file || strcmp(file, test->file) != 0) {
        const char *name = strrchr(test->file, '/') + 1;

        file = test->file;
        tests = tcase_create(format("%.*s", (int)strcspn(name, "."), name));
        tcase_set_timeout(tests, TIMEOUT_SECONDS);
        tcase_add_checked_fixture(tests, test_prepare, NULL);
        suite_add_tcase(suite, tests);
    }
    tcase_add_loop_test(tests, test, 0, count);
}

static char *string_keep(char *string)
{
    words_add(&strings, string);
    free(string);
    return strings.items[strings.count - 1];
}

char *format(const char *pattern, ...)
{
    char *string;
    va_list args;

    va_start(args, pattern);
    int len = vasprintf(&string, pattern, args);
    va_end(args);
    if (len < 0)
        mem_exhausted();
    return string_keep(string);
}

char *repeat(const char *piece, size_t count)
{
    char *string = mem_zeroed(strlen(piece) * count + 1);

    for (char *end = string; count; count--)
        end = stpcpy(end, piece);
    return string_keep(string);
}

int main(void)
{
    SRunner *runner = srunner_create(suite);

    srunner_run_all(runner, CK_ENV);
    bool passed = srunner_ntests_run(runner) && !srunner_ntests_failed(runner);
    srunner_free(runner);
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
