#include "timer_store.h"

#include <errno.h>
#include <string.h>

enum {
    FIRST_RESERVE = 16,
    /* Bursts that follow one another keep their memory. */
    GRACE_TICKS = 16,
    /* Unmapping this many pages takes a fraction of a millisecond. */
    PAGES_PER_TICK = 16,
    SLOTS_PER_TICK = PAGES_PER_TICK * AE_PAGE_SLOTS
};

static const aeTimerStrategy *const strategies[] = {
    &aeTimerList,  &aeTimerSorted, &aeTimerSkiplist, &aeTimerHeap, &aeTimerWheel,
#ifdef AE_EXTRA_TIMER
    &aeTimerExtra,
#endif
};

const aeTimerStrategy *aeStrategyAt(int index) {
    return (size_t)index < sizeof strategies / sizeof strategies[0] ? strategies[index] : NULL;
}

const aeTimerStrategy *aeStrategyNamed(const char *name) {
    int index = 0;
    while (aeStrategyAt(index) && strcmp(aeStrategyAt(index)->name, name) != 0)
        index++;
    return aeStrategyAt(index);
}

bool aeStoreInit(aeTimerStore *store, const aeTimerStrategy *strategy, aeMemory *memory,
                 long long nowNs) {
    store->strategy = strategy;
    store->movesEnd = store->moves;
    store->movesLimit = store->moves + AE_QUEUED_MOVES;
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

void aeStoreApplyChanges(aeTimerStore *store) {
    void (*move)(void *, aeTimerEntry *) = store->strategy->move;
    void *state = store->state;
    const aeMove *end = store->movesEnd;
    uint64_t sequence = store->nextSequence;
    for (const aeMove *next = store->moves; next < end; next++) {
        if (next->action) *next->action = next->newAction;
        next->entry->deadline = next->deadline;
        next->entry->sequence = sequence++;
        move(state, next->entry);
    }
    store->nextSequence = sequence;
    store->movesEnd = store->moves;

    if (!store->parkedStamp) return;
    store->strategy->remove(state, end->entry);
    aeSlabReturn(&store->slab, end->entry, *store->parkedStamp);
    store->parkedStamp = NULL;
}

static uint32_t atMost(uint32_t value, uint32_t limit) {
    return value < limit ? value : limit;
}

void aeStoreShrink(aeTimerStore *store) {
    if (store->surplusTicks < GRACE_TICKS) {
        store->surplusTicks++;
        return;
    }
    aeStoreSettle(store);
    reserve(store, store->reserved - atMost(aeSurplusReserve(store), SLOTS_PER_TICK));
    aeSlabReleasePages(&store->slab, atMost(aeSurplusPages(&store->slab), PAGES_PER_TICK));
}
