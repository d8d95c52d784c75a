/* When finalizers run, and the end of a loop. */
#include "machine.h"
#include "probes.h"

#include <stdio.h>
#include <string.h>

TEST(aFinalizerRunsOnceInTheNextTimerPhase, BOTH_CLOCKS) {
    cancel(armWithFinalizer('A', 5));
    ck_assert_int_eq(aeProcessEvents(loop, AE_FILE_EVENTS), 0);
    ASSERT_RAN("");
    ck_assert_int_eq(passWithoutWaiting(), 0);
    ASSERT_RAN("a");
    elapse(SECOND);
    passWithoutWaiting();
    deleteLoop();
    ASSERT_RAN("");
}

TEST(aWaitingFinalizerPreventsTheSleep, BOTH_CLOCKS) {
    watch(openSocket(&first), AE_READABLE);
    cancel(armWithFinalizer('A', 5));
    ck_assert_int_eq(pass(), 0);
    arm('B', 100);
    cancel(armWithFinalizer('C', 5));
    ck_assert_int_eq(pass(), 0);
    ASSERT_RAN("ac");
    ck_assert_int_eq(machine.sleeps, 0);
    ck_assert_int_eq(elapsed(), 0);
}

static void cancelE(Timer *self) {
    AE_NOTUSED(self);
    cancel(timer('E'));
}

TEST(finalizersEndThePhaseInTheOrderThatTheTimersEnded, BOTH_CLOCKS) {
    armWithFinalizer('E', 50);
    armWithFinalizer('D', 50);
    armWithFinalizer('A', 0);
    armWithFinalizer('B', 0)->whenFired = cancelE;
    armWithFinalizer('C', 0);
    cancel(armWithFinalizer('F', 50));
    cancel(timer('D'));
    ck_assert_int_eq(pass(), 3);
    ASSERT_RAN("ABCfdaebc");
}

static void cancelSelfThenE(Timer *self) {
    cancel(self);
    cancelE(self);
}

TEST(aTimerThatDeletesItselfJoinsTheOrderWhenItReturns, BOTH_CLOCKS) {
    armWithFinalizer('E', 50);
    armWithFinalizer('A', 0)->whenFired = cancelSelfThenE;
    pass();
    ASSERT_RAN("Aea");
}

static void cancelAInAHandler(Socket *self) {
    AE_NOTUSED(self);
    cancel(timer('A'));
}

TEST(aTimerDeletedByAHandlerIsFinalizedInThatPass, BOTH_CLOCKS) {
    armWithFinalizer('A', 0);
    feed(watch(openSocket(&first), AE_READABLE))->whenRead = cancelAInAHandler;
    ck_assert_int_eq(pass(), 1);
    ASSERT_RAN("ra");
}

TEST(aFinalizerBroughtAboutByAnotherWaitsForTheNextPhase, BOTH_CLOCKS) {
    armWithFinalizer('E', 50);
    armWithFinalizer('A', 0)->whenFinalized = cancelE;
    armWithFinalizer('B', 0);
    pass();
    ASSERT_RAN("ABab");
    ck_assert_int_eq(pass(), 0);
    ASSERT_RAN("e");
    ck_assert_int_eq(elapsed(), 0);
}

static void armB(Timer *self) {
    AE_NOTUSED(self);
    arm('B', 0);
}

TEST(aTimerArmedByAFinalizerWaitsForTheNextPhase, BOTH_CLOCKS) {
    armWithFinalizer('A', 0)->whenFinalized = armB;
    pass();
    ASSERT_RAN("Aa");
    pass();
    ASSERT_RAN("B");
}

TEST(deletingTheLoopRunsEachRemainingFinalizerOnce, BOTH_CLOCKS) {
    armWithFinalizer('A', 0);
    arm('B', 0);
    cancel(armWithFinalizer('C', 5));
    deleteLoop();
    ASSERT_RAN("ca");
}

/* The order is the library's to choose, but a program must not see the strategy in it. */
static const char *finalizeLiveTimers(const char *strategy) {
    const long long delays[] = {50, 3, LLONG_MAX, 3, 0, 70000};
    aeLoopOptions options = caseOptions();
    options.timer = strategy;
    replaceLoop(SET_SIZE, &options);
    for (int i = 0; i < COUNT_OF(delays); i++)
        armWithFinalizer((char)('A' + i), delays[i]);
    deleteLoop();
    return takeJournal();
}

TEST(everyStrategyFinalizesLiveTimersInTheSameOrder, VIRTUAL) {
    char expected[7];
    ck_assert_int_eq(snprintf(expected, sizeof expected, "%s", finalizeLiveTimers("list")), 6);
    const char *order = finalizeLiveTimers(caseOptions().timer);
    ck_assert_str_eq(order, expected);
}

static void useTheDyingLoop(Timer *self) {
    ASSERT_FAILS(aeDeleteTimeEvent(loop, timer(self->name == 'A' ? 'B' : 'A')->id), ENOENT);
    ASSERT_FAILS(aeResetTimeEvent(loop, timer('C')->id, 0), ENOENT);
    ASSERT_FAILS(aeCreateTimeEvent(loop, 0, countAndEnd, NULL, NULL), ECANCELED);
    ASSERT_FAILS(aeCreateTimeEventAt(loop, 0, countAndEnd, NULL, NULL), ECANCELED);
    ck_assert_int_eq(aeGetCounter(loop, AE_COUNTER_LIVE_TIMERS), 0);

    Socket *socket = self->name == 'A' ? &first : &second;
    ck_assert_int_eq(aeGetFileEvents(loop, socket->fd), AE_READABLE);
    ck_assert_int_ge(aeProcessEvents(loop, AE_FILE_EVENTS), 1);
    aeDeleteFileEvent(loop, socket->fd, AE_READABLE);
    ck_assert_int_eq(aeGetFileEvents(loop, socket->fd), AE_NONE);
}

TEST(finalizersFindTheDyingLoopUsableAndEveryTimerEnded, BOTH_CLOCKS) {
    makeBothReadable(NULL);
    armWithFinalizer('A', 0)->whenFinalized = useTheDyingLoop;
    armWithFinalizer('B', 5)->whenFinalized = useTheDyingLoop;
    arm('C', 0);
    deleteLoop();
    const char *ran = takeJournal();
    ck_assert_msg(strcmp(ran, "arrbr") == 0 || strcmp(ran, "brrar") == 0, "ran %s", ran);
}

static void nestWithoutWaiting(Timer *self) {
    AE_NOTUSED(self);
    ck_assert_int_eq(nestedPass(AE_ALL_EVENTS | AE_DONT_WAIT), 0);
}

TEST(aNestedPassInADyingLoopFiresNothing, BOTH_CLOCKS) {
    cancel(armWithFinalizer('A', 0));
    timer('A')->whenFinalized = nestWithoutWaiting;
    armWithFinalizer('B', 0);
    deleteLoop();
    ASSERT_RAN("a(b)");
}
