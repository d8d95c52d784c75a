/* One run of one case: the state and the services that do not depend on the adapter. */
#ifndef AETIMERS_BENCH_TRIAL_H
#define AETIMERS_BENCH_TRIAL_H

#include "catalogue.h"
#include "random.h"

#include <signal.h>

/* A preset is a delay that the workload declared before it opened the loop. */
enum { NO_PRESET = -1, MAX_PRESETS = 256 };

typedef struct Delay {
    long long ns; /* Above 0. */
    int preset;
} Delay;

/* What a timer's callback does. */
typedef enum Reaction {
    REACTION_END,
    REACTION_REARM,
    REACTION_CHECK_STAMP,
    REACTION_HOLD,
    REACTION_MEASURE_LATENESS
} Reaction;

typedef struct Trial {
    Random random;
    uint32_t n;
    Reaction reaction;
    Delay rearm;
    uint64_t checksum; /* Of which timer fired when, in order. */
    long long fired, passes;
    Plan plan;
    long long *times; /* One for each timer, if the workload asks for them. */

    const char *name;
    const Workload *workload;
    const char *strategy;

    /* What the adapter needs to open its loop. */
    uint32_t timerCount;
    long long presetsNs[MAX_PRESETS];
    int presetCount;
    int (*pairs)[2]; /* The loop watches the first descriptor of each. */
    uint32_t pairCount;
    int setSize;

    long long *samples;
    size_t sampleCount, sampleRoom;
    long long operations, timedFired, timedPasses;
    char problem[512];
} Trial;

extern Trial trial;
/* Once set, the workload's loops end early and its result is void. Signal handlers set it. */
extern volatile sig_atomic_t trialStopped;

void trialBegin(const char *name, const Workload *workload, uint32_t n, const char *strategy,
                Plan plan);
void trialEnd(void);
/* Stops the trial. The first problem stands. It starts with skipped:, unsupported: or failed:. */
__attribute__((format(printf, 1, 2))) void trialProblem(const char *format, ...);

Delay trialAddPreset(long long ns);
/* Opens socket pairs, and makes `busy` of them, evenly spaced, readable. */
bool trialOpenPairs(uint32_t count, uint32_t busy);
/* The timers in a random order. The caller frees the array. */
uint32_t *trialShuffledTimers(void);

void trialStartTiming(void);
void trialStopTiming(long long operations);

void trialAddSample(long long ns);
/* Sets the counters PREFIX_p50_ns, _p99_ns, _p999_ns and _worst_ns. */
void trialReportSamples(const char *prefix);

static inline bool trialHas(Trait trait) {
    return trial.workload->traits & trait;
}

static inline Delay delayOf(long long ns) {
    return (Delay){ns, NO_PRESET};
}

static inline long long delayInMs(Delay delay) {
    return (delay.ns + NS_PER_MS - 1) / NS_PER_MS;
}

#endif
