/* Every workload, for an adapter to include. adapter.h lists what it must define in return. */
#ifndef AETIMERS_BENCH_WORKLOADS_H
#define AETIMERS_BENCH_WORKLOADS_H

#include "firing.h"
#include "probes.h"
#include "real_clock.h"
#include "steady.h"

ALWAYS_INLINE Delay onTimer(uint32_t timer) {
    trial.fired++;
    trial.checksum = (trial.checksum + (uint64_t)harnessNowNs + timer) * RANDOM_MULTIPLIER;
    switch (trial.reaction) {
    case REACTION_END:
        break;
    case REACTION_REARM:
        return trial.rearm;
    case REACTION_CHECK_STAMP:
        return checkStamp(timer);
    case REACTION_HOLD:
        return delayOf(delayStreamNextNs(&delays));
    case REACTION_MEASURE_LATENESS:
        return measureLateness(timer);
    }
    return NO_REARM;
}

static void runFire(void) {
    runRounds(armAllAtRandom);
}

static void runBurst(void) {
    runRounds(armAllForTimeout);
}

static void runWorkload(void) {
    static void (*const runners[])(void) = {
        [KIND_NEAREST] = runNearest, [KIND_STEADY] = runSteady,       [KIND_PATTERN] = runPattern,
        [KIND_FIRE] = runFire,       [KIND_BURST] = runBurst,         [KIND_HOLD] = runHold,
        [KIND_UPDOWN] = runUpDown,   [KIND_PURGATORY] = runPurgatory, [KIND_CRON] = runCron,
        [KIND_SOCKETS] = runSockets, [KIND_MEMORY] = runMemory,       [KIND_RESIDENT] = runResident,
        [KIND_STALL] = runStall,     [KIND_LATENESS] = runLateness,
    };
    runners[trial.workload->kind]();
}

#endif
