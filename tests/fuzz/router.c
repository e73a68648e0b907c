/*
 * The router, in a simulated history whose choices and raw lines are the fuzzer's bytes. With
 * TRANSCRIPT=1 in the environment, replaying a finding shows the whole history.
 */
#include "../sim/history.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    history_from_bytes(data, size, getenv("TRANSCRIPT") != NULL);
    return 0;
}
