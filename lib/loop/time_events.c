/* The life of a timer: the calls that start, move and end it, and running it when it is due. */
#include "loop.h"

#include "chain.h"

/* ---- Steps of a timer's life ---- */

static inline void trace(aeEventLoop *loop, aeTraceEvent event, const aeTimer *timer) {
    if (AE_RARELY(loop->trace)) aeTraceTimer(loop, event, aeIdOf(timer), timer->entry.deadline);
}

static inline void shortenSharedSleep(aeTimers *timers, long long wakeNs) {
    if (AE_RARELY(wakeNs < atomic_load_explicit(&timers->sharedWakeNs, memory_order_relaxed)))
        atomic_store_explicit(&timers->sharedWakeNs, wakeNs, memory_order_relaxed);
}

/* Frees an ended timer whose callback is not running, or queues it if it has a finalizer. */
static inline void dispose(aeTimers *timers, aeTimer *timer) {
    if (!AE_RARELY(timer->stamp & AE_HAS_FINALIZER)) {
        aeStoreFree(&timers->store, timer);
        return;
    }
    aeSetState(timer, AE_TIMER_ENDED);
    *(timers->firstEnded ? &timers->lastEnded->next : &timers->firstEnded) = timer;
    timers->lastEnded = timer;
    timer->next = NULL;
    timers->queuedFinalizers++;
    shortenSharedSleep(timers, 0);
}

/* Needs a spare slot. `startNs` is what the deadline's delay counts from. */
static inline aeTimer *start(aeTimers *timers, long long startNs, long long deadline,
                             aeTimeProc *proc, void *data) {
    aeTimerStore *store = &timers->store;
    aeTimer *timer = aeSlabTake(&store->slab);
    timer->proc = proc;
    timer->data = data;
    timer->stamp |= AE_TIMER_ARMED;
    store->delayStart = startNs;
    aeQueueSetKey(&store->queue, &timer->entry, deadline);
    shortenSharedSleep(timers, timer->entry.deadline);
    aeQueueInsert(&store->queue, &timer->entry);
    return timer;
}

__attribute__((noinline)) static long long createInAnyCase(aeEventLoop *loop, long long startNs,
                                                           long long deadline, aeTimeProc *proc,
                                                           void *data,
                                                           aeEventFinalizerProc *finalizer) {
    aeTimers *timers = &loop->timers;
    if (!proc) return aeFail(EINVAL);
    if (timers->isClosed) return aeFail(ECANCELED);
    if (!aeStorePrepare(&timers->store, finalizer != NULL)) return AE_ERR;
    aeTimer *timer = start(timers, startNs, deadline, proc, data);
    if (finalizer) {
        timer->stamp |= AE_HAS_FINALIZER;
        *aeSlabFinalizer(&timers->store.slab, timer->slot) = finalizer;
    }
    trace(loop, AE_TRACE_CREATE, timer);
    return aeIdOf(timer);
}

/* With the rare cases set aside, the usual one saves few registers. */
static inline long long create(aeEventLoop *loop, long long startNs, long long deadline,
                               aeTimeProc *proc, void *data, aeEventFinalizerProc *finalizer) {
    aeTimers *timers = &loop->timers;
    if (AE_RARELY(!proc) || AE_RARELY(finalizer) || AE_RARELY(timers->isClosed) ||
        AE_RARELY(!timers->store.slab.spares) || AE_RARELY(loop->trace))
        return createInAnyCase(loop, startNs, deadline, proc, data, finalizer);
    return aeIdOf(start(timers, startNs, deadline, proc, data));
}

static inline int reset(aeEventLoop *loop, long long id, long long startNs, long long deadline) {
    aeQueue *queue = &loop->timers.store.queue;
    aeTimer *timer = aeFindLiveTimer(&loop->timers, id);
    if (AE_RARELY(!timer)) return aeFail(ENOENT);
    loop->timers.store.delayStart = startNs;
    if (AE_RARELY(aeStateOf(timer) != AE_TIMER_ARMED)) {
        /* It takes its place in the order now, and joins the queue when its callback returns. */
        aeQueueSetKey(queue, &timer->entry, deadline);
        aeSetState(timer, AE_TIMER_RUNNING_RESET);
    } else {
        aeQueueMove(queue, &timer->entry, deadline);
        shortenSharedSleep(&loop->timers, timer->entry.deadline);
    }
    trace(loop, AE_TRACE_RESET, timer);
    return AE_OK;
}

static inline void cancel(aeEventLoop *loop, aeTimer *timer) {
    aeTimers *timers = &loop->timers;
    trace(loop, AE_TRACE_DELETE, timer);
    if (AE_RARELY(aeStateOf(timer) != AE_TIMER_ARMED)) {
        timers->running--;
        aeSetState(timer, AE_TIMER_ENDED);
    } else {
        aeQueueRemove(&timers->store.queue, &timer->entry);
        dispose(timers, timer);
    }
}

/* ---- The public calls ---- */

long long aeCreateTimeEvent(aeEventLoop *loop, long long milliseconds, aeTimeProc *proc, void *data,
                            aeEventFinalizerProc *finalizer) {
    long long startNs = aeClockStartOfDelay(&loop->clock);
    return create(loop, startNs, aeAddMs(startNs, milliseconds), proc, data, finalizer);
}

