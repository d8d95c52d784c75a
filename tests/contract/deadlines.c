/* When a timer fires: the clock, the range of delays, and the sleep. */
#include "machine.h"
#include "probes.h"

TEST(aTimerFiresAtItsDeadlineAndNotANanosecondBefore, BOTH_CLOCKS) {
    ck_assert_int_eq(deadlineOf(arm('A', 7)), 7 * MS);
    elapse(7 * MS - 1);
    ck_assert_int_eq(passWithoutWaiting(), 0);
    elapse(1);
    ck_assert_int_eq(passWithoutWaiting(), 1);
    ck_assert_int_eq(passWithoutWaiting(), 0);
    ASSERT_RAN("A");
}

TEST(theRealClockIsTheMonotonicOne, REAL) {
    long long before = monotonicNow();
    long long now = aeUpdateNow(loop);
    long long after = monotonicNow();
    ck_assert_int_ge(now, before);
    ck_assert_int_le(now, after);
}

static long long armedAt;

static void workThenArm(Socket *self) {
    drain(self);
    elapse(50 * MS);
    armedAt = elapsed();
    arm('A', 20);
}

TEST(aDelayCountsFromTheCallAndNotFromTheCachedTime, SIMULATED | REAL) {
    feed(watch(openSocket(&first), AE_READABLE))->whenRead = workThenArm;
    while (!timer('A')->fired)
        pass();
    ck_assert_int_ge(timer('A')->firedAt, armedAt + 20 * MS);
}

TEST(steppingTheWallClockMovesNoTimer, SIMULATED) {
    arm('A', 10);
    arm('B', 20);
    machine.wallStep = 3600;
    ck_assert_int_eq(passWithoutWaiting(), 0);
    pass();
    machine.wallStep = -3600;
    pass();
    ASSERT_RAN("AB");
    ck_assert_int_eq(timer('A')->firedAt, 10 * MS);
    ck_assert_int_eq(timer('B')->firedAt, 20 * MS);
}

TEST(aNullCallbackIsInvalid, VIRTUAL) {
    ASSERT_FAILS(aeCreateTimeEvent(loop, 0, NULL, NULL, NULL), EINVAL);
    ASSERT_FAILS(aeCreateTimeEventAt(loop, 0, NULL, NULL, NULL), EINVAL);
    ck_assert_int_eq(aeGetCounter(loop, AE_COUNTER_LIVE_TIMERS), 0);
}

TEST(aNegativeDelayCountsAsZero, BOTH_CLOCKS) {
    elapse(SECOND);
    arm('A', 0);
    arm('B', -1);
    arm('C', LLONG_MIN);
    arm('D', LLONG_MIN / MS - 1);
    ck_assert_int_eq(deadlineOf(timer('C')), SECOND);
    ck_assert_int_eq(pass(), 4);
    ASSERT_RAN("ABCD");
    ck_assert_int_eq(elapsed(), SECOND);
}

TEST(aHugeDelaySaturates, BOTH_CLOCKS) {
    const long long delays[] = {LLONG_MAX, LLONG_MAX / MS + 1, LLONG_MAX / MS, 1LL << 58};
    elapse(SECOND);
    for (int i = 0; i < COUNT_OF(delays); i++) {
        ck_assert_int_eq(deadlineOf(arm('A', delays[i])), LLONG_MAX - origin);
        ASSERT_OK(aeResetTimeEvent(loop, arm('B', 1)->id, delays[i]));
        ck_assert_int_eq(deadlineOf(timer('B')), LLONG_MAX - origin);
    }
    elapse(200 * 365 * DAY);
    ck_assert_int_eq(passWithoutWaiting(), 0);
}

TEST(aFarDeadlineNeitherFiresNorSpins, SIMULATED) {
    const long long delays[] = {LLONG_MAX, 30 * DAY / MS, 1LL << 31, 1LL << 32};
    for (int i = 0; i < COUNT_OF(delays); i++) {
        arm('A', delays[i]);
        machine.polls = 0;
        signalAfter(20 * DAY);
        ck_assert_int_eq(pass(), 0);
        /* One for each day, and room for a strategy's lower bounds. */
        ck_assert_int_le(machine.polls, 40);
        cancel(timer('A'));
    }
    ck_assert_int_eq(elapsed(), COUNT_OF(delays) * 20 * DAY);
}

TEST(theKernelAcceptsTheSleepForAFarDeadline, REAL | NO_VALGRIND) {
    const long long delays[] = {LLONG_MAX, 30 * DAY / MS, 1LL << 32};
    startSignals(2 * MS, ignoreSignal);
    for (int i = 0; i < COUNT_OF(delays); i++) {
        arm('A', delays[i]);
        ck_assert_int_eq(pass(), 0);
        cancel(timer('A'));
    }
    stopSignals();
}

