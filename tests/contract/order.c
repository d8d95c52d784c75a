/* The timer phase: the order in which due timers run, and which of them must wait. */
#include "machine.h"
#include "probes.h"

TEST(theEarliestDeadlineRunsFirst, BOTH_CLOCKS) {
    armAt('C', origin + MS + 1);
    armAt('A', origin + 1);
    armAt('E', origin + SECOND);
    armAt('B', origin + MS);
    armAt('D', origin + MS + 2);
    elapse(SECOND);
    ck_assert_int_eq(pass(), 5);
    ASSERT_RAN("ABCDE");
}

TEST(equalDeadlinesRunInTheOrderOfArming, BOTH_CLOCKS) {
    arm('A', 5);
    arm('B', 5);
    arm('C', 5);
    ck_assert_int_eq(pass(), 3);
    ASSERT_RAN("ABC");
}

TEST(equalDeadlinesArmedFarApartKeepTheirOrder, BOTH_CLOCKS) {
    const long long timeLeft[] = {DAY, HOUR, SECOND, MS, 1, 0};
    for (int i = 0; i < COUNT_OF(timeLeft); i++) {
        elapse(DAY - timeLeft[i] - elapsed());
        armAt((char)('A' + i), origin + DAY);
        passWithoutWaiting();
    }
    ASSERT_RAN("ABCDEF");
}

TEST(resettingOrRearmingGoesToTheBackOfATie, BOTH_CLOCKS) {
    arm('A', 5);
    arm('B', 9);
    arm('C', 0)->returns = 5;
    arm('D', 5);
    arm('E', 3);
    pass();
    ASSERT_OK(aeResetTimeEvent(loop, timer('E')->id, 5));
    ASSERT_OK(aeResetTimeEvent(loop, timer('B')->id, 5));
    ASSERT_OK(aeResetTimeEvent(loop, timer('A')->id, 5));
    pass();
    ASSERT_RAN("CDCEBA");
}

static long long lastDeadline;

static int checkOrder(aeEventLoop *caller, long long id, void *data) {
    AE_NOTUSED(data);
    long long deadline;
    REQUIRE(aeGetTimeEventDeadline(caller, id, &deadline) == AE_OK);
    REQUIRE(deadline > lastDeadline && deadline == aeNow(caller));
    lastDeadline = deadline;
    return AE_NOMORE;
}

/* Whatever a heap's arity, some of these removals put a small entry under a larger parent. */
TEST(removingAnyOneTimerKeepsTheOrder, VIRTUAL) {
    enum { TIMERS = 97 };
    lastDeadline = 0;
    for (int removed = 0; removed < TIMERS; removed++) {
        long long ids[TIMERS];
        for (int i = 0; i < TIMERS; i++) {
            long long delay = 1 + i * (removed % 7 + 31) % TIMERS;
            ids[i] = aeCreateTimeEvent(loop, delay, checkOrder, NULL, NULL);
        }
        REQUIRE(aeDeleteTimeEvent(loop, ids[removed]) == AE_OK);
        for (int i = 1; i < TIMERS; i++)
            REQUIRE(aeProcessEvents(loop, AE_TIME_EVENTS) == 1);
    }
    ck_assert_int_eq(aeGetCounter(loop, AE_COUNTER_FIRED), TIMERS * (TIMERS - 1));
}

static void workForTenMs(Timer *self) {
    AE_NOTUSED(self);
    elapse(10 * MS);
}

TEST(aTimerThatFallsDueDuringThePhaseWaits, BOTH_CLOCKS) {
    arm('A', 0)->whenFired = workForTenMs;
    arm('B', 0)->returns = 100; /* Re-arming reads the clock, which must not extend the phase. */
    arm('C', 5);
    ck_assert_int_eq(pass(), 2);
    ck_assert_int_eq(pass(), 1);
    ASSERT_RAN("ABC");
}

TEST(thePhaseReadsTheClockOnce, SIMULATED) {
    for (int i = 0; i < 5; i++)
        arm((char)('A' + i), 0);
    machine.clockReads = 0;
    ck_assert_int_eq(passWithoutWaiting(), 5);
    ck_assert_int_eq(machine.clockReads, 1);
}

static void armTwoDueTimers(Timer *self) {
    AE_NOTUSED(self);
    arm('D', 0);
    armAt('C', 0);
}

