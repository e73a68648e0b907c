/* A peer's table finds a value in its own space, however it is spelt. */
#include "router/core/table.h"

#include "unit.h"

TEST(each_space_has_its_own_entry_for_a_value_while_the_table_grows)
{
    struct slot slots[SPACE_ELICITATION + 1] = {0};
    struct table table = {0};

    for (enum space last = SPACE_NONE; last < COUNT(slots); last++) {
        table_add(&table, &slots[last], key_of(last, TEXT("70")));
        for (enum space space = SPACE_NONE; space < COUNT(slots); space++) {
            const struct slot *due = space <= last ? &slots[space] : NULL;

            ck_assert_ptr_eq(table_find(&table, key_of(space, TEXT("7e1"))), due);
            ck_assert_ptr_null(table_find(&table, key_of(space, TEXT("\"70\""))));
        }
    }
    for (enum space space = SPACE_NONE; space < COUNT(slots); space++) {
        table_remove(&slots[space]);
        ck_assert_ptr_null(table_find(&table, key_of(space, TEXT("70"))));
    }
    table_clear(&table);
}
