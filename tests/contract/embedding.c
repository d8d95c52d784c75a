/* Running inside another loop, and beside other processes. */
#include "probes.h"

#include <fcntl.h>

TEST(withNoTimerWorkTheOuterLoopMaySleepForEver, BOTH_CLOCKS) {
    ck_assert_int_eq(aeGetSleepDeadline(loop), LLONG_MAX);
    cancel(arm('A', 5));
    ck_assert_int_eq(aeGetSleepDeadline(loop), LLONG_MAX);
}

TEST(aWaitingFinalizerOrADueTimerForbidsTheOuterSleep, BOTH_CLOCKS) {
    cancel(armWithFinalizer('A', 5));
    ck_assert_int_le(aeGetSleepDeadline(loop), aeNow(loop));
    passWithoutWaiting();
    arm('B', 0);
    ck_assert_int_le(aeGetSleepDeadline(loop), aeNow(loop));
}

/* A time of 0 would disarm a timerfd. */
TEST(theSleepDeadlineIsNeverBeforeNow, BOTH_CLOCKS) {
    elapse(SECOND);
    passWithoutWaiting();
    armAt('A', 0);
    ck_assert_int_eq(aeGetSleepDeadline(loop), aeNow(loop));
}

static void askForTheSleepDeadline(Timer *self) {
    if (self->name == 'A')
        ck_assert_int_le(aeGetSleepDeadline(loop), aeNow(loop));
    else
        ck_assert_int_eq(aeGetSleepDeadline(loop), LLONG_MAX);
}

TEST(theRestOfAPhaseIsTimerWorkButTheRunningTimerIsNot, BOTH_CLOCKS) {
    arm('A', 1)->whenFired = askForTheSleepDeadline;
    arm('B', 1)->whenFired = askForTheSleepDeadline;
    ck_assert_int_eq(pass(), 2);
}

TEST(anOuterLoopThatSleepsAsToldIsPunctualAndDoesNotSpin, BOTH_CLOCKS) {
    const long long deadlines[] = {777, 3 * MS + 1, 5 * SECOND, 5 * SECOND + 1, 40 * DAY + 1};
    for (int i = 0; i < COUNT_OF(deadlines); i++)
        armAt((char)('A' + i), origin + deadlines[i]);
    ASSERT_OK(aeResetTimeEventAt(loop, arm('F', 1)->id, origin + HOUR));
    int wakeUps = 0;
    for (long long until; (until = aeGetSleepDeadline(loop)) != LLONG_MAX; passWithoutWaiting()) {
        ck_assert_int_lt(++wakeUps, 60);
        if (until - origin > elapsed()) elapse(until - origin - elapsed());
    }
    ASSERT_RAN("ABCDFE");
    for (int i = 0; i < COUNT_OF(deadlines); i++)
        ck_assert_int_eq(timer((char)('A' + i))->firedAt, deadlines[i]);
}

static bool outerLoopWouldWake(void) {
    int fd = aeGetPollerFd(loop);
    ck_assert_int_ge(fd, 0);
    aeGetSleepDeadline(loop);
    return aeWait(fd, AE_READABLE, 0) == AE_READABLE;
}

TEST(thePollersDescriptorIsReadableWhileARegisteredOneIsReady, VIRTUAL) {
    if (pollerIs("select")) {
        ASSERT_FAILS(aeGetPollerFd(loop), ENOTSUP);
        return;
    }
    watch(openSocket(&first), AE_READABLE)->whenRead = drain;
    for (int round = 0; round < 3; round++) {
        ck_assert(!outerLoopWouldWake());
        feed(&first);
        ck_assert(outerLoopWouldWake());
        ck_assert_int_eq(passWithoutWaiting(), 1);
    }
    watch(&first, AE_WRITABLE);
    ck_assert(outerLoopWouldWake());
    aeDeleteFileEvent(loop, first.fd, AE_WRITABLE);
    ck_assert(!outerLoopWouldWake());
}

/* The descriptors that exec would leave open. */
static int countInheritable(void) {
    int count = 0;
    for (int fd = 0; fd < SET_SIZE; fd++)
        count += fcntl(fd, F_GETFD) == 0;
    return count;
}

TEST(aChildInheritsNoneOfTheLoopsDescriptors, VIRTUAL) {
    deleteLoop();
    int open = countOpenDescriptors();
    int inheritable = countInheritable();
    aeLoopOptions options = caseOptions();
    replaceLoop(SET_SIZE, &options);
    aeWaker *waker = aeCreateWaker(loop, NULL, NULL);
    ck_assert_int_gt(countOpenDescriptors(), open);
    ck_assert_int_eq(countInheritable(), inheritable);
    aeDeleteWaker(waker);
}

static void armDueTimersAndAsk(Timer *self) {
    Timer *cancelled = armAt('C', aeNow(loop));
    armAt('B', aeNow(loop));
    cancel(cancelled);
    ASSERT_OK(aeResetTimeEventAt(loop, self->id, aeNow(loop)));
    ck_assert_int_eq(aeGetSleepDeadline(loop), aeNow(loop));
}

TEST(askingInACallbackAddsNothingToItsPhase, BOTH_CLOCKS) {
    arm('A', 1)->whenFired = armDueTimersAndAsk;
    timer('A')->returns = 0;
    ck_assert_int_eq(pass(), 1);
    cancel(timer('A'));
    ck_assert_int_eq(pass(), 1);
    ASSERT_RAN("AB");
}
