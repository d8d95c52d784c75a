/* Where timers are kept: the slab, and a strategy with room for every live one. The store grows
 * when a timer is created, and shrinks in small steps once a burst has ended. */
#ifndef AETIMERS_TIMER_STORE_H
#define AETIMERS_TIMER_STORE_H

#include "slab.h"

typedef struct aeTimerStore {
    aeSlab slab;
    const aeTimerStrategy *strategy;
    void *state;       /* The strategy's `self`. */
    uint32_t reserved; /* Entries that the strategy has room for. */
    uint32_t surplusTicks;
} aeTimerStore;

/* The strategies of this build, from index 0; NULL past the last, or for an unknown name. */
const aeTimerStrategy *aeStrategyAt(int index);
const aeTimerStrategy *aeStrategyNamed(const char *name);

bool aeStoreInit(aeTimerStore *store, const aeTimerStrategy *strategy, aeMemory *memory,
                 long long nowNs);
/* The strategy holds no entry. */
void aeStoreDestroy(aeTimerStore *store);

bool aeStoreGrow(aeTimerStore *store);

/* A free entry that the strategy has room for, or NULL with ENOMEM. */
static inline aeTimerEntry *aeStoreTake(aeTimerStore *store) {
    if (store->slab.taken == store->reserved && !aeStoreGrow(store)) return NULL;
    return aeSlabTake(&store->slab);
}

/* The store holds far more memory than its timers need. */
bool aeStoreHasSurplus(const aeTimerStore *store);
/* Call it now and then. Gives back a bounded part of a surplus that has lasted. */
void aeStoreTick(aeTimerStore *store);

#endif
