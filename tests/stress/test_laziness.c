/* The wheel's laziness among very many timers: it loses none, and makes no pass long. This file is
 * built with AE_COUNT_WORK, so the length of a pass is a count of visits and not a time. */
#include "helpers.h"
#include "invariant.h"
#include "stress.h"

#include <string.h>

#define MS NS_PER_MS

enum { CROWD = 200000 };
/* A tenth of the crowd, at two visits for each entry: one to take it, and one to file it. */
enum { MOST_VISITS = 2 * CROWD / 10 };

typedef struct Timer {
    long long id, deadline; /* The id is AE_DELETED_EVENT_ID once the timer has ended. */
    long long armings;      /* How many came before this timer's last. */
} Timer;

static Timer timers[CROWD];
static aeEventLoop *loop;
static uint64_t randomState;
static long long armings, previousPassNs;
static Timer lastFired;
static unsigned long long longestIdlePass;

static int onTimer(aeEventLoop *caller, long long id, void *data) {
    Timer *timer = data;
    REQUIRE(id == timer->id && timer->deadline <= aeNow(caller));
    REQUIRE(timer->deadline > previousPassNs);
    REQUIRE(timer->deadline > lastFired.deadline ||
            (timer->deadline == lastFired.deadline && timer->armings > lastFired.armings));
    lastFired = *timer;
    timer->id = AE_DELETED_EVENT_ID;
    return AE_NOMORE;
}

/* Arms the timer, or moves it, for `delayNs` and a random part of `spreadNs` more. */
static void setTimer(Timer *timer, long long delayNs, long long spreadNs) {
    timer->deadline =
        aeNow(loop) + delayNs + (long long)(randomWord(&randomState) % (uint64_t)(spreadNs + 1));
    timer->armings = armings++;
    if (timer->id == AE_DELETED_EVENT_ID)
        timer->id = aeCreateTimeEventAt(loop, timer->deadline, onTimer, timer, NULL);
    else
        REQUIRE(aeResetTimeEventAt(loop, timer->id, timer->deadline) == AE_OK);
    REQUIRE(timer->id >= 0);
}

static void cancelTimer(Timer *timer) {
    if (timer->id != AE_DELETED_EVENT_ID) REQUIRE(aeDeleteTimeEvent(loop, timer->id) == AE_OK);
    timer->id = AE_DELETED_EVENT_ID;
}

static void setAll(long long delayNs, long long spreadNs) {
    for (int i = 0; i < CROWD; i++)
        setTimer(&timers[i], delayNs, spreadNs);
    ck_assert(aeCheckTimers(loop));
}

static void runFor(long long durationNs, long long passEveryNs) {
    for (long long end = aeNow(loop) + durationNs; aeNow(loop) < end;) {
        previousPassNs = aeNow(loop);
        aeAdvanceClock(loop, passEveryNs);
        unsigned long long before = aeTimerWork.visits;
        bool isIdle = runPass(loop) == 0;
        if (isIdle && aeTimerWork.visits - before > longestIdlePass)
            longestIdlePass = aeTimerWork.visits - before;
    }
    ck_assert(aeCheckTimers(loop));
}

static void openWheel(void) {
    int wheel = 0;
    while (strcmp(aeGetTimerNameAt(wheel), "wheel") != 0)
        wheel++;
    loop = openLoop(wheel, NULL);
    for (int i = 0; i < CROWD; i++)
        timers[i].id = AE_DELETED_EVENT_ID;
    lastFired = (Timer){0};
    randomState = 1;
    longestIdlePass = 0;
}

static void fireTheRestAndClose(void) {
    runFor(1, 1000000000 * MS);
    for (int i = 0; i < CROWD; i++)
        REQUIRE(timers[i].id == AE_DELETED_EVENT_ID);
    aeDeleteEventLoop(loop);
}

static const struct {
    long long timeoutNs, spreadNs, passEveryNs;
} pushes[] = {
    {1000 * MS, 0, MS}, {1000 * MS, 50 * MS, 16 * MS}, {100 * MS, 0, MS}, {60000 * MS, 0, 16 * MS}};

START_TEST(pushingAllBackTogetherMakesNoPassLong) {
    for (int round = 0; round < 4; round++) {
        setAll(pushes[_i].timeoutNs, pushes[_i].spreadNs);
        runFor(pushes[_i].timeoutNs / 2, pushes[_i].passEveryNs);
    }
    ck_assert_int_eq(aeGetCounter(loop, AE_COUNTER_FIRED), 0);
    ck_assert_uint_lt(longestIdlePass, MOST_VISITS);
}
END_TEST

/* The passes are too few for slices of the least size, as they are at 30 ms among ten million. */
START_TEST(slicesKeepPaceWithRarePasses) {
    setAll(100000 * MS, 1000 * MS);
    setAll(1000000 * MS, 1000 * MS);
    runFor(120000 * MS, 4000 * MS);
    ck_assert_uint_lt(longestIdlePass, MOST_VISITS);
}
END_TEST

