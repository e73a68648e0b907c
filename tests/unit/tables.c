/* Compilers take a text that fills its array, and leave out its NUL. No table may have one. */
#include <string.h>

#include "config/options.h"
#include "hosts/host.h"
#include "hosts/known_table.h"
#include "unit.h"

#define ENDED(text) (strnlen(text, sizeof(text)) < sizeof(text))

TEST(every_text_of_an_option_is_ended)
{
    for (const struct option_entry *row = option_table; *row->name; row++)
        ck_assert(ENDED(row->name) && ENDED(row->value_name) && ENDED(row->initial) &&
                  ENDED(row->help));
}

TEST(every_text_of_a_host_is_ended)
{
    for (const struct host *row = host_table; *row->name; row++) {
        const char *passes = (const char *)&row->passes;

        ck_assert(ENDED(row->name) && ENDED(row->title) && ENDED(row->directory_variable) &&
                  ENDED(row->home_variable) && ENDED(row->start) && ENDED(row->overwriter));
        for (size_t i = 0; i < HOST_FILES_MAX; i++)
            ck_assert(ENDED(row->user_files[i]) && ENDED(row->project_files[i]));
        for (size_t at = 0; at < sizeof row->passes; at += sizeof *row->passes)
            ck_assert(memchr(passes + at, 0, sizeof *row->passes));
    }
}

TEST(every_text_of_a_known_server_is_ended)
{
    for (const struct known_server *row = known_table; row < known_table + known_table_count; row++)
        ck_assert(ENDED(row->npm) && ENDED(row->pypi) && ENDED(row->images) &&
                  ENDED(row->programs) && ENDED(row->version) && ENDED(row->reason) &&
                  ENDED(row->arguments) && ENDED(row->refused_variables) &&
                  ENDED(row->credential) && ENDED(row->capabilities) && ENDED(row->concurrency) &&
                  ENDED(row->reads));
}
