/* Runs the unit tests, with a test case for each file. */
#include "unit.h"

#include <fcntl.h>
#include <ftw.h>
#include <unistd.h>

#include "os/file.h"

enum {
    TIMEOUT_SECONDS = 300 /* enough for an emulated processor */
};

static Suite *suite;
static struct words strings;
static char *scratch; /* holds each test's directory */

static void test_prepare(void)
{
    char *home = mkdtemp(format("%s/XXXXXX", scratch));

    ck_assert(home && chdir(home) == 0);
    setenv("HOME", home, 1);
    setenv("XDG_RUNTIME_DIR", home, 1);
    unsetenv("XDG_CACHE_HOME");
    unsetenv("XDG_CONFIG_HOME");
    unsetenv("XDG_STATE_HOME");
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
    va_list args;

    va_start(args, pattern);
    char *string = mem_vformat(pattern, args);
    va_end(args);
    return string_keep(string);
}

char *repeat(const char *piece, size_t count)
{
    char *string = mem_zeroed(strlen(piece) * count + 1);

    for (char *end = string; count; count--)
        end = stpcpy(end, piece);
    return string_keep(string);
}

char *contents_of(const char *path)
{
    size_t len;
    int fd = open(path, O_RDONLY);
    char *contents = file_read(fd, SIZE_MAX, &len);

    ck_assert_msg(contents, "cannot read %s", path);
    close(fd);
    return string_keep(contents);
}

char *words_show(const struct words *words)
{
    char *shown = repeat("", 0);

    for (size_t i = 0; i < words->count; i++)
        shown = format("%s<%s>", shown, words->items[i]);
    ck_assert(!words->items || !words->items[words->count]);
    return shown;
}

struct stat stat_of(const char *path)
{
    struct stat info;

    ck_assert_msg(lstat(path, &info) == 0, "there is no %s", path);
    return info;
}

static int entry_remove(const char *path, const struct stat *info, int type, struct FTW *place)
{
    (void)info, (void)type, (void)place;
    return remove(path);
}

int main(void)
{
    const char *parent = getenv("TMPDIR");

    scratch = mkdtemp(format("%s/mcp-sockd-unit-XXXXXX", parent ? parent : "/tmp"));
    if (!scratch) {
        perror("cannot make a directory for the tests");
        return EXIT_FAILURE;
    }
    SRunner *runner = srunner_create(suite);
    srunner_set_fork_status(runner, CK_FORK);
    srunner_run_all(runner, CK_ENV);
    bool passed = srunner_ntests_run(runner) && !srunner_ntests_failed(runner);
    srunner_free(runner);
    nftw(scratch, entry_remove, 8, FTW_DEPTH | FTW_PHYS);
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
