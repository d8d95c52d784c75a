/* The life of a timer: the calls that start, move and end it, and the phase that runs it. */
#include "loop.h"

/* A stamp's tag is the timer's state, and whether it has a finalizer. */
typedef enum TimerState {
    FREE,
    ARMED,         /* The strategy holds it. */
    DUE,           /* In the ring of due timers. */
    RUNNING,       /* Its callback is on the stack, */
    RUNNING_RESET, /* and has been given its next deadline. */
    ENDED          /* Its finalizer, or its callback's return, is awaited. */
} TimerState;

enum { STATE_MASK = 7, HAS_FINALIZER = 8 };

/* While a loop with a surplus of memory sleeps, it wakes this often to give some back. */
enum { SHRINK_INTERVAL_NS = 50 * AE_NS_PER_MS };

static inline aeRecord recordAt(const aeTimers *timers, uint32_t slot) {
    return aeSlabRecord(&timers->store.slab, slot);
}

static inline TimerState stateOf(aeRecord record) {
    return (TimerState)(*record.stamp & STATE_MASK);
}

static inline void setState(aeRecord record, TimerState state) {
    *record.stamp = (*record.stamp & ~(uint32_t)STATE_MASK) | state;
}

static inline bool isLive(aeRecord record) {
    return stateOf(record) != FREE && stateOf(record) != ENDED;
}

/* The tag of the timer that has this id. It is above AE_TAG_MASK if the id is stale or invented. */
static inline uint64_t tagOf(const aeTimers *timers, long long id) {
    if (!aeSlabHas(&timers->store.slab, aeSlotOf(id))) return UINT64_MAX;
    return *recordAt(timers, aeSlotOf(id)).stamp ^ aeStampOf(id);
}

static inline bool namesLiveTimer(const aeTimers *timers, long long id) {
    return tagOf(timers, id) <= AE_TAG_MASK && isLive(recordAt(timers, aeSlotOf(id)));
}

static inline void trace(aeEventLoop *loop, aeTraceEvent event, long long id, long long deadline) {
    if (loop->trace) aeTraceRecord(loop->trace, event, loop->clock.nowNs, id, deadline);
}

bool aeTimersInit(aeEventLoop *loop, const aeTimerStrategy *strategy) {
    aeTimers *timers = &loop->timers;
    timers->due.link.next = timers->due.neighbour = &timers->due;
    return aeStoreInit(&timers->store, strategy, &loop->memory, loop->clock.nowNs);
}

/* ---- Steps of a timer's life ---- */

static inline void arm(aeTimers *timers, aeRecord record) {
    setState(record, ARMED);
    timers->store.strategy->insert(timers->store.state, record.entry);
}

static inline void leaveDueRing(aeTimerEntry *entry) {
    entry->neighbour->link.next = entry->link.next;
    entry->link.next->neighbour = entry->neighbour;
}

/* The timer has ended, and its callback is not on the stack. */
static inline void dispose(aeTimers *timers, aeRecord record) {
    if (!(*record.stamp & HAS_FINALIZER)) {
        aeSlabFree(&timers->store.slab, record);
        return;
    }
    setState(record, ENDED);
    timers->ended++;
    record.entry->neighbour = NULL;
    *(timers->firstEnded ? &timers->lastEnded->neighbour : &timers->firstEnded) = record.entry;
    timers->lastEnded = record.entry;
    timers->queuedFinalizers++;
}

/* The store is settled. */
static void cancel(aeEventLoop *loop, uint32_t slot) {
    aeTimers *timers = &loop->timers;
    aeRecord record = recordAt(timers, slot);
    trace(loop, AE_TRACE_DELETE, aeIdOf(record), 0);
    if (stateOf(record) == ARMED) {
        timers->store.strategy->remove(timers->store.state, record.entry);
        dispose(timers, record);
    } else if (stateOf(record) == DUE) {
        leaveDueRing(record.entry);
        dispose(timers, record);
    } else {
        timers->running--;
        timers->ended++;
        setState(record, ENDED);
    }
}

/* ---- The public calls ----
 * Each deals with its commonest case on the spot, where it calls nothing and so saves no
 * registers, and leaves the rest to a function that can deal with any. */

__attribute__((noinline)) static long long createAny(aeEventLoop *loop, long long deadline,
                                                     aeTimeProc *proc, void *data,
                                                     aeEventFinalizerProc *finalizer) {
    aeTimers *timers = &loop->timers;
    if (!proc) return aeFail(EINVAL);
    if (timers->closing) return aeFail(ECANCELED);
    if (deadline < 0) deadline = 0;
    aeStoreSettle(&timers->store);
    if (!aeStorePrepare(&timers->store, finalizer)) return AE_ERR;

    aeRecord record = aeSlabTake(&timers->store.slab);
    long long id = aeIdOf(record);
    *record.action = (aeTimerAction){proc, data};
    if (finalizer) {
        *record.stamp |= HAS_FINALIZER;
        *aeSlabFinalizer(&timers->store.slab, record.slot) = finalizer;
    }
    trace(loop, AE_TRACE_CREATE, id, deadline);
    aeStoreSetDeadline(&timers->store, record.entry, deadline);
    arm(timers, record);
    return id;
}

