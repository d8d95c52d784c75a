/* Ids when slots run out of generations. The suite builds this with a low AE_GENERATION_LIMIT;
 * test-ids-full has the real one. */
#include "helpers.h"
#include "loop.h"
#include "search.h"
#include "stress.h"

#include <errno.h>
#include <limits.h>

enum { BURST = 5000, BURSTS = 24, SURVIVOR_EVERY = 400 };

static bool isStale(aeEventLoop *loop, long long id) {
    return aeResetTimeEventAt(loop, id, 0) == AE_ERR && aeDeleteTimeEvent(loop, id) == AE_ERR &&
           errno == ENOENT;
}

START_TEST(aBusySlotNeverRepeatsAnId) {
    aeEventLoop *loop = openLoop(_i, NULL);
    long long fired = 0, previous = AE_DELETED_EVENT_ID;
    long long first = aeCreateTimeEventAt(loop, 1, countAndEnd, &fired, NULL);
    aeDeleteTimeEvent(loop, first);
    long long bytes = bytesOf(loop);

    long long slotChanges = 0;
    for (long long i = 0; i < (long long)AE_GENERATION_LIMIT + 100; i++) {
        long long id = aeCreateTimeEventAt(loop, 1, countAndEnd, &fired, NULL);
        REQUIRE(id >= 0 && isStale(loop, first) && isStale(loop, previous));
        REQUIRE(aeDeleteTimeEvent(loop, id) == AE_OK);
        slotChanges += i > 0 && (uint32_t)id != (uint32_t)previous;
        previous = id;
    }
    ck_assert_msg(slotChanges > 0, "no slot reached its limit");

    /* A retired slot must not hold on to memory. */
    letMemoryGoBack(loop, 100);
    size_t pageBytes = AE_PAGE_SLOTS * loop->timers.store.slab.slotSize;
    ck_assert_int_le(bytesOf(loop), bytes + 4 * (long long)pageBytes);
    ck_assert_int_eq(fired, 0);
    aeDeleteEventLoop(loop);
}
END_TEST

/* A slot that is no spare goes back to the slab, which is many times slower. */
START_TEST(slotsAboveRetiredPagesStillBecomeSpares) {
    if (AE_GENERATION_LIMIT > 100) SKIP("retiring whole pages would take hours");
    aeEventLoop *loop = openLoop(_i, NULL);
    long long fired = 0, id;
    do {
        id = aeCreateTimeEventAt(loop, 1, countAndEnd, &fired, NULL);
        REQUIRE(aeDeleteTimeEvent(loop, id) == AE_OK);
    } while (aeSlotOf(id) < (AE_SHORT_PAGES + 3) * AE_PAGE_SLOTS);
    ck_assert_uint_gt(loop->timers.store.slab.spareCount, 0);
    aeDeleteEventLoop(loop);
}
END_TEST

static int compareIds(const void *left, const void *right) {
    long long a = *(const long long *)left, b = *(const long long *)right;
    return (a > b) - (a < b);
}

/* A few early timers outlive a burst, so that some pages stay while others come and go. */
START_TEST(staleIdsMissAfterMemoryWentBack) {
    static long long ended[BURSTS * BURST], live[BURST];
    aeEventLoop *loop = openLoop(_i, NULL);
    uint64_t random = 1;
    long long fired = 0, survivors = 0;
    size_t endedCount = 0;
    for (int burst = 0; burst < BURSTS; burst++) {
        for (int i = 0; i < BURST; i++) {
            live[i] = aeCreateTimeEventAt(loop, LLONG_MAX, countAndEnd, &fired, NULL);
            REQUIRE(live[i] >= 0);
        }
        for (size_t i = 0; i < endedCount; i++)
            REQUIRE(isStale(loop, ended[i]));

        long long peak = bytesOf(loop);
        for (int i = 0; i < BURST; i++) {
            if (burst % 6 == 0 && i < BURST / 4 && randomBelow(&random, SURVIVOR_EVERY) == 0) {
                survivors++;
                continue;
            }
            REQUIRE(aeDeleteTimeEvent(loop, live[i]) == AE_OK);
            ended[endedCount++] = live[i];
        }
        letMemoryGoBack(loop, 30);
        if (burst % 6 != 0) ck_assert_int_lt(bytesOf(loop), peak);
        for (size_t i = 0; i < endedCount; i += 7)
            REQUIRE(isStale(loop, ended[i]));
    }

    qsort(ended, endedCount, sizeof *ended, compareIds);
    for (size_t i = 1; i < endedCount; i++)
        REQUIRE(ended[i] != ended[i - 1]);
    aeAdvanceClock(loop, LLONG_MAX);
    ck_assert_int_gt(survivors, 0);
    ck_assert_int_eq(runPass(loop), survivors);
    aeDeleteEventLoop(loop);
}
END_TEST

START_TEST(theModelHoldsWhileSlotsRetire) {
    for (uint64_t seed = 0; seed < 320; seed += 32)
        ck_assert(seedPasses(seed, aeGetTimerNameAt(_i)));
}
END_TEST

Suite *testSuite(void) {
    return suiteForEachStrategy("ids", (const TTest *[]){aBusySlotNeverRepeatsAnId,
                                                         slotsAboveRetiredPagesStillBecomeSpares,
                                                         staleIdsMissAfterMemoryWentBack,
                                                         theModelHoldsWhileSlotsRetire, NULL});
}
