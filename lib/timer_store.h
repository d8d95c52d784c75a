/* Where timers are kept: the slab, and a strategy with room for every live one. The store grows
 * when a timer is created, and shrinks in small steps once a burst has ended.
 *
 * It holds two kinds of change back from the strategy, whichever that is, until it is settled.
 * - Moves wait in a short queue while their entries are fetched. Among many timers each entry is
 *   a cache miss, and so the misses overlap.
 * - The last timer cancelled stays in the strategy, parked. A classic ae program moves a timer by
 *   deleting it and creating another; the new one takes the parked entry over, as a move. */
#ifndef AETIMERS_TIMER_STORE_H
#define AETIMERS_TIMER_STORE_H

#include "slab.h"

#define AE_NO_SLOT UINT32_MAX

enum { AE_QUEUED_MOVES = 32 };

typedef struct aeMove {
    aeTimerEntry *entry;
    long long deadline;
} aeMove;

typedef struct aeTimerStore {
    aeSlab slab;
    const aeTimerStrategy *strategy;
    void *state;       /* The strategy's `self`. */
    uint32_t reserved; /* Entries that the strategy has room for. */
    uint32_t surplusTicks;
    uint32_t parkedSlot;
    uint64_t nextSequence;
    aeMove *movesEnd;
    aeMove *movesLimit; /* The queue is full from here, but for one last place. */
    aeMove moves[AE_QUEUED_MOVES + 1];
} aeTimerStore;

/* The strategies of this build, from index 0; NULL past the last, or for an unknown name. */
const aeTimerStrategy *aeStrategyAt(int index);
const aeTimerStrategy *aeStrategyNamed(const char *name);

/* `store` starts zeroed, and must not move. */
bool aeStoreInit(aeTimerStore *store, const aeTimerStrategy *strategy, aeMemory *memory,
                 long long nowNs);
/* The strategy holds no entry. */
void aeStoreDestroy(aeTimerStore *store);

/* The slow halves of the inline functions below. */
bool aeStoreGrow(aeTimerStore *store);
void aeStoreApplyMoves(aeTimerStore *store);
void aeStoreDropParked(aeTimerStore *store);
void aeStoreShrink(aeTimerStore *store);

/* A free entry that the strategy has room for, or NULL with ENOMEM. */
static inline aeTimerEntry *aeStoreTake(aeTimerStore *store, aeEventFinalizerProc *finalizer) {
    if (store->slab.taken == store->reserved && !aeStoreGrow(store)) return NULL;
    return aeSlabTake(&store->slab, finalizer);
}

/* ---- Changes held back ---- */

/* From now on the queue is always full, and nothing is parked. So every call takes its slow path,
 * and the fast ones need not ask whether the loop is recording. */
static inline void aeStoreShutFastPaths(aeTimerStore *store) {
    store->movesLimit = store->moves;
}

static inline void aeStoreFlushMoves(aeTimerStore *store) {
    if (store->movesEnd != store->moves) aeStoreApplyMoves(store);
}

/* For an entry that the strategy does not hold. The moves that came before it get their sequences
 * first. */
static inline void aeStoreSetDeadline(aeTimerStore *store, aeTimerEntry *entry,
                                      long long deadline) {
    aeStoreFlushMoves(store);
    entry->deadline = deadline;
    entry->sequence = store->nextSequence++;
}

/* Call it before reading an entry that the strategy holds, or asking the strategy for anything
 * but an insert. */
static inline void aeStoreSettle(aeTimerStore *store) {
    aeStoreFlushMoves(store);
    if (store->parkedSlot != AE_NO_SLOT) aeStoreDropParked(store);
}

static inline bool aeStoreCanQueue(const aeTimerStore *store) {
    return store->movesEnd < store->movesLimit;
}

static inline void aeStoreQueueMove(aeTimerStore *store, aeTimerEntry *entry, long long deadline) {
    __builtin_prefetch(entry);
    *store->movesEnd++ = (aeMove){entry, deadline};
}

/* Ends the generation of a record that the strategy holds, and parks it, if it is fit for reuse.
 * A high slot is not, so that the survivors of a burst drift out of its pages. The queue keeps
 * one place for the move of a parked record. */
static inline bool aeStorePark(aeTimerStore *store, aeRecord record) {
    uint32_t stamp = aeNextStamp(*record.stamp);
    if (store->parkedSlot != AE_NO_SLOT || !aeStoreCanQueue(store) || aeIsRetired(stamp) ||
        record.slot / 2 > store->slab.taken + AE_PAGE_SLOTS)
        return false;
    __builtin_prefetch(record.action);
    *record.stamp = stamp;
    store->parkedSlot = record.slot;
    return true;
}

static inline aeRecord aeStoreUnpark(aeTimerStore *store) {
    aeRecord record = aeSlabRecord(&store->slab, store->parkedSlot);
    store->parkedSlot = AE_NO_SLOT;
    return record;
}

/* ---- Giving memory back ---- */

static inline uint32_t aeSurplusPages(const aeSlab *slab) {
    uint32_t kept = 1 + (slab->residentPages - slab->emptyPages) / 4;
    return slab->emptyPages > kept ? slab->emptyPages - kept : 0;
}

static inline uint32_t aeSurplusReserve(const aeTimerStore *store) {
    uint32_t kept = 2 * (store->slab.taken + AE_PAGE_SLOTS);
    return store->reserved > kept ? store->reserved - kept : 0;
}

static inline bool aeStoreHasSurplus(const aeTimerStore *store) {
    return aeSurplusPages(&store->slab) || aeSurplusReserve(store);
}

/* Call it now and then. Gives back a bounded part of a surplus that has lasted. */
static inline void aeStoreTick(aeTimerStore *store) {
    if (aeStoreHasSurplus(store))
        aeStoreShrink(store);
    else
        store->surplusTicks = 0;
}

#endif
