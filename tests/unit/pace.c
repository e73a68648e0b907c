/* Steps are short only for a while after a small message has passed in the middle of a large line.
 */
#include "wire/pace.h"

#include "unit.h"

TEST(small_messages_between_large_lines_leave_the_steps_long)
{
    pace_note_small();
    pace_note_step(true);
    pace_note_step(false);
    pace_note_small();
    ck_assert_uint_eq(pace_step_size(true), PACE_STEP);
}

TEST(a_small_message_during_a_large_line_shortens_the_next_steps)
{
    pace_note_step(true);
    pace_note_small();
    ck_assert_uint_lt(pace_step_size(true), PACE_STEP);
    ck_assert_uint_eq(pace_step_size(false), PACE_STEP);
    for (int i = 0; i < 2000; i++)
        pace_note_step(true);
    ck_assert_uint_eq(pace_step_size(true), PACE_STEP);
}

TEST(the_small_halves_of_large_calls_leave_the_steps_long)
{
    enum {
        CALLS = 8
    };

    for (int i = 0; i < CALLS; i++)
        pace_note_step(false);
    pace_note_step(true);
    for (int i = 0; i < CALLS; i++)
        pace_note_small();
    ck_assert_uint_eq(pace_step_size(true), PACE_STEP);
    pace_note_small();
    ck_assert_uint_lt(pace_step_size(true), PACE_STEP);
}
