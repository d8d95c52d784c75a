/* Guesses how long a case takes, to size it or to skip it. No guess reaches a result. */
#ifndef AETIMERS_BENCH_ESTIMATE_H
#define AETIMERS_BENCH_ESTIMATE_H

#include "implementations.h"

/* For one repetition with its set-up, on a slow machine. It depends on no measurement, so that
 * every process skips the same cases. */
double estimateSeconds(const Workload *workload, const Implementation *implementation, uint32_t n);

/* The workload's plan, as this implementation runs it. */
Plan planCase(const Workload *workload, const Implementation *implementation, uint32_t n);

#endif
