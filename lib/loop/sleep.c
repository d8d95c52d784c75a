/* How long a pass sleeps, and how.
 *
 * A "wake" is the time at which the sleep should end for the timers. If it is `exact`, the sleep
 * does end then. Otherwise it is only a lower bound: the loop looks whether a timer is due, and if
 * not sleeps again within the same pass. So a program sees the same passes under every strategy. */
#include "sleep.h"

#include "loop.h"

enum { FEW_TIMERS = 64, QUICK_SEARCH_NS = 5000 };

typedef aeTimerNearest Wake;

static const Wake never = {AE_NEVER, false};

static bool isNever(Wake wake) {
    return wake.time == AE_NEVER && !wake.exact;
}

static bool hasCome(const aeEventLoop *loop, Wake wake) {
    return wake.time <= aeClockCached(&loop->clock) && !isNever(wake);
}

/* ---- When to wake ---- */

/* For the nearest timer, or to give memory back. No timer's work may be waiting. */
static inline Wake findWake(const aeEventLoop *loop) {
    const aeTimerStore *store = &loop->timers.store;
    Wake wake = never;
    if (store->queue.count > 0) {
        wake = AE_CALL(&store->queue, nearest(store->queue.state));
        wake.exact |= wake.time == LLONG_MAX; /* No timer is later than that. */
    }
    /* A virtual clock would jump to the time for memory, and the program would see it. */
    if (AE_RARELY(store->shrinkWakeNs < wake.time) && !loop->clock.isVirtual)
        wake = (Wake){store->shrinkWakeNs, false};
    return wake;
}

/* A lazy strategy looks ahead when it is asked for due timers. The program may have changed some
 * since the last timer phase, so this asks again. Not within a phase, which would run what it
 * finds. */
static Wake findBetterWake(aeEventLoop *loop) {
    aeQueue *queue = &loop->timers.store.queue;
    aeTimerEntry *due = aeQueueCollect(queue, queue->gatheredAt);
    if (!due) return findWake(loop);
    aeAddToBatch(queue, due);
    return (Wake){0, true};
}

static inline Wake chooseWake(aeEventLoop *loop, int flags) {
    bool withTimers = flags & AE_TIME_EVENTS;
    if (flags & AE_DONT_WAIT || (withTimers && aeTimerWorkIsWaiting(&loop->timers)))
        return (Wake){0, true};
    if (!withTimers) return never;
    if (AE_RARELY(loop->trace)) aeTraceTimer(loop, AE_TRACE_SEARCH, 0, 0);
    Wake wake = findWake(loop);
    bool isGoodEnough = wake.exact || flags & AE_TIME_IS_FRESH || isNever(wake);
    return isGoodEnough || loop->timers.phasesUnderWay > 0 ? wake : findBetterWake(loop);
}

/* Lets the trace write its rows out before a wait. A virtual clock waits only for descriptors. */
__attribute__((cold)) static void traceSleep(aeEventLoop *loop, Wake wake) {
    long long nowNs = aeClockCached(&loop->clock);
    bool waits = wake.time > nowNs && (!loop->clock.isVirtual || isNever(wake));
    aeTraceIdle(loop->trace, nowNs, waits ? wake.time - nowNs : 0);
}

/* Redis drops its lock in the before-sleep hook and takes it back in the after-sleep hook, and its
 * modules' threads arm timers in between. So the loop finds its wake before the first hook, and
 * until the second reads only `sharedWakeNs`, which each arming lowers if need be. */
void aeShareTimers(aeEventLoop *loop, int flags) {
    Wake wake = chooseWake(loop, flags);
    if (AE_RARELY(loop->trace)) traceSleep(loop, wake);
    if (flags & AE_TIME_EVENTS && !(flags & AE_DONT_WAIT))
        atomic_store_explicit(&loop->timers.sharedWakeNs, wake.time, memory_order_relaxed);
    loop->isBetweenHooks = true;
}

static Wake sharedWake(const aeEventLoop *loop, int flags) {
    if (flags & AE_DONT_WAIT) return (Wake){0, true};
    if (!(flags & AE_TIME_EVENTS)) return never;
    long long wakeNs = atomic_load_explicit(&loop->timers.sharedWakeNs, memory_order_relaxed);
    return (Wake){wakeNs, wakeNs != AE_NEVER};
}

/* ---- One poll ---- */

/* A search among many timers can be slow enough to make a time-out from the cached time late. So
 * the clock is read, until a search among about as many has proved quick. */
