#include "loop.h"

/* An entry's tag is its state, and whether it has a finalizer: knowing that, a cancel need not
 * touch the record's other half. */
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

static TimerState stateOf(const aeTimerEntry *entry) {
    return (TimerState)(entry->stamp & STATE_MASK);
}

static void setState(aeTimerEntry *entry, TimerState state) {
    entry->stamp = (entry->stamp & ~(uint32_t)STATE_MASK) | state;
}

static bool isLive(const aeTimerEntry *entry) {
    return entry && stateOf(entry) != FREE && stateOf(entry) != ENDED;
}

static void traceTimer(aeEventLoop *loop, aeTraceEvent event, const aeTimerEntry *entry) {
    if (loop->trace)
        aeTraceRecord(loop->trace, event, loop->clock.nowNs, aeSlabId(entry), entry->deadline);
}

static void traceLoop(aeEventLoop *loop, aeTraceEvent event) {
    if (loop->trace) aeTraceRecord(loop->trace, event, loop->clock.nowNs, 0, 0);
}

bool aeTimersInit(aeEventLoop *loop, const aeTimerStrategy *strategy) {
    aeTimers *timers = &loop->timers;
    timers->due.link.next = timers->due.neighbour = &timers->due;
    return aeStoreInit(&timers->store, strategy, &loop->memory, loop->clock.nowNs);
}

/* ---- Steps of a timer's life ---- */

static void setDeadline(aeTimers *timers, aeTimerEntry *entry, long long deadline) {
    entry->deadline = deadline < 0 ? 0 : deadline;
    entry->sequence = timers->nextSequence++;
}

static void arm(aeTimers *timers, aeTimerEntry *entry) {
    setState(entry, ARMED);
    timers->store.strategy->insert(timers->store.state, entry);
}

static void leaveDueRing(aeTimerEntry *entry) {
    entry->neighbour->link.next = entry->link.next;
    entry->link.next->neighbour = entry->neighbour;
}

/* The timer has ended, and its callback is not on the stack. */
static inline void dispose(aeTimers *timers, aeTimerEntry *entry) {
    if (!(entry->stamp & HAS_FINALIZER)) {
        aeSlabFree(&timers->store.slab, entry);
        return;
    }
    setState(entry, ENDED);
    entry->neighbour = NULL;
    *(timers->firstEnded ? &timers->lastEnded->neighbour : &timers->firstEnded) = entry;
    timers->lastEnded = entry;
    timers->endedCount++;
}

static inline void cancel(aeTimers *timers, aeTimerEntry *entry) {
    timers->live--;
    if (stateOf(entry) == ARMED) {
        timers->store.strategy->remove(timers->store.state, entry);
    } else if (stateOf(entry) == DUE) {
        leaveDueRing(entry);
    } else {
        timers->running--;
        setState(entry, ENDED);
        return;
    }
    dispose(timers, entry);
}

/* ---- The public calls ---- */

long long aeCreateTimeEventAt(aeEventLoop *loop, long long deadline, aeTimeProc *proc, void *data,
                              aeEventFinalizerProc *finalizer) {
    aeTimers *timers = &loop->timers;
    if (!proc) return aeFail(EINVAL);
    if (timers->closing) return aeFail(ECANCELED);
    aeTimerEntry *entry = aeStoreTake(&timers->store);
    if (!entry) return AE_ERR;

    *aeSlabAction(&timers->store.slab, entry) = (aeTimerAction){proc, data, finalizer};
    if (finalizer) entry->stamp |= HAS_FINALIZER;
    timers->live++;
    setDeadline(timers, entry, deadline);
    arm(timers, entry);
    traceTimer(loop, AE_TRACE_CREATE, entry);
    return aeSlabId(entry);
}

long long aeCreateTimeEvent(aeEventLoop *loop, long long milliseconds, aeTimeProc *proc, void *data,
                            aeEventFinalizerProc *finalizer) {
    return aeCreateTimeEventAt(loop, aeClockAfter(&loop->clock, milliseconds), proc, data,
                               finalizer);
}

int aeDeleteTimeEvent(aeEventLoop *loop, long long id) {
    aeTimerEntry *entry = aeSlabFind(&loop->timers.store.slab, id);
    if (!isLive(entry)) return aeFail(ENOENT);
    traceTimer(loop, AE_TRACE_DELETE, entry);
    loop->timers.cancelled++;
    cancel(&loop->timers, entry);
    return AE_OK;
}

int aeResetTimeEventAt(aeEventLoop *loop, long long id, long long deadline) {
    aeTimers *timers = &loop->timers;
    aeTimerEntry *entry = aeSlabFind(&timers->store.slab, id);
    if (!isLive(entry)) return aeFail(ENOENT);
    if (stateOf(entry) == ARMED) {
        setDeadline(timers, entry, deadline);
        timers->store.strategy->move(timers->store.state, entry);
    } else if (stateOf(entry) == DUE) {
        leaveDueRing(entry);
        setDeadline(timers, entry, deadline);
        arm(timers, entry);
    } else {
        setDeadline(timers, entry, deadline);
        setState(entry, RUNNING_RESET);
    }
    traceTimer(loop, AE_TRACE_RESET, entry);
    return AE_OK;
}

