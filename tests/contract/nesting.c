/* Passes that callbacks, hooks and finalizers start. */
#include "machine.h"
#include "probes.h"

enum { ALL_WITHOUT_WAITING = AE_ALL_EVENTS | AE_DONT_WAIT };

static int nestedCount;

static void nest(Timer *self) {
    AE_NOTUSED(self);
    nestedCount = nestedPass(AE_ALL_EVENTS);
}

static void nestWithoutWaiting(Timer *self) {
    AE_NOTUSED(self);
    nestedCount = nestedPass(ALL_WITHOUT_WAITING);
}

TEST(aNestedPhaseFinishesTheOuterOneWithoutSleeping, BOTH_CLOCKS) {
    arm('A', 0)->whenFired = nest;
    arm('B', 0);
    arm('C', 0);
    arm('D', 5);
    ck_assert_int_eq(pass(), 1);
    ck_assert_int_eq(nestedCount, 2);
    ASSERT_RAN("A(BC)");
    ck_assert_int_eq(elapsed(), 0);
}

static void armAnOverdueTimerThenNest(Timer *self) {
    armAt('C', 0);
    elapse(5 * MS);
    nest(self);
}

TEST(aNestedPhaseCollectsItsOwnAfterTheOuterOnes, BOTH_CLOCKS) {
    arm('A', 1)->whenFired = armAnOverdueTimerThenNest;
    arm('B', 1);
    arm('D', 6);
    pass();
    ASSERT_RAN("A(BCD)");
}

static void armDueC(Timer *self) {
    AE_NOTUSED(self);
    armAt('C', 0);
}

TEST(aTimerArmedDuringANestedPhaseWaitsForALaterOne, BOTH_CLOCKS) {
    arm('A', 1)->whenFired = nest;
    arm('B', 1)->whenFired = armDueC;
    arm('D', 1)->returns = 0;
    pass();
    ASSERT_RAN("A(BD)");
    pass();
    ASSERT_RAN("CD");
}

TEST(aTimerThatTheOuterPhaseRearmedRunsInTheNestedOne, BOTH_CLOCKS) {
    arm('A', 0)->returns = 0;
    arm('B', 0)->whenFired = nest;
    pass();
    ASSERT_RAN("AB(A)");
}

TEST(nestedPhasesNestFurther, BOTH_CLOCKS) {
    for (int i = 0; i < 4; i++)
        armWithFinalizer((char)('A' + i), 0)->whenFired = nestWithoutWaiting;
    ck_assert_int_eq(pass(), 1);
    ASSERT_RAN("A(B(C(D()d)c)b)a");
}

static void nestForFilesAlone(Timer *self) {
    AE_NOTUSED(self);
    nestedPass(AE_FILE_EVENTS);
}

TEST(aNestedPassWithoutTimeEventsLeavesThePhaseAlone, BOTH_CLOCKS) {
    feed(watch(openSocket(&first), AE_READABLE));
    armWithFinalizer('A', 0);
    arm('B', 0)->whenFired = nestForFilesAlone;
    arm('C', 0);
    pass();
    ASSERT_RAN("rAB(r)Ca");
}

static void resetSelfThenNest(Timer *self) {
    ASSERT_OK(aeResetTimeEvent(loop, self->id, 0));
    self->whenFired = NULL;
    nest(self);
}

TEST(aRunningTimerCountsForNeitherTheSleepNorTheOrder, BOTH_CLOCKS) {
    arm('A', 0)->whenFired = resetSelfThenNest;
    timer('A')->returns = 100;
    arm('B', 5);
    pass();
    ASSERT_RAN("A(B)");
    ck_assert_int_eq(elapsed(), 5 * MS);
    pass();
    ASSERT_RAN("A");
    ck_assert_int_eq(elapsed(), 5 * MS);
}

TEST(withOnlyARunningTimerANestedPassHasNoDeadline, BOTH_CLOCKS) {
    writeAfter(HOUR, watch(openSocket(&first), AE_READABLE)->peer);
    arm('A', 0)->whenFired = resetSelfThenNest;
    pass();
    ASSERT_RAN("A(r)");
    ck_assert_int_lt(machine.lastTimeout, 0);
}

static void cancelSelfThenNest(Timer *self) {
    cancel(self);
    nest(self);
}

TEST(aRunningTimersFinalizerWaitsAndDoesNotPreventTheSleep, BOTH_CLOCKS) {
    armWithFinalizer('A', 0)->whenFired = cancelSelfThenNest;
    timer('A')->returns = 1;
    armWithFinalizer('B', 5);
    pass();
    ASSERT_RAN("A(Bb)a");
    ck_assert_int_eq(elapsed(), 5 * MS);
    deleteLoop();
    ASSERT_RAN("");
}

static void cancelA(Timer *self) {
    AE_NOTUSED(self);
    cancel(timer('A'));
}