TEST(thirtyDaysTakeOnePass, BOTH_CLOCKS) {
    setHooks(NULL, NULL);
    arm('A', 30 * DAY / MS);
    ck_assert_int_eq(aeProcessEvents(loop, AE_ALL_EVENTS | BOTH_HOOKS), 1);
    ASSERT_RAN("<>A");
    ck_assert_int_eq(elapsed(), 30 * DAY);
}

TEST(aSleepIsRoundedUpToWholeMilliseconds, SIMULATED) {
    const long long delays[] = {1, MS - 1, MS, MS + 1, 5 * MS - 1, 777 * MS + 1, HOUR + 1};
    for (int i = 0; i < COUNT_OF(delays); i++) {
        long long start = elapsed();
        armAt('A', origin + start + delays[i]);
        ck_assert_int_eq(pass(), 1);
        ck_assert_int_eq(elapsed() - start, (delays[i] + MS - 1) / MS * MS);
        ck_assert_int_eq(machine.lastTimeout % MS, 0);
    }
}

TEST(aKernelThatWakesEarlyOrLateStillEndsTheSleepWithATimer, SIMULATED) {
    const long long errors[] = {-300 * US, -1, 1, 300 * US, SECOND};
    for (int i = 0; i < COUNT_OF(errors); i++) {
        machine.oversleep = errors[i];
        long long deadline = deadlineOf(arm('A', 5000));
        ck_assert_int_eq(pass(), 1);
        ck_assert_int_ge(timer('A')->firedAt, deadline);
    }
}

TEST(noPassSpinsThroughTheLastMillisecond, BOTH_CLOCKS | REAL) {
    long long deadlines[] = {deadlineOf(arm('A', 1)), deadlineOf(arm('B', 5)),
                             deadlineOf(arm('C', 20))};
    elapse(300 * US);
    while (aeGetCounter(loop, AE_COUNTER_LIVE_TIMERS) > 0)
        ck_assert_int_ge(pass(), 1);
    for (int i = 0; i < COUNT_OF(deadlines); i++) {
        ck_assert_int_eq(timer((char)('A' + i))->fired, 1);
        ck_assert_int_ge(timer((char)('A' + i))->firedAt, deadlines[i]);
    }
}

TEST(aDeletedOrPostponedTimerDoesNotEndTheSleep, BOTH_CLOCKS) {
    setHooks(NULL, NULL);
    arm('A', 10);
    arm('B', 20);
    arm('C', 5000);
    arm('D', 1);
    ck_assert_int_eq(pass(), 1);
    cancel(timer('A'));
    ASSERT_OK(aeResetTimeEvent(loop, timer('B')->id, 9000));
    ck_assert_int_eq(passWithFirstHook(), 1);
    ASSERT_RAN("D<C");
    ck_assert_int_eq(elapsed(), 5 * SECOND);
}

TEST(aPassMayBlockAfterTheOnlyTimerIsDeleted, BOTH_CLOCKS) {
    feed(watch(openSocket(&first), AE_READABLE));
    cancel(arm('A', 10));
    ck_assert_int_eq(pass(), 1);
    drain(&first);
    writeAfter(HOUR, first.peer);
    ck_assert_int_eq(pass(), 1);
    ASSERT_RAN("rr");
}

static int checkPunctual(aeEventLoop *caller, long long id, void *data) {
    AE_NOTUSED(id);
    REQUIRE(aeNow(caller) == *(long long *)data);
    return AE_NOMORE;
}

/* A wheel's levels end at powers of two, whichever it uses. */
TEST(timersOnBothSidesOfEveryPowerOfTwoFireOnTime, VIRTUAL) {
    static long long deadlines[3 * 61];
    for (int i = COUNT_OF(deadlines) - 1; i >= 0; i--) {
        deadlines[i] = (4LL << (i / 3)) + i % 3 - 1;
        REQUIRE(aeCreateTimeEventAt(loop, deadlines[i], checkPunctual, &deadlines[i], NULL) >= 0);
    }
    for (int i = 0; i < COUNT_OF(deadlines); i++)
        REQUIRE(pass() == 1 && aeNow(loop) == deadlines[i]);
}

TEST(shortTimersArmedJustBeforeEveryWrapFireOnTime, VIRTUAL) {
    for (int bit = 24; bit < 63; bit++) {
        long long wrap = 1LL << bit;
        elapse(wrap - MS - 1 - elapsed());
        REQUIRE(passWithoutWaiting() == 0);
        arm('B', 2);
        arm('A', 1);
        REQUIRE(pass() == 1 && elapsed() == wrap - 1);
        REQUIRE(pass() == 1 && elapsed() == wrap - 1 + MS);
        ASSERT_RAN("AB");
    }
}

TEST(oneLeapOfTheClockMissesNothing, BOTH_CLOCKS) {
    arm('D', 365 * DAY / MS);
    arm('C', DAY / MS);
    arm('B', 1000);
    arm('A', 1);
    arm('E', 365 * DAY / MS + 1);
    elapse(365 * DAY);
    ck_assert_int_eq(passWithoutWaiting(), 4);
    ASSERT_RAN("ABCD");
}
