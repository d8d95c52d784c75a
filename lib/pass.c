/* One pass of the loop: sleep until a descriptor is ready or a timer is due, then run callbacks.
 *
 * A `wake` is the time at which the sleep should end for the timers. If it is `exact`, a timer is
 * due then. Otherwise it is a lower bound: the strategy knows only that none is due before it. */
#include "dispatch.h"
#include "loop.h"

/* A virtual clock jumps to a deadline, and so waits only if there is none. */
__attribute__((cold)) static void traceSleep(aeEventLoop *loop, long long wakeNs) {
    bool waits = wakeNs > loop->clock.nowNs && (!loop->clock.isVirtual || wakeNs == LLONG_MAX);
    aeTraceIdle(loop->trace, loop->clock.nowNs, waits ? wakeNs - loop->clock.nowNs : 0);
}

static inline long long timeoutFor(aeEventLoop *loop, aeTimerNearest wake) {
    bool isEndless = wake.time == AE_NO_DEADLINE;
    if (AE_RARELY(loop->trace)) traceSleep(loop, isEndless ? LLONG_MAX : wake.time);
    aeClock *clock = &loop->clock;
    if (isEndless) return AE_FOR_EVER;
    if (wake.time <= clock->nowNs || AE_RARELY(clock->isVirtual)) return 0;
    if (aeAlarmIsSet(&loop->alarm) && wake.time - clock->nowNs > clock->granularityNs &&
        aeAlarmPlanServes(&loop->alarm, clock->nowNs, wake.time, clock->granularityNs))
        return AE_FOR_EVER;
    long long nowNs = aeClockRead(clock);
    if (wake.time <= nowNs) return 0;
    long long timeoutNs = aeRoundUpSleep(clock, wake.time - nowNs);
    return loop->alarm.isOpen && aeAlarmTakeOver(&loop->alarm, loop->files.poller, nowNs, wake.time,
                                                 timeoutNs, clock->granularityNs)
               ? AE_FOR_EVER
               : timeoutNs;
}

static inline int pollUntil(aeEventLoop *loop, aeTimerNearest wake, aeReadyEvent *ready) {
    long long startNs = loop->clock.nowNs;
    int count = aePollerWait(loop->files.poller, timeoutFor(loop, wake), ready);
    if (ready && count > 0) loop->files.readyVersion++;
    aeClockUpdate(&loop->clock);
    if (loop->alarm.isOpen && wake.time > startNs)
        aeAlarmCountPoll(&loop->alarm, startNs, loop->clock.nowNs, wake.time);
    return count;
}

static inline aeTimerNearest nextWake(aeEventLoop *loop) {
    if (AE_RARELY(loop->trace))
        aeTraceRecord(loop->trace, AE_TRACE_SEARCH, loop->clock.nowNs, 0, 0);
    return aeNextTimerWake(&loop->timers);
}

static bool hasCome(const aeEventLoop *loop, aeTimerNearest wake) {
    return wake.time != AE_NO_DEADLINE && wake.time <= loop->clock.nowNs;
}

/* Where the poller should list the ready descriptors. A pass without file events asks for no list:
 * it may be nested in a handler of an outer pass, which is still reading the loop's list. */
static aeReadyEvent *readyListFor(const aeEventLoop *loop, int flags) {
    return flags & AE_FILE_EVENTS ? loop->files.ready : NULL;
}

/* Goes on sleeping after a poll has found no ready descriptor, until one is ready or a timer is
 * really due. Waking at a lower bound, at an alarm that is no longer needed, or because the poller
 * cut a long wait short, does not end the sleep, so a program sees the same passes under every
 * strategy. A virtual clock jumps to `wake` instead of waiting. Returns the number of ready
 * descriptors, or -1. */
__attribute__((noinline)) static int keepSleeping(aeEventLoop *loop, aeTimerNearest wake,
                                                  int flags) {
    for (;;) {
        bool jumps = loop->clock.isVirtual && wake.time != AE_NO_DEADLINE;
        if (jumps && !hasCome(loop, wake)) loop->clock.nowNs = wake.time;
        if (!wake.exact && wake.time != AE_NO_DEADLINE) {
            if (hasCome(loop, wake)) aeRefineTimerWake(&loop->timers);
            wake = aeNextTimerWake(&loop->timers);
        }
        if (wake.exact && hasCome(loop, wake)) return 0;
        if (jumps) continue;
        int count = pollUntil(loop, wake, readyListFor(loop, flags));
        if (count != 0) return count;
    }
}

