/* Workloads that measure memory, and the longest single call. */
#ifndef AETIMERS_BENCH_PROBES_H
#define AETIMERS_BENCH_PROBES_H

#include "firing.h"
#include "steady.h"

static void reportPerTimer(const char *counter, long long amount) {
    runnerSetCounter(counter, (double)amount / trial.n);
}

/* What the loop asks of its allocator, its fixed part included, plus the program's handles. The
 * delays ascend, so that every structure reaches every size. */
static void runMemory(void) {
    long long bytesBefore = countedBytes;
    if (!openBusyLoop()) return;
    trialStartTiming();
    long long allocationsBefore = countedAllocations, spacingNs = TIMEOUT_NS / trial.n;
    for (uint32_t timer = 0; timer < trial.n && !trialStopped; timer++)
        timerArm(timer, delayOf(TIMEOUT_NS / 2 + timer * spacingNs));
    runTurns(1, 0, NULL);
    reportPerTimer("allocations_per_timer", countedAllocations - allocationsBefore);
    reportPerTimer("bytes_per_timer",
                   countedBytes - bytesBefore + (long long)handleBytes() * trial.n);
    runnerSetCounter("handle_bytes", (double)handleBytes());

    allocationsBefore = countedAllocations;
    for (uint32_t i = 0; i < trial.n && !trialStopped; i++) {
        uint32_t timer = randomBelow(&trial.random, trial.n);
        timerCancel(timer);
        timerArm(timer, delayOf(3 * TIMEOUT_NS / 2 + i * spacingNs));
    }
    reportPerTimer("allocations_per_churn", countedAllocations - allocationsBefore);
    trialStopTiming(trial.n);
    loopClose();
}

/* Time stands still during the cancels, so no deadline passes to clean up after a lazy one. */
static void runResident(void) {
    long long before = residentBytes();
    if (before < 0) trialProblem("unsupported: /proc/self/smaps_rollup cannot be read");
    startSteady();
    if (trialStopped || !openBusyLoop()) return;
    trialStartTiming();
    for (uint32_t timer = 0; timer < trial.n && !trialStopped; timer++)
        timerArm(timer, randomDelay(&trial.random));
    runTurns(1, 0, NULL);
    reportPerTimer("resident_bytes_per_timer", residentBytes() - before);

    runTurns(trial.plan.timedTurns, 0, churnBatch);
    reportPerTimer("resident_churned_bytes_per_timer", residentBytes() - before);

    runTurns(1, 2 * TIMEOUT_NS, NULL);
    expectFired(trial.n);
    runTurns(IDLE_PASSES, NS_PER_MS, NULL);
    reportPerTimer("resident_ended_bytes_per_timer", residentBytes() - before);
    runnerSetCounter("handle_bytes", (double)handleBytes());
    trialStopTiming(trial.n);
    loopClose();
}

typedef struct Stalls {
    long long armNs, cancelNs, idlePassNs, busyPassNs;
} Stalls;

static void keepWorst(long long *worstNs, long long ns) {
    if (ns > *worstNs) *worstNs = ns;
}

static void timeEachArm(Stalls *worst, Delay timeout) {
    for (uint32_t timer = 0; timer < trial.n && !trialStopped; timer++) {
        Delay delay = trialHas(TRAIT_UNORDERED) ? randomDelay(&trial.random) : timeout;
        long long startNs = realNowNs();
        timerArm(timer, delay);
        keepWorst(&worst->armNs, realNowNs() - startNs);
    }
}

static void timeEachCancel(Stalls *worst) {
    uint32_t *order = trialShuffledTimers();
    for (uint32_t i = 0; i < trial.n && !trialStopped; i++) {
        long long startNs = realNowNs();
        timerCancel(order[i]);
        keepWorst(&worst->cancelNs, realNowNs() - startNs);
    }
    free(order);
}

static void timeEachPass(Stalls *worst, long long passes) {
    for (; passes > 0 && !trialStopped; passes--) {
        long long firedBefore = trial.fired;
        long long ns = timedPass(trial.plan.stepNs);
        keepWorst(trial.fired == firedBefore ? &worst->idlePassNs : &worst->busyPassNs, ns);
    }
}

/* Grows to n, and lets time run past every deadline. Then grows again, and cancels all. The idle
 * passes after each are those in which a loop may give its memory back. */
static void runStall(void) {
    Stalls worst = {0};
    Delay timeout = trialAddPreset(TIMEOUT_NS);
    if (!openBusyLoop()) return;
    runTurns(1, 0, NULL); /* Some loops register their descriptors only now. */
    trialStartTiming();
    timeEachArm(&worst, timeout);
    timeEachPass(&worst, trial.plan.timedTurns + IDLE_PASSES);
    timeEachArm(&worst, timeout);
    timeEachPass(&worst, 1);
    timeEachCancel(&worst);
    timeEachPass(&worst, IDLE_PASSES);
    trialStopTiming(trial.n);
    expectFired(trial.n);
    runnerSetCounter("worst_arm_ns", (double)worst.armNs);
    runnerSetCounter("worst_cancel_ns", (double)worst.cancelNs);
    runnerSetCounter("worst_idle_pass_ns", (double)worst.idlePassNs);
    runnerSetCounter("worst_busy_pass_ns", (double)worst.busyPassNs);
    loopClose();
}

#endif
