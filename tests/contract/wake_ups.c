/* The wheel is lazy, yet a timer that was cancelled or pushed back seldom wakes an idle loop. The
 * contract would allow more, since any strategy may wake at lower bounds. */
#include "machine.h"
#include "probes.h"

enum { STALE = 1000, REQUESTS = 300, BUSY_PASSES = 5000 };

static long long ids[STALE];

static void useWheel(void) {
    aeLoopOptions options = caseOptions();
    options.timer = "wheel";
    replaceLoop(SET_SIZE, &options);
}

/* One for every 10 ms. */
static void armStaggered(void) {
    for (int i = 0; i < STALE; i++)
        ids[i] = aeCreateTimeEvent(loop, 10LL * (i + 1), countAndEnd, NULL, NULL);
}

static int sleepsToReach(char name) {
    machine.polls = 0;
    pass();
    ck_assert_int_eq(timer(name)->fired, 1);
    return machine.polls;
}

TEST(cancelledTimersSeldomWakeTheLoop, SIMULATED | ONCE) {
    useWheel();
    arm('A', 20000);
    armStaggered();
    for (int i = 0; i < STALE; i++)
        REQUIRE(aeDeleteTimeEvent(loop, ids[i]) == AE_OK);
    ck_assert_int_le(sleepsToReach('A'), STALE / 100);
}

TEST(postponedTimersSeldomWakeTheLoop, SIMULATED | ONCE) {
    useWheel();
    arm('A', 20000);
    armStaggered();
    for (int i = 0; i < STALE; i++)
        REQUIRE(aeResetTimeEvent(loop, ids[i], 30000) == AE_OK);
    ck_assert_int_le(sleepsToReach('A'), STALE / 100);
}

TEST(aSurplusThatIsUsedAgainDoesNotWakeTheLoop, SIMULATED | ONCE) {
    enum { BURST = 4000 };
    useWheel();
    for (int i = 0; i < 2 * BURST; i++) {
        REQUIRE(aeCreateTimeEvent(loop, i < BURST ? 0 : HOUR / MS, countAndEnd, NULL, NULL) >= 0);
        if (i == BURST - 1) REQUIRE(passWithoutWaiting() == BURST);
    }
    arm('A', 20000);
    ck_assert_int_eq(sleepsToReach('A'), 1);
}

static void beBusy(void) {
    feed(watch(openSocket(&first), AE_READABLE));
    for (int i = 0; i < BUSY_PASSES; i++) {
        REQUIRE(pass() == 1);
        takeJournal();
    }
    drain(&first);
}

static void sleepFor(long long nanoseconds) {
    signalAfter(nanoseconds);
    REQUIRE(pass() == 0);
}

/* Each request arms a time-out, is answered in time, and is followed by a long quiet. */
TEST(aBusyLoopThatFallsIdleWakesNeedlesslyOnceAtMost, SIMULATED | ONCE | NO_VALGRIND) {
    useWheel();
    arm('A', HOUR / MS);
    beBusy();
    machine.polls = 0;
    for (int i = 0; i < REQUESTS; i++) {
        arm('B', 20);
        sleepFor(5 * MS);
        cancel(timer('B'));
        sleepFor(100 * MS);
    }
    ck_assert_int_le(machine.polls, 2 * REQUESTS + 1);
}

TEST(anEmbeddedLoopWakesItsHostNeedlesslyOnceAtMost, SIMULATED | ONCE | NO_VALGRIND) {
    useWheel();
    arm('A', HOUR / MS);
    beBusy();
    int wakeUps = 0;
    for (int i = 0; i < REQUESTS; i++) {
        arm('B', 20);
        aeGetSleepDeadline(loop);
        cancel(timer('B'));
        wakeUps += aeGetSleepDeadline(loop) < aeNow(loop) + 100 * MS;
        elapse(100 * MS);
        passWithoutWaiting();
    }
    ck_assert_int_le(wakeUps, 1);
}

enum { CONNECTIONS = 300, EVENTS = 300 };

/* Every 60 ms an event pushes back all the time-outs of 100 ms. Returns the needless wake-ups. */
static int pushAllBack(int (*sleepUntilEvent)(long long nanoseconds)) {
    useWheel();
    for (int i = 0; i < CONNECTIONS; i++)
        ids[i] = aeCreateTimeEvent(loop, 100, countAndEnd, NULL, NULL);
    int wakeUps = 0;
    for (int event = 0; event < EVENTS; event++) {
        wakeUps += sleepUntilEvent(60 * MS);
        for (int i = 0; i < CONNECTIONS; i++)
            REQUIRE(aeResetTimeEvent(loop, ids[i], 100) == AE_OK);
    }
    return wakeUps;
}

static int sleepInAPass(long long nanoseconds) {
    machine.polls = 0;
    sleepFor(nanoseconds);
    return machine.polls - 1;
}

static int sleepInAHost(long long nanoseconds) {
    long long eventTime = machine.now + nanoseconds;
    for (int wakeUps = 0;; wakeUps++) {
        long long until = aeGetSleepDeadline(loop);
        machine.now = until < eventTime ? until : eventTime;
        REQUIRE(passWithoutWaiting() == 0);
        if (until >= eventTime) return wakeUps;
    }
}

TEST(anEmbeddedLoopWakesNeedlesslyNoMoreThanAnother, SIMULATED | ONCE | NO_VALGRIND) {
    int onItsOwn = pushAllBack(sleepInAPass);
    ck_assert_int_lt(onItsOwn, EVENTS / 10);
    ck_assert_int_le(pushAllBack(sleepInAHost), onItsOwn);
}