/* Returns the number of entries on the ready list, or AE_ERR. */
__attribute__((always_inline)) static inline int waitForEvents(aeEventLoop *loop, int flags) {
    bool withTimers = flags & AE_TIME_EVENTS;
    bool mustNotSleep = flags & AE_DONT_WAIT || loop->dontWait ||
                        (withTimers && aeTimerWorkIsWaiting(&loop->timers));
    aeTimerNearest wake = {loop->clock.nowNs, true};
    if (!mustNotSleep) wake = withTimers ? nextWake(loop) : (aeTimerNearest){AE_NO_DEADLINE, false};

    int count = pollUntil(loop, wake, readyListFor(loop, flags));
    if (!AE_RARELY(count <= 0)) return count;
    if (count == 0) count = keepSleeping(loop, wake, flags);
    return count < 0 && errno == EINTR ? 0 : count;
}

/* The steps are numbered as in docs/design.md. */
__attribute__((always_inline)) static inline int runPass(aeEventLoop *loop, int flags) {
    /* 1. Nothing is asked for. */
    if (AE_RARELY(!(flags & AE_ALL_EVENTS))) return 0;
    loop->passes++;
    int processed = 0;

    /* 2. Is there anything to wait for? */
    bool maySleepForTimers = flags & AE_TIME_EVENTS && !(flags & AE_DONT_WAIT);
    if (loop->files.registered > 0 || maySleepForTimers) {
        /* 3. The before-sleep hook. The poll takes account of any events that it changes. */
        if (flags & AE_CALL_BEFORE_SLEEP && loop->beforeSleep) loop->beforeSleep(loop);

        /* 4. The poll. */
        int ready = waitForEvents(loop, flags);
        int pollError = ready < 0 ? errno : 0;
        unsigned long long readyVersion = loop->files.readyVersion;

        /* 5. The after-sleep hook. It runs even after a failed poll, because programs use it to
         * take back a lock that their before-sleep hook released. */
        if (flags & AE_CALL_AFTER_SLEEP && loop->afterSleep) loop->afterSleep(loop);
        if (ready < 0) return aeFail(pollError);

        /* 6. Ready descriptors. */
        if (flags & AE_FILE_EVENTS) processed += aeRunFileHandlers(loop, ready, readyVersion);
    }

    /* 7. Due timers, then finalizers. */
    if (flags & AE_TIME_EVENTS) {
        aeClockUpdate(&loop->clock);
        if (AE_RARELY(loop->trace))
            aeTraceRecord(loop->trace, AE_TRACE_PHASE, loop->clock.nowNs, 0, 0);
        processed += aeRunTimerPhase(loop, &loop->timers);
    }
    if (AE_RARELY(loop->trace)) aeTracePassEnded(loop->trace, loop->clock.nowNs);

    /* 8. Return the number of descriptors handled plus timer callbacks run. */
    return processed;
}

int aeProcessEvents(aeEventLoop *loop, int flags) {
    return runPass(loop, flags);
}

/* Here runPass is inlined with constant flags, so that the compiler drops its tests of them. */
void aeMain(aeEventLoop *loop) {
    loop->stopped = false;
    while (!loop->stopped)
        if (runPass(loop, AE_ALL_EVENTS | AE_CALL_BEFORE_SLEEP | AE_CALL_AFTER_SLEEP) < 0) break;
    /* Write out the trace, since many programs exit from here without deleting the loop. */
    if (loop->trace) aeTraceIdle(loop->trace, loop->clock.nowNs, AE_FOR_EVER);
}

void aeStop(aeEventLoop *loop) {
    loop->stopped = true;
}

/* ---- The sleep of a loop that is embedded in another ---- */

long long aeGetSleepDeadline(aeEventLoop *loop) {
    /* If the poller cannot be flushed, the caller must not sleep: its pass reports the error. */
    if (aePollerFlush(loop->files.poller) != 0 || loop->dontWait ||
        aeTimerWorkIsWaiting(&loop->timers))
        return loop->clock.nowNs;
    /* If the host has slept up to the lower bound that it was last given, the strategy must learn
     * of that and work out a better one, as in keepSleeping. */
    if (!loop->hostWake.exact && hasCome(loop, loop->hostWake)) aeRefineTimerWake(&loop->timers);
    aeTimerNearest wake = nextWake(loop);
    loop->hostWake = wake;
    long long deadline = wake.time == AE_NO_DEADLINE ? LLONG_MAX : wake.time;
    if (deadline < loop->clock.nowNs) deadline = loop->clock.nowNs;
    if (loop->trace) aeTraceIdle(loop->trace, loop->clock.nowNs, deadline - loop->clock.nowNs);
    return deadline;
}
