/* The timer that stands in the kernel: a program can tell it only by its descriptor. */
#include "injection.h"
#include "machine.h"
#include "probes.h"
#include "timerfd_double.h"

#include <fcntl.h>
#include <stdint.h>
#include <sys/eventfd.h>
#include <unistd.h>

/* Enough passes for a loop to set the timer, and enough to show a pattern. */
enum { WARM_UP = 100, LONG_RUN = 2000 };

static int settings(void) {
    return callCount(CALL_SET_ALARM);
}

static void useOptions(int setsize, long long granularity) {
    aeLoopOptions options = caseOptions();
    options.sleepGranularity = granularity;
    options.kernelTimer = 1;
    replaceLoop(setsize, &options);
}

static void askForIt(void) {
    useOptions(SET_SIZE, 0);
}

static void beBusy(int passes) {
    feed(&first);
    for (int i = 0; i < passes; i++) {
        REQUIRE(pass() == 1);
        takeJournal();
    }
    drain(&first);
}

static void warmUp(int passes) {
    watch(openSocket(&first), AE_READABLE);
    arm('H', HOUR / MS);
    beBusy(passes);
}

/* Leaves the kernel's timer set for 'A'. */
static void standFor(long long milliseconds) {
    warmUp(LONG_RUN);
    int before = settings();
    arm('A', milliseconds);
    beBusy(WARM_UP);
    ck_assert_int_eq(settings(), before + 1);
}

static void assertFiresOnTime(char name) {
    long long deadline = deadlineOf(timer(name));
    /* However late this process runs, the kernel's timer comes before the signal, unless it is
     * lost. */
    if (!machine.simulated) startSignals(300 * MS, ignoreSignal);
    ck_assert_int_eq(pass(), 1);
    if (!machine.simulated) stopSignals();
    ck_assert_int_eq(machine.interruptedPolls, 0);
    ck_assert_int_eq(timer(name)->fired, 1);
    ck_assert_int_ge(timer(name)->firedAt, deadline);
    if (machine.simulated) ck_assert_int_lt(timer(name)->firedAt, deadline + MS);
}

static bool isOpen(int fd) {
    return fcntl(fd, F_GETFD) >= 0;
}

/* ---- What it saves ---- */

TEST(aBusyLoopPollsWithNoTimeOutAndReadsTheClockTwice, SIMULATED) {
    askForIt();
    warmUp(WARM_UP);
    int before = settings();
    machine.clockReads = 0;
    beBusy(100);
    ck_assert_int_lt(machine.lastTimeout, 0);
    ck_assert_int_eq(machine.clockReads, 2 * 100);
    ck_assert_int_eq(settings(), before);
}

TEST(aDeadlineThatMovesLaterCostsNoSetting, SIMULATED) {
    askForIt();
    standFor(50);
    int before = settings();
    for (int i = 0; i < 40; i++) {
        elapse(MS);
        ASSERT_OK(aeResetTimeEvent(loop, timer('A')->id, 50));
        beBusy(1);
    }
    ck_assert_int_eq(settings(), before);
    assertFiresOnTime('A');
}

TEST(aDeadlineThatAlwaysMovesEarlierSoonCostsNoSetting, SIMULATED | ONCE) {
    askForIt();
    standFor(100000);
    int before = settings();
    for (int i = 1; i < LONG_RUN; i++) {
        ASSERT_OK(aeResetTimeEvent(loop, timer('A')->id, 100000 - 2 * i));
        beBusy(1);
    }
    ck_assert_int_le(settings(), before + 40);
    assertFiresOnTime('A');
}

TEST(aLoopWhoseTimersFireOftenNeverSetsIt, SIMULATED | ONCE) {
    askForIt();
    int before = settings();
    watch(openSocket(&first), AE_READABLE);
    arm('A', 5)->returns = 5;
    for (int i = 0; i < LONG_RUN; i++) {
        beBusy(i % 4 + 1);
        REQUIRE(pass() == 1);
    }
    ck_assert_int_eq(settings(), before);
}