long long aeCreateTimeEventAt(aeEventLoop *loop, long long deadline, aeTimeProc *proc, void *data,
                              aeEventFinalizerProc *finalizer) {
    return create(loop, aeClockCached(&loop->clock), deadline, proc, data, finalizer);
}

int aeResetTimeEvent(aeEventLoop *loop, long long id, long long milliseconds) {
    long long startNs = aeClockStartOfDelay(&loop->clock);
    return reset(loop, id, startNs, aeAddMs(startNs, milliseconds));
}

int aeResetTimeEventAt(aeEventLoop *loop, long long id, long long deadline) {
    return reset(loop, id, aeClockCached(&loop->clock), deadline);
}

int aeDeleteTimeEvent(aeEventLoop *loop, long long id) {
    aeTimer *timer = aeFindLiveTimer(&loop->timers, id);
    if (AE_RARELY(!timer)) return aeFail(ENOENT);
    loop->timers.cancelled++;
    cancel(loop, timer);
    return AE_OK;
}

int aeGetTimeEventDeadline(aeEventLoop *loop, long long id, long long *deadline) {
    const aeTimer *timer = aeFindLiveTimer(&loop->timers, id);
    if (!timer) return aeFail(ENOENT);
    if (!deadline) return aeFail(EINVAL);
    *deadline = timer->entry.deadline;
    return AE_OK;
}

/* ---- Running timers ---- */

/* A nested timer phase finishes the outer one's batch before its own. A batch that is not open was
 * gathered around a sleep, and this phase may yet add earlier timers to it. */
void aeAddToBatch(aeQueue *queue, aeTimerEntry *due) {
    aeTimerEntry **end = &queue->batch;
    if (!*end) queue->isBatchOpen = false;
    while (*end && queue->isBatchOpen)
        end = &(*end)->link.next;
    *end = *end ? aeMergeChains(*end, due) : due;
}

static inline void fire(aeEventLoop *loop, aeTimer *timer) {
    aeTimers *timers = &loop->timers;
    aeQueue *queue = &timers->store.queue;
    aeSetState(timer, AE_TIMER_RUNNING);
    timers->running++;
    timers->fired++;

    trace(loop, AE_TRACE_FIRE, timer);
    long long delayMs = AE_RARELY(loop->observer.proc)
                            ? aeCallObservedTimer(loop, timer)
                            : timer->proc(loop, aeIdOf(timer), timer->data);

    if (aeStateOf(timer) == AE_TIMER_ENDED) {
        if (AE_RARELY(loop->trace)) aeTraceTimer(loop, AE_TRACE_RETURN, aeIdOf(timer), -1);
        dispose(timers, timer);
        return;
    }
    timers->running--;
    if (delayMs == AE_NOMORE) {
        trace(loop, AE_TRACE_END, timer);
        dispose(timers, timer);
        return;
    }
    bool wasReset = aeStateOf(timer) == AE_TIMER_RUNNING_RESET;
    if (!wasReset) {
        timers->store.delayStart = aeClockStartOfDelay(&loop->clock);
        aeQueueSetKey(queue, &timer->entry, aeAddMs(timers->store.delayStart, delayMs));
    }
    trace(loop, wasReset ? AE_TRACE_RETURN : AE_TRACE_REARM, timer);
    aeSetState(timer, AE_TIMER_ARMED);
    shortenSharedSleep(timers, timer->entry.deadline);
    aeQueueInsert(queue, &timer->entry);
}

static void runFinalizers(aeEventLoop *loop) {
    aeTimers *timers = &loop->timers;
    /* Run only the finalizers that are queued by now. A count marks the last of them, and not a
     * pointer, since a nested phase may run any of them and free its timer. */
    for (uint64_t limit = timers->queuedFinalizers; timers->startedFinalizers < limit;) {
        aeTimer *timer = timers->firstEnded;
        aeEventFinalizerProc *finalizer = *aeSlabFinalizer(&timers->store.slab, timer->slot);
        void *data = timer->data;
        long long id = aeIdOf(timer);
        timers->firstEnded = timer->next;
        timers->startedFinalizers++;
        aeStoreFree(&timers->store, timer);
        if (AE_RARELY(loop->observer.proc))
            aeCallObservedFinalizer(loop, finalizer, id, data);
        else
            finalizer(loop, data);
    }
}

int aeRunDueTimers(aeEventLoop *loop) {
    int fired = 0;
    loop->timers.phasesUnderWay++;
    for (aeTimerEntry *entry; (entry = aeQueueTakeDue(&loop->timers.store.queue)); fired++) {
        __builtin_prefetch(entry->link.next);
        fire(loop, aeTimerOf(entry));
    }
    loop->timers.phasesUnderWay--;
    if (loop->timers.firstEnded) runFinalizers(loop);
    return fired;
}

void aeEndAllTimers(aeEventLoop *loop) {
    aeTimers *timers = &loop->timers;
    timers->isClosed = true;
    for (uint32_t slot = 0; aeLiveTimers(timers) > 0; slot++) {
        aeTimer *timer = aeSlabFind(&timers->store.slab, slot);
        if (aeIsLive(timer)) cancel(loop, timer);
    }
    runFinalizers(loop);
}
