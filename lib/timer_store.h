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

enum { AE_QUEUED_MOVES = 32 };

typedef struct aeMove {
    aeTimerEntry *entry;
    long long deadline;
    aeTimerAction *action; /* Unless NULL, it becomes `newAction`. */
    aeTimerAction newAction;
} aeMove;

typedef struct aeTimerStore {
    aeSlab slab;
    const aeTimerStrategy *strategy;
    void *state;       /* The strategy's `self`. */
    uint32_t reserved; /* Entries that the strategy has room for. */
    uint32_t surplusTicks;
    uint32_t *parkedStamp; /* NULL unless a record is parked. Its move is begun at `movesEnd`. */
    long long parkedId;    /* The id of the timer that takes it over. */
    uint64_t nextSequence;
    aeMove *movesEnd;
    aeMove *movesLimit; /* The queue is full from here. */
    aeMove moves[AE_QUEUED_MOVES];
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
void aeStoreApplyChanges(aeTimerStore *store);
void aeStoreShrink(aeTimerStore *store);

/* Makes room for one more timer, which aeSlabTake then provides. False with ENOMEM. */
static inline bool aeStorePrepare(aeTimerStore *store, bool withFinalizer) {
    return (store->slab.taken < store->reserved || aeStoreGrow(store)) &&
           aeSlabPrepare(&store->slab, withFinalizer);
}

/* ---- Changes held back ---- */

/* From now on the queue counts as full, and nothing is parked. So every call takes its slow path,
 * and the fast ones need not ask whether the loop is recording. */
static inline void aeStoreShutFastPaths(aeTimerStore *store) {
    store->movesLimit = store->moves;
}

/* Call it before reading an entry that the strategy holds, giving out a sequence, or asking the
 * strategy for anything but an insert. */
static inline void aeStoreSettle(aeTimerStore *store) {
    if (store->movesEnd != store->moves || store->parkedStamp) aeStoreApplyChanges(store);
}

/* For an entry that the strategy does not hold. */
static inline void aeStoreSetDeadline(aeTimerStore *store, aeTimerEntry *entry,
                                      long long deadline) {
    aeStoreSettle(store);
    entry->deadline = deadline;
    entry->sequence = store->nextSequence++;
}

static inline bool aeStoreCanQueue(const aeTimerStore *store) {
    return store->movesEnd < store->movesLimit && !store->parkedStamp;
}

/* The store can queue, or has just been settled. */
static inline void aeStoreQueueMove(aeTimerStore *store, aeTimerEntry *entry, long long deadline) {
    aeMove *move = store->movesEnd++;
    __builtin_prefetch(entry);
    move->entry = entry;
    move->deadline = deadline;
    move->action = NULL;
}

/* Ends the generation of a record that the strategy holds, and parks it, if it is fit for reuse.
 * A high slot is not, so that the survivors of a burst drift out of its pages. */
static inline bool aeStorePark(aeTimerStore *store, aeRecord record, long long id) {
    uint32_t stamp = aeNextStamp(*record.stamp);
    if (!aeStoreCanQueue(store) || aeIsRetired(stamp) ||
        record.slot / 2 > store->slab.taken + AE_PAGE_SLOTS)
        return false;
    __builtin_prefetch(record.entry);
    __builtin_prefetch(record.action);
    store->movesEnd->entry = record.entry;
    store->movesEnd->action = record.action;
    store->parkedStamp = record.stamp;
    store->parkedId = aeNextId(id);
    *record.stamp = stamp;
    return true;
}

/* Gives the parked record to a new timer, and returns its id. */
static inline long long aeStoreUnpark(aeTimerStore *store, uint32_t tag, long long deadline,
                                      aeTimerAction action) {
    aeMove *move = store->movesEnd++;
    move->deadline = deadline;
    move->newAction = action;
    *store->parkedStamp |= tag;
    store->parkedStamp = NULL;
    return store->parkedId;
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
