/* Where timers are kept: the slab, and a strategy with room for every live one. The store grows
 * when a timer is created, and shrinks in small steps once a burst has ended.
 *
 * It holds two kinds of change back from the strategy, whichever that is, until it is settled.
 * - Moves and removals wait in a short queue while their entries are fetched. Among many timers
 *   each entry is a cache miss, and so the misses overlap.
 * - The last timer cancelled is parked at the queue's end. A classic ae program moves a timer by
 *   deleting it and creating another; the new one takes the parked entry over, as a move. */
#ifndef AETIMERS_TIMER_STORE_H
#define AETIMERS_TIMER_STORE_H

#include "slab.h"

enum { AE_QUEUED_CHANGES = 64 };

typedef struct aeChange {
    aeTimerEntry *entry;
    long long deadline;
    aeTimerAction *action;   /* NULL for a plain move. Otherwise its timer was cancelled, */
    aeTimerAction newAction; /* and this is the next one's; with no `proc`, the entry goes. */
} aeChange;

typedef struct aeTimerStore {
    aeSlab slab;
    const aeTimerStrategy *strategy;
    void *state;       /* The strategy's `self`. */
    uint32_t reserved; /* Entries that the strategy has room for. */
    uint32_t surplusTicks;
    uint32_t *parkedStamp; /* NULL unless a record is parked. Its move is begun at `changesEnd`. */
    long long parkedId;    /* The id of the timer that takes it over. */
    uint32_t queuedRemovals;
    uint64_t nextSequence;
    aeChange *changesEnd;
    aeChange *changesLimit; /* The queue is full from here, but for a parked record. */
    aeChange changes[AE_QUEUED_CHANGES + 1];
} aeTimerStore;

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
    store->changesLimit = store->changes;
}

/* Call it before reading an entry that the strategy holds, giving out a sequence, or asking the
 * strategy for anything but an insert. */
static inline void aeStoreSettle(aeTimerStore *store) {
    if (store->changesEnd != store->changes || store->parkedStamp) aeStoreApplyChanges(store);
}

/* For an entry that the strategy does not hold, in a settled store. */
static inline void aeStoreSetDeadline(aeTimerStore *store, aeTimerEntry *entry,
                                      long long deadline) {
    entry->deadline = deadline;
    entry->sequence = store->nextSequence++;
}

static inline bool aeStoreCanQueue(const aeTimerStore *store) {
    return store->changesEnd < store->changesLimit && !store->parkedStamp;
}

/* The store can queue, or has just been settled. */
static inline void aeStoreQueueMove(aeTimerStore *store, aeTimerEntry *entry, long long deadline) {
    aeChange *change = store->changesEnd++;
    __builtin_prefetch(entry);
    change->entry = entry;
    change->deadline = deadline;
    change->action = NULL;
}

/* No timer has come to take the parked record over. */
static inline void aeStoreQueueParked(aeTimerStore *store) {
    store->changesEnd++->newAction.proc = NULL;
    store->queuedRemovals++;
    store->parkedStamp = NULL;
}

/* Slots that are taken only until the store is settled. */
static inline uint32_t aeStoreLeaving(const aeTimerStore *store) {
    return store->queuedRemovals + (store->parkedStamp != NULL);
}

/* Ends the generation of a record that the strategy holds, and parks it, if it is fit for reuse.
 * A high slot is not, so that the survivors of a burst drift out of its pages. */
static inline bool aeStorePark(aeTimerStore *store, aeRecord record, long long id) {
    uint32_t stamp = aeNextStamp(*record.stamp);
    if (store->changesEnd >= store->changesLimit || aeIsRetired(stamp) ||
        record.slot / 2 > store->slab.taken + AE_PAGE_SLOTS)
        return false;
    if (store->parkedStamp) aeStoreQueueParked(store);
    __builtin_prefetch(record.entry);
    __builtin_prefetch(record.action);
    store->changesEnd->entry = record.entry;
    store->changesEnd->action = record.action;
    store->parkedStamp = record.stamp;
    store->parkedId = aeNextId(id);
    *record.stamp = stamp;
    return true;
}

/* Gives the parked record to a new timer, and returns its id. */
static inline long long aeStoreUnpark(aeTimerStore *store, uint32_t tag, long long deadline,
                                      aeTimerAction action) {
    aeChange *change = store->changesEnd++;
    change->deadline = deadline;
    change->newAction = action;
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

/* Call it now and then, on a settled store. Gives back a bounded part of a surplus that has lasted.
 */
static inline void aeStoreTick(aeTimerStore *store) {
    if (aeStoreHasSurplus(store))
        aeStoreShrink(store);
    else
        store->surplusTicks = 0;
}

#endif
