/* The output: two Markdown tables, one of rates and one of all other figures. */
#ifndef BENCH_REPORT_H
#define BENCH_REPORT_H

#include "plan.h"

/* The machine and the settings. */
void report_preamble(void);
/* The head of the table that the row belongs to. */
void report_heading(const struct row *row);

void report_rates(const struct row *row, enum side side, const double *score, const double *peer);
/* The format says what the value was made from. */
__attribute__((format(printf, 4, 5))) void report_figure(const struct row *row, enum side side,
                                                         double value, const char *format, ...);

#endif
