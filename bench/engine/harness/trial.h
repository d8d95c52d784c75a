/* A trial is one run of one case, as a workload sees it. It has a process of its own, so a workload
 * need not free anything, watch the time limit, or return after a problem. */
#ifndef AETIMERS_BENCH_TRIAL_H
#define AETIMERS_BENCH_TRIAL_H

#include "implementations.h"
#include "player/player.h"
#include "workload.h"

enum { MAX_COUNTERS = 24 };

/* What a trial found. */
typedef struct Sample {
    long long wallNs, cpuNs; /* Of the timed parts. */
    double operations;
    bool wasDisturbed; /* For a trial that can tell better than those two times can. */
    double seconds;    /* Of the whole trial, with its set-up. */
    struct {
        char name[40];
        double value;
    } counters[MAX_COUNTERS];
    int counterCount;
    char problem[400]; /* Empty, or it starts with "skipped:", "unsupported:" or "failed:". */
} Sample;

/* Whether another process took the core for a while. */
bool lostProcessor(long long wallNs, long long cpuNs);
void sampleSetCounter(Sample *sample, const char *name, double value);

typedef struct Trial {
    const char *name;
    const Workload *workload;
    const Implementation *implementation;
    uint32_t n;
    Script *script; /* NULL if the workload runs itself. */
    const Player *player;
    const Adapter *adapter; /* For a loop. */
    Sample *sample;
} Trial;

extern Trial trial;

/* Sets the clock up for the workload, and runs `body`. */
void trialRun(Trial given, void (*body)(void));
/* A set-up with what the implementation and the workload's traits decide. Its one common delay is
 * that of `timeOut`. */
LoopSetup trialLoopSetup(void);

static inline Step timeOut(StepKind kind, uint32_t timer) {
    return (Step){.kind = kind, .timer = timer, .ns = TIMEOUT_NS, .commonDelay = 1};
}

/* Opens the loop or the bare queue, with the timers that are live before that step. */
void trialOpenAt(size_t position);
/* Ends the trial, unless the problem is NULL. */
void trialEndOn(const char *problem);
/* After a system call: ends the trial with the problem and errno, if it failed. */
void trialRequire(bool succeeded, const char *problem);
/* After a script has been played: ends the trial if the loop's rounding fired many more timers. */
void trialEndIfRoundingMatters(void);

/* A stopwatch: the time from each start to the next stop is added to the sample. */
void trialStartTiming(void);
void trialStopTiming(void);
void trialForgetTiming(void);
/* For a trial that times by itself: marks the sample if it lost the processor since these times. */
void trialNoteDisturbance(long long wallFromNs, long long cpuFromNs);
/* How long the timed part should take, where the workload can choose. */
long long trialBudgetNs(void);

void trialSetCounter(const char *name, double value);
/* Sorts the times, which are long long, and returns the one at this share of them. */
long long percentile(GArray *times, double share);
/* Sets PREFIX_p50_ns, _p99_ns, _p999_ns and _worst_ns. */
void trialSetPercentiles(const char *prefix, GArray *timesNs);

static inline bool trialHas(const char *trait) {
    return workloadHas(trial.workload, trait);
}

/* Whether this runs under valgrind. Times then mean nothing, so there is no time limit and no
 * sample is taken again. */
bool isSimulated(void);

#endif
