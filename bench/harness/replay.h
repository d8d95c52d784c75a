/* The trace given with --trace, as a workload. */
#ifndef AETIMERS_BENCH_REPLAY_H
#define AETIMERS_BENCH_REPLAY_H

#include "catalogue.h"

/* Exits on a trace that does not load. Adds its summary to the results' context. */
void replayLoad(const char *path);
uint32_t replayPeakTimers(void);
Plan replayPlan(void);
void replayRunTrial(void);

#endif
