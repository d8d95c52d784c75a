/* aeGetCounter. The bytes are tested with the allocator, in memory.c. */
#include "probes.h"

#define ASSERT_COUNTS(live, fired, cancelled)                                                      \
    do {                                                                                           \
        ck_assert_int_eq(aeGetCounter(loop, AE_COUNTER_LIVE_TIMERS), live);                        \
        ck_assert_int_eq(aeGetCounter(loop, AE_COUNTER_FIRED), fired);                             \
        ck_assert_int_eq(aeGetCounter(loop, AE_COUNTER_CANCELLED), cancelled);                     \
    } while (0)

TEST(theCountersFollowEachTimer, VIRTUAL) {
    ASSERT_COUNTS(0, 0, 0);
    armWithFinalizer('A', 1);
    arm('B', 1)->returns = 1;
    armWithFinalizer('C', 1);
    ASSERT_OK(aeResetTimeEvent(loop, timer('B')->id, 1));
    ASSERT_COUNTS(3, 0, 0);
    cancel(timer('C'));
    ASSERT_FAILS(aeDeleteTimeEvent(loop, timer('C')->id), ENOENT);
    ASSERT_COUNTS(2, 0, 1);
    elapse(MS);
    pass();
    ASSERT_COUNTS(1, 2, 1);
    pass();
    cancel(timer('B'));
    ASSERT_COUNTS(0, 3, 2);
}

static void countFromInside(Timer *self) {
    ASSERT_COUNTS(2, 1, 0);
    cancel(self);
    cancel(timer('B'));
    ASSERT_COUNTS(0, 1, 2);
}

TEST(aRunningOrDueTimerIsLiveAndEndsOnce, VIRTUAL) {
    arm('A', 0)->whenFired = countFromInside;
    arm('B', 0);
    pass();
    ASSERT_COUNTS(0, 1, 2);
}

static void nestOnePass(Timer *self) {
    AE_NOTUSED(self);
    passWithoutWaiting();
}

TEST(everyPassWithAKindOfEventCounts, BOTH_CLOCKS) {
    aeProcessEvents(loop, AE_DONT_WAIT);
    ck_assert_int_eq(aeGetCounter(loop, AE_COUNTER_PASSES), 0);
    aeProcessEvents(loop, AE_FILE_EVENTS);
    arm('A', 3 * DAY / MS)->whenFired = nestOnePass;
    aeProcessEvents(loop, AE_TIME_EVENTS);
    ck_assert_int_eq(aeGetCounter(loop, AE_COUNTER_PASSES), 3);
}

TEST(anUnknownCounterIsInvalid, VIRTUAL | ONCE) {
    ASSERT_FAILS(aeGetCounter(loop, -1), EINVAL);
    ASSERT_FAILS(aeGetCounter(loop, AE_COUNTER_BYTES + 1), EINVAL);
    ASSERT_FAILS(aeGetCounter(loop, INT_MAX), EINVAL);
}
