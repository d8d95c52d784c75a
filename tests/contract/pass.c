/* The eight steps of a pass, and aeMain. */
#include "machine.h"
#include "probes.h"

/* Something for every step to do. */
static void prepareEveryStep(void) {
    setHooks(NULL, NULL);
    feed(watch(openSocket(&first), AE_READABLE));
    armWithFinalizer('A', 0);
}

TEST(aPassWithNoKindOfEventDoesNothing, BOTH_CLOCKS) {
    prepareEveryStep();
    ck_assert_int_eq(aeProcessEvents(loop, 0), 0);
    ck_assert_int_eq(aeProcessEvents(loop, BOTH_HOOKS | AE_DONT_WAIT), 0);
    ck_assert_int_eq(machine.polls, 0);
    ASSERT_RAN("");
}

TEST(theStepsRunInOrder, BOTH_CLOCKS) {
    prepareEveryStep();
    ck_assert_int_eq(aeProcessEvents(loop, AE_ALL_EVENTS | BOTH_HOOKS), 2);
    ASSERT_RAN("<>rAa");
}

TEST(eachStepNeedsItsFlag, BOTH_CLOCKS) {
    prepareEveryStep();
    ck_assert_int_eq(aeProcessEvents(loop, AE_FILE_EVENTS), 1);
    ASSERT_RAN("r");
    aeProcessEvents(loop, AE_FILE_EVENTS | AE_CALL_BEFORE_SLEEP);
    ASSERT_RAN("<r");
    aeProcessEvents(loop, AE_FILE_EVENTS | AE_CALL_AFTER_SLEEP);
    ASSERT_RAN(">r");
    ck_assert_int_eq(aeProcessEvents(loop, AE_TIME_EVENTS), 1);
    ASSERT_RAN("Aa");
    ck_assert_int_eq(pass(), 1);
    ASSERT_RAN("r");
}

TEST(aHookCanBeRemoved, VIRTUAL) {
    prepareEveryStep();
    aeSetBeforeSleepProc(loop, NULL);
    aeProcessEvents(loop, AE_FILE_EVENTS | BOTH_HOOKS);
    aeSetAfterSleepProc(loop, NULL);
    aeProcessEvents(loop, AE_FILE_EVENTS | BOTH_HOOKS);
    ASSERT_RAN(">rr");
}

TEST(withNoDescriptorOnlyAPassThatMaySleepPolls, BOTH_CLOCKS) {
    setHooks(NULL, NULL);
    aeDeleteFileEvent(loop, watch(openSocket(&first), AE_READABLE)->fd, AE_READABLE);
    arm('A', 0);
    arm('B', 5);
    ck_assert_int_eq(aeProcessEvents(loop, AE_FILE_EVENTS | BOTH_HOOKS), 0);
    ck_assert_int_eq(aeProcessEvents(loop, AE_ALL_EVENTS | AE_DONT_WAIT | BOTH_HOOKS), 1);
    ck_assert_int_eq(machine.polls, 0);
    ASSERT_RAN("A");
    ck_assert_int_eq(aeProcessEvents(loop, AE_TIME_EVENTS | BOTH_HOOKS), 1);
    ASSERT_RAN("<>B");
}

TEST(withADescriptorEveryPassPolls, BOTH_CLOCKS) {
    setHooks(NULL, NULL);
    watch(openSocket(&first), AE_READABLE);
    ck_assert_int_eq(aeProcessEvents(loop, AE_TIME_EVENTS | AE_DONT_WAIT | BOTH_HOOKS), 0);
    ck_assert_int_eq(machine.polls, 1);
    ASSERT_RAN("<>");
}

static void armANearerTimer(void) {
    arm('B', 3);
}

static void cancelTheNearest(void) {
    cancel(timer('A'));
}

static void watchAWriter(void) {
    watch(openSocket(&first), AE_WRITABLE);
}

static void forbidWaiting(void) {
    aeSetDontWait(loop, 1);
}

static void workForFourMs(void) {
    elapse(4 * MS);
}

static void passAfter(void (*beforeSleep)(void)) {
    arm('A', 10);
    arm('C', 20);
    setHooks(beforeSleep, NULL);
    aeProcessEvents(loop, AE_ALL_EVENTS | BOTH_HOOKS);
}

TEST(aTimerArmedBeforeTheSleepShortensIt, BOTH_CLOCKS) {
    passAfter(armANearerTimer);
    ASSERT_RAN("<>B");
    ck_assert_int_eq(elapsed(), 3 * MS);
}

