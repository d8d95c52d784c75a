/* Where a loop keeps its timers: their slots in the slab, and their order in the queue. The queue
 * has room for every slot that is taken, so only creating a timer can fail. The store shrinks in
 * small steps once a burst has ended. */
#ifndef AETIMERS_TIMER_STORE_H
#define AETIMERS_TIMER_STORE_H

#include "clock.h"
#include "queue.h"
#include "slab.h"

typedef struct aeTimerStore {
    aeSlab slab;
    /* From this time, each timer phase gives back some memory that is not needed; or AE_NEVER. */
    long long shrinkFromNs;
    long long shrinkWakeNs; /* A sleeping loop wakes at this time to do so; or AE_NEVER. */
    long long delayStart;   /* What the strategy sees as `host.now`. */
    aeQueue queue;
    const aeClock *clock;
} aeTimerStore;

/* `store` starts zeroed, and must not move. */
bool aeStoreInit(aeTimerStore *store, const aeTimerStrategy *strategy, aeMemory *memory,
                 const aeClock *clock);
void aeStoreDestroy(aeTimerStore *store);

/* Makes sure of a spare slot for aeSlabTake. False with ENOMEM. */
bool aeStorePrepare(aeTimerStore *store, bool withFinalizer);
void aeStoreReturnSpares(aeTimerStore *store);
/* Call it once `shrinkFromNs` has come. */
void aeStoreShrinkOneStep(aeTimerStore *store);

/* Frees the slot of a timer that is not in the queue, and makes its id stale. */
static inline void aeStoreFree(aeTimerStore *store, aeTimer *timer) {
    if (AE_RARELY(!aeSlabFree(&store->slab, timer))) aeStoreReturnSpares(store);
}

#endif
