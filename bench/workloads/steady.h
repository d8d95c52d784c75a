/* Workloads that keep n timers alive: nearest, churn, reset, touch and the patterns. */
#ifndef AETIMERS_BENCH_STEADY_H
#define AETIMERS_BENCH_STEADY_H

#include "common.h"

static void runNearest(void) {
    if (!openBusyLoop()) return;
    armAged(delayOf(TIMEOUT_NS / 2), TIMEOUT_NS);
    runTurns(trial.plan.warmUpTurns, 0, NULL);
    trialStartTiming();
    runTurns(trial.plan.timedTurns, 0, NULL);
    trialStopTiming(trial.plan.timedTurns);
    if (trial.fired) trialProblem("failed: %lld timers fired before their time", trial.fired);
    loopClose();
}

/* A batch works on a copy of this, which the compiler can keep in registers across calls. */
typedef struct Steady {
    Random random;
    uint32_t n;
    uint32_t oldest;
    /* With --durations: whole milliseconds, evenly spaced around T. */
    uint32_t durations;
    long long shortestNs, spacingNs;
    /* For the patterns: the last deadline given out, and the earliest that there may be. */
    long long deadlineNs, floorNs, strideNs;
} Steady;

static Steady steady;

/* Preset 0 is T, and the distinct durations follow it if there is room. */
static void declareDurations(void) {
    steady.durations = settings.durations;
    if (!steady.durations) return;
    long long spacingMs = TIMEOUT_NS / NS_PER_MS / steady.durations;
    steady.spacingNs = spacingMs * NS_PER_MS;
    steady.shortestNs = TIMEOUT_NS - spacingMs * (steady.durations - 1) / 2 * NS_PER_MS;
    for (uint32_t i = 0; i < steady.durations && steady.durations < MAX_PRESETS; i++)
        trialAddPreset(steady.shortestNs + i * steady.spacingNs);
}

ALWAYS_INLINE Delay drawDelay(Steady *state) {
    if (!state->durations) return randomDelay(&state->random);
    uint32_t duration = randomBelow(&state->random, state->durations);
    return (Delay){state->shortestNs + duration * state->spacingNs,
                   state->durations < MAX_PRESETS ? 1 + (int)duration : NO_PRESET};
}

ALWAYS_INLINE void moveEarlier(Steady *state, uint32_t timer) {
    long long deadlineNs = trial.times[timer] - 1 - randomNs(&state->random, state->strideNs);
    trial.times[timer] = deadlineNs > state->floorNs ? deadlineNs : state->floorNs;
    timerMove(timer, delayOf(trial.times[timer] - harnessNowNs));
}

ALWAYS_INLINE void operate(Operation operation, Steady *state) {
    const Delay timeout = {TIMEOUT_NS, 0};
    if (operation == OPERATION_OLDEST) {
        timerMove(state->oldest, timeout);
        if (++state->oldest == state->n) state->oldest = 0;
        return;
    }
    uint32_t timer = randomBelow(&state->random, state->n);
    switch (operation) {
    case OPERATION_CHURN:
        timerCancel(timer);
        timerArm(timer, drawDelay(state));
        break;
    case OPERATION_RESET:
        timerMove(timer, drawDelay(state));
        break;
    case OPERATION_TOUCH:
        timerMove(timer, timeout);
        break;
    case OPERATION_STAMP:
        trial.times[timer] = harnessNowNs + TIMEOUT_NS;
        break;
    case OPERATION_EARLIER:
        moveEarlier(state, timer);
        break;
    default: /* Ascending, descending and equal deadlines differ only in their stride. */
        state->deadlineNs += state->strideNs;
        timerMove(timer, delayOf(state->deadlineNs - harnessNowNs));
    }
}

ALWAYS_INLINE void runBatchOf(Operation operation) {
    Steady state = steady;
    for (uint32_t left = trial.plan.batch; left > 0; left--)
        operate(operation, &state);
    steady.random = state.random;
    steady.oldest = state.oldest;
    steady.deadlineNs = state.deadlineNs;
}

static void churnBatch(void) {
    runBatchOf(OPERATION_CHURN);
}

static void resetBatch(void) {
    runBatchOf(OPERATION_RESET);
}

static void touchBatch(void) {
    runBatchOf(OPERATION_TOUCH);
}

