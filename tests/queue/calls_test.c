/* What <ae_queue.h> promises of memory, and of calls that the model does not make. */
#include "ae_queue.h"
#include "ledger.h"
#include "main.h"
#include "strategies.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { NODES = 3000, QUEUE_BYTES = 16384 };

/* Whole pages, so that they can be made read-only. */
static struct Memory {
    _Alignas(65536) char queue[QUEUE_BYTES];
    aeQueueNode nodes[NODES];
} memory;

static aeQueueNode *const nodes = memory.nodes;
static Ledger ledger;
static const char *name;

static bool neverAllocates(void) {
    return strcmp(name, "heap") != 0 && strcmp(name, "skiplist") != 0;
}

static aeQueue *openQueue(int strategy) {
    name = aeStrategyName(aeStrategyAt(strategy));
    memset(&memory, 0, sizeof memory);
    ledger = (Ledger){0};
    aeAllocator counted = ledgerAllocator(&ledger);
    aeQueueAllocator allocator = {counted.allocate, counted.release, counted.context};
    memset(memory.queue, 0xff, QUEUE_BYTES);
    aeQueue *queue = aeQueueInit(memory.queue, QUEUE_BYTES, name, 0, &allocator);
    ck_assert_ptr_nonnull(queue);
    return queue;
}

/* Returns how many it could arm. */
static int armAll(aeQueue *queue) {
    int count = 0;
    while (count < NODES && aeQueueArm(queue, &nodes[count], 1000 + count * 7919 % NODES) == 0)
        count++;
    return count;
}

static int popAll(aeQueue *queue) {
    int count = 0;
    while (aeQueuePop(queue, LLONG_MAX))
        count++;
    return count;
}

START_TEST(aWrongNameOrTooLittleMemoryIsRefused) {
    ck_assert_ptr_null(aeQueueCreate("whee", 0));
    ck_assert_uint_eq(aeQueueSize(""), 0);
    ck_assert_uint_eq(aeQueueNodeSize("whee"), 0);
    ck_assert_ptr_null(aeQueueInit(memory.queue, aeQueueSize(NULL) - 1, NULL, 0, NULL));
    ck_assert_ptr_null(aeQueueInit(NULL, QUEUE_BYTES, NULL, 0, NULL));
    ck_assert_ptr_nonnull(aeQueueInit(memory.queue, aeQueueSize(NULL), NULL, 0, NULL));
    aeQueueDelete(NULL);
}
END_TEST

START_TEST(armingWithinWhatWasReservedNeedsNoMemory) {
    aeQueue *queue = openQueue(_i);
    if (!neverAllocates()) ck_assert_int_eq(aeQueueReserve(queue, NODES), 0);
    ck_assert_int_eq(aeQueueReserve(queue, 1), 0);
    long long requests = ledger.requests;
    for (int round = 0; round < 2; round++) {
        ck_assert_int_eq(armAll(queue), NODES);
        ck_assert_int_eq(popAll(queue), NODES);
    }
    ck_assert_int_eq(ledger.requests, neverAllocates() ? 0 : requests);
    aeQueueDelete(queue);
    ck_assert_uint_eq(ledger.bytes, 0);
}
END_TEST

START_TEST(anArmingThatFailsChangesNothing) {
    for (int refused = 1; refused <= 8; refused++) {
        aeQueue *queue = openQueue(_i);
        ledger.refusedRequest = refused;
        int armed = armAll(queue);
        ck_assert_int_eq(armed == NODES, neverAllocates());
        ck_assert_uint_eq(aeQueueCount(queue), armed);
        if (armed < NODES) ck_assert(!aeQueueIsArmed(&nodes[armed]));
        ck_assert_int_eq(armAll(queue), NODES);
        ck_assert_int_eq(popAll(queue), NODES);
        aeQueueDelete(queue);
        ck_assert_uint_eq(ledger.bytes, 0);
        ck_assert_pstr_eq(ledger.misuse, NULL);
    }
}
END_TEST

START_TEST(anAbsurdReservationIsRefusedAtOnce) {
    aeQueue *queue = openQueue(_i);
    ck_assert_int_eq(aeQueueReserve(queue, SIZE_MAX), neverAllocates() ? 0 : -1);
    ck_assert_int_eq(ledger.requests, 0);
    aeQueueDelete(queue);
}
END_TEST

START_TEST(questionsOnlyRead) {
    aeQueue *queue = openQueue(_i);
    armAll(queue);
    for (int i = 0; i < NODES; i++)
        aeQueueArm(queue, &nodes[i], 5000 + i);
    ck_assert_int_eq(mprotect(&memory, sizeof memory, PROT_READ), 0);
    ck_assert_int_le(aeQueueNext(queue), 5000);
    ck_assert_int_eq(mprotect(&memory, sizeof memory, PROT_READ | PROT_WRITE), 0);
    aeQueueDelete(queue);
}
END_TEST

START_TEST(deletingTouchesNoNode) {
    aeQueue *queue = openQueue(_i);
    armAll(queue);
    ck_assert_ptr_nonnull(aeQueuePop(queue, 1100));
    memset(memory.nodes, 0x5a, sizeof memory.nodes);
    aeQueueDelete(queue);
    ck_assert_uint_eq(ledger.bytes, 0);
    for (size_t byte = 0; byte < sizeof memory.nodes; byte++)
        if (((char *)memory.nodes)[byte] != 0x5a) ck_abort_msg("byte %zu was written", byte);
}
END_TEST

/* Every 60 ticks, an event pushes back all the time-outs of 100. */
START_TEST(timeOutsThatArePushedBackSeldomWakeTheCaller) {
    aeQueue *queue = openQueue(_i);
    int vainWakes = 0;
    for (long long now = 0; now < 3000 * 60; now += 60) {
        for (; aeQueueNext(queue) < now; vainWakes++)
            if (aeQueuePop(queue, aeQueueNext(queue))) ck_abort_msg("a time-out has fired");
        for (int i = 0; i < 100; i++)
            aeQueueArm(queue, &nodes[i], now + 100);
        if (aeQueuePop(queue, now)) ck_abort_msg("a time-out has fired");
    }
    ck_assert_int_le(vainWakes, 30);
    aeQueueDelete(queue);
}
END_TEST

Suite *testSuite(void) {
    Suite *suite = suite_create("queue");
    TCase *cases = tcase_create("calls");
    tcase_set_timeout(cases, 60);
    tcase_add_test(cases, aWrongNameOrTooLittleMemoryIsRefused);
    const TTest *tests[] = {armingWithinWhatWasReservedNeedsNoMemory,
                            anArmingThatFailsChangesNothing,
                            anAbsurdReservationIsRefusedAtOnce,
                            questionsOnlyRead,
                            deletingTouchesNoNode,
                            timeOutsThatArePushedBackSeldomWakeTheCaller,
                            NULL};
    for (const TTest **test = tests; *test; test++)
        tcase_add_loop_test(cases, *test, 0, AE_BUILT_IN_COUNT);
    suite_add_tcase(suite, cases);
    return suite;
}
