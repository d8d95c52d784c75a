/* One pass of the loop: sleep until a descriptor is ready or a timer is due, then run callbacks. */
#include "dispatch.h"
#include "loop.h"
#include "sleep.h"

enum {
    BOTH_HOOKS = AE_CALL_BEFORE_SLEEP | AE_CALL_AFTER_SLEEP,
    PUBLIC_FLAGS = AE_ALL_EVENTS | AE_DONT_WAIT | BOTH_HOOKS
};

/* Returns what to add to the flags of the sleep. */
static int runBeforeSleep(aeEventLoop *loop, int flags) {
    bool sharesTimers = flags & AE_CALL_AFTER_SLEEP && loop->afterSleep && !loop->clock.isVirtual;
    if (!sharesTimers) {
        loop->beforeSleep(loop);
        return 0;
    }
    aeShareTimers(loop, flags);
    loop->beforeSleep(loop);
    return AE_TIMERS_ARE_SHARED;
}

/* The steps are numbered as in docs/design.md. `*timeIsFresh` says, before and after, that nothing
 * slow has run since the clock was last read. */
__attribute__((always_inline)) static inline int runPass(aeEventLoop *loop, int flags,
                                                         bool *timeIsFresh) {
    /* 1. Nothing is asked for. */
    if (AE_RARELY(!(flags & AE_ALL_EVENTS))) return 0;
    loop->passes++;
    int processed = 0;

    /* 2. Is there anything to wait for? */
    bool maySleepForTimers = flags & AE_TIME_EVENTS && !(flags & AE_DONT_WAIT);
    if (loop->files.registered > 0 || maySleepForTimers) {
        /* 3. The before-sleep hook. The poll takes account of the events that it adds. */
        int sleepFlags = *timeIsFresh ? AE_TIME_IS_FRESH : 0;
        if (flags & AE_CALL_BEFORE_SLEEP && loop->beforeSleep)
            sleepFlags = runBeforeSleep(loop, flags);

        /* 4. The poll. */
        int ready = aeWaitForEvents(loop, flags | sleepFlags);
        int pollError = ready < 0 ? errno : 0;
        unsigned long long readyVersion = loop->files.readyVersion;
        *timeIsFresh = ready == 0;

        /* 5. The after-sleep hook. It runs even after a failed poll, because programs use it to
         * take back a lock that their before-sleep hook released. */
        if (flags & AE_CALL_AFTER_SLEEP && loop->afterSleep) {
            loop->afterSleep(loop);
            *timeIsFresh = false;
        }
        if (sleepFlags & AE_TIMERS_ARE_SHARED) loop->isBetweenHooks = false;
        if (ready < 0) return aeFail(pollError);

        /* 6. Ready descriptors. */
        if (flags & AE_FILE_EVENTS) processed += aeRunFileHandlers(loop, ready, readyVersion);
    }

    /* 7. Due timers, then finalizers. */
    if (flags & AE_TIME_EVENTS) {
        long long nowNs = *timeIsFresh ? aeClockCached(&loop->clock) : aeClockUpdate(&loop->clock);
        if (AE_RARELY(loop->trace)) aeTraceTimer(loop, AE_TRACE_PHASE, 0, 0);
        *timeIsFresh = !aeGatherDueTimers(&loop->timers, nowNs);
        if (aeTimerWorkIsWaiting(&loop->timers)) {
            processed += aeRunDueTimers(loop);
            *timeIsFresh = false;
        }
    }
    if (AE_RARELY(loop->trace)) aeTracePassEnded(loop->trace, aeClockCached(&loop->clock));

    /* 8. Return the number of descriptors handled plus timer callbacks run. */
    return processed;
}

int aeProcessEvents(aeEventLoop *loop, int flags) {
    bool timeIsFresh = false;
    return runPass(loop, flags & PUBLIC_FLAGS, &timeIsFresh);
}

/* Here runPass is inlined with constant flags, so that the compiler drops its tests of them. */
void aeMain(aeEventLoop *loop) {
    bool timeIsFresh = false;
    loop->stopped = false;
    while (!loop->stopped)
        if (runPass(loop, AE_ALL_EVENTS | BOTH_HOOKS, &timeIsFresh) < 0) break;
    /* Write out the trace, since many programs exit from here without deleting the loop. */
    if (loop->trace) aeTraceIdle(loop->trace, aeClockCached(&loop->clock), AE_FOR_EVER);
}

void aeStop(aeEventLoop *loop) {
    loop->stopped = true;
}