START_TEST(cancellingAllMakesNoPassLong) {
    setAll(1000 * MS, 10 * MS);
    for (int i = 1; i < CROWD; i++)
        cancelTimer(&timers[i]);
    runFor(2000 * MS, 16 * MS);
    ck_assert_int_eq(aeGetCounter(loop, AE_COUNTER_FIRED), 1);
    ck_assert_uint_lt(longestIdlePass, MOST_VISITS);
}
END_TEST

START_TEST(aCrowdThatIsHalfAtItsFloorIsSlicedToo) {
    for (int i = 0; i < CROWD; i++)
        setTimer(&timers[i], i % 2 ? 30000 * MS : 30050 * MS, 0);
    for (int i = 1; i < CROWD; i += 2)
        cancelTimer(&timers[i]);
    runFor(30040 * MS, 10 * MS);
    ck_assert_uint_lt(longestIdlePass, MOST_VISITS);
}
END_TEST

START_TEST(earlierMovesAndCancelsTakeNoMoreMemory) {
    setAll(60000 * MS, 1000 * MS);
    long long bytes = bytesOf(loop);
    for (int round = 1; round < 6; round++) {
        for (int i = 0; i < CROWD; i += round)
            cancelTimer(&timers[i]);
        setAll(60000 * MS >> round, 1000 * MS >> round);
    }
    ck_assert_int_eq(bytesOf(loop), bytes);
    ck_assert_int_le(bytes, 72 * CROWD);
}
END_TEST

START_TEST(aPushBackSeldomReachesABucket) {
    for (int i = 0; i < 1000; i++)
        setTimer(&timers[i], 1000 * MS, 1000 * MS);
    unsigned long long before = aeTimerWork.visits;
    for (int i = 0; i < 1000; i++)
        setTimer(&timers[i], 2000 * MS, 1000 * MS);
    /* Only a timer that set the floor of its bucket leaves it. */
    ck_assert_uint_lt(aeTimerWork.visits - before, 1000 / 10);
}
END_TEST

/* Each timer is visited to be drained and to be sorted. Merging the sorted runs would add more. */
START_TEST(aFloodWithOneDeadlineNeedsNoMerging) {
    setAll(1000, 0);
    unsigned long long before = aeTimerWork.visits;
    runFor(1000, 1000);
    ck_assert_int_eq(lastFired.armings, armings - 1);
    ck_assert_uint_le(aeTimerWork.visits - before, 2 * CROWD + CROWD / 10);
}
END_TEST

/* Crowds of every size and spread are armed, moved and cancelled, between passes of every pace. */
START_TEST(crowdsFireInOrderWhateverIsDoneToThem) {
    randomState = (uint64_t)_i + 1;
    for (int step = 0; step < 30; step++) {
        int count = CROWD >> (1 + randomBelow(&randomState, 8));
        int first = randomBelow(&randomState, CROWD / 4);
        long long delayNs = 1LL << (18 + randomBelow(&randomState, 16));
        long long spreadNs = delayNs >> randomBelow(&randomState, 36);
        bool cancels = randomBelow(&randomState, 4) == 0;
        for (int i = first; i < first + count; i++) {
            if (cancels) cancelTimer(&timers[i]);
            if (!cancels || i % 3 == 0) setTimer(&timers[i], delayNs, spreadNs);
        }
        ck_assert_int_gt(aeGetSleepDeadline(loop), aeNow(loop) - 1);
        long long durationNs = delayNs >> randomBelow(&randomState, 3);
        runFor(durationNs, durationNs >> randomBelow(&randomState, 8));
    }
}
END_TEST

Suite *testSuite(void) {
    Suite *suite = suite_create("laziness");
    TCase *cases = tcase_create("wheel");
    tcase_set_timeout(cases, 300);
    tcase_add_checked_fixture(cases, openWheel, fireTheRestAndClose);
    tcase_add_loop_test(cases, pushingAllBackTogetherMakesNoPassLong, 0,
                        sizeof pushes / sizeof *pushes);
    tcase_add_test(cases, slicesKeepPaceWithRarePasses);
    tcase_add_test(cases, cancellingAllMakesNoPassLong);
    tcase_add_test(cases, aCrowdThatIsHalfAtItsFloorIsSlicedToo);
    tcase_add_test(cases, earlierMovesAndCancelsTakeNoMoreMemory);
    tcase_add_test(cases, aPushBackSeldomReachesABucket);
    tcase_add_test(cases, aFloodWithOneDeadlineNeedsNoMerging);
    tcase_add_loop_test(cases, crowdsFireInOrderWhateverIsDoneToThem, 0, isFullSize() ? 200 : 6);
    suite_add_tcase(suite, cases);
    return suite;
}
