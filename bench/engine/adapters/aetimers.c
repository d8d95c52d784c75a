/* The adapter for our library, through ae_ext.h. Deadlines count from aeNow, as the peers' do from
 * their cached time. */
#define AE(function) function
#include "ae_common.h"
#include "system/footprint.h"

#include <err.h>
#include <stdlib.h>

static int onTimeEvent(aeEventLoop *eventLoop, long long id, void *data) {
    const Step *ending = reportFiring(data);
    if (ending->kind == STEP_END) return AE_NOMORE;
    if (ending->kind == STEP_REARM)
        aeResetTimeEventAt(eventLoop, id, aeNow(eventLoop) + ending->ns);
    return 0; /* A reset or a delete in the callback wins over this. */
}

static inline void arm(void *handle, const Step *step) {
    long long *id = handle;
    *id = aeCreateTimeEventAt(loop, aeNow(loop) + step->ns, onTimeEvent, asData(step->timer), NULL);
    if (*id == AE_ERR) err(EXIT_FAILURE, "creating a timer");
}

static inline void move(void *handle, const Step *step) {
    aeResetTimeEventAt(loop, *(long long *)handle, aeNow(loop) + step->ns);
}

static inline void cancel(void *handle) {
    aeDeleteTimeEvent(loop, *(long long *)handle);
}

static void *allocateCounted(void *context, size_t size) {
    (void)context;
    return countedMalloc(size);
}

static void releaseCounted(void *context, void *block, size_t size) {
    (void)context, (void)size;
    countedFree(block);
}

static aeEventLoop *createLoop(int setSize) {
    /* Given an allocator, the library also takes from it the blocks that it would otherwise mmap.
     */
    static const aeAllocator counting = {allocateCounted, releaseCounted, NULL};
    aeLoopOptions options = AE_LOOP_OPTIONS_INIT;
    options.timer = setup.strategy;
    options.kernelTimer = setup.hasKernelTimer;
    options.sleepGranularity = setup.granularityNs;
    if (setup.countsMemory) options.allocator = &counting;
    return aeCreateEventLoopWith(setSize, &options);
}

static const char *openLoop(const LoopSetup *given) {
    return openWith(given, createLoop);
}

static void pass(StepKind kind) {
    if (kind == STEP_SEARCH)
        aeGetSleepDeadline(loop);
    else
        aeProcessEvents(loop, kind == STEP_PASS ? AE_ALL_EVENTS : AE_ALL_EVENTS | AE_DONT_WAIT);
}

static void refreshTime(void) {
    aeUpdateNow(loop);
}

static const char *prepare(void) {
    return BENCH_VERSION;
}

const Adapter aetimersAdapter = {.handleBytes = sizeof(long long),
                                 .unitNs = 1,
                                 .isExact = true,
                                 .prepare = prepare,
                                 .open = openLoop,
                                 .close = closeLoop,
                                 .operate = operate,
                                 .pass = pass,
                                 .run = run,
                                 .stop = stop,
                                 .refreshTime = refreshTime};
