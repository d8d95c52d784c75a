/* Grows the store, and gives its "surplus" back: empty pages and room in the queue, where they are
 * well beyond what the live timers need. */
#include "timer_store.h"

#include <errno.h>

enum {
    /* Memory must be surplus for this long, so that bursts which follow one another keep theirs. */
    GRACE_NS = 1000 * AE_NS_PER_MS,
    /* After that, a sleeping loop wakes this often to give some back. */
    SHRINK_INTERVAL_NS = 50 * AE_NS_PER_MS,
    /* Unmapping this many pages takes a fraction of a millisecond. */
    PAGES_PER_STEP = 16,
    SLOTS_PER_STEP = PAGES_PER_STEP * AE_PAGE_SLOTS
};

static size_t atMost(size_t value, size_t limit) {
    return value < limit ? value : limit;
}

static void *allocateForQueue(void *memory, size_t size) {
    return aeAllocate(memory, 1, size);
}

static void releaseForQueue(void *memory, void *block, size_t size) {
    aeRelease(memory, block, 1, size);
}

bool aeStoreInit(aeTimerStore *store, const aeTimerStrategy *strategy, aeMemory *memory,
                 const aeClock *clock) {
    size_t entrySize = strategy->entrySize;
    aeSlabInit(&store->slab, memory,
               entrySize < sizeof(aeDueEntry) ? sizeof(aeDueEntry) : entrySize);
    store->clock = clock;
    store->shrinkFromNs = store->shrinkWakeNs = AE_NEVER;
    store->queue.host =
        (aeTimerHost){allocateForQueue, releaseForQueue, memory, &store->delayStart};
    store->queue.state = aeAllocate(memory, 1, strategy->stateSize);
    if (store->queue.state) aeQueueStart(&store->queue, strategy, aeClockCached(clock));
    return store->queue.state != NULL;
}

void aeStoreDestroy(aeTimerStore *store) {
    if (!store->queue.state) return;
    aeQueueSetRoom(&store->queue, 0);
    aeSlabDestroy(&store->slab);
    aeRelease(store->slab.memory, store->queue.state, 1, store->queue.strategy.stateSize);
}

/* In full pages. */
static uint32_t surplusPages(const aeSlab *slab) {
    uint32_t kept = AE_PAGE_SLOTS + (slab->residentSlots - slab->emptySlots) / 4;
    return slab->emptySlots > kept ? (slab->emptySlots - kept) / AE_PAGE_SLOTS : 0;
}

static size_t surplusRoom(const aeTimerStore *store) {
    size_t kept = 2 * ((size_t)store->slab.taken + AE_PAGE_SLOTS), room = store->queue.reserved;
    return room > kept && room != AE_ENDLESS_ROOM ? room - kept : 0;
}

/* Call it after the slab or the room has changed. A new surplus is kept for GRACE_NS. */
static void reviewSurplus(aeTimerStore *store) {
    if (!surplusPages(&store->slab) && !surplusRoom(store)) {
        store->shrinkFromNs = store->shrinkWakeNs = AE_NEVER;
    } else if (store->shrinkFromNs == AE_NEVER) {
        store->shrinkFromNs = aeAddNs(aeClockCached(store->clock), GRACE_NS);
        /* A little later, so that a loop which runs passes anyway needs no wake-up for it. */
        store->shrinkWakeNs = aeAddNs(store->shrinkFromNs, SHRINK_INTERVAL_NS);
    }
}

__attribute__((cold)) void aeStoreShrinkOneStep(aeTimerStore *store) {
    size_t surplus = atMost(surplusRoom(store), SLOTS_PER_STEP);
    if (surplus) aeQueueSetRoom(&store->queue, store->queue.reserved - surplus);
    aeSlabReleasePages(&store->slab, (uint32_t)atMost(surplusPages(&store->slab), PAGES_PER_STEP));
    store->shrinkWakeNs = aeAddNs(aeClockCached(store->clock), SHRINK_INTERVAL_NS);
    reviewSurplus(store);
}

static bool refill(aeTimerStore *store) {
    if (store->slab.taken + AE_SPARES_PER_REFILL > store->queue.reserved &&
        !aeQueueGrow(&store->queue)) {
        errno = ENOMEM;
        return false;
    }
    if (!aeSlabRefill(&store->slab)) return false;
    reviewSurplus(store);
    return true;
}

bool aeStorePrepare(aeTimerStore *store, bool withFinalizer) {
    if (!store->slab.spares && !refill(store)) return false;
    return !withFinalizer || aeSlabAllowFinalizer(&store->slab, store->slab.spares->slot);
}

__attribute__((noinline)) void aeStoreReturnSpares(aeTimerStore *store) {
    aeSlabReturnSpares(&store->slab);
    reviewSurplus(store);
}
