/* Workloads on the real clock: cron, sockets and lateness. */
#ifndef AETIMERS_BENCH_REAL_CLOCK_H
#define AETIMERS_BENCH_REAL_CLOCK_H

#include "common.h"

#include <errno.h>
#include <math.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

/* Short, so that it fires many times even in a run of milliseconds. */
#define CRON_PERIOD_NS (2 * NS_PER_MS)
#define MEAN_FIRING_GAP_NS (500 * NS_PER_US)

static struct {
    bool active, resetsTimeout;
    long long readsLeft;
} relay;

ALWAYS_INLINE void onReadable(uint32_t pair) {
    if (!relay.active || relay.readsLeft == 0) return;
    relay.readsLeft--;
    char byte;
    ssize_t moved = read(trial.pairs[pair][0], &byte, 1);
    uint32_t next = pair;
    if (relay.resetsTimeout) {
        timerMove(pair, (Delay){TIMEOUT_NS, 0});
        if (++next == trial.pairCount) next = 0;
    }
    if (moved != 1 || write(trial.pairs[next][1], &byte, 1) != 1)
        trialProblem("failed: relaying a byte: %s", strerror(errno));
}

static void relayBytes(long long turns) {
    relay.readsLeft = turns * trial.plan.batch;
    while (relay.readsLeft > 0 && !trialStopped)
        runTurns(1, 0, NULL);
}

static void timeRelay(bool resetsTimeout) {
    trial.reaction = REACTION_REARM;
    relay.active = true;
    relay.resetsTimeout = resetsTimeout;
    relayBytes(trial.plan.warmUpTurns);
    trialStartTiming();
    relayBytes(trial.plan.timedTurns);
    trialStopTiming(trial.plan.timedTurns * trial.plan.batch);
    relay.active = false;
    loopClose();
}

static void runCron(void) {
    trial.rearm = delayOf(CRON_PERIOD_NS);
    if (!trialOpenPairs(CRON_PAIRS, CRON_PAIRS) || !loopOpen()) return;
    armAged(delayOf(60 * TIMEOUT_NS), TIMEOUT_NS);
    if (trial.n > 0 && !trialStopped) timerMove(0, trial.rearm);
    timeRelay(false);
}

/* Timers beyond the pairs stand for idle connections, whose descriptors would cost epoll nothing
 * but would not fit a usual descriptor limit. */
static void runSockets(void) {
    uint32_t pairs = (uint32_t)fmax(1, fmin(trial.n, MAX_SOCKET_PAIRS));
    trial.rearm = trialAddPreset(TIMEOUT_NS);
    if (!trialOpenPairs(pairs, trial.plan.batch) || !loopOpen()) return;
    armAged(trial.rearm, 0);
    timeRelay(trial.n > 0);
}

static long long measuringSinceNs;

/* The clock is read before the loop reads it, so a loop that is never early never seems to be. */
static Delay noteDeadline(uint32_t timer, long long delayNs) {
    trial.times[timer] = realNowNs() + delayNs;
    loopRefreshTime();
    return delayOf(delayNs);
}

static Delay measureLateness(uint32_t timer) {
    if (trial.times[timer] >= measuringSinceNs) trialAddSample(realNowNs() - trial.times[timer]);
    double gaps = trial.n * (0.5 + randomUnit(&trial.random));
    return noteDeadline(timer, llround(gaps * MEAN_FIRING_GAP_NS));
}

/* Each sleep in the kernel is one voluntary context switch, whichever loop makes it. */
static long long wakeUps(void) {
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_nvcsw;
}

/* No descriptor is ready, so the loop really sleeps. A loop with one timer and a coarse sleep
 * fires it less often than planned, so the run also ends when its time is up. */
static void runLateness(void) {
    trial.reaction = REACTION_MEASURE_LATENESS;
    trial.times = allocateArray(trial.n, sizeof *trial.times);
    if (!loopOpen()) return;
    long long delayNs = 1;
    for (uint32_t timer = 0; timer < trial.n && !trialStopped; timer++) {
        delayNs += randomNs(&trial.random, 2 * MEAN_FIRING_GAP_NS);
        timerArm(timer, noteDeadline(timer, delayNs));
    }

    long long wakeUpsBefore = wakeUps();
    trialStartTiming();
    measuringSinceNs = realNowNs();
    long long endNs = measuringSinceNs + 2 * trial.plan.timedTurns * MEAN_FIRING_GAP_NS;
    while (!trialStopped && trial.sampleCount < trial.sampleRoom &&
           (trial.sampleCount == 0 || realNowNs() < endNs))
        runTurns(1, 0, NULL);
    trialStopTiming(trial.plan.timedTurns);

    double samples = fmax(1, (double)trial.sampleCount), early = 0;
    runnerSetCounter("wakeups_per_firing", (double)(wakeUps() - wakeUpsBefore) / samples);
    for (size_t i = 0; i < trial.sampleCount; i++)
        early += trial.samples[i] < 0;
    runnerSetCounter("early_share", early / samples);
    trialReportSamples("late");
    loopClose();
}

#endif
