/* The invariant checkers notice damage. Other tests lean on them, and only ever see them agree. */
#include "invariant.h"
#include "main.h"
#include "strategies.h"

#include <string.h>

enum { TIMERS = 200, STRATEGIES = AE_BUILT_IN_COUNT };

/* What counts as damage to a key or a link depends on the structure: a later deadline at a leaf of
 * a pairing heap is none. So those tests cover the strategies that they were written for. */
enum { KNOWN_STRUCTURES = AE_INDEX_OF_wheel + 1 };

static aeEventLoop *loop;
static aeTimerEntry *entries[TIMERS];

static int endTimer(aeEventLoop *unusedLoop, long long id, void *data) {
    AE_NOTUSED(unusedLoop);
    AE_NOTUSED(id);
    AE_NOTUSED(data);
    return AE_NOMORE;
}

/* The first timer is overdue, and the others follow at ever wider gaps. */
static void fillLoop(int strategy) {
    aeLoopOptions options = AE_LOOP_OPTIONS_INIT;
    options.timer = aeGetTimerNameAt(strategy);
    options.virtualClock = 1;
    loop = aeCreateEventLoopWith(1, &options);
    for (long long i = 0; i < TIMERS; i++) {
        long long id = aeCreateTimeEventAt(loop, i * i * i, endTimer, NULL, NULL);
        entries[i] = &aeFindLiveTimer(&loop->timers, id)->entry;
    }
    ck_assert(aeCheckTimers(loop));
}

static void closeLoop(void) {
    ck_assert(aeCheckTimers(loop));
    aeDeleteEventLoop(loop);
}

static bool isStrategy(const char *name) {
    return strcmp(aeGetTimerName(loop), name) == 0;
}

START_TEST(aWrongCountIsNoticed) {
    fillLoop(_i);
    aeQueue *queue = &loop->timers.store.queue;
    ck_assert(!queue->strategy.check(queue->state, 0));
    ck_assert(!queue->strategy.check(queue->state, TIMERS - 1));
    ck_assert(!queue->strategy.check(queue->state, TIMERS + 1));

    size_t reserved = queue->reserved;
    queue->reserved = TIMERS - 1;
    ck_assert(!aeCheckTimers(loop));
    queue->reserved = reserved;
}
END_TEST

START_TEST(aDeadlineChangedBehindTheStrategyIsNoticed) {
    fillLoop(_i);
    for (int i = 0; i < TIMERS; i++) {
        if (i == 1) continue; /* It would only tie with the first. */
        long long deadline = entries[i]->deadline;
        entries[i]->deadline = i ? 0 : LLONG_MAX;
        ck_assert_int_eq(aeCheckTimers(loop), isStrategy("list")); /* It keeps no order. */
        entries[i]->deadline = deadline;
    }
}
END_TEST

START_TEST(aMisplacedLinkIsNoticed) {
    fillLoop(_i);
    for (int i = 1; i < TIMERS; i++) {
        if (entries[i]->link.pointer == entries[i - 1]->link.pointer) continue;
        aeTimerEntry intact = *entries[i];
        entries[i]->link = entries[i - 1]->link;
        ck_assert(!aeCheckTimers(loop));
        *entries[i] = intact;
    }
}
END_TEST

START_TEST(aTieOutOfSequenceIsNoticed) {
    fillLoop(_i);
    long long id = aeCreateTimeEventAt(loop, 0, endTimer, NULL, NULL);
    ck_assert_int_ge(id, 0);
    uint64_t sequence = entries[0]->sequence;
    entries[0]->sequence = UINT64_MAX;
    /* The others order ties only once they are due. */
    ck_assert_int_eq(!aeCheckTimers(loop), isStrategy("sorted") || isStrategy("skiplist"));
    entries[0]->sequence = sequence;
}
END_TEST

static int damageDueTimers(aeEventLoop *unusedLoop, long long id, void *data) {
    aeTimerEntry *due = entries[2], intact = *due;
    due->deadline = LLONG_MAX;
    ck_assert(!aeCheckTimers(loop));
    *due = intact;

    due->link.next = NULL;
    ck_assert(!aeCheckTimers(loop));
    *due = intact;
    return endTimer(unusedLoop, id, data);
}

START_TEST(damageAmongTheDueTimersIsNoticed) {
    fillLoop(_i);
    aeCreateTimeEventAt(loop, 0, damageDueTimers, NULL, NULL);
    aeAdvanceClock(loop, entries[5]->deadline);
    ck_assert_int_eq(aeProcessEvents(loop, AE_TIME_EVENTS), 7);
}
END_TEST

Suite *testSuite(void) {
    Suite *suite = suite_create("checkers");
    TCase *cases = tcase_create("damage");
    tcase_add_checked_fixture(cases, NULL, closeLoop);
    tcase_add_loop_test(cases, aWrongCountIsNoticed, 0, STRATEGIES);
    tcase_add_loop_test(cases, aDeadlineChangedBehindTheStrategyIsNoticed, 0, KNOWN_STRUCTURES);
    tcase_add_loop_test(cases, aMisplacedLinkIsNoticed, 0, KNOWN_STRUCTURES);
    tcase_add_loop_test(cases, aTieOutOfSequenceIsNoticed, 0, KNOWN_STRUCTURES);
    tcase_add_loop_test(cases, damageAmongTheDueTimersIsNoticed, 0, STRATEGIES);
    suite_add_tcase(suite, cases);
    return suite;
}
