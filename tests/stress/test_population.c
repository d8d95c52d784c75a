/* Very many live timers: all fire in order, and each costs the memory that it does among a tenth
 * as many. CPU time is printed at full size, and never asserted. */
#include "helpers.h"
#include "invariant.h"
#include "stress.h"

#include <string.h>
#include <time.h>

enum { PASSES = 64, SPAN_BITS = 36 };

typedef struct Population {
    long long fired, lastDeadline, previousPassNs;
} Population;

static int onTimer(aeEventLoop *loop, long long id, void *data) {
    Population *population = data;
    long long deadline = 0;
    aeGetTimeEventDeadline(loop, id, &deadline);
    REQUIRE(deadline >= population->lastDeadline);
    REQUIRE(deadline > population->previousPassNs && deadline <= aeNow(loop));
    population->lastDeadline = deadline;
    population->fired++;
    return AE_NOMORE;
}

/* Scattered deadlines would take `sorted` days. It gets ascending ones, at O(1) each. */
static long long deadlineOf(aeEventLoop *loop, long long arming, long long armings) {
    if (strcmp(aeGetTimerName(loop), "sorted") == 0)
        return 1 + arming * ((1LL << SPAN_BITS) / armings);
    return 1 + lowBits(scramble((uint64_t)arming), SPAN_BITS);
}

/* Creates the timers, resets a quarter and deletes a quarter. Returns the peak bytes for each. */
static double liveAndFire(int strategy, long long count) {
    aeEventLoop *loop = openLoop(strategy, NULL);
    long long *ids = orExit(calloc((size_t)count, sizeof *ids));
    Population population = {0};
    clock_t start = clock();
    for (long long i = 0; i < count; i++) {
        ids[i] =
            aeCreateTimeEventAt(loop, deadlineOf(loop, i, 2 * count), onTimer, &population, NULL);
        REQUIRE(ids[i] >= 0);
    }
    long long peak = bytesOf(loop);
    for (long long i = 0; i < count; i += 4) {
        REQUIRE(aeResetTimeEventAt(loop, ids[i], deadlineOf(loop, count + i, 2 * count)) == AE_OK);
        REQUIRE(aeDeleteTimeEvent(loop, ids[i + 1]) == AE_OK);
    }
    for (int pass = 0; pass < PASSES; pass++) {
        population.previousPassNs = aeNow(loop);
        aeAdvanceClock(loop, (1LL << SPAN_BITS) / PASSES);
        runPass(loop);
        if (!isFullSize() && pass % 16 == 0) ck_assert(aeCheckTimers(loop));
    }
    ck_assert_int_eq(population.fired, count - count / 4);
    double bytesEach = (double)peak / (double)count;
    if (isFullSize())
        fprintf(stderr, "%s: %lld timers, %.1f bytes and %.0f ns of CPU time each\n",
                aeGetTimerName(loop), count, bytesEach,
                (double)(clock() - start) * 1e9 / CLOCKS_PER_SEC / (double)count);

    letMemoryGoBack(loop, 100 + count / 10000);
    ck_assert_int_lt(bytesOf(loop), peak / 10 + 400000);
    aeDeleteEventLoop(loop);
    free(ids);
    return bytesEach;
}

START_TEST(memoryIsInProportion) {
    long long count = isFullSize() ? 10000000 : 200000;
    double amongFewer = liveAndFire(_i, count / 10);
    /* An array that doubles is between half full and full. */
    ck_assert_double_le(liveAndFire(_i, count), 1.25 * amongFewer);
}
END_TEST

Suite *testSuite(void) {
    return suiteForEachStrategy("population", (const TTest *[]){memoryIsInProportion, NULL});
}