long long aeCreateTimeEventAt(aeEventLoop *loop, long long deadline, aeTimeProc *proc, void *data,
                              aeEventFinalizerProc *finalizer) {
    /* A loop that is closing or recording has parked nothing. */
    if (!loop->timers.store.parkedStamp || !proc || finalizer || deadline < 0)
        return createAny(loop, deadline, proc, data, finalizer);
    return aeStoreUnpark(&loop->timers.store, ARMED, deadline, (aeTimerAction){proc, data});
}

long long aeCreateTimeEvent(aeEventLoop *loop, long long milliseconds, aeTimeProc *proc, void *data,
                            aeEventFinalizerProc *finalizer) {
    return aeCreateTimeEventAt(loop, aeClockAfter(&loop->clock, milliseconds), proc, data,
                               finalizer);
}

static inline bool tryToPark(aeEventLoop *loop, long long id) {
    aeTimers *timers = &loop->timers;
    if (tagOf(timers, id) != ARMED ||
        !aeStorePark(&timers->store, recordAt(timers, aeSlotOf(id)), id))
        return false;
    timers->cancelled++;
    return true;
}

__attribute__((noinline)) static int deleteAny(aeEventLoop *loop, long long id) {
    if (!namesLiveTimer(&loop->timers, id)) return aeFail(ENOENT);
    aeStoreSettle(&loop->timers.store);
    if (tryToPark(loop, id)) return AE_OK;
    loop->timers.cancelled++;
    cancel(loop, aeSlotOf(id));
    return AE_OK;
}

int aeDeleteTimeEvent(aeEventLoop *loop, long long id) {
    return tryToPark(loop, id) ? AE_OK : deleteAny(loop, id);
}

__attribute__((noinline)) static int resetAny(aeEventLoop *loop, long long id, long long deadline) {
    aeTimers *timers = &loop->timers;
    if (!namesLiveTimer(timers, id)) return aeFail(ENOENT);
    aeRecord record = recordAt(timers, aeSlotOf(id));
    if (deadline < 0) deadline = 0;
    trace(loop, AE_TRACE_RESET, id, deadline);
    aeStoreSettle(&timers->store);
    if (stateOf(record) == ARMED) {
        aeStoreQueueMove(&timers->store, record.entry, deadline);
    } else if (stateOf(record) == DUE) {
        leaveDueRing(record.entry);
        aeStoreSetDeadline(&timers->store, record.entry, deadline);
        arm(timers, record);
    } else {
        aeStoreSetDeadline(&timers->store, record.entry, deadline);
        setState(record, RUNNING_RESET);
    }
    return AE_OK;
}

int aeResetTimeEventAt(aeEventLoop *loop, long long id, long long deadline) {
    aeTimers *timers = &loop->timers;
    if ((tagOf(timers, id) | HAS_FINALIZER) != (ARMED | HAS_FINALIZER) || deadline < 0 ||
        !aeStoreCanQueue(&timers->store))
        return resetAny(loop, id, deadline);
    aeStoreQueueMove(&timers->store, recordAt(timers, aeSlotOf(id)).entry, deadline);
    return AE_OK;
}

int aeResetTimeEvent(aeEventLoop *loop, long long id, long long milliseconds) {
    return aeResetTimeEventAt(loop, id, aeClockAfter(&loop->clock, milliseconds));
}

int aeGetTimeEventDeadline(aeEventLoop *loop, long long id, long long *deadline) {
    if (!namesLiveTimer(&loop->timers, id)) return aeFail(ENOENT);
    if (!deadline) return aeFail(EINVAL);
    aeStoreSettle(&loop->timers.store);
    *deadline = recordAt(&loop->timers, aeSlotOf(id)).entry->deadline;
    return AE_OK;
}

/* ---- When to wake ---- */

static inline aeTimerNearest nextWake(aeEventLoop *loop) {
    aeTimerStore *store = &loop->timers.store;
    aeTimerNearest wake = {AE_NO_DEADLINE, false};
    if (aeLiveTimers(&loop->timers) > loop->timers.running)
        wake = store->strategy->nearest(store->state);
    if (aeStoreHasSurplus(store) && !loop->clock.isVirtual) {
        long long shrinkAt = aeAddNs(loop->clock.nowNs, SHRINK_INTERVAL_NS);
        if (wake.time == AE_NO_DEADLINE || wake.time > shrinkAt)
            wake = (aeTimerNearest){shrinkAt, false};
    }
    return wake;
}

