/* A case is a workload, an implementation and a size. This runs each, and checks it against the
 * other implementations. */
#ifndef AETIMERS_BENCH_CASES_H
#define AETIMERS_BENCH_CASES_H

#include "implementations.h"

/* Adds a case for each of the implementations. Under --plan it prints them instead. */
void casesAdd(const Workload *workload, uint32_t n, const bool chosen[MAX_IMPLEMENTATIONS]);
/* Returns the program's exit status. */
int casesRun(void);

#endif
