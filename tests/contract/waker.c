/* The waker on one thread, and a storm of signals. threads.c has the rest. */
#include "machine.h"
#include "probes.h"

#include <signal.h>

static aeWaker *waker;
static int wakeUps;
static volatile sig_atomic_t signalsSeen;

static void countWakeUp(aeEventLoop *caller, void *data) {
    REQUIRE(caller == loop && data == &wakeUps);
    wakeUps++;
}

static void makeWaker(aeWakeProc *proc) {
    wakeUps = signalsSeen = 0;
    waker = aeCreateWaker(loop, proc, &wakeUps);
    ck_assert_ptr_nonnull(waker);
}

TEST(wakeUpsMergeAndNeverBlock, VIRTUAL) {
    makeWaker(countWakeUp);
    ck_assert_int_eq(passWithoutWaiting(), 0);
    for (int round = 1; round <= 2; round++) {
        /* The second round is more than a pipe holds. */
        for (int i = 0; i < (round == 1 ? 1 : 70000); i++)
            aeWake(waker);
        ck_assert_int_eq(wakeUps, round - 1);
        ck_assert_int_eq(pass(), 1);
        ck_assert_int_eq(passWithoutWaiting(), 0);
        ck_assert_int_eq(wakeUps, round);
    }
    aeDeleteWaker(waker);
}

TEST(aStopSentBeforeMainStartsIsNotLost, BOTH_CLOCKS) {
    makeWaker(NULL);
    arm('A', 1000);
    for (int round = 0; round < 2; round++) {
        aeWake(waker);
        aeMain(loop);
    }
    ASSERT_RAN("");
    aeDeleteWaker(waker);
}

static void wakeAgain(aeEventLoop *caller, void *data) {
    countWakeUp(caller, data);
    if (wakeUps < 3) aeWake(waker);
}

TEST(aWakeUpSentDuringTheCallbackRunsItAgain, VIRTUAL) {
    makeWaker(wakeAgain);
    aeWake(waker);
    for (int i = 1; i <= 3; i++) {
        pass();
        ck_assert_int_eq(wakeUps, i);
    }
    ck_assert_int_eq(passWithoutWaiting(), 0);
    aeDeleteWaker(waker);
}

static void deleteOwnWaker(aeEventLoop *caller, void *data) {
    countWakeUp(caller, data);
    aeWake(waker);
    aeDeleteWaker(waker);
}

TEST(aWakerCanDeleteItselfAndLeavesNothing, VIRTUAL) {
    int descriptors = countOpenDescriptors();
    makeWaker(deleteOwnWaker);
    aeWake(waker);
    pass();
    ck_assert_int_eq(aeProcessEvents(loop, AE_FILE_EVENTS), 0);
    ck_assert_int_eq(wakeUps, 1);
    ck_assert_int_eq(countOpenDescriptors(), descriptors);
}

TEST(wakersAreIndependent, VIRTUAL) {
    aeWaker *idle = aeCreateWaker(loop, deleteOwnWaker, NULL);
    makeWaker(countWakeUp);
    aeWake(waker);
    ck_assert_int_eq(pass(), 1);
    ck_assert_int_eq(wakeUps, 1);
    aeDeleteWaker(idle);
    aeDeleteWaker(waker);
}

TEST(aWakerNeedsRoomInTheSet, VIRTUAL) {
    ASSERT_OK(aeResizeSetSize(loop, 3));
    int descriptors = countOpenDescriptors();
    long long bytes = aeGetCounter(loop, AE_COUNTER_BYTES);
    ASSERT_GIVES_ERROR(aeCreateWaker(loop, NULL, NULL), NULL, ERANGE);
    ck_assert_int_eq(countOpenDescriptors(), descriptors);
    ck_assert_int_eq(aeGetCounter(loop, AE_COUNTER_BYTES), bytes);
}

static void wakeFromASignal(int number) {
    AE_NOTUSED(number);
    signalsSeen++;
    aeWake(waker); /* NOLINT(bugprone-signal-handler, cert-sig30-c): that is its promise. */
}

TEST(aSignalHandlerCanStopASleepingLoop, REAL | NO_VALGRIND) {
    makeWaker(NULL);
    startSignals(2 * MS, wakeFromASignal);
    aeMain(loop);
    stopSignals();
    ck_assert_int_gt(signalsSeen, 0);
    aeDeleteWaker(waker);
}

enum { STORM_TIMERS = 200 };

static int fireInTheStorm(aeEventLoop *caller, long long id, void *data) {
    long long deadline;
    REQUIRE(aeGetTimeEventDeadline(caller, id, &deadline) == AE_OK && monotonicNow() >= deadline);
    return countAndEnd(caller, id, data);
}

static void weatherAStorm(void (*handler)(int number)) {
    int fired[STORM_TIMERS] = {0};
    for (int i = 0; i < STORM_TIMERS; i++)
        REQUIRE(aeCreateTimeEvent(loop, i * 7 % 40, fireInTheStorm, &fired[i], NULL) >= 0);
    /* Far more often than the shortest sleep, so a loop that began it again would never wake. */
    startSignals(200 * US, handler);
    while (aeGetCounter(loop, AE_COUNTER_LIVE_TIMERS) > 0)
        REQUIRE(pass() >= 0);
    stopSignals();
    for (int i = 0; i < STORM_TIMERS; i++)
        REQUIRE(fired[i] == 1);
}

TEST(aStormOfSignalsLosesNoTimerAndMakesNoneEarly, REAL | NO_VALGRIND) {
    weatherAStorm(ignoreSignal);
    ck_assert_int_eq(aeGetCounter(loop, AE_COUNTER_FIRED), STORM_TIMERS);
}

static void recordSignalsSeen(aeEventLoop *caller, void *data) {
    AE_NOTUSED(caller);
    *(int *)data = signalsSeen;
}

TEST(theLastWakeUpOfAStormIsDelivered, REAL | NO_VALGRIND) {
    makeWaker(recordSignalsSeen);
    weatherAStorm(wakeFromASignal);
    passWithoutWaiting();
    ck_assert_int_eq(wakeUps, signalsSeen);
    aeDeleteWaker(waker);
}
