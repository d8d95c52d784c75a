/* The library through ae_ext.h: deadlines count from aeNow, as the peers' do from their cached
 * time. */
#define AE(function) function
#include "ae_common.h"

static void *allocateCounted(void *context, size_t size) {
    (void)context;
    return countedMalloc(size);
}

static void releaseCounted(void *context, void *block, size_t size) {
    (void)context, (void)size;
    countedFree(block);
}

static aeEventLoop *createLoop(void) {
    /* It also gets the blocks that the library would otherwise map. */
    static const aeAllocator counting = {allocateCounted, releaseCounted, NULL};
    aeLoopOptions options = AE_LOOP_OPTIONS_INIT;
    options.timer = trial.strategy;
    if (trial.workload->kind == KIND_MEMORY) options.allocator = &counting;
    if (trial.workload->kind == KIND_LATENESS) options.sleepGranularity = trial.workload->variant;
    return aeCreateEventLoopWith(trial.setSize, &options);
}

static void loopRefreshTime(void) {
    aeUpdateNow(loop);
}

static int onTimeEvent(aeEventLoop *eventLoop, long long id, void *data) {
    Delay next = onTimer(asNumber(data));
    if (!next.ns) return AE_NOMORE;
    if (next.ns % NS_PER_MS == 0) return (int)(next.ns / NS_PER_MS);
    aeResetTimeEventAt(eventLoop, id, aeNow(eventLoop) + next.ns);
    return 0; /* The reset wins over it. */
}

ALWAYS_INLINE void timerArm(uint32_t timer, Delay delay) {
    keepId(timer,
           aeCreateTimeEventAt(loop, aeNow(loop) + delay.ns, onTimeEvent, asData(timer), NULL));
}

ALWAYS_INLINE void timerMove(uint32_t timer, Delay delay) {
    aeResetTimeEventAt(loop, ids[timer], aeNow(loop) + delay.ns);
}

static const char *prepare(void) {
    return BENCH_VERSION;
}

const Adapter aetimersAdapter = {prepare, NULL, runWorkload};
