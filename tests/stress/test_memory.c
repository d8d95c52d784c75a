/* The memory of few timers, and running out of it with so many that every table has to grow. */
#include "invariant.h"
#include "ledger.h"
#include "stress.h"

enum { TIMERS = 70000 };

static long long ids[TIMERS];

static int fireTwice(aeEventLoop *loop, long long id, void *data) {
    long long deadline = 0;
    aeGetTimeEventDeadline(loop, id, &deadline);
    countAndEnd(loop, id, data);
    return deadline < AE_NS_PER_MS ? 1 : AE_NOMORE;
}

static void countFinalizer(aeEventLoop *loop, void *data) {
    AE_NOTUSED(loop);
    ((long long *)data)[1]++;
}

START_TEST(eachAllocationOfEachCreationMayFail) {
    Ledger ledger = {0};
    aeAllocator allocator = ledgerAllocator(&ledger);
    aeEventLoop *loop = openLoop(_i, &allocator), *undisturbed = openLoop(_i, NULL);
    long long fired = 0;
    for (int i = 0; i < TIMERS; i++) {
        long long id = AE_ERR;
        for (int granted = 0; id == AE_ERR; granted++) {
            ledger.refusedRequest = ledger.requests + granted + 1;
            errno = 0;
            id = aeCreateTimeEventAt(loop, i, countAndEnd, &fired, NULL);
            REQUIRE(id >= 0 || (errno == ENOMEM && ledger.requests >= ledger.refusedRequest));
            REQUIRE(aeGetCounter(loop, AE_COUNTER_LIVE_TIMERS) == i + (id >= 0));
            REQUIRE(bytesOf(loop) == (long long)ledger.bytes);
        }
        REQUIRE(id == aeCreateTimeEventAt(undisturbed, i, countAndEnd, &fired, NULL));
    }
    ck_assert_int_gt(ledger.refusals, TIMERS / AE_PAGE_SLOTS);
    ck_assert(aeCheckTimers(loop));
    aeAdvanceClock(loop, TIMERS);
    ck_assert_int_eq(runPass(loop), TIMERS);
    aeDeleteEventLoop(loop);
    aeDeleteEventLoop(undisturbed);
    ck_assert_uint_eq(ledger.bytes, 0);
    ck_assert_pstr_eq(ledger.misuse, NULL);
}
END_TEST

START_TEST(liveTimersNeedNoMoreMemory) {
    Ledger ledger = {0};
    aeAllocator allocator = ledgerAllocator(&ledger);
    aeEventLoop *loop = openLoop(_i, &allocator);
    long long counts[2] = {0, 0}; /* Callbacks, and finalizers. */
    for (int i = 0; i < TIMERS; i++)
        ids[i] = aeCreateTimeEventAt(loop, 0, fireTwice, counts, countFinalizer);
    long long peak = bytesOf(loop);

    ledger.exhausted = true;
    for (int i = 0; i < TIMERS; i++)
        REQUIRE((i % 2 ? aeDeleteTimeEvent(loop, ids[i])
                       : aeResetTimeEventAt(loop, ids[i], 10LL * i)) == AE_OK);
    while (aeGetCounter(loop, AE_COUNTER_LIVE_TIMERS) > 0) {
        REQUIRE(aeCheckTimers(loop) && aeNow(loop) < 3LL * AE_NS_PER_MS);
        aeAdvanceClock(loop, AE_NS_PER_MS / 16);
        runPass(loop);
    }
    ck_assert_int_eq(counts[0], TIMERS);
    ck_assert_int_eq(counts[1], TIMERS);

    /* The records go back even now. An array may stay, since a smaller one cannot be had. */
    letMemoryGoBack(loop, 100);
    ck_assert_int_lt(bytesOf(loop), peak / 2);
    ck_assert(aeCheckTimers(loop));
    aeDeleteEventLoop(loop);
    ck_assert_uint_eq(ledger.bytes, 0);
}
END_TEST

START_TEST(aLoopWithFewTimersIsSmall) {
    aeLoopOptions options = AE_LOOP_OPTIONS_INIT;
    options.timer = aeGetTimerNameAt(_i);
    options.virtualClock = 1;
    aeEventLoop *loop = aeCreateEventLoopWith(64, &options);
    long long counts[2] = {0, 0};
    for (int live = 1; live <= 100; live++) {
        for (int i = 0; i < 100; i++) {
            aeCreateTimeEventAt(loop, 0, countAndEnd, counts, countFinalizer);
            REQUIRE(runPass(loop) == 1);
        }
        aeCreateTimeEventAt(loop, live, countAndEnd, counts, countFinalizer);
        ck_assert_int_le(bytesOf(loop), (live == 1 ? 16 : 24) * 1024LL);
    }
    aeDeleteEventLoop(loop);
}
END_TEST

Suite *testSuite(void) {
    return suiteForEachStrategy("memory", (const TTest *[]){aLoopWithFewTimersIsSmall,
                                                            eachAllocationOfEachCreationMayFail,
                                                            liveTimersNeedNoMoreMemory, NULL});
}
