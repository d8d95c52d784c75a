/* Workloads in which timers mostly fire: fire, burst, hold, updown and purgatory. */
#ifndef AETIMERS_BENCH_FIRING_H
#define AETIMERS_BENCH_FIRING_H

#include "common.h"
#include "distributions.h"
#include "purgatory.h"

static void armAllAtRandom(void) {
    Random random = trial.random;
    for (uint32_t timer = 0, n = trial.n; timer < n && !trialStopped; timer++)
        timerArm(timer, delayOf(1 + randomNs(&random, TIMEOUT_NS)));
    trial.random = random;
}

static void armAllForTimeout(void) {
    for (uint32_t timer = 0, n = trial.n; timer < n && !trialStopped; timer++)
        timerArm(timer, (Delay){TIMEOUT_NS, 0});
}

/* The first pass of a round runs the last timers of the round before. */
static void runRound(Batch *armAll) {
    runTurns(1, trial.plan.stepNs, armAll);
    runTurns(trial.plan.warmUpTurns - 1, trial.plan.stepNs, NULL);
}

static void runRounds(Batch *armAll) {
    long long rounds = trial.plan.timedTurns / trial.plan.warmUpTurns;
    trialAddPreset(TIMEOUT_NS);
    if (!openBusyLoop()) return;
    runRound(armAll);
    trialStartTiming();
    for (long long round = 0; round < rounds && !trialStopped; round++)
        runRound(armAll);
    trialStopTiming(rounds * trial.n);
    runTurns(1, trial.plan.stepNs, NULL);
    expectFired((rounds + 1) * trial.n);
    loopClose();
}

static DelayStream delays;

static bool drawDelays(void) {
    if (!delayStreamFill(&delays, trial.workload->variant, &trial.random))
        trialProblem("failed: the delays do not have their distribution's mean");
    return !trialStopped;
}

static void fireAtLeast(long long count) {
    for (long long goal = trial.fired + count; trial.fired < goal && !trialStopped;)
        runTurns(1, trial.plan.stepNs, NULL);
}

/* The timers start in the steady state, so a short warm-up is enough to age the structure. */
static void runHold(void) {
    trial.reaction = REACTION_HOLD;
    if (!drawDelays() || !openBusyLoop()) return;
    for (uint32_t timer = 0; timer < trial.n && !trialStopped; timer++)
        timerArm(timer, delayOf(drawRemainingNs(trial.workload->variant, &trial.random)));
    fireAtLeast(trial.plan.warmUpTurns * trial.plan.batch);
    long long firedBefore = trial.fired;
    trialStartTiming();
    fireAtLeast(trial.plan.timedTurns * trial.plan.batch);
    trialStopTiming(trial.fired - firedBefore);
    loopClose();
}

static uint32_t grownTo;

static void growBatch(void) {
    uint32_t end = trial.n - grownTo > trial.plan.batch ? grownTo + trial.plan.batch : trial.n;
    for (uint32_t timer = grownTo; timer < end; timer++)
        timerArm(timer, delayOf(delayStreamNextNs(&delays)));
    grownTo = end;
}

/* There is no warm-up: growing is what this measures. The delays are exponential, so the steps
 * lengthen as the timers thin out, to keep about a batch of them due in each pass. */
static void runUpDown(void) {
    long long turnsUp = trial.plan.warmUpTurns;
    long long total = trial.plan.timedTurns / turnsUp * trial.n;
    if (!drawDelays() || !openBusyLoop()) return;
    trialStartTiming();
    for (long long goal = trial.n; goal <= total && !trialStopped; goal += trial.n) {
        grownTo = 0;
        runTurns(turnsUp, 0, growBatch);
        while (trial.fired < goal && !trialStopped)
            runTurns(1, TIMEOUT_NS * trial.plan.batch / (goal - trial.fired), NULL);
    }
    trialStopTiming(total);
    expectFired(total);
    loopClose();
}

static const uint32_t *nextStep;

/* A peer that rounds may run a timer just before its cancel. All of them take that in stride. */
static void requestBatch(void) {
    const uint32_t *step = nextStep;
    for (; *step != END_OF_LIST; step++)
        timerArm(*step, (Delay){PURGATORY_TIMEOUT_NS, 0});
    for (step++; *step != END_OF_LIST; step++)
        timerCancel(*step);
    nextStep = step + 1;
}

static void runPurgatory(void) {
    Script script = purgatoryScript(trial.workload->variant, trial.n, &trial.plan, &trial.random);
    nextStep = script.steps;
    trial.timerCount = script.timers;
    trialAddPreset(PURGATORY_TIMEOUT_NS);
    if (openBusyLoop()) {
        runTurns(trial.plan.warmUpTurns, trial.plan.stepNs, requestBatch);
        trialStartTiming();
        runTurns(trial.plan.timedTurns, trial.plan.stepNs, requestBatch);
        trialStopTiming(script.timedRequests);
        loopClose();
    }
    free(script.steps);
}

#endif
