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

void aeStoreApplyChanges(aeTimerStore *store) {
    if (store->parkedStamp) aeStoreQueueParked(store);
    void (*move)(void *, aeTimerEntry *) = store->strategy->move;
    void *state = store->state;
    uint64_t sequence = store->nextSequence;
    for (const aeChange *next = store->changes, *end = store->changesEnd; next < end; next++) {
        aeTimerEntry *entry = next->entry;
        if (isRemoval(next)) {
            store->strategy->remove(state, entry);
            aeSlabReturn(&store->slab, entry, *aeSlabRecord(&store->slab, entry->slot).stamp);
            continue;
        }
        if (changesOwner(next)) *next->action = next->newAction;
        entry->deadline = next->deadline;
        entry->sequence = sequence++;
        move(state, entry);
    }
    store->nextSequence = sequence;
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
