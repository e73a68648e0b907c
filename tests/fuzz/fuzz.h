/* What libFuzzer calls, and how a target reports a finding. */
#pragma once

#include <sanitizer/common_interface_defs.h>
#include <stdint.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* A target's stderr is discarded, so the finding goes where the sanitizers' reports do. */
static inline void fuzz_report(const char *finding)
{
    if (!finding)
        return;
    __sanitizer_report_error_summary(finding);
    abort();
}

#define REQUIRE(condition) fuzz_report((condition) ? NULL : "this does not hold: " #condition)