/* Each event comes `gap` after the last, and pushes 'A' back. Returns the number of settings. */
static int settingsWhileSleeping(long long gap, long long timeoutMs) {
    watch(openSocket(&first), AE_READABLE)->whenRead = drain;
    arm('A', timeoutMs);
    int before = settings();
    for (int i = 0; i < LONG_RUN; i++) {
        writeAfter(gap, first.peer);
        REQUIRE(pass() == 1 && aeResetTimeEvent(loop, timer('A')->id, timeoutMs) == AE_OK);
        takeJournal();
    }
    return settings() - before;
}

TEST(aLoopThatSleepsForShortTimeOutsUsesItSooner, SIMULATED | ONCE) {
    askForIt();
    ck_assert_int_gt(settingsWhileSleeping(200 * US, 3), LONG_RUN / 40);
}

TEST(itIsSeldomSetIfItWouldOftenWakeTheLoopInVain, SIMULATED | ONCE) {
    askForIt();
    ck_assert_int_lt(settingsWhileSleeping(7 * MS, 100), LONG_RUN / 200);
}

TEST(aVirtualClockOpensNoDescriptor, VIRTUAL | ONCE) {
    int before = callCount(CALL_OPEN_ALARM);
    askForIt();
    warmUp(LONG_RUN);
    ck_assert_int_eq(callCount(CALL_OPEN_ALARM), before);
}

TEST(noKernelTimerWinsOverAskingForIt, SIMULATED | ONCE) {
    int before = callCount(CALL_OPEN_ALARM);
    aeLoopOptions options = caseOptions();
    options.kernelTimer = options.noKernelTimer = 1;
    replaceLoop(SET_SIZE, &options);
    warmUp(LONG_RUN);
    ck_assert_int_eq(callCount(CALL_OPEN_ALARM), before);
}

/* ---- Sleeps ---- */

TEST(itEndsASleepAtTheDeadline, SIMULATED | REAL) {
    askForIt();
    warmUp(LONG_RUN);
    int before = settings();
    for (int i = 0; i < 4; i++) {
        beBusy(WARM_UP);
        arm('A', 20);
        assertFiresOnTime('A');
    }
    ck_assert_int_gt(settings(), before);
}

TEST(itEndsNoPassForATimerThatWasMovedOrCancelled, SIMULATED) {
    askForIt();
    standFor(10);
    setHooks(NULL, NULL);
    ASSERT_OK(aeResetTimeEvent(loop, timer('A')->id, 30));
    ck_assert_int_eq(passWithFirstHook(), 1);
    ASSERT_RAN("<A");
    ck_assert_int_eq(elapsed(), 30 * MS);

    arm('B', 10);
    beBusy(WARM_UP);
    cancel(timer('B'));
    cancel(timer('H'));
    signalAfter(SECOND);
    machine.polls = 0;
    ck_assert_int_eq(pass(), 0);
    ck_assert_int_eq(elapsed(), SECOND + 30 * MS);
    ck_assert_int_eq(machine.polls, 2);
}

TEST(itEndsNoPassWithoutTimeEvents, SIMULATED) {
    askForIt();
    standFor(10);
    writeAfter(SECOND, first.peer);
    ck_assert_int_eq(aeProcessEvents(loop, AE_FILE_EVENTS), 1);
    ck_assert_int_eq(elapsed(), SECOND);
    drain(&first);
    ck_assert_int_eq(pass(), 1);
    ASSERT_RAN("rA");
}

TEST(itIsNoReadyDescriptorInAPassWithoutFileEvents, SIMULATED) {
    askForIt();
    standFor(10);
    ASSERT_OK(aeResetTimeEvent(loop, timer('A')->id, 30));
    ck_assert_int_eq(aeProcessEvents(loop, AE_TIME_EVENTS), 1);
    ck_assert_int_eq(elapsed(), 30 * MS);
}

static void workFor20Ms(Socket *self) {
    drain(self);
    elapse(20 * MS);
}

TEST(aTimerThatComesDueInAHandlerFiresInThatPass, SIMULATED) {
    askForIt();
    standFor(10);
    feed(&first)->whenRead = workFor20Ms;
    ck_assert_int_eq(pass(), 2);
    ASSERT_RAN("rA");
    arm('B', 10);
    assertFiresOnTime('B');
}

TEST(itDelaysNothingThatIsDueAlready, SIMULATED) {
    useOptions(SET_SIZE, SECOND);
    standFor(500);
    elapse(200 * MS);
    arm('B', 0);
    ck_assert_int_eq(pass(), 1);
    ck_assert_int_eq(elapsed(), 200 * MS);
}