static void stampBatch(void) {
    runBatchOf(OPERATION_STAMP);
}

static void oldestBatch(void) {
    runBatchOf(OPERATION_OLDEST);
}

static void strideBatch(void) {
    runBatchOf(OPERATION_EQUAL);
}

static void earlierBatch(void) {
    runBatchOf(OPERATION_EARLIER);
}

static Batch *const batches[] = {
    [OPERATION_CHURN] = churnBatch,       [OPERATION_RESET] = resetBatch,
    [OPERATION_TOUCH] = touchBatch,       [OPERATION_STAMP] = stampBatch,
    [OPERATION_OLDEST] = oldestBatch,     [OPERATION_ASCENDING] = strideBatch,
    [OPERATION_DESCENDING] = strideBatch, [OPERATION_EQUAL] = strideBatch,
    [OPERATION_EARLIER] = earlierBatch,
};

static void runOperations(long long turns) {
    Batch *batch = batches[trial.workload->variant];
    if (!trialHas(TRAIT_NO_PASSES)) {
        runTurns(turns, trial.plan.stepNs, batch);
        return;
    }
    for (; turns > 0 && !trialStopped; turns--)
        batch();
}

static void startSteady(void) {
    steady = (Steady){.random = randomSeeded(randomBits(&trial.random)), .n = trial.n};
}

/* The callback of touch-lazy: the timer is only a reminder to look at the real deadline. */
ALWAYS_INLINE Delay checkStamp(uint32_t timer) {
    if (trial.times[timer] <= harnessNowNs) trial.times[timer] = harnessNowNs + TIMEOUT_NS;
    return delayOf(trial.times[timer] - harnessNowNs);
}

static void runSteady(void) {
    Operation operation = trial.workload->variant;
    bool randomDelays = operation == OPERATION_CHURN || operation == OPERATION_RESET;
    startSteady();
    trial.reaction = operation == OPERATION_STAMP ? REACTION_CHECK_STAMP : REACTION_REARM;
    trial.rearm = trialAddPreset(TIMEOUT_NS);
    if (operation == OPERATION_STAMP) trial.times = allocateArray(trial.n, sizeof *trial.times);
    if (randomDelays) declareDurations();
    if (!openBusyLoop()) return;

    if (randomDelays)
        armAged(delayOf(TIMEOUT_NS / 2), TIMEOUT_NS);
    else
        armAged(trial.rearm, 0);
    runOperations(trial.plan.warmUpTurns);
    trialStartTiming();
    runOperations(trial.plan.timedTurns);
    trialStopTiming(trial.plan.timedTurns * trial.plan.batch);
    loopClose();
}

/* All deadlines lie beyond the last move, in a span of 2T. The timed part ends by running the
 * timers, so that a structure which puts its work off still pays for it. */
static void runPattern(void) {
    Operation operation = trial.workload->variant;
    const Plan *plan = &trial.plan;
    long long turns = plan->warmUpTurns + plan->timedTurns, moves = turns * plan->batch;
    long long movingNs = turns * plan->stepNs + SKEW_NS;
    startSteady();
    steady.floorNs = harnessNowNs + movingNs;
    steady.deadlineNs = steady.floorNs + TIMEOUT_NS;
    if (operation == OPERATION_ASCENDING) steady.strideNs = TIMEOUT_NS / moves;
    if (operation == OPERATION_DESCENDING) steady.strideNs = -TIMEOUT_NS / moves;
    if (operation == OPERATION_EARLIER) {
        steady.strideNs = TIMEOUT_NS * trial.n / (moves + trial.n);
        trial.times = allocateArray(trial.n, sizeof *trial.times);
    }
    if (!openBusyLoop()) return;

    armAged(delayOf(movingNs + TIMEOUT_NS), operation == OPERATION_EARLIER ? TIMEOUT_NS : 0);
    runOperations(plan->warmUpTurns);
    trialStartTiming();
    runOperations(plan->timedTurns);
    long long drainTurns = 2 * (long long)(trial.n / plan->batch);
    runTurns(drainTurns, 2 * (TIMEOUT_NS + SKEW_NS) / drainTurns, NULL);
    trialStopTiming(plan->timedTurns * plan->batch);
    expectFired(trial.n);
    loopClose();
}

#endif
