/*
 * What every unit test needs. Each runs in a process of its own, with the same random numbers, in
 * an empty directory that is also its HOME.
 */
#pragma once

#include <check.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "os/mem.h"
#include "os/words.h"
#include "wire/value.h"

/* Defines a test and lists it. The body runs `count` times, with `_i` counting. */
#define TEST_LOOP(name, count)                                                                     \
    static void name##_body(int _i);                                                               \
    static const TTest name = {#name, name##_body, __FILE__, __LINE__};                            \
    __attribute__((constructor)) static void name##_list(void)                                     \
    {                                                                                              \
        runner_add(&name, count);                                                                  \
    }                                                                                              \
    static void name##_body(int _i CK_ATTRIBUTE_UNUSED)
#define TEST(name) TEST_LOOP(name, 1)
#define TEST_EACH(name, table) TEST_LOOP(name, COUNT(table))

#define assert_text(seen, expected)                                                                \
    do {                                                                                           \
        struct text seen_ = (seen);                                                                \
        ck_assert_msg(text_equal(seen_, text_of(expected)), "%s is '%.*s', not '%.200s'", #seen,   \
                      (int)LESSER(seen_.len, 200), seen_.len ? seen_.data : "", expected);         \
    } while (0)

#define assert_contains(string, part)                                                              \
    ck_assert_msg(strstr(string, part), "'%.500s' lacks '%s'", string, part)

void runner_add(const TTest *test, int count);

static inline struct text text_of(const char *string)
{
    return (struct text){string, strlen(string)};
}

static inline size_t random_below(size_t bound)
{
    return (size_t)lrand48() % bound;
}

#define RANDOM_OF(table) ((table)[random_below(COUNT(table))])

/* These strings last until the test ends. */
char *format(const char *pattern, ...) PRINTF(1, 2);
char *repeat(const char *piece, size_t count);
char *contents_of(const char *path);
/* "<first><second>", for a list that is ended as it should be. */
char *words_show(const struct words *words);

struct stat stat_of(const char *path);
