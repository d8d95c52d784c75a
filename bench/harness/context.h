/* The "context" of the results: what was measured, and how. */
#ifndef AETIMERS_BENCH_CONTEXT_H
#define AETIMERS_BENCH_CONTEXT_H

void contextAddNumber(const char *key, double value);
/* The build, the implementations and the settings. */
void contextDescribeRun(void);

#endif
