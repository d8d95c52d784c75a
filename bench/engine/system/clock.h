/* The harness's clock. The program defines clock_gettime and gettimeofday, so that every loop
 * linked to it sees the same time, which moves only when a workload says so. */
#ifndef AETIMERS_BENCH_CLOCK_H
#define AETIMERS_BENCH_CLOCK_H

typedef enum ClockMode {
    CLOCK_MODE_REAL,
    CLOCK_MODE_HARNESS, /* Each reading also reads the real clock, and so has its real cost. */
    /* For reporting a sample: the harness's time, and clockCpuNs as the processor time used. */
    CLOCK_MODE_REPORT
} ClockMode;

/* Where the harness's time starts: some hours of uptime, and no round number in any base. */
#define CLOCK_START_NS 12345678901234LL

extern long long harnessNowNs;
extern long long clockCpuNs;

void clockSetMode(ClockMode mode);
void clockSet(long long ns);

/* CLOCK_MONOTONIC and this thread's processor time, whatever the mode. */
long long realNowNs(void);
long long realCpuNs(void);

#endif
