/* The workloads are a template: each file in adapters/ includes "workloads.h" and defines the
 * functions below, so that a timed loop calls its library directly, as a real program would.
 *
 * Timers are numbered from 0 to trial.timerCount - 1, and socket pairs likewise. */
#ifndef AETIMERS_BENCH_ADAPTER_H
#define AETIMERS_BENCH_ADAPTER_H

#include "footprint.h"
#include "implementations.h"
#include "runner.h"
#include "settings.h"
#include "trial.h"

#include <stdlib.h>

#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define NO_REARM ((Delay){0, NO_PRESET})

typedef void Batch(void);

/* ---- What an adapter defines ---- */

/* Makes a loop that watches trial.pairs, and a handle for each timer. False after trialProblem,
 * with nothing left to close. */
static bool loopOpen(void);
static void loopClose(void);
/* One pass that may block. */
ALWAYS_INLINE void loopPass(void);
/* One pass, and after its timers the batch, while the loop's cached time holds. */
ALWAYS_INLINE void loopPassThen(Batch *batch);
static void loopRefreshTime(void);
/* What a program keeps for each timer. */
static size_t handleBytes(void);

/* Delays count from the loop's cached time. Cancelling and moving need an armed timer. */
ALWAYS_INLINE void timerArm(uint32_t timer, Delay delay);
ALWAYS_INLINE void timerCancel(uint32_t timer);
ALWAYS_INLINE void timerMove(uint32_t timer, Delay delay);

/* For Adapter.lacks. */
static inline const char *lacksGranularity(const Workload *workload) {
    bool needed = workload->kind == KIND_LATENESS && workload->variant != 0;
    return needed ? "its sleep granularity cannot be set to this" : NULL;
}

/* ---- What its callbacks call ---- */

/* The adapter re-arms the timer with the result, unless that is NO_REARM. */
ALWAYS_INLINE Delay onTimer(uint32_t timer);
ALWAYS_INLINE void onReadable(uint32_t pair);

#endif