TEST(itMergesWakeUpsAsATimeOutDoes, SIMULATED) {
    useOptions(SET_SIZE, 100 * MS);
    standFor(150);
    for (int delay = 151; delay <= 1000; delay++)
        REQUIRE(aeCreateTimeEvent(loop, delay, countAndEnd, NULL, NULL) >= 0);
    machine.polls = 0;
    for (int i = 0; i < 9; i++)
        ck_assert_int_eq(pass(), i ? 100 : 51);
    ck_assert_int_eq(machine.polls, 9);
}

static void ringNow(void) {
    long long kernelTime = machine.now + HOUR;
    REQUIRE(timerfdEndsSleep(lastTimerfd(), &kernelTime, kernelTime));
}

/* As when a library that fakes the time has put the program's clock behind the kernel's. */
TEST(aRingThatComesTooSoonLosesNoWakeUp, SIMULATED) {
    askForIt();
    standFor(10);
    ringNow();
    beBusy(1);
    assertFiresOnTime('A');
}

static void ignoreFile(aeEventLoop *caller, int fd, void *data, int mask) {
    AE_NOTUSED(caller);
    AE_NOTUSED(fd);
    AE_NOTUSED(data);
    AE_NOTUSED(mask);
}

TEST(itTakesNoPlaceOfAReadyDescriptor, SIMULATED | ONCE) {
    enum { FULL_SET = 40 };
    /* The poller's own descriptor must lie outside the set, and so must the test's. */
    deleteLoop();
    for (int fd = 0; fd < FULL_SET; fd++)
        REQUIRE(isOpen(fd) || dup2(STDERR_FILENO, fd) == fd);
    askForIt();
    standFor(10);
    aeDeleteFileEvent(loop, first.fd, AE_READABLE);
    ASSERT_OK(aeResizeSetSize(loop, FULL_SET));
    ringNow();
    for (int fd = 0; fd < FULL_SET; fd++) {
        /* A registration outlives its number while the file has another. */
        int saved = dup(fd);
        REQUIRE(dup2(first.fd, fd) == fd);
        int result = aeCreateFileEvent(loop, fd, AE_WRITABLE, ignoreFile, NULL);
        REQUIRE(dup2(saved, fd) == fd && close(saved) == 0 && result == AE_OK);
    }
    ck_assert_int_eq(pass(), FULL_SET);
}

/* ---- Any mix of busy runs, sleeps and moves ---- */

enum { TIMERS = 6, STEPS = 400 };

static uint64_t randomState;

static long long randomBelow(long long limit) {
    randomState = randomState * 6364136223846793005U + 1442695040888963407U;
    return (long long)((randomState >> 20) % (uint64_t)limit);
}

static void playMix(long long granularity) {
    long long ids[TIMERS], deadlines[TIMERS];
    for (int i = 0; i < TIMERS; i++) {
        deadlines[i] = machine.now + 1000 * granularity;
        ids[i] = aeCreateTimeEventAt(loop, deadlines[i], countAndEnd, NULL, NULL);
    }
    for (int step = 0; step < STEPS; step++) {
        long long moved = randomBelow(TIMERS), nearest = LLONG_MAX, due = 0;
        deadlines[moved] = machine.now + randomBelow(granularity << randomBelow(8));
        if (randomBelow(2)) aeDeleteTimeEvent(loop, ids[moved]);
        if (aeResetTimeEventAt(loop, ids[moved], deadlines[moved]) != AE_OK)
            ids[moved] = aeCreateTimeEventAt(loop, deadlines[moved], countAndEnd, NULL, NULL);
        for (int i = 0; i < TIMERS; i++)
            nearest = deadlines[i] < nearest ? deadlines[i] : nearest;
        if (nearest > machine.now && randomBelow(3) == 0) {
            beBusy(1 + (int)randomBelow(150));
            continue;
        }
        elapse(randomBelow(2) * randomBelow(2 * granularity));
        long long start = machine.now;
        int fired = pass();
        REQUIRE(machine.now >= nearest &&
                machine.now < (nearest > start ? nearest : start) + granularity);
        for (int i = 0; i < TIMERS; i++) {
            due += deadlines[i] <= machine.now;
            if (deadlines[i] <= machine.now) deadlines[i] = LLONG_MAX;
        }
        REQUIRE(fired == due);
    }
}

