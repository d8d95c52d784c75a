/* No shipped strategy is a straw man: each is quick on the traffic that it was made for, and none
 * but the lists falls to O(N) on other traffic. The measure is visits, so the results are the same
 * on any machine. */
#include "ae_ext.h"
#include "helpers.h"
#include "main.h"
#include "strategies.h"

#include <string.h>

enum { TIMERS = 20000, MOVES = 3 * TIMERS, MOVES_IN_A_PASS = 8 };

#define SECOND (1000 * NS_PER_MS)

static aeEventLoop *loop;
static long long ids[TIMERS];
static uint64_t randomState;
static long long operations;

static long long below(long long limit) {
    return (long long)(randomWord(&randomState) % (uint64_t)limit);
}

/* ---- Delays ---- */

static long long continuous(void) {
    return below(60 * SECOND);
}

static long long sixDistinct(void) {
    return (1 + below(6)) * 5 * SECOND;
}

/* As from a program that reads the clock ever later than the loop did. The order is kept. */
static long long drifting(void) {
    return sixDistinct() + operations * 20;
}

static long long jittered(void) {
    return 30 * SECOND + below(5 * NS_PER_MS);
}

static long long halfInThePast(void) {
    return below(2) ? -continuous() : continuous();
}

static long long oneDeadline(void) {
    return 7200 * SECOND - aeNow(loop);
}

static long long falling(void) {
    return oneDeadline() - operations * 1000;
}

static long long twoClusters(void) {
    return oneDeadline() + below(2) * 3600 * SECOND + below(NS_PER_MS);
}

static long long everyScale(void) {
    return below(1LL << below(60)) + 1;
}

/* The count stays the same, while the deadlines draw together to a millionth of their spread. */
static long long contracting(void) {
    return oneDeadline() + below(operations < 2 * TIMERS ? 3600 * SECOND : 3600 * 1000);
}

static long long spreading(void) {
    return operations < TIMERS ? 10 * SECOND + below(NS_PER_MS) : continuous();
}

typedef long long Delay(void);
static Delay *drawDelay;

static const struct {
    const char *name;
    Delay *draw;
} traffics[] = {
    {"continuous", continuous},       {"sixDistinct", sixDistinct}, {"drifting", drifting},
    {"jittered", jittered},           {"oneDeadline", oneDeadline}, {"falling", falling},
    {"halfInThePast", halfInThePast}, {"twoClusters", twoClusters}, {"everyScale", everyScale},
    {"contracting", contracting},     {"spreading", spreading},
};
enum { TRAFFICS = sizeof traffics / sizeof *traffics };

/* ---- Playing ---- */

static long long nextDeadline(void) {
    long long deadline = aeNow(loop) + drawDelay();
    operations++;
    return deadline;
}

static int rearm(aeEventLoop *sameLoop, long long id, void *data) {
    AE_NOTUSED(data);
    aeResetTimeEventAt(sameLoop, id, nextDeadline());
    return 0;
}

static void runPass(long long elapsedNs) {
    aeGetSleepDeadline(loop);
    aeAdvanceClock(loop, elapsedNs);
    aeProcessEvents(loop, AE_TIME_EVENTS | AE_DONT_WAIT);
}

static void fillLoop(const char *strategy, Delay *delay) {
    aeLoopOptions options = AE_LOOP_OPTIONS_INIT;
    options.timer = strategy;
    options.virtualClock = 1;
    loop = orExit(aeCreateEventLoopWith(1, &options));
    drawDelay = delay;
    randomState = 1;
    operations = 0;
    aeTimerWork.visits = 0;
    runPass(3600 * SECOND);
    for (int i = 0; i < TIMERS; i++)
        ids[i] = aeCreateTimeEventAt(loop, nextDeadline(), rearm, NULL, NULL);
}

static long long visitsForEachOperation(void) {
    long long visits = (long long)aeTimerWork.visits / operations;
    aeDeleteEventLoop(loop);
    return visits;
}

/* Random timers are moved for a minute, and those that fire are armed again. */
static long long visitsWhileMoving(const char *strategy, Delay *delay) {
    fillLoop(strategy, delay);
    for (int move = 1; move <= MOVES; move++) {
        aeResetTimeEventAt(loop, ids[below(TIMERS)], nextDeadline());
        if (move % MOVES_IN_A_PASS == 0) runPass(MOVES_IN_A_PASS * NS_PER_MS);
    }
    return visitsForEachOperation();
}

/* ---- Tests ---- */

/* A search of a list would visit thousands. */
enum { FAR_BELOW_LINEAR = 100 };

/* The index after the last shipped strategy that is no list. The lists come last. */
static int endOfFastOnes(void) {
    int end = AE_BUILT_IN_COUNT;
    while (strcmp(aeGetTimerNameAt(end), "list-cached") != 0)
        end++;
    return end;
}

