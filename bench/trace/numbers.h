/* The numbers in a trace's cells. */
#ifndef AETIMERS_BENCH_TRACE_NUMBERS_H
#define AETIMERS_BENCH_TRACE_NUMBERS_H

#include "csv.h"

/* Returns NULL, or what is wrong with the cell, as the rest of a sentence about it. */
const char *traceParseDuration(CsvCell cell, long long *nanoseconds);
/* Whether it reads like 1.2E+15, which is how a spreadsheet saves a number that it rounded. */
bool traceLooksRounded(CsvCell cell);
long long traceAddSaturating(long long a, long long b);

#endif