TEST(everySleepEndsLessThanTheGranularityAfterItsDeadline, SIMULATED | NO_VALGRIND) {
    const long long granularities[] = {1, 50 * US, MS, 100 * MS};
    for (int i = 0; i < COUNT_OF(granularities); i++) {
        int before = settings();
        randomState = (uint64_t)i;
        useOptions(SET_SIZE, granularities[i]);
        warmUp(LONG_RUN);
        playMix(granularities[i]);
        ck_assert_int_gt(settings(), before + 10);
    }
}

/* ---- Its descriptor ---- */

TEST(itIsClosedOnExecAndWithTheLoop, SIMULATED | ONCE) {
    askForIt();
    standFor(10);
    ck_assert_int_eq(fcntl(lastTimerfd(), F_GETFD), FD_CLOEXEC);
    deleteLoop();
    ck_assert(!isOpen(lastTimerfd()));
}

TEST(aLoopThatHasLentItsPollerHasNone, SIMULATED) {
    askForIt();
    standFor(10);
    int copy = dup(lastTimerfd()); /* As a forked child has one. */
    int poller = aeGetPollerFd(loop), before = settings();
    ck_assert(!isOpen(lastTimerfd()));
    REQUIRE(eventfd_write(copy, 1) == 0);
    ck_assert_int_eq(aeWait(poller, AE_READABLE, 0), 0);
    beBusy(LONG_RUN);
    assertFiresOnTime('A');
    ck_assert_int_eq(settings(), before);
}

/* ---- Failures: those of timerfd_create(2) and epoll_ctl(2), and a sandbox's ---- */

TEST(aLoopThatCannotHaveItUsesTimeOutsAndDoesNotKeepAsking, SIMULATED | ONCE) {
    const int errors[] = {EINVAL, EMFILE, ENFILE, ENODEV, ENOMEM, EPERM, ENOSYS, EBADF};
    const PollerCall calls[] = {CALL_OPEN_ALARM, CALL_SET_ALARM};
    for (int i = 0; i < COUNT_OF(errors) * COUNT_OF(calls); i++) {
        deleteLoop();
        int before = callCount(calls[i % 2]), descriptors = countOpenDescriptors();
        injectError(calls[i % 2], 0, errors[i / 2]);
        askForIt();
        warmUp(LONG_RUN);
        ck_assert_int_eq(callCount(calls[i % 2]), before + 1);
        ck_assert_int_eq(countOpenDescriptors(), descriptors + 3); /* The poller, and a socket. */
        arm('A', 10);
        assertFiresOnTime('A');
    }
}

TEST(aFailedSettingLosesNoWakeUp, SIMULATED) {
    askForIt();
    warmUp(LONG_RUN);
    int before = settings();
    injectError(CALL_SET_ALARM, 0, EPERM);
    arm('A', 10);
    assertFiresOnTime('A');
    ck_assert_int_eq(settings(), before + 1);
}

/* ---- Forks. The kernel's timer is real here, since the processes must share it. ---- */

static void standOnTheRealKernel(void) {
    warmUp(LONG_RUN);
    arm('A', 50);
    feed(&first);
    pass();
    drain(&first);
    /* On a loaded machine that pass may have fired it. */
    if (timer('A')->fired) arm('A', 1);
}

static void runOwnTimers(void) {
    int descriptors = countOpenDescriptors();
    ASSERT_OK(aeAfterFork(loop));
    ck_assert_int_eq(countOpenDescriptors(), descriptors);
    assertFiresOnTime('A');
    int before = settings();
    beBusy(WARM_UP);
    ck_assert_int_gt(settings(), before);
}

TEST(aChildLeavesTheParentsTimerStanding, REAL | ONCE) {
    void (*const children[])(void) = {deleteLoop, runOwnTimers};
    for (int i = 0; i < COUNT_OF(children); i++) {
        askForIt();
        standOnTheRealKernel();
        runInChild(children[i]);
        assertFiresOnTime('A');
    }
}

static void carryOn(void) {
    assertFiresOnTime('A');
    arm('B', 5);
    assertFiresOnTime('B');
}

TEST(aDaemonTakesItOver, REAL | ONCE) {
    askForIt();
    standOnTheRealKernel();
    runInChild(carryOn);
}