START_TEST(noTrafficMakesItLinear) {
    for (int i = AE_BUILT_IN_COUNT; i < endOfFastOnes(); i++) {
        long long visits = visitsWhileMoving(aeGetTimerNameAt(i), traffics[_i].draw);
        ck_assert_msg(visits < FAR_BELOW_LINEAR, "%s makes %lld visits for each operation of %s",
                      aeGetTimerNameAt(i), visits, traffics[_i].name);
    }
}
END_TEST

/* Each search for the nearest timer has to get from the present to the crowd. */
START_TEST(norDoesAShortTimerThatComesAndGoesBeforeAFarCrowd) {
    fillLoop(aeGetTimerNameAt(_i), twoClusters);
    for (int i = 0; i < MOVES; i++, operations++) {
        long long id = aeCreateTimeEventAt(loop, aeNow(loop) + SECOND, rearm, NULL, NULL);
        runPass(NS_PER_MS);
        aeDeleteTimeEvent(loop, id);
        runPass(NS_PER_MS);
    }
    ck_assert_int_lt(visitsForEachOperation(), FAR_BELOW_LINEAR);
}
END_TEST

START_TEST(lawnIsConstantWithFewDelays) {
    ck_assert_int_le(visitsWhileMoving("lawn", sixDistinct), 5);
    ck_assert_int_le(visitsWhileMoving("lawn", drifting), 5);
}
END_TEST

START_TEST(calendarIsConstantWithEvenDeadlines) {
    ck_assert_int_le(visitsWhileMoving("calendar", continuous), 6);
}
END_TEST

START_TEST(radixSplitsAnEntryOnlyAFewTimes) {
    ck_assert_int_le(visitsWhileMoving("radix", continuous), 6);
}
END_TEST

static long long aMinute(void) {
    return 60 * SECOND;
}

START_TEST(rbtreeSkipsASmallPostponement) {
    fillLoop("rbtree", aMinute);
    aeAdvanceClock(loop, 299 * NS_PER_MS);
    operations = 0;
    aeTimerWork.visits = 0;
    for (int i = 0; i < TIMERS; i++)
        aeResetTimeEventAt(loop, ids[i], nextDeadline());
    runPass(0);
    ck_assert_int_eq(visitsForEachOperation(), 1);
}
END_TEST

static unsigned long long visitsToPostpone(const char *strategy) {
    fillLoop(strategy, aMinute);
    runPass(SECOND);
    aeTimerWork.visits = 0;
    for (int i = 0; i < 100; i++)
        aeResetTimeEventAt(loop, ids[i], nextDeadline());
    unsigned long long visits = aeTimerWork.visits;
    aeDeleteEventLoop(loop);
    return visits;
}

START_TEST(onlyALazyTwinSkipsPostponements) {
    ck_assert_uint_eq(visitsToPostpone("heap-lazy"), 0);
    ck_assert_uint_eq(visitsToPostpone("skiplist-lazy"), 0);
    ck_assert_uint_ge(visitsToPostpone("wheel-eager"), 100);
}
END_TEST

START_TEST(listCachedScansOnceInAPassUntilItsEarliestLeaves) {
    fillLoop("list-cached", falling);
    runPass(0);
    aeTimerWork.visits = 0;
    runPass(0);
    ck_assert_uint_eq(aeTimerWork.visits, TIMERS);
    aeDeleteTimeEvent(loop, ids[TIMERS - 1]);
    aeTimerWork.visits = 0;
    runPass(0);
    ck_assert_uint_eq(aeTimerWork.visits, 2ULL * (TIMERS - 1));
    aeDeleteEventLoop(loop);
}
END_TEST

START_TEST(sortedNearerIsConstantAtBothEnds) {
    fillLoop("sorted-nearer", _i ? falling : aMinute);
    ck_assert_int_le(visitsForEachOperation(), 2);
}
END_TEST

Suite *testSuite(void) {
    Suite *suite = suite_create("work");
    TCase *cases = tcase_create("work");
    tcase_add_loop_test(cases, noTrafficMakesItLinear, 0, TRAFFICS);
    tcase_add_loop_test(cases, norDoesAShortTimerThatComesAndGoesBeforeAFarCrowd, AE_BUILT_IN_COUNT,
                        endOfFastOnes());
    tcase_add_test(cases, lawnIsConstantWithFewDelays);
    tcase_add_test(cases, calendarIsConstantWithEvenDeadlines);
    tcase_add_test(cases, radixSplitsAnEntryOnlyAFewTimes);
    tcase_add_test(cases, rbtreeSkipsASmallPostponement);
    tcase_add_test(cases, onlyALazyTwinSkipsPostponements);
    tcase_add_test(cases, listCachedScansOnceInAPassUntilItsEarliestLeaves);
    tcase_add_loop_test(cases, sortedNearerIsConstantAtBothEnds, 0, 2);
    suite_add_tcase(suite, cases);
    return suite;
}
