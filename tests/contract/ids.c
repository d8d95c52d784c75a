/* Timer ids. */
#include "probes.h"

#include <stdlib.h>

static void assertUnknown(long long id) {
    long long deadline = 42;
    ASSERT_FAILS(aeDeleteTimeEvent(loop, id), ENOENT);
    ASSERT_FAILS(aeResetTimeEvent(loop, id, 1), ENOENT);
    ASSERT_FAILS(aeResetTimeEventAt(loop, id, 1), ENOENT);
    ASSERT_FAILS(aeGetTimeEventDeadline(loop, id, &deadline), ENOENT);
    ck_assert_int_eq(deadline, 42);
}

TEST(noIdIsKnownToAnEmptyLoop, VIRTUAL) {
    const long long ids[] = {0, 1, -1, 1LL << 32, LLONG_MAX, LLONG_MIN};
    for (int i = 0; i < COUNT_OF(ids); i++)
        assertUnknown(ids[i]);
}

TEST(aZeroedIdNamesNoTimer, VIRTUAL) {
    arm('A', 1);
    assertUnknown(0);
    ck_assert_int_eq(pass(), 1);
}

TEST(anIdThatDiffersInAnyBitIsUnknown, VIRTUAL) {
    unsigned long long id = (unsigned long long)arm('A', 1)->id;
    for (int bit = 0; bit < 64; bit++)
        assertUnknown((long long)(id ^ 1ULL << bit));
    ck_assert_int_eq(pass(), 1);
}

TEST(minusOneIsUnknownAfterADeletion, VIRTUAL) {
    arm('A', 1);
    cancel(armWithFinalizer('B', 1));
    assertUnknown(AE_DELETED_EVENT_ID);
    passWithoutWaiting();
    assertUnknown(AE_DELETED_EVENT_ID);
    pass();
    ASSERT_RAN("bA");
}

static void assertSelfUnknown(Timer *self) {
    assertUnknown(self->id);
}

static void cancelThenAssertUnknown(Timer *self) {
    cancel(self);
    assertUnknown(self->id);
}

TEST(anIdIsUnknownFromTheMomentItsTimerEnds, VIRTUAL) {
    cancelThenAssertUnknown(arm('A', 0));
    cancelThenAssertUnknown(armWithFinalizer('B', 0));
    armWithFinalizer('C', 0)->whenFired = cancelThenAssertUnknown;
    armWithFinalizer('D', 0)->whenFinalized = assertSelfUnknown;
    pass();
    ASSERT_RAN("CDbcd");
    for (int i = 0; i < 4; i++)
        assertUnknown(timer((char)('A' + i))->id);
}

static int compareIds(const void *left, const void *right) {
    long long a = *(const long long *)left, b = *(const long long *)right;
    return (a > b) - (a < b);
}

enum { BURST = 3000, BURSTS = 3, CHURN = 5000, ID_COUNT = BURSTS * BURST + CHURN };

/* Ends timers in both ways, reuses one place many times, and lets memory go back in between. */
static void collectIds(long long *ids) {
    int count = 0;
    for (int burst = 0; burst < BURSTS; burst++) {
        int start = count;
        while (count < start + BURST)
            ids[count++] = aeCreateTimeEvent(loop, 1, countAndEnd, NULL, NULL);
        for (int i = 0; i < start; i++)
            REQUIRE(aeDeleteTimeEvent(loop, ids[i]) == AE_ERR);
        for (int i = start; i < count; i += 3)
            REQUIRE(aeDeleteTimeEvent(loop, ids[i]) == AE_OK);
        ck_assert_int_eq(pass(), BURST - BURST / 3);
        elapse(SECOND);
        for (int i = 0; i < 100; i++)
            passWithoutWaiting();
    }
    for (; count < ID_COUNT; count++) {
        ids[count] = aeCreateTimeEvent(loop, 1, countAndEnd, NULL, NULL);
        REQUIRE(aeDeleteTimeEvent(loop, ids[count]) == AE_OK);
    }
}

TEST(idsAreNeverNegativeAndNeverReused, VIRTUAL) {
    static long long ids[ID_COUNT];
    collectIds(ids);
    qsort(ids, ID_COUNT, sizeof ids[0], compareIds);
    ck_assert_int_ge(ids[0], 0);
    for (int i = 1; i < ID_COUNT; i++)
        REQUIRE(ids[i] != ids[i - 1]);
}

TEST(everyStrategyGivesTheSameIds, VIRTUAL) {
    static long long ids[ID_COUNT], expected[ID_COUNT];
    collectIds(ids);
    aeLoopOptions options = caseOptions();
    options.timer = "list";
    replaceLoop(SET_SIZE, &options);
    collectIds(expected);
    for (int i = 0; i < ID_COUNT; i++)
        REQUIRE(ids[i] == expected[i]);
}
