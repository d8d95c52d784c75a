/* Absolute deadlines, and moving a timer. */
#include "machine.h"
#include "probes.h"

TEST(theAbsoluteCallsReadNoClock, SIMULATED) {
    machine.clockReads = 0;
    armAt('A', origin + 12345);
    ck_assert_int_eq(deadlineOf(timer('A')), 12345);
    ASSERT_OK(aeResetTimeEventAt(loop, timer('A')->id, origin + 54321));
    ck_assert_int_eq(deadlineOf(timer('A')), 54321);
    ck_assert_int_eq(machine.clockReads, 0);
}

TEST(aPastDeadlineKeepsItsPlaceInTheOrder, BOTH_CLOCKS) {
    elapse(HOUR);
    passWithoutWaiting();
    arm('D', 0);
    armAt('C', origin + SECOND);
    armAt('A', origin + 1);
    ASSERT_OK(aeResetTimeEventAt(loop, arm('B', 5)->id, origin + MS));
    ck_assert_int_eq(deadlineOf(timer('A')), 1);
    pass();
    ASSERT_RAN("ABCD");
}

TEST(aNegativeDeadlineCountsAsZero, BOTH_CLOCKS) {
    armAt('A', 0);
    armAt('B', -1);
    armAt('C', LLONG_MIN);
    ASSERT_OK(aeResetTimeEventAt(loop, arm('D', 5)->id, LLONG_MIN));
    ck_assert_int_eq(origin + deadlineOf(timer('C')), 0);
    ck_assert_int_eq(origin + deadlineOf(timer('D')), 0);
    pass();
    ASSERT_RAN("ABCD");
}

TEST(aResetMovesATimerEitherWay, BOTH_CLOCKS) {
    armWithFinalizer('A', 10);
    arm('B', 20);
    arm('C', HOUR / MS);
    elapse(MS);
    ASSERT_OK(aeResetTimeEvent(loop, timer('A')->id, 29));
    ASSERT_OK(aeResetTimeEvent(loop, timer('C')->id, 4));
    for (int i = 0; i < 3; i++)
        ck_assert_int_eq(pass(), 1);
    ASSERT_RAN("CBAa");
    ck_assert_int_eq(timer('C')->firedAt, 5 * MS);
    ck_assert_int_eq(timer('A')->firedAt, 30 * MS);
}

TEST(onlyTheLastOfManyResetsCounts, BOTH_CLOCKS) {
    const long long delays[] = {DAY / MS, 3, LLONG_MAX, -5, 5000, 40};
    arm('A', 10);
    for (int i = 0; i < COUNT_OF(delays); i++)
        ASSERT_OK(aeResetTimeEvent(loop, timer('A')->id, delays[i]));
    ck_assert_int_eq(pass(), 1);
    ck_assert_int_eq(timer('A')->firedAt, 40 * MS);
    elapse(2 * DAY);
    ck_assert_int_eq(passWithoutWaiting(), 0);
}

static int nextInOrder;

static int checkRank(aeEventLoop *caller, long long id, void *data) {
    AE_NOTUSED(caller);
    AE_NOTUSED(id);
    REQUIRE(*(int *)data == nextInOrder++);
    return AE_NOMORE;
}

/* A loop may put moves off, and may turn a deletion and a creation into one. Neither may show. */
TEST(aLongRunOfMovesAndReplacementsKeepsItsOrder, BOTH_CLOCKS) {
    enum { TIMERS = 200 };
    long long ids[TIMERS];
    int ranks[TIMERS];
    for (int i = 0; i < TIMERS; i++)
        ids[i] = aeCreateTimeEvent(loop, 1 + i % 9, checkRank, &ranks[i], NULL);
    for (int rank = 0; rank < TIMERS; rank++) {
        int i = rank * 77 % TIMERS;
        ranks[i] = rank;
        REQUIRE(aeResetTimeEvent(loop, ids[i], 1) == AE_OK);
        if (rank % 3) {
            REQUIRE(aeResetTimeEvent(loop, ids[i], 5) == AE_OK);
        } else {
            REQUIRE(aeDeleteTimeEvent(loop, ids[i]) == AE_OK);
            REQUIRE(aeCreateTimeEvent(loop, 5, checkRank, &ranks[i], NULL) >= 0);
        }
    }
    nextInOrder = 0;
    ck_assert_int_eq(pass(), TIMERS);
    ck_assert_int_eq(elapsed(), 5 * MS);
}

TEST(anOverdueTimerCanBePostponed, BOTH_CLOCKS) {
    arm('A', 10);
    for (int i = 0; i < 50; i++) {
        elapse(11 * MS);
        ASSERT_OK(aeResetTimeEvent(loop, timer('A')->id, 10));
        ck_assert_int_eq(passWithoutWaiting(), 0);
    }
    pass();
    ck_assert_int_eq(timer('A')->firedAt, 560 * MS);
}

static void resetSelfToFiveMs(Timer *self) {
    ASSERT_OK(aeResetTimeEvent(loop, self->id, 5));
}

TEST(aResetInTheCallbackWinsOverTheReturnedDelay, BOTH_CLOCKS) {
    const int returns[] = {0, 1, 100, -2};
    arm('A', 0)->whenFired = resetSelfToFiveMs;
    for (int i = 0; i < COUNT_OF(returns); i++) {
        timer('A')->returns = returns[i];
        ck_assert_int_eq(pass(), 1);
        ck_assert_int_eq(timer('A')->firedAt, i * (5 * MS));
    }
    /* The reset is not remembered for the next return. */
    timer('A')->whenFired = NULL;
    timer('A')->returns = 100;
    pass();
    ck_assert_int_eq(deadlineOf(timer('A')), 120 * MS);
}

TEST(noMoreWinsOverAResetInTheCallback, BOTH_CLOCKS) {
    armWithFinalizer('A', 0)->whenFired = resetSelfToFiveMs;
    pass();
    elapse(SECOND);
    passWithoutWaiting();
    ASSERT_RAN("Aa");
}

static void resetSelfThenArmB(Timer *self) {
    resetSelfToFiveMs(self);
    arm('B', 5);
}

TEST(aResetInTheCallbackTakesItsPlaceInATieAtOnce, BOTH_CLOCKS) {
    arm('A', 0)->whenFired = resetSelfThenArmB;
    timer('A')->returns = 0;
    pass();
    timer('A')->whenFired = NULL;
    pass();
    ASSERT_RAN("AAB");
}

static void inspectOwnDeadline(Timer *self) {
    ck_assert_int_eq(deadlineOf(self), 3 * MS);
    resetSelfToFiveMs(self);
    ck_assert_int_eq(deadlineOf(self), 15 * MS);
}

TEST(aCallbackSeesTheDeadlineThatFiredUntilItResets, BOTH_CLOCKS) {
    arm('A', 3)->whenFired = inspectOwnDeadline;
    elapse(10 * MS);
    ck_assert_int_eq(pass(), 1);
}

static void tickFromTheLastDeadline(Timer *self) {
    elapse(3 * MS);
    ASSERT_OK(aeResetTimeEventAt(loop, self->id, origin + deadlineOf(self) + 10 * MS));
}

TEST(deadlineAndResetMakeAPeriodThatDoesNotDrift, BOTH_CLOCKS) {
    arm('A', 10)->whenFired = tickFromTheLastDeadline;
    timer('A')->returns = 0;
    for (int i = 0; i < 100; i++)
        pass();
    ck_assert_int_eq(timer('A')->firedAt, SECOND);
}
