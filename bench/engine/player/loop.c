/* Opens and closes the loop under test, and provides the memory for its timers' handles. */
#include "loop.h"

#include "script/random.h"
#include "system/kernel_timer.h"
#include "system/polling.h"

#include <errno.h>
#include <glib.h>
#include <stdlib.h>
#include <string.h>

/* The first word of a connection's record stands for all that the server works on. */
enum { HANDLE_OFFSET = sizeof(uint64_t) };

static const Adapter *current;
static char *records;

void loopClose(void) {
    polling = (Polling){0};
    kernelTimerDeadlineNs = LLONG_MAX;
    if (current) current->close();
    current = NULL;
    free(records);
    records = NULL;
}

const char *loopOpen(const Adapter *adapter, LoopSetup setup) {
    loopClose();
    if (adapter->handleBytes > CONNECTION_BYTES - HANDLE_OFFSET)
        return "unsupported: its handle does not fit a connection record";
    setup.stride = setup.inConnections ? CONNECTION_BYTES : adapter->handleBytes;
    size_t bytes = (setup.timerCount * setup.stride / CONNECTION_BYTES + 1) * CONNECTION_BYTES;
    records = aligned_alloc(CONNECTION_BYTES, bytes);
    if (!records) return "skipped: out of memory";
    memset(records, 0, bytes);
    setup.handles = records + (setup.inConnections ? HANDLE_OFFSET : 0);
    const char *problem = adapter->open(&setup);
    if (!problem) current = adapter;
    return problem;
}

const char *loopOpenBusy(const Adapter *adapter, LoopSetup setup) {
    static int traffic;
    if ((traffic = pollingTraffic()) < 0)
        return g_strdup_printf("failed: eventfd: %s", g_strerror(errno));
    setup.descriptors = &traffic;
    setup.descriptorCount = 1;
    const char *problem = loopOpen(adapter, setup);
    if (problem) return problem;
    loopPass(); /* Some loops register their descriptors only now. */
    if (polling.hasFoundEvent) return NULL;
    return "unsupported: the harness cannot see its poll, which is not epoll's through libc";
}

void loopOperate(Step step) {
    current->operate((Step[]){step, {.kind = STEP_STOP}});
}

void loopPass(void) {
    current->pass(STEP_PASS);
}

/* All are first armed in a random order, for the earliest deadline, and then cancelled and armed
 * again in the order given. So each arming comes last, which even a sorted list finds quickly. */
void loopArmAged(const Step *armings) {
    /* A loop that reuses its last free slot would otherwise leave each timer where it was. */
    enum { CANCELLED_TOGETHER = 64 };
    uint32_t count = 0;
    while (stepIsOperation(&armings[count]))
        count++;
    Random random = randomSeeded(count);
    uint32_t *order = randomOrder(&random, count);
    for (uint32_t i = 0; i < count; i++)
        loopOperate(arming(armings[order[i]].timer, armings[0].ns));
    g_free(order);

    for (uint32_t first = 0; first < count; first += CANCELLED_TOGETHER) {
        uint32_t end = MIN(first + CANCELLED_TOGETHER, count);
        for (uint32_t i = first; i < end; i++)
            loopOperate(cancelling(armings[i].timer));
        for (uint32_t i = first; i < end; i++)
            loopOperate(armings[i]);
    }
}