aeTimerNearest aeNextTimerWake(aeEventLoop *loop) {
    trace(loop, AE_TRACE_SEARCH, 0, 0);
    aeStoreSettle(&loop->timers.store);
    return nextWake(loop);
}

aeTimerNearest aeRefineTimerWake(aeEventLoop *loop) {
    aeTimerStore *store = &loop->timers.store;
    if (store->strategy->refine) store->strategy->refine(store->state, loop->clock.nowNs);
    if (!loop->clock.isVirtual) aeStoreTick(store);
    return nextWake(loop);
}

/* ---- The timer phase ---- */

static void collectDue(aeTimers *timers, long long nowNs) {
    aeStoreSettle(&timers->store);
    aeTimerEntry *last = timers->due.neighbour;
    last->link.next = timers->store.strategy->collect(timers->store.state, nowNs);
    for (aeTimerEntry *entry; (entry = last->link.next); last = entry) {
        aeRecord record = recordAt(timers, entry->slot);
        /* Fetched together, the batch's actions overlap their cache misses. */
        __builtin_prefetch(record.action);
        setState(record, DUE);
        entry->neighbour = last;
    }
    last->link.next = &timers->due;
    timers->due.neighbour = last;
}

static void fire(aeEventLoop *loop, aeTimerEntry *entry) {
    aeTimers *timers = &loop->timers;
    aeRecord record = recordAt(timers, entry->slot);
    long long id = aeIdOf(record);
    leaveDueRing(entry);
    setState(record, RUNNING);
    timers->running++;
    timers->fired++;
    trace(loop, AE_TRACE_FIRE, id, entry->deadline);

    int delayMs = record.action->proc(loop, id, record.action->data);

    if (stateOf(record) == ENDED) {
        trace(loop, AE_TRACE_RETURN, id, 0);
        timers->ended--;
        dispose(timers, record);
        return;
    }
    timers->running--;
    if (delayMs == AE_NOMORE) {
        trace(loop, AE_TRACE_END, id, 0);
        dispose(timers, record);
        return;
    }
    aeStoreSettle(&timers->store);
    bool wasReset = stateOf(record) == RUNNING_RESET;
    if (!wasReset) aeStoreSetDeadline(&timers->store, entry, aeClockAfter(&loop->clock, delayMs));
    trace(loop, wasReset ? AE_TRACE_RETURN : AE_TRACE_REARM, id, entry->deadline);
    arm(timers, record);
}

static inline void runFinalizers(aeEventLoop *loop) {
    aeTimers *timers = &loop->timers;
    /* Counts mark where to stop: a nested phase may have run, and freed, any entry. */
    for (uint64_t limit = timers->queuedFinalizers; timers->startedFinalizers < limit;) {
        aeRecord record = recordAt(timers, timers->firstEnded->slot);
        aeEventFinalizerProc *finalizer = *aeSlabFinalizer(&timers->store.slab, record.slot);
        void *data = record.action->data;
        timers->firstEnded = record.entry->neighbour;
        timers->startedFinalizers++;
        timers->ended--;
        aeSlabFree(&timers->store.slab, record);
        finalizer(loop, data);
    }
}

int aeRunTimerPhase(aeEventLoop *loop) {
    aeTimers *timers = &loop->timers;
    collectDue(timers, aeClockUpdate(&loop->clock));
    trace(loop, AE_TRACE_PHASE, 0, 0);
    int fired = 0;
    for (; timers->due.link.next != &timers->due; fired++)
        fire(loop, timers->due.link.next);
    runFinalizers(loop);
    aeStoreSettle(&timers->store);
    aeStoreTick(&timers->store);
    return fired;
}

void aeEndAllTimers(aeEventLoop *loop) {
    aeTimers *timers = &loop->timers;
    timers->closing = true;
    aeStoreSettle(&timers->store);
    for (uint32_t slot = 0; aeLiveTimers(timers) > 0; slot++)
        if (aeSlabHas(&timers->store.slab, slot) && isLive(recordAt(timers, slot)))
            cancel(loop, slot);
    runFinalizers(loop);
}

bool aeCheckTimers(aeEventLoop *loop) {
    aeTimers *timers = &loop->timers;
    aeTimerStore *store = &timers->store;
    /* It settles nothing, or tests that check at each step would never see a change wait. */
    size_t held = store->slab.taken - timers->ended - timers->running;
    for (aeTimerEntry *entry = timers->due.link.next; entry != &timers->due;
         entry = entry->link.next) {
        if (held == 0 || stateOf(recordAt(timers, entry->slot)) != DUE ||
            entry->link.next->neighbour != entry)
            return false;
        held--;
    }
    return store->slab.taken <= store->reserved && store->strategy->check(store->state, held);
}
