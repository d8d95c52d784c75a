#include "timer_store.h"

#include <errno.h>

enum {
    FIRST_RESERVE = 16,
    /* Bursts that follow one another keep their memory. */
    GRACE_TICKS = 16,
    /* Unmapping this many pages takes a fraction of a millisecond. */
    PAGES_PER_TICK = 16,
    SLOTS_PER_TICK = PAGES_PER_TICK * AE_PAGE_SLOTS
};

bool aeStoreInit(aeTimerStore *store, const aeTimerStrategy *strategy, aeMemory *memory,
                 long long nowNs) {
    store->strategy = strategy;
    store->changesEnd = store->changes;
    store->changesLimit = store->changes + AE_QUEUED_CHANGES;
    store->state = aeAllocate(memory, 1, strategy->stateSize);
    if (!store->state) return false;
    aeSlabInit(&store->slab, memory, strategy->entrySize);
    if (strategy->init) strategy->init(store->state, &store->slab.host, nowNs);
    return true;
}

static bool reserve(aeTimerStore *store, uint32_t count) {
    if (store->strategy->reserve && !store->strategy->reserve(store->state, count)) {
        errno = ENOMEM;
        return false;
    }
    store->reserved = count;
    return true;
}

void aeStoreDestroy(aeTimerStore *store) {
    if (!store->state) return;
    reserve(store, 0);
    aeSlabDestroy(&store->slab);
    aeRelease(store->slab.memory, store->state, 1, store->strategy->stateSize);
}

bool aeStoreGrow(aeTimerStore *store) {
    /* Doubling stops at a page, so that no one call does work in proportion to the timers. */
    uint32_t step = store->reserved < AE_PAGE_SLOTS ? store->reserved : AE_PAGE_SLOTS;
    return reserve(store, store->reserved ? store->reserved + step : FIRST_RESERVE);
}

static bool changesOwner(const aeChange *change) {
    return change->action != NULL;
}

static bool isRemoval(const aeChange *change) {
    return changesOwner(change) && !change->newAction.proc;
}

/* Applies the moves from `next` up to a removal or the queue's end, and returns that place. */
static const aeChange *applyMoves(aeTimerStore *store, const aeChange *next) {
    void (*move)(void *, aeTimerEntry *) = store->strategy->move;
    aeTimerEntry *moved[AE_QUEUED_CHANGES + 1];
    size_t count = 0;
    uint64_t sequence = store->nextSequence;
    for (const aeChange *end = store->changesEnd; next < end && !isRemoval(next); next++) {
        if (changesOwner(next)) *next->action = next->newAction;
        aeTimerEntry *entry = next->entry;
        entry->deadline = next->deadline;
        entry->sequence = sequence++;
        if (move)
            move(store->state, entry);
        else
            moved[count++] = entry;
    }
    store->nextSequence = sequence;
    if (count) store->strategy->moveMany(store->state, moved, count);
    return next;
}

static const aeChange *applyRemoval(aeTimerStore *store, const aeChange *change) {
    aeTimerEntry *entry = change->entry;
    store->strategy->remove(store->state, entry);
    aeSlabReturn(&store->slab, entry, *aeSlabRecord(&store->slab, entry->slot).stamp);
    return change + 1;
}

void aeStoreApplyChanges(aeTimerStore *store) {
    if (store->parkedStamp) aeStoreQueueParked(store);
    for (const aeChange *next = store->changes; next < store->changesEnd;)
        next = isRemoval(next) ? applyRemoval(store, next) : applyMoves(store, next);
    store->changesEnd = store->changes;
    store->queuedRemovals = 0;
}

static uint32_t atMost(uint32_t value, uint32_t limit) {
    return value < limit ? value : limit;
}

void aeStoreShrink(aeTimerStore *store) {
    if (store->surplusTicks < GRACE_TICKS) {
        store->surplusTicks++;
        return;
    }
    reserve(store, store->reserved - atMost(aeSurplusReserve(store), SLOTS_PER_TICK));
    aeSlabReleasePages(&store->slab, atMost(aeSurplusPages(&store->slab), PAGES_PER_TICK));
}
