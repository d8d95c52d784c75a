/* The cached time, the virtual clock and the granularity of sleeps. */
#include "machine.h"
#include "probes.h"

TEST(nowIsCachedAtCreationAndByUpdateNow, SIMULATED) {
    ck_assert_int_eq(aeNow(loop), machine.now);
    elapse(5 * MS);
    machine.clockReads = 0;
    ck_assert_int_eq(aeNow(loop), origin);
    ck_assert_int_eq(machine.clockReads, 0);
    ck_assert_int_eq(aeUpdateNow(loop), origin + 5 * MS);
    elapse(MS);
    ck_assert_int_eq(aeNow(loop), origin + 5 * MS);
}

static void stopAfterAHundred(Socket *self) {
    if (self->calls == 100) aeStop(loop);
}

TEST(aPassOfMainReadsTheClockTwice, SIMULATED) {
    arm('A', 1000);
    feed(watch(openSocket(&first), AE_READABLE))->whenRead = stopAfterAHundred;
    machine.clockReads = 0;
    aeMain(loop);
    ck_assert_int_le(machine.clockReads, 2 * 100 + 1);
}

TEST(aSlowSearchAmongManyTimersComesOffTheSleep, SIMULATED) {
    for (int i = 0; i < 1000; i++)
        aeCreateTimeEvent(loop, HOUR / MS, countAndEnd, NULL, NULL);
    feed(watch(openSocket(&first), AE_READABLE))->whenRead = stopAfterAHundred;
    machine.clockStep = MS;
    machine.clockReads = 0;
    aeMain(loop);
    ck_assert_int_eq(machine.clockReads, 3 * 100);

    first.calls = machine.clockReads = 0;
    machine.clockStep = 0;
    aeMain(loop);
    ck_assert_int_le(machine.clockReads, 2 * 100 + 2);
}

static void workForThreeMs(Timer *self) {
    AE_NOTUSED(self);
    elapse(3 * MS);
}

static void stopMain(Timer *self) {
    AE_NOTUSED(self);
    aeStop(loop);
}

TEST(timeSpentInACallbackComesOffTheNextSleepOfMain, SIMULATED) {
    arm('A', 1)->whenFired = workForThreeMs;
    arm('B', 10)->whenFired = stopMain;
    aeMain(loop);
    ck_assert_int_eq(timer('B')->firedAt, 10 * MS);
}

static void expectAFreshTime(void) {
    ck_assert_int_eq(aeNow(loop), machine.now);
}

TEST(nowIsRefreshedAfterEachSleep, SIMULATED) {
    setHooks(NULL, expectAFreshTime);
    writeAfter(5 * MS, watch(openSocket(&first), AE_READABLE)->peer);
    aeProcessEvents(loop, AE_FILE_EVENTS | BOTH_HOOKS);
    drain(&first);
    signalAfter(5 * MS);
    aeProcessEvents(loop, AE_ALL_EVENTS | BOTH_HOOKS);
    arm('A', 5);
    aeProcessEvents(loop, AE_ALL_EVENTS | BOTH_HOOKS);
    ASSERT_RAN("<>r<><>A");
}

TEST(nowIsRefreshedForEachTimerPhaseEvenAnEmptyOne, SIMULATED) {
    elapse(5 * MS);
    passWithoutWaiting();
    expectAFreshTime();
}

TEST(nowNeverGoesBack, SIMULATED) {
    machine.now -= SECOND;
    ck_assert_int_eq(aeUpdateNow(loop), origin);
    passWithoutWaiting();
    ck_assert_int_eq(aeNow(loop), origin);
}

TEST(aVirtualClockStartsAtZeroAndIgnoresTheMachine, VIRTUAL) {
    machine.now += HOUR;
    ck_assert_int_eq(aeNow(loop), 0);
    ck_assert_int_eq(aeUpdateNow(loop), 0);
    arm('A', 1);
    ck_assert_int_eq(passWithoutWaiting(), 0);
    ck_assert_int_eq(aeNow(loop), 0);
}

TEST(advancingMovesNowAndRunsNothing, VIRTUAL) {
    arm('A', 1);
    cancel(armWithFinalizer('B', 1));
    ASSERT_OK(aeAdvanceClock(loop, 0));
    ASSERT_OK(aeAdvanceClock(loop, SECOND + 1));
    ck_assert_int_eq(aeNow(loop), SECOND + 1);
    ASSERT_RAN("");
    pass();
    ASSERT_RAN("Ab");
    ck_assert_int_eq(aeNow(loop), SECOND + 1);
}

TEST(aVirtualClockCannotGoBackOrWrap, VIRTUAL) {
    elapse(5);
    ASSERT_FAILS(aeAdvanceClock(loop, -1), EINVAL);
    ASSERT_FAILS(aeAdvanceClock(loop, LLONG_MIN), EINVAL);
    ck_assert_int_eq(aeNow(loop), 5);
    ASSERT_OK(aeAdvanceClock(loop, LLONG_MAX));
    ck_assert_int_eq(aeNow(loop), LLONG_MAX);
}

