/* Runs each row in a process and a directory of its own, and leaves nothing of either. */
#ifndef BENCH_SANDBOX_H
#define BENCH_SANDBOX_H

#include "plan.h"

/* Measures a row through some interfaces. A failure is reported on stderr, and gives false. */
bool sandbox_run(const struct row *row, unsigned interfaces);

#endif
