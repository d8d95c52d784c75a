/* Whether the invariants of a loop's timers, and of their strategy, hold. It takes O(N). */
#ifndef AETIMERS_TESTS_INVARIANT_H
#define AETIMERS_TESTS_INVARIANT_H

#include "loop.h"

static inline bool sparesAreSound(const aeSlab *slab) {
    uint32_t count = 0;
    for (const aeTimer *spare = slab->spares; spare; spare = spare->next, count++)
        if (spare != aeSlabFind(slab, spare->slot) || spare->stamp & AE_TAG_MASK ||
            aeIsRetired(spare))
            return false;
    return count == slab->spareCount;
}

static inline bool aeCheckTimers(aeEventLoop *loop) {
    aeTimerStore *store = &loop->timers.store;
    size_t held = store->queue.count;
    for (aeTimerEntry *entry = store->queue.batch; entry; entry = entry->link.next)
        if (held-- == 0 || aeStateOf(aeTimerOf(entry)) != AE_TIMER_ARMED ||
            !aeQueueIsInBatch(&store->queue, entry))
            return false;
    return sparesAreSound(&store->slab) && store->slab.taken <= store->queue.reserved &&
           store->queue.strategy.check(store->queue.state, held);
}

#endif
