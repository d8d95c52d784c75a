/* Ids are the same under every strategy on a real clock too, where only some wake early. */
#include "harness.h"

enum { BURST = 50000, SURVIVORS = 1100, GAP = 500, DECOYS = 40, ROUNDS = 20 };

static int deleteOther(aeEventLoop *eventLoop, long long id, void *other) {
    AE_NOTUSED(id);
    REQUIRE(aeDeleteTimeEvent(eventLoop, *(long long *)other) == AE_OK);
    return AE_NOMORE;
}

static long long armFor(long long milliseconds, long long *other) {
    long long id = aeCreateTimeEvent(loop, milliseconds, deleteOther, other, NULL);
    REQUIRE(id != AE_ERR);
    return id;
}

/* Each round sleeps past deadlines that were moved away, while a burst's memory goes back. */
static void takeIdsAfterABurst(const char *strategy, long long taken[ROUNDS]) {
    static long long ids[BURST];
    aeLoopOptions options = caseOptions();
    options.timer = strategy;
    replaceLoop(SET_SIZE, &options);
    for (int i = 0; i < BURST; i++)
        ids[i] = armFor(HOUR / MS, NULL);
    for (int i = 0; i < BURST; i++)
        if (i < GAP || i >= SURVIVORS) REQUIRE(aeDeleteTimeEvent(loop, ids[i]) == AE_OK);

    for (int round = 0; round < ROUNDS; round++) {
        long long decoys[DECOYS];
        for (int i = 0; i < DECOYS; i++)
            decoys[i] = armFor(1, NULL);
        for (int i = 0; i < DECOYS; i++)
            REQUIRE(aeResetTimeEvent(loop, decoys[i], 5000) == AE_OK);
        armFor(6, &ids[SURVIVORS - 1 - round]);
        REQUIRE(pass() == 1);
        taken[round] = armFor(HOUR / MS, NULL);
        for (int i = 0; i < DECOYS; i++)
            REQUIRE(aeDeleteTimeEvent(loop, decoys[i]) == AE_OK);
    }
}

TEST(idsDoNotDependOnWakeUpsInsideASleep, SIMULATED | NO_VALGRIND) {
    long long expected[ROUNDS];
    long long actual[ROUNDS];
    takeIdsAfterABurst("heap", expected);
    takeIdsAfterABurst(caseOptions().timer, actual);
    ck_assert_mem_eq(actual, expected, sizeof actual);
}