static inline long long timeAfterSearch(aeEventLoop *loop, bool timeWasFresh) {
    if (!timeWasFresh) return aeClockRead(&loop->clock);
    long long cachedNs = aeClockCached(&loop->clock);
    size_t count = loop->timers.store.queue.count;
    if (count <= FEW_TIMERS + loop->quickSearchSize) return cachedNs;
    long long nowNs = aeClockRead(&loop->clock);
    if (nowNs - cachedNs < QUICK_SEARCH_NS) loop->quickSearchSize = 2 * count;
    return nowNs;
}

static inline long long timeoutFor(aeEventLoop *loop, Wake wake, bool timeIsFresh) {
    const aeClock *clock = &loop->clock;
    aeAlarm *alarm = &loop->alarm;
    long long nowNs = aeClockCached(clock), granularityNs = clock->granularityNs;
    if (isNever(wake)) return AE_FOR_EVER;
    if (wake.time <= nowNs || AE_RARELY(clock->isVirtual)) return 0;
    /* A stale time will do for the alarm, unless the wake is near enough to have come since. */
    if (aeAlarmIsSet(alarm) && wake.time - nowNs > granularityNs &&
        aeAlarmPlanServes(alarm, nowNs, wake.time, granularityNs))
        return AE_FOR_EVER;

    nowNs = timeAfterSearch(loop, timeIsFresh);
    if (wake.time <= nowNs) return 0;
    long long timeoutNs = aeRoundUpSleep(clock, wake.time - nowNs);
    if (AE_RARELY(alarm->isOpen) &&
        aeAlarmTakeOver(alarm, loop->files.poller, nowNs, wake.time, timeoutNs, granularityNs))
        return AE_FOR_EVER;
    return timeoutNs;
}

__attribute__((always_inline)) static inline int pollUntil(aeEventLoop *loop, Wake wake,
                                                           int flags) {
    if (!(flags & AE_TIMERS_ARE_SHARED) && AE_RARELY(loop->trace)) {
        traceSleep(loop, wake);
        flags &= ~AE_TIME_IS_FRESH;
    }
    /* A pass without file events asks for no list of ready descriptors: it may be nested in a
     * handler of an outer pass, which is still reading the loop's list. */
    aeReadyEvent *ready = flags & AE_FILE_EVENTS ? loop->files.ready : NULL;
    long long startNs = aeClockCached(&loop->clock);
    int count =
        aePollerWait(loop->files.poller, timeoutFor(loop, wake, flags & AE_TIME_IS_FRESH), ready);
    if (ready && count > 0) loop->files.readyVersion++;
    long long endNs = aeClockUpdate(&loop->clock);
    if (loop->alarm.isOpen && wake.time > startNs && !isNever(wake))
        aeAlarmCountPoll(&loop->alarm, startNs, endNs, wake.time);
    return count;
}

/* ---- The whole sleep ---- */

/* Goes on after a poll has found no descriptor. That poll may have ended at a lower bound, at an
 * alarm that is no longer needed, or because the poller cut a long wait short. */
__attribute__((noinline)) static int keepSleeping(aeEventLoop *loop, Wake wake, int flags) {
    for (;;) {
        bool jumps = loop->clock.isVirtual && !isNever(wake);
        if (jumps && !hasCome(loop, wake)) aeClockSet(&loop->clock, wake.time);
        if (hasCome(loop, wake)) {
            if (wake.exact) return 0;
            aeGatherDueTimers(&loop->timers, aeClockCached(&loop->clock));
            if (aeTimerWorkIsWaiting(&loop->timers)) return 0;
            wake = findWake(loop);
        }
        if (jumps) continue;
        int count = pollUntil(loop, wake, flags & ~AE_TIME_IS_FRESH);
        if (count != 0) return count;
    }
}

int aeWaitForEvents(aeEventLoop *loop, int flags) {
    if (AE_RARELY(loop->dontWait)) flags |= AE_DONT_WAIT;
    Wake wake = flags & AE_TIMERS_ARE_SHARED ? sharedWake(loop, flags) : chooseWake(loop, flags);
    int count = pollUntil(loop, wake, flags);
    if (!AE_RARELY(count <= 0)) return count;
    if (count == 0) count = keepSleeping(loop, wake, flags);
    return count < 0 && errno == EINTR ? 0 : count;
}

/* ---- The sleep of a loop that is embedded in another ---- */

long long aeGetSleepDeadline(aeEventLoop *loop) {
    long long nowNs = aeClockCached(&loop->clock);
    /* If the poller cannot be flushed, the caller must not sleep: its pass reports the error. */
    if (aePollerFlush(loop->files.poller) != 0 || loop->dontWait) return nowNs;
    long long wakeNs = chooseWake(loop, AE_TIME_EVENTS).time;
    if (wakeNs < nowNs) wakeNs = nowNs;
    if (loop->trace) aeTraceIdle(loop->trace, nowNs, wakeNs - nowNs);
    return wakeNs;
}