TEST(aTimerDeletedBeforeTheSleepLengthensIt, BOTH_CLOCKS) {
    arm('A', 10);
    arm('C', 20);
    setHooks(cancelTheNearest, NULL);
    passWithFirstHook();
    ASSERT_RAN("<C");
    ck_assert_int_eq(elapsed(), 20 * MS);
}

TEST(betweenBothHooksTheSleepStaysAsItWasPlanned, SIMULATED) {
    passAfter(cancelTheNearest);
    ASSERT_RAN("<>");
    ck_assert_int_eq(elapsed(), 10 * MS);
}

TEST(passesBetweenBothHooksSoonReachAPostponedTimer, SIMULATED) {
    setHooks(NULL, NULL);
    ASSERT_OK(aeResetTimeEvent(loop, arm('A', 10)->id, 9000));
    int fired = aeProcessEvents(loop, AE_ALL_EVENTS | BOTH_HOOKS);
    if (!fired) fired = aeProcessEvents(loop, AE_ALL_EVENTS | BOTH_HOOKS);
    ck_assert_int_eq(fired, 1);
    ck_assert_int_eq(elapsed(), 9 * SECOND);
}

TEST(aDescriptorAddedBeforeTheSleepIsPolled, BOTH_CLOCKS) {
    passAfter(watchAWriter);
    ASSERT_RAN("<>w");
    ck_assert_int_eq(elapsed(), 0);
}

TEST(dontWaitSetBeforeTheSleepPreventsIt, BOTH_CLOCKS) {
    passAfter(forbidWaiting);
    ASSERT_RAN("<>");
    ck_assert_int_eq(elapsed(), 0);
}

TEST(timeSpentBeforeTheSleepComesOffIt, BOTH_CLOCKS) {
    passAfter(workForFourMs);
    ASSERT_RAN("<>A");
    ck_assert_int_eq(elapsed(), 10 * MS);
}

TEST(neitherKindOfDontWaitSleeps, BOTH_CLOCKS) {
    watch(openSocket(&first), AE_READABLE);
    arm('A', 10);
    ck_assert_int_eq(passWithoutWaiting(), 0);
    aeSetDontWait(loop, 2);
    ck_assert_int_eq(pass(), 0);
    ck_assert_int_eq(aeProcessEvents(loop, AE_FILE_EVENTS), 0);
    ck_assert_int_eq(machine.sleeps, 0);
    ck_assert_int_eq(elapsed(), 0);
    aeSetDontWait(loop, 0);
    ck_assert_int_eq(pass(), 1);
    ck_assert_int_eq(elapsed(), 10 * MS);
}

TEST(setDontWaitStillRunsTheHooks, BOTH_CLOCKS) {
    setHooks(NULL, NULL);
    aeSetDontWait(loop, 1);
    ck_assert_int_eq(aeProcessEvents(loop, AE_ALL_EVENTS | BOTH_HOOKS), 0);
    ASSERT_RAN("<>");
}

TEST(withNoDeadlineThePassSleepsUntilADescriptorIsReady, BOTH_CLOCKS) {
    writeAfter(400 * DAY, watch(openSocket(&first), AE_READABLE)->peer);
    ck_assert_int_eq(pass(), 1);
    ck_assert_int_lt(machine.lastTimeout, 0);
    ASSERT_RAN("r");
}

TEST(withoutTimeEventsNeitherDeadlineNorFinalizerEndsTheSleep, BOTH_CLOCKS) {
    writeAfter(HOUR, watch(openSocket(&first), AE_READABLE)->peer);
    arm('A', 1);
    cancel(armWithFinalizer('B', 1));
    ck_assert_int_eq(aeProcessEvents(loop, AE_FILE_EVENTS), 1);
    ck_assert_int_lt(machine.lastTimeout, 0);
    ASSERT_RAN("r");
}

TEST(aDescriptorCutsTheSleepShort, SIMULATED) {
    writeAfter(3 * MS, watch(openSocket(&first), AE_READABLE)->peer);
    arm('A', 10);
    ck_assert_int_eq(pass(), 1);
    ck_assert_int_eq(elapsed(), 3 * MS);
    drain(&first);
    ck_assert_int_eq(pass(), 1);
    ck_assert_int_eq(elapsed(), 10 * MS);
    ASSERT_RAN("rA");
}

