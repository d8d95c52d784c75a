/* A script is a list of timer operations and passes (see step.h) that any loop can play. Traces,
 * scenarios and most other workloads become scripts, so that every loop gets the same stream from
 * the same player. */
#ifndef AETIMERS_BENCH_SCRIPT_H
#define AETIMERS_BENCH_SCRIPT_H

#include "step.h"

#include <stddef.h>

/* Beyond this much time, about 16 years, libev's floating-point clock loses the microsecond. */
#define LONGEST_SCRIPT_NS (500000000 * NS_PER_SECOND)

typedef struct Script {
    Step *steps;
    size_t length;
    /* The steps before `warmUpFrom` only say which timers are live at the start. Those from
     * `timedTo` on cancel what is left, so that the script can be played again. */
    size_t warmUpFrom, timedFrom, timedTo;
    long long operations; /* What the time of the timed steps is divided by. */
    bool repeats;         /* It has no warm-up of its own, and is played again end to end. */
    /* Excerpts must be spread over this many timed steps; 0 if all parts of the script are alike.
     */
    size_t cycleLength;

    uint32_t timerCount;            /* Timers are numbered from 0, below this. */
    long long originNs, durationNs; /* On the writer's clock. */
    long long furthestPastNs;       /* The most by which a deadline lay in the past when set. */
    bool nests;                     /* A timer's callback runs a pass. */
    CommonDelay commonDelays[MAX_COMMON_DELAYS];
    int commonDelayCount;

    /* What happened when it was written. */
    long long fired, passes, peakTimers;
    double meanTimers; /* Live timers, averaged over searches and timer phases. */
    uint64_t checksum; /* Of which timer fired when, in order. */
} Script;

void scriptFree(Script *script);
/* A trace's script is made once in a run, and waits in a file for the processes that play it.
 * Saving appends it, and returns its offset. Both exit on an error. */
long long scriptSave(const Script *script, const char *path);
Script *scriptLoad(const char *path, long long offset);

/* The operations that bring an empty loop or queue to the state before step `position`, and then a
 * STEP_STOP. They end with each live timer's arming, in order of deadline. For a trace, others come
 * first, which lay the timers out as its history did. The caller frees them with g_free. */
Step *scriptStepsToReach(const Script *script, size_t position);
/* The time that a player starts with there. */
long long scriptTimeAt(const Script *script, size_t position);

/* The first place from `position` on at which the timed part may be cut, or else its end. */
size_t scriptNextCut(const Script *script, size_t position);

/* Whether its times fit every loop's clock, from any ordinary start. */
static inline bool scriptHasOrdinaryTimes(const Script *script) {
    return script->furthestPastNs <= LONGEST_SCRIPT_NS - script->durationNs;
}

/* How often it may be played end to end, for the clock to stay ordinary. At least once. */
long long scriptMostLaps(const Script *script);

/* Fills in the script's common delays, and marks the steps that have one. */
void scriptFindCommonDelays(Script *script);

#endif
