/* The output, as Markdown: a table of rates and one of other figures, or one brief table. */
#ifndef BENCH_REPORT_H
#define BENCH_REPORT_H

#include "plan.h"

/* The machine and the settings. */
void report_preamble(void);
/* The head of the table that the row belongs to, unless the last row's was the same. */
void report_heading(const struct row *row);

/* The base is the rate of the earlier mcp-sockd, or NAN. */
void report_rates(const struct row *row, enum side side, const double *score, const double *peer,
                  double base);
/*
 * Keeps the value, as the earlier mcp-sockd's while settings.program is that. After the last of the
 * repeats it prints the medians. The format says what that last value was made from.
 */
__attribute__((format(printf, 4, 5))) void report_figure(const struct row *row, enum side side,
                                                         double value, const char *format, ...);

#endif