int aeResetTimeEvent(aeEventLoop *loop, long long id, long long milliseconds) {
    return aeResetTimeEventAt(loop, id, aeClockAfter(&loop->clock, milliseconds));
}

int aeGetTimeEventDeadline(aeEventLoop *loop, long long id, long long *deadline) {
    const aeTimerEntry *entry = aeSlabFind(&loop->timers.store.slab, id);
    if (!isLive(entry)) return aeFail(ENOENT);
    if (!deadline) return aeFail(EINVAL);
    *deadline = entry->deadline;
    return AE_OK;
}

/* ---- When to wake ---- */

bool aeTimerWorkIsWaiting(const aeTimers *timers) {
    return timers->due.link.next != &timers->due || timers->firstEnded;
}

static aeTimerNearest nextWake(aeEventLoop *loop) {
    aeTimerStore *store = &loop->timers.store;
    aeTimerNearest wake = {AE_NO_DEADLINE, false};
    if (loop->timers.live > loop->timers.running) wake = store->strategy->nearest(store->state);
    if (aeStoreHasSurplus(store) && !loop->clock.isVirtual) {
        long long shrinkAt = aeAddNs(loop->clock.nowNs, SHRINK_INTERVAL_NS);
        if (wake.time == AE_NO_DEADLINE || wake.time > shrinkAt)
            wake = (aeTimerNearest){shrinkAt, false};
    }
    return wake;
}

aeTimerNearest aeNextTimerWake(aeEventLoop *loop) {
    traceLoop(loop, AE_TRACE_SEARCH);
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
    aeTimerEntry *last = timers->due.neighbour;
    last->link.next = timers->store.strategy->collect(timers->store.state, nowNs);
    for (aeTimerEntry *entry; (entry = last->link.next); last = entry) {
        setState(entry, DUE);
        entry->neighbour = last;
        /* Fetched together, the batch's actions cost about one cache miss in ten. */
        __builtin_prefetch(aeSlabAction(&timers->store.slab, entry));
    }
    last->link.next = &timers->due;
    timers->due.neighbour = last;
}

static void fire(aeEventLoop *loop, aeTimerEntry *entry) {
    aeTimers *timers = &loop->timers;
    const aeTimerAction *action = aeSlabAction(&timers->store.slab, entry);
    leaveDueRing(entry);
    setState(entry, RUNNING);
    timers->running++;
    timers->fired++;
    traceTimer(loop, AE_TRACE_FIRE, entry);

    int delayMs = action->proc(loop, aeSlabId(entry), action->data);

    if (stateOf(entry) == ENDED) {
        traceTimer(loop, AE_TRACE_RETURN, entry);
        dispose(timers, entry);
        return;
    }
    timers->running--;
    if (delayMs == AE_NOMORE) {
        traceTimer(loop, AE_TRACE_END, entry);
        timers->live--;
        dispose(timers, entry);
        return;
    }
    bool wasReset = stateOf(entry) == RUNNING_RESET;
    if (!wasReset) setDeadline(timers, entry, aeClockAfter(&loop->clock, delayMs));
    traceTimer(loop, wasReset ? AE_TRACE_RETURN : AE_TRACE_REARM, entry);
    arm(timers, entry);
}

static void runFinalizers(aeEventLoop *loop) {
    aeTimers *timers = &loop->timers;
    /* Counts mark where to stop: a nested phase may have run, and freed, any entry. */
    for (uint64_t limit = timers->endedCount; timers->finalizedCount < limit;) {
        aeTimerEntry *entry = timers->firstEnded;
        aeTimerAction action = *aeSlabAction(&timers->store.slab, entry);
        timers->firstEnded = entry->neighbour;
        timers->finalizedCount++;
        aeSlabFree(&timers->store.slab, entry);
        action.finalizer(loop, action.data);
    }
}

int aeRunTimerPhase(aeEventLoop *loop) {
    aeTimers *timers = &loop->timers;
    collectDue(timers, aeClockUpdate(&loop->clock));
    traceLoop(loop, AE_TRACE_PHASE);
    int fired = 0;
    for (; timers->due.link.next != &timers->due; fired++)
        fire(loop, timers->due.link.next);
    runFinalizers(loop);
    aeStoreTick(&timers->store);
    return fired;
}

void aeEndAllTimers(aeEventLoop *loop) {
    aeTimers *timers = &loop->timers;
    timers->closing = true;
    for (uint32_t slot = 0; timers->live > 0; slot++) {
        aeTimerEntry *entry = aeSlabAt(&timers->store.slab, slot);
        if (!isLive(entry)) continue;
        traceTimer(loop, AE_TRACE_DELETE, entry);
        cancel(timers, entry);
    }
    runFinalizers(loop);
}

bool aeCheckTimers(aeEventLoop *loop) {
    aeTimers *timers = &loop->timers;
    size_t held = timers->live - timers->running;
    for (aeTimerEntry *entry = timers->due.link.next; entry != &timers->due;
         entry = entry->link.next) {
        if (held == 0 || stateOf(entry) != DUE || entry->link.next->neighbour != entry)
            return false;
        held--;
    }
    return timers->live <= timers->store.slab.taken &&
           timers->store.slab.taken <= timers->store.reserved &&
           timers->store.strategy->check(timers->store.state, held);
}
