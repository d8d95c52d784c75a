/* The bare queue against a model, in every unit of time. Each node is freed the moment that it is
 * idle, so under a sanitizer a queue that looks at it again is caught. */
#include "ae_queue.h"
#include "helpers.h"
#include "main.h"
#include "queue.h"
#include "strategies.h"

#include <string.h>

enum { TIMERS = 120, STEPS = 4000, LARGEST_UNIT_BITS = 40, SEEDS_FOR_EACH_UNIT = 3 };

typedef struct Timer {
    aeQueueNode *node; /* NULL while it is idle. */
    long long deadline;
    long long armedAs; /* How many armings came before its last. */
    bool isGathered;
} Timer;

static Timer timers[TIMERS];
static aeQueue *queue;
static const char *strategy;
static long long now, armings;
static size_t live;
static bool isBatchOpen;
static int seed, unitBits;
static uint64_t randomState;

#define REQUIRE(condition)                                                                         \
    ((condition) ? (void)0 : ck_abort_msg("%s, seed %d: %s", strategy, seed, #condition))

static Timer *earliest(bool amongGathered) {
    Timer *found = NULL;
    for (Timer *timer = timers; timer < timers + TIMERS; timer++) {
        if (!timer->node || (amongGathered && !timer->isGathered)) continue;
        if (!found || timer->deadline < found->deadline ||
            (timer->deadline == found->deadline && timer->armedAs < found->armedAs))
            found = timer;
    }
    return found;
}

static long long randomSpan(int mostBits) {
    long long units = lowBits(randomWord(&randomState), randomBelow(&randomState, mostBits + 1));
    return units << unitBits;
}

static long long randomDeadline(void) {
    switch (randomBelow(&randomState, 32)) {
    case 0:
        return LLONG_MAX - randomBelow(&randomState, 2);
    case 1:
        return now - randomSpan(12);
    case 2:
    case 3:
    case 4:
        return timers[randomBelow(&randomState, TIMERS)].deadline;
    default:
        return addSaturating(now, randomSpan(16));
    }
}

static void arm(Timer *timer, long long deadline) {
    if (!timer->node) {
        timer->node = orExit(calloc(1, aeQueueNodeSize(strategy)));
        live++;
    }
    REQUIRE(aeQueueArm(queue, timer->node, deadline) == 0);
    *timer = (Timer){timer->node, deadline < 0 ? 0 : deadline, armings++, false};
    REQUIRE(aeQueueIsArmed(timer->node) && aeQueueDeadline(timer->node) == timer->deadline);
}

static void freeIdleNode(Timer *timer) {
    REQUIRE(!aeQueueIsArmed(timer->node) && aeQueueDeadline(timer->node) == timer->deadline);
    aeQueueCancel(queue, timer->node);
    free(memset(timer->node, 0x5a, sizeof *timer->node));
    timer->node = NULL;
    live--;
}

static void cancel(Timer *timer) {
    if (!timer->node) return;
    aeQueueCancel(queue, timer->node);
    freeIdleNode(timer);
}

static bool pop(void) {
    for (Timer *timer = timers; !isBatchOpen && timer < timers + TIMERS; timer++)
        timer->isGathered = timer->deadline <= now;
    Timer *due = earliest(true);
    REQUIRE(aeQueuePop(queue, now) == (due ? due->node : NULL));
    if (due) freeIdleNode(due);
    return isBatchOpen = due != NULL;
}

static void checkQuestions(void) {
    REQUIRE(aeQueueCount(queue) == live);
    const Timer *first = earliest(false);
    long long next = aeQueueNext(queue);
    REQUIRE(first ? next >= 0 && next <= first->deadline : next == LLONG_MAX);
    if (isBatchOpen && earliest(true)) REQUIRE(next <= now);

    size_t held = live;
    for (const aeTimerEntry *entry = queue->batch; entry; entry = entry->link.next)
        held--;
    REQUIRE(queue->strategy.check(queue->state, held));
}

/* A lazy strategy may wake once for each stale deadline that it still holds, and no more. */
static void sleepUntilOneIsDue(void) {
    const Timer *first = earliest(false);
    if (!first || first->deadline - now > 1LL << (16 + unitBits)) return;
    for (int vainRounds = 0;; vainRounds++) {
        REQUIRE(vainRounds <= 16);
        if (aeQueueNext(queue) > now) now = aeQueueNext(queue);
        if (pop()) return;
    }
}

static void takeOneStep(void) {
    Timer *timer = &timers[randomBelow(&randomState, TIMERS)];
    int choice = randomBelow(&randomState, 32);
    if (choice < 18) {
        arm(timer, randomDeadline());
    } else if (choice < 22) {
        cancel(timer);
    } else if (choice < 29) {
        pop();
    } else if (choice < 31) {
        now += randomSpan(12);
    } else {
        sleepUntilOneIsDue();
    }
}

static void playOneScript(void) {
    randomState = (uint64_t)seed;
    now = lowBits(randomWord(&randomState), seed % 2 ? 61 : 0);
    memset(timers, 0, sizeof timers);
    isBatchOpen = false;
    queue = aeQueueCreate(strategy, now);
    REQUIRE(queue);
    for (int step = 0; step < STEPS; step++) {
        takeOneStep();
        checkQuestions();
    }
    now = LLONG_MAX;
    while (live > 0)
        pop();
    aeQueueDelete(queue);
}

START_TEST(itAgreesWithTheModelInEveryUnit) {
    strategy = aeStrategyName(aeStrategyAt(_i));
    for (seed = 0; seed < (LARGEST_UNIT_BITS + 1) * SEEDS_FOR_EACH_UNIT; seed++) {
        unitBits = seed / SEEDS_FOR_EACH_UNIT;
        playOneScript();
    }
}
END_TEST

Suite *testSuite(void) {
    Suite *suite = suite_create("queue");
    TCase *cases = tcase_create("model");
    tcase_set_timeout(cases, 300);
    tcase_add_loop_test(cases, itAgreesWithTheModelInEveryUnit, 0, AE_BUILT_IN_COUNT);
    suite_add_tcase(suite, cases);
    return suite;
}
