/* What the two adapters for ae's API share. Each defines AE, which turns the name of a function of
 * ae.h into something to call, and then createLoop and onTimeEvent. */
#ifndef AETIMERS_BENCH_AE_COMMON_H
#define AETIMERS_BENCH_AE_COMMON_H

#include "workloads.h"

#include <ae_ext.h>

static aeEventLoop *loop;
static long long *ids;

static aeEventLoop *createLoop(void);

/* The number stands for a program's pointer to its connection. */
ALWAYS_INLINE void *asData(uint32_t number) {
    return (void *)(uintptr_t)number;
}

ALWAYS_INLINE uint32_t asNumber(void *data) {
    return (uint32_t)(uintptr_t)data;
}

static void onFileEvent(aeEventLoop *eventLoop, int fd, void *data, int mask) {
    (void)eventLoop, (void)fd, (void)mask;
    onReadable(asNumber(data));
}

static bool loopOpen(void) {
    loop = createLoop();
    if (!loop) {
        trialProblem("failed: creating a loop: %s", strerror(errno));
        return false;
    }
    ids = allocateArray(trial.timerCount, sizeof *ids);
    /* Touched now, as the peers' handles are. */
    memset(ids, AE_DELETED_EVENT_ID, trial.timerCount * sizeof *ids);
    for (uint32_t pair = 0; pair < trial.pairCount; pair++) {
        int fd = trial.pairs[pair][0];
        if (AE(aeCreateFileEvent)(loop, fd, AE_READABLE, onFileEvent, asData(pair)) == AE_OK)
            continue;
        trialProblem("%s: watching descriptor %d: %s", errno == ERANGE ? "unsupported" : "failed",
                     fd, strerror(errno));
        loopClose();
        return false;
    }
    return true;
}

static void loopClose(void) {
    AE(aeDeleteEventLoop)(loop);
    free(ids);
}

ALWAYS_INLINE void loopPass(void) {
    if (AE(aeProcessEvents)(loop, AE_ALL_EVENTS) == AE_ERR)
        trialProblem("failed: a pass: %s", strerror(errno));
}

ALWAYS_INLINE void loopPassThen(Batch *batch) {
    loopPass();
    batch();
}

static size_t handleBytes(void) {
    return sizeof *ids;
}

ALWAYS_INLINE void keepId(uint32_t timer, long long id) {
    if (id == AE_ERR) trialProblem("failed: creating a timer: %s", strerror(errno));
    ids[timer] = id;
}

ALWAYS_INLINE void timerCancel(uint32_t timer) {
    AE(aeDeleteTimeEvent)(loop, ids[timer]);
}

#endif