TEST(aTimerCreatedDuringThePhaseWaits, BOTH_CLOCKS) {
    elapse(MS);
    arm('A', 0)->whenFired = armTwoDueTimers;
    arm('B', 0);
    pass();
    ASSERT_RAN("AB");
    pass();
    ASSERT_RAN("CD");
}

static void pullBAndDIntoThePast(Timer *self) {
    AE_NOTUSED(self);
    ASSERT_OK(aeResetTimeEventAt(loop, timer('D')->id, 0));
    ASSERT_OK(aeResetTimeEventAt(loop, timer('B')->id, 0));
}

TEST(aTimerResetDuringThePhaseWaits, BOTH_CLOCKS) {
    arm('A', 1)->whenFired = pullBAndDIntoThePast;
    arm('B', 1);
    arm('C', 1);
    arm('D', 100);
    ck_assert_int_eq(pass(), 2);
    ASSERT_RAN("AC");
    ck_assert_int_eq(pass(), 2);
    ASSERT_RAN("DB");
}

static void cancelBAndD(Timer *self) {
    AE_NOTUSED(self);
    cancel(timer('B'));
    cancel(timer('D'));
    /* These may take the places that have just come free. */
    arm('F', 0);
    arm('G', 0);
}

TEST(aDueTimerThatIsDeletedDoesNotRun, BOTH_CLOCKS) {
    for (int i = 0; i < 4; i++)
        arm((char)('A' + i), 1);
    timer('A')->whenFired = cancelBAndD;
    ck_assert_int_eq(pass(), 2);
    ASSERT_RAN("AC");
    pass();
    ASSERT_RAN("FG");
}

TEST(returningZeroForEverStarvesNothing, BOTH_CLOCKS) {
    arm('A', 0)->returns = 0;
    arm('B', 0)->returns = 0;
    feed(watch(openSocket(&first), AE_READABLE));
    for (int i = 0; i < 20; i++) {
        ck_assert_int_eq(pass(), 3);
        ASSERT_RAN("rAB");
    }
}

TEST(noMoreEndsTheTimer, BOTH_CLOCKS) {
    arm('A', 1);
    pass();
    elapse(DAY);
    ck_assert_int_eq(passWithoutWaiting(), 0);
    ASSERT_FAILS(aeDeleteTimeEvent(loop, timer('A')->id), ENOENT);
}

TEST(aReturnedDelayCountsFromTheReturn, BOTH_CLOCKS) {
    arm('A', 1)->whenFired = workForTenMs;
    timer('A')->returns = 7;
    pass();
    ck_assert_int_eq(deadlineOf(timer('A')), 18 * MS);
    pass();
    ck_assert_int_eq(timer('A')->firedAt, 18 * MS);
}

TEST(anyReturnedDelayIsKeptWhole, BOTH_CLOCKS) {
    const int delays[] = {3600000, INT_MAX, 0, -2, INT_MIN, 1};
    arm('A', 0);
    long long expected = 0;
    for (int i = 0; i < COUNT_OF(delays); i++) {
        timer('A')->returns = delays[i];
        ck_assert_int_eq(pass(), 1);
        ck_assert_int_eq(timer('A')->firedAt, expected);
        expected += delays[i] > 0 ? delays[i] * MS : 0;
        ck_assert_int_eq(deadlineOf(timer('A')), expected);
    }
}

TEST(aTimerDeletedInItsOwnCallbackStaysDeleted, BOTH_CLOCKS) {
    const int returns[] = {0, 5, AE_NOMORE};
    for (int i = 0; i < COUNT_OF(returns); i++) {
        armWithFinalizer('A', 0)->whenFired = cancel;
        timer('A')->returns = returns[i];
        pass();
        elapse(SECOND);
        passWithoutWaiting();
        ASSERT_RAN("Aa");
        ck_assert_int_eq(aeGetCounter(loop, AE_COUNTER_LIVE_TIMERS), 0);
    }
}

static void replaceSelfWithB(Timer *self) {
    cancel(self);
    arm('B', 5);
}

TEST(aDeletedTimersReturnValueDoesNotReachItsSuccessor, BOTH_CLOCKS) {
    const int returns[] = {1, AE_NOMORE};
    for (int i = 0; i < COUNT_OF(returns); i++) {
        arm('A', 0)->whenFired = replaceSelfWithB;
        timer('A')->returns = returns[i];
        pass();
        ck_assert_int_eq(deadlineOf(timer('B')), elapsed() + 5 * MS);
        pass();
        ASSERT_RAN("AB");
    }
}