TEST(aNestedCallbackCanDeleteTheOuterTimer, BOTH_CLOCKS) {
    armWithFinalizer('A', 0)->whenFired = nest;
    timer('A')->returns = 0;
    arm('B', 0)->whenFired = cancelA;
    pass();
    passWithoutWaiting();
    ASSERT_RAN("A(B)a");
}

static void resetAToSevenMs(Timer *self) {
    AE_NOTUSED(self);
    ASSERT_OK(aeResetTimeEvent(loop, timer('A')->id, 7));
}

TEST(aNestedCallbackCanResetTheOuterTimer, BOTH_CLOCKS) {
    arm('A', 0)->whenFired = nest;
    timer('A')->returns = 1;
    arm('B', 0)->whenFired = resetAToSevenMs;
    pass();
    ck_assert_int_eq(deadlineOf(timer('A')), 7 * MS);
}

TEST(aNestedPhaseRunsTheFinalizersThatWait, BOTH_CLOCKS) {
    armWithFinalizer('A', 0);
    armWithFinalizer('B', 0)->whenFired = nest;
    arm('C', 5);
    pass();
    ASSERT_RAN("AB(a)b");
    ck_assert_int_eq(elapsed(), 0);
}

TEST(aFinalizerCanNest, BOTH_CLOCKS) {
    armWithFinalizer('A', 0)->whenFinalized = nest;
    armWithFinalizer('B', 0)->whenFinalized = nest;
    armWithFinalizer('C', 5);
    pass();
    ASSERT_RAN("ABa(b(Cc))");
}

static void nestInAHook(void) {
    nestedPass(ALL_WITHOUT_WAITING);
}

TEST(theBeforeSleepHookCanNest, BOTH_CLOCKS) {
    setHooks(nestInAHook, NULL);
    arm('A', 0);
    arm('B', 5);
    ck_assert_int_eq(passWithFirstHook(), 1);
    ASSERT_RAN("<(A)B");
}

TEST(theAfterSleepHookCanNest, BOTH_CLOCKS) {
    setHooks(NULL, nestInAHook);
    makeBothReadable(drain);
    arm('A', 0);
    ck_assert_int_eq(aeProcessEvents(loop, AE_ALL_EVENTS | BOTH_HOOKS), 0);
    ASSERT_RAN("<>(rrA)");
}

static int flagsToNestWith;

static void nestOnce(Socket *self) {
    first.whenRead = second.whenRead = NULL;
    drain(self);
    nestedPass(flagsToNestWith);
}

TEST(aNestedPassThatHandledFilesDropsTheOuterList, VIRTUAL) {
    makeBothReadable(nestOnce);
    flagsToNestWith = AE_FILE_EVENTS;
    ck_assert_int_eq(pass(), 1);
    ASSERT_RAN("r(r)");
    /* Readiness is level-triggered, so nothing is lost. */
    ck_assert_int_eq(pass(), 1);
}

TEST(theDescriptorThatNestedStillGetsItsSecondCall, VIRTUAL) {
    feed(watch(openSocket(&first), AE_READABLE | AE_WRITABLE))->whenRead = nestOnce;
    flagsToNestWith = AE_FILE_EVENTS;
    pass();
    ASSERT_RAN("r(w)w");
    ck_assert_int_eq(first.lastMask, AE_READABLE | AE_WRITABLE);
}

TEST(aNestedPassForTimersKeepsTheOuterList, VIRTUAL) {
    makeBothReadable(nestOnce);
    flagsToNestWith = AE_TIME_EVENTS;
    arm('A', 0);
    ck_assert_int_eq(pass(), 2);
    ASSERT_RAN("r(A)r");
    ck_assert_int_eq(first.calls, 1);
    ck_assert_int_eq(pass(), 1);
}

static void drainBothThenNest(Socket *self) {
    drain(otherSocket(self));
    nestOnce(self);
}

TEST(aNestedPassThatFoundNothingReadyKeepsTheOuterList, VIRTUAL) {
    makeBothReadable(drainBothThenNest);
    flagsToNestWith = ALL_WITHOUT_WAITING;
    ck_assert_int_eq(pass(), 2);
    ASSERT_RAN("r()r");
    ck_assert_int_eq(first.calls, 1);
}

static void nestIntoAFailedPoll(Socket *self) {
    machine.pollError = ENOMEM;
    nestOnce(self);
}

TEST(aNestedPassThatFailedKeepsTheOuterList, VIRTUAL) {
    makeBothReadable(nestIntoAFailedPoll);
    flagsToNestWith = AE_ALL_EVENTS;
    ck_assert_int_eq(pass(), 2);
    ASSERT_RAN("r()r");
}

static void stop(Timer *self) {
    AE_NOTUSED(self);
    aeStop(loop);
}

static void runMain(Timer *self) {
    AE_NOTUSED(self);
    note('(');
    aeMain(loop);
    note(')');
}

TEST(aCallbackCanRunMain, BOTH_CLOCKS) {
    arm('A', 0)->whenFired = runMain;
    arm('B', 1);
    arm('C', 2)->whenFired = stop;
    arm('D', 3);
    aeMain(loop);
    ASSERT_RAN("A(BC)");
}
