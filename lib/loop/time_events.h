/* A loop's timers, and the states that each goes through. This part is the same under every
 * strategy. */
#ifndef AETIMERS_TIME_EVENTS_H
#define AETIMERS_TIME_EVENTS_H

#include "timer_store.h"

#include <stdatomic.h>

typedef struct aeTimers {
    /* While other threads may arm timers, the time by which the sleep must end: see sleep.c. */
    atomic_llong sharedWakeNs;
    long long cancelled;
    long long fired;
    uint32_t running; /* Live timers whose callback is on the stack. */
    uint32_t phasesUnderWay;
    bool isClosed; /* The loop is being deleted. */

    /* The timers whose finalizers have yet to run, in order. */
    aeTimer *firstEnded;
    aeTimer *lastEnded; /* Undefined while `firstEnded` is NULL. */
    uint64_t queuedFinalizers;
    uint64_t startedFinalizers;
    aeTimerStore store;
} aeTimers;

/* A timer's tag holds one of these, and AE_HAS_FINALIZER. */
typedef enum aeTimerState {
    AE_TIMER_FREE,
    AE_TIMER_ARMED,         /* In the queue, and perhaps due. */
    AE_TIMER_RUNNING,       /* Its callback is running. */
    AE_TIMER_RUNNING_RESET, /* Its callback is running, and the timer has been reset meanwhile. */
    AE_TIMER_ENDED /* It keeps its slot until its callback returns and its finalizer starts. */
} aeTimerState;

enum { AE_STATE_MASK = 7, AE_HAS_FINALIZER = 8 };

static inline aeTimerState aeStateOf(const aeTimer *timer) {
    return (aeTimerState)(timer->stamp & AE_STATE_MASK);
}

static inline void aeSetState(aeTimer *timer, aeTimerState state) {
    timer->stamp = (timer->stamp & ~(uint32_t)AE_STATE_MASK) | state;
}

static inline bool aeIsLive(const aeTimer *timer) {
    return timer && aeStateOf(timer) != AE_TIMER_FREE && aeStateOf(timer) != AE_TIMER_ENDED;
}

/* NULL if the id is stale or invented. */
static inline aeTimer *aeFindLiveTimer(const aeTimers *timers, long long id) {
    aeTimer *timer = aeSlabFind(&timers->store.slab, aeSlotOf(id));
    return aeIsLive(timer) && aeTagIfNamed(timer, id) <= AE_TAG_MASK ? timer : NULL;
}

static inline size_t aeLiveTimers(const aeTimers *timers) {
    return timers->store.queue.count + timers->running;
}

/* Whether the next timer phase has a callback or finalizer to run, whatever the time. */
static inline bool aeTimerWorkIsWaiting(const aeTimers *timers) {
    return AE_RARELY(timers->store.queue.batch) || AE_RARELY(timers->firstEnded);
}

/* Adds timers that have come due to the queue's batch. */
void aeAddToBatch(aeQueue *queue, aeTimerEntry *due);

/* Gathers the timers that are due by `nowNs`, and gives back some memory if it is time for that.
 * It runs nothing. Returns whether it has spent time on memory. */
static inline bool aeGatherDueTimers(aeTimers *timers, long long nowNs) {
    aeTimerEntry *due = aeQueueCollect(&timers->store.queue, nowNs);
    if (AE_RARELY(due)) aeAddToBatch(&timers->store.queue, due);
    if (!AE_RARELY(nowNs >= timers->store.shrinkFromNs)) return false;
    aeStoreShrinkOneStep(&timers->store);
    return true;
}

/* Runs the gathered timers, and then the finalizers. Returns the number of timers. */
int aeRunDueTimers(aeEventLoop *loop);
/* Ends every live timer, runs the finalizers, and refuses new timers. */
void aeEndAllTimers(aeEventLoop *loop);

#endif
