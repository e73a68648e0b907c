/* The router, in a simulated history whose choices and raw lines are the fuzzer's bytes. */
#include "../sim/history.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    history_from_bytes(data, size);
    return 0;
}