TEST(aSignalEndsTheSleepAndIsNoError, SIMULATED) {
    setHooks(NULL, NULL);
    signalAfter(HOUR);
    ck_assert_int_eq(aeProcessEvents(loop, AE_ALL_EVENTS | BOTH_HOOKS), 0);
    arm('A', 10000);
    signalAfter(3 * MS);
    ck_assert_int_eq(aeProcessEvents(loop, AE_ALL_EVENTS | BOTH_HOOKS), 0);
    ck_assert_int_eq(elapsed(), HOUR + 3 * MS);
    ASSERT_RAN("<><>");
}

TEST(dueTimersRunAfterAnInterruptedPoll, BOTH_CLOCKS) {
    watch(openSocket(&first), AE_READABLE);
    arm('A', 0);
    machine.pollError = EINTR;
    ck_assert_int_eq(pass(), 1);
    ASSERT_RAN("A");
}

TEST(aRealSignalEndsARealSleep, REAL | NO_VALGRIND) {
    arm('A', HOUR / MS);
    startSignals(2 * MS, ignoreSignal);
    ck_assert_int_eq(pass(), 0);
    cancel(timer('A'));
    ck_assert_int_eq(pass(), 0);
    stopSignals();
}

static void armADueTimer(Socket *self) {
    AE_NOTUSED(self);
    arm('B', 0);
}

TEST(theTimerPhaseSeesWhatTheHandlersDid, BOTH_CLOCKS) {
    feed(watch(openSocket(&first), AE_READABLE))->whenRead = armADueTimer;
    arm('A', 4);
    setHooks(NULL, workForFourMs);
    ck_assert_int_eq(aeProcessEvents(loop, AE_ALL_EVENTS | AE_CALL_AFTER_SLEEP), 3);
    ASSERT_RAN(">rAB");
}

TEST(theCountIsDescriptorsPlusTimerCallbacks, BOTH_CLOCKS) {
    makeBothReadable(NULL);
    watch(&first, AE_WRITABLE);
    arm('A', 0);
    armWithFinalizer('B', 0);
    arm('C', 0)->returns = 0;
    cancel(armWithFinalizer('D', 0));
    ck_assert_int_eq(pass(), 5);
}

static void stopInAHandler(Socket *self) {
    drain(self);
    aeStop(loop);
}

static void stopInATimer(Timer *self) {
    AE_NOTUSED(self);
    aeStop(loop);
}

TEST(mainRunsWholePassesUntilStopped, BOTH_CLOCKS) {
    setHooks(NULL, NULL);
    arm('A', 1);
    arm('B', 2)->whenFired = stopInATimer;
    armWithFinalizer('C', 2);
    arm('D', 3);
    aeMain(loop);
    ASSERT_RAN("<>A<>BCc");
}

TEST(stoppingInAHandlerLetsThePassFinish, BOTH_CLOCKS) {
    makeBothReadable(stopInAHandler);
    arm('A', 0);
    aeMain(loop);
    ASSERT_RAN("rrA");
}

TEST(mainClearsTheStopFlag, BOTH_CLOCKS) {
    for (int round = 0; round < 2; round++) {
        aeStop(loop);
        arm('A', 1);
        arm('B', 2)->whenFired = stopInATimer;
        aeMain(loop);
        ASSERT_RAN("AB");
    }
}

TEST(mainCarriesOnAfterASignal, SIMULATED) {
    arm('A', 10)->whenFired = stopInATimer;
    signalAfter(2 * MS);
    aeMain(loop);
    ASSERT_RAN("A");
}

TEST(aFailedPollFailsThePassAndLosesNothing, BOTH_CLOCKS) {
    prepareEveryStep();
    machine.pollError = EBADF;
    ASSERT_FAILS(pass(), EBADF);
    ASSERT_RAN("");
    ck_assert_int_eq(pass(), 2);
    ASSERT_RAN("rAa");
}

static void spoilErrno(void) {
    errno = EDOM;
}

TEST(aFailedPollEndsMainWithItsErrno, BOTH_CLOCKS) {
    setHooks(spoilErrno, spoilErrno);
    arm('A', 10);
    machine.pollError = ENOMEM;
    aeMain(loop);
    int error = errno;
    ck_assert_int_eq(error, ENOMEM);
    ck_assert_int_eq(machine.polls, 1);
    ck_assert_int_eq(elapsed(), 0);
}