TEST(aRealClockCannotBeAdvanced, SIMULATED) {
    ASSERT_FAILS(aeAdvanceClock(loop, 1), EINVAL);
    ASSERT_FAILS(aeAdvanceClock(loop, 0), EINVAL);
    ck_assert_int_eq(aeNow(loop), origin);
}

TEST(aVirtualClockJumpsToExactlyTheDeadline, VIRTUAL) {
    const long long deadlines[] = {1, 1234567, DAY + 1, LLONG_MAX};
    watch(openSocket(&first), AE_READABLE);
    for (int i = 0; i < COUNT_OF(deadlines); i++)
        armAt((char)('A' + i), deadlines[i]);
    for (int i = 0; i < COUNT_OF(deadlines); i++) {
        ck_assert_int_eq(pass(), 1);
        ck_assert_int_eq(aeNow(loop), deadlines[i]);
    }
    ck_assert_int_ge(machine.polls, COUNT_OF(deadlines));
    ck_assert_int_eq(machine.sleeps, 0);
}

TEST(aVirtualClockStaysWhileADescriptorIsReady, VIRTUAL) {
    feed(watch(openSocket(&first), AE_READABLE));
    arm('A', 5000);
    ck_assert_int_eq(pass(), 1);
    ck_assert_int_eq(aeProcessEvents(loop, AE_TIME_EVENTS), 0);
    ck_assert_int_eq(aeNow(loop), 0);
    drain(&first);
    pass();
    ASSERT_RAN("rA");
}

static int tickEveryMinute(aeEventLoop *caller, long long id, void *data) {
    countAndEnd(caller, id, data);
    return 60000;
}

TEST(aDayOfTimersRunsWithoutSleeping, VIRTUAL) {
    int ticks = 0;
    ck_assert_int_ge(aeCreateTimeEvent(loop, 60000, tickEveryMinute, &ticks, NULL), 0);
    while (aeNow(loop) < DAY)
        REQUIRE(pass() == 1);
    ck_assert_int_eq(ticks, 24 * 60);
    ck_assert_int_eq(machine.sleeps, 0);
}

static void useGranularity(long long granularity) {
    aeLoopOptions options = caseOptions();
    options.sleepGranularity = granularity;
    replaceLoop(SET_SIZE, &options);
}

TEST(sleepsRoundUpToTheGranularity, SIMULATED) {
    const long long granularities[] = {1, 7, 50 * US, MS, 1500 * US, 250 * MS};
    const long long delays[] = {1, 50 * US, 50 * US + 1, 3 * MS, 10 * SECOND + 1};
    for (int i = 0; i < COUNT_OF(granularities); i++) {
        long long step = granularities[i];
        for (int j = 0; j < COUNT_OF(delays); j++) {
            useGranularity(step);
            armAt('A', origin + delays[j]);
            ck_assert_int_eq(pass(), 1);
            ck_assert_int_eq(elapsed(), (delays[j] + step - 1) / step * step);
        }
    }
}

TEST(aCoarseGranularityMergesWakeUps, SIMULATED) {
    useGranularity(100 * MS);
    for (int delay = 1; delay <= 1000; delay++)
        REQUIRE(aeCreateTimeEvent(loop, delay, countAndEnd, NULL, NULL) >= 0);
    for (int i = 0; i < 10; i++)
        ck_assert_int_eq(pass(), 100);
    ck_assert_int_eq(machine.sleeps, 10);
}

TEST(aCoarseGranularityDoesNotDelayWhatIsDue, SIMULATED) {
    useGranularity(SECOND);
    arm('A', 0);
    ck_assert_int_eq(pass(), 1);
    ck_assert_int_eq(elapsed(), 0);
}

TEST(roundingUpAFarDeadlineDoesNotOverflow, SIMULATED) {
    const long long granularities[] = {HOUR, LLONG_MAX / 2 + 1, LLONG_MAX};
    for (int i = 0; i < COUNT_OF(granularities); i++) {
        useGranularity(granularities[i]);
        armAt('A', LLONG_MAX);
        signalAfter(HOUR);
        ck_assert_int_eq(pass(), 0);
        ck_assert_int_gt(machine.lastTimeout, 0);
        ck_assert_int_eq(elapsed(), HOUR);
    }
}

TEST(aVirtualClockIgnoresTheGranularity, VIRTUAL) {
    useGranularity(SECOND);
    armAt('A', 12345);
    pass();
    ck_assert_int_eq(aeNow(loop), 12345);
}

TEST(aFineGranularityIsNeverEarly, REAL) {
    useGranularity(1);
    for (long long delay = 10 * US; delay < 3 * MS; delay *= 3) {
        armAt('A', aeUpdateNow(loop) + delay);
        long long deadline = deadlineOf(timer('A'));
        ck_assert_int_eq(pass(), 1);
        ck_assert_int_ge(timer('A')->firedAt, deadline);
    }
}
