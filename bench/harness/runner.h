/* Google Benchmark, as far as C needs it. */
#ifndef AETIMERS_BENCH_RUNNER_H
#define AETIMERS_BENCH_RUNNER_H

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Runs a case once, calling runnerStartTimer and runnerStopTimer around the part that counts.
 * Returns the operations in that part, or 0 with a message in `*problem`. */
typedef long long RunnerCase(void *data, const char **problem);

/* Takes the --benchmark_* flags out of the arguments. `printHelp` serves --help. */
void runnerParseFlags(int *argc, char **argv, void (*printHelp)(void));
void runnerPrintFlags(void);
void runnerAddContext(const char *key, const char *value);
void runnerAddCase(const char *name, RunnerCase *run, void *data);
/* False if the filter matched nothing. */
bool runnerRunCases(void);

/* For the running case. The timer reads CLOCK_MONOTONIC, which must be the real one then. */
void runnerStartTimer(void);
void runnerStopTimer(void);
void runnerSetCounter(const char *name, double value);

#ifdef __cplusplus
}
#endif

#endif
