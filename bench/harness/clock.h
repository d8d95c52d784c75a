/* The harness's clock. The program defines clock_gettime and gettimeofday, so that every loop
 * linked to it sees the same time, which moves only when a workload says so. */
#ifndef AETIMERS_BENCH_CLOCK_H
#define AETIMERS_BENCH_CLOCK_H

#define NS_PER_US 1000LL
#define NS_PER_MS 1000000LL
#define NS_PER_SECOND 1000000000LL

typedef enum ClockMode {
    CLOCK_MODE_REAL,
    CLOCK_MODE_HARNESS,
    CLOCK_MODE_HARNESS_AT_REAL_COST /* Each reading also reads the real clock. */
} ClockMode;

extern long long harnessNowNs;

void clockSetMode(ClockMode mode);
/* Puts the harness's time back to where every case starts. */
void clockRewind(void);
void clockAdvance(long long ns);
/* CLOCK_MONOTONIC, whatever the mode. */
long long realNowNs(void);

#endif
