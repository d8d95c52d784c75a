/* The steps that the workloads share. */
#ifndef AETIMERS_BENCH_COMMON_H
#define AETIMERS_BENCH_COMMON_H

#include "adapter.h"

/* One descriptor stays ready, so a pass finds its nearest timer and polls, but never sleeps. */
static bool openBusyLoop(void) {
    return trialOpenPairs(1, 1) && loopOpen();
}

/* Uniform from T/2 to 3T/2. */
ALWAYS_INLINE Delay randomDelay(Random *random) {
    return delayOf(TIMEOUT_NS / 2 + randomNs(random, TIMEOUT_NS));
}

/* A loop may turn a cancel and the next arm into a move that leaves the timer where it was, which
 * would age nothing. So this many are cancelled at a time. */
enum { AGEING_GROUP = 64 };

/* Arms every timer, then cancels and arms each again in a random order, so that the order of a
 * structure is not that of its memory, as in a server that has run for long. The deadlines ascend
 * evenly from `first` over `spreadNs`, which even a sorted list can take at any size. */
static void armAged(Delay first, long long spreadNs) {
    for (uint32_t timer = 0; timer < trial.n && !trialStopped; timer++)
        timerArm(timer, first);
    uint32_t *order = trialShuffledTimers();
    for (uint32_t i = 0; i < trial.n && !trialStopped; i++) {
        Delay delay = spreadNs ? delayOf(first.ns + spreadNs / trial.n * i) : first;
        if (i % AGEING_GROUP == 0)
            for (uint32_t j = i; j < i + AGEING_GROUP && j < trial.n; j++)
                timerCancel(order[j]);
        timerArm(order[i], delay);
        if (trial.times) trial.times[order[i]] = harnessNowNs + delay.ns;
    }
    free(order);
}

static void expectFired(long long expected) {
    if (trial.fired != expected && !trialStopped)
        trialProblem("failed: %lld timers fired, not %lld", trial.fired, expected);
}

/* Returns the time that the pass took. */
static long long timedPass(long long stepNs) {
    clockAdvance(stepNs);
    trial.passes++;
    long long startNs = realNowNs();
    loopPass();
    return realNowNs() - startNs;
}

/* A turn is a step of the clock, a pass, and then the batch, if there is one. */
static void runTurns(long long turns, long long stepNs, Batch *batch) {
    bool timePasses = trialHas(TRAIT_TIMED_PASSES);
    for (; turns > 0 && !trialStopped; turns--) {
        if (timePasses) {
            trialAddSample(timedPass(stepNs));
            if (batch) batch();
            continue;
        }
        if (stepNs) clockAdvance(stepNs);
        trial.passes++;
        if (batch)
            loopPassThen(batch);
        else
            loopPass();
    }
}

#endif
