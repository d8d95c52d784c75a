/* libuv: handles in one array. Starting an active timer is its way to move one. */
#include "workloads.h"

#include <uv.h>

static uv_loop_t loop;
static uv_timer_t *timers;
static uv_poll_t *readers;

static void onTimeout(uv_timer_t *handle) {
    Delay next = onTimer((uint32_t)(handle - timers));
    if (next.ns) uv_timer_start(handle, onTimeout, (uint64_t)delayInMs(next), 0);
}

static void onPoll(uv_poll_t *handle, int status, int events) {
    (void)status, (void)events;
    onReadable((uint32_t)(handle - readers));
}

static bool loopOpen(void) {
    int error = uv_loop_init(&loop);
    if (error) {
        trialProblem("failed: uv_loop_init: %s", uv_strerror(error));
        return false;
    }
    timers = allocateArray(trial.timerCount, sizeof *timers);
    for (uint32_t timer = 0; timer < trial.timerCount; timer++)
        uv_timer_init(&loop, &timers[timer]);
    readers = allocateArray(trial.pairCount, sizeof *readers);
    for (uint32_t pair = 0; pair < trial.pairCount && !error; pair++) {
        error = uv_poll_init(&loop, &readers[pair], trial.pairs[pair][0]);
        if (!error) error = uv_poll_start(&readers[pair], UV_READABLE, onPoll);
    }
    if (!error) return true;
    trialProblem("failed: watching a descriptor: %s", uv_strerror(error));
    loopClose();
    return false;
}

static void closeHandle(uv_handle_t *handle, void *data) {
    (void)data;
    uv_close(handle, NULL);
}

static void loopClose(void) {
    uv_walk(&loop, closeHandle, NULL);
    uv_run(&loop, UV_RUN_DEFAULT);
    uv_loop_close(&loop);
    free(timers);
    free(readers);
}

ALWAYS_INLINE void loopPass(void) {
    uv_run(&loop, UV_RUN_ONCE);
}

ALWAYS_INLINE void loopPassThen(Batch *batch) {
    loopPass();
    batch();
}

static void loopRefreshTime(void) {
    uv_update_time(&loop);
}

static size_t handleBytes(void) {
    return sizeof *timers;
}

ALWAYS_INLINE void timerArm(uint32_t timer, Delay delay) {
    uv_timer_start(&timers[timer], onTimeout, (uint64_t)delayInMs(delay), 0);
}

ALWAYS_INLINE void timerCancel(uint32_t timer) {
    uv_timer_stop(&timers[timer]);
}

ALWAYS_INLINE void timerMove(uint32_t timer, Delay delay) {
    timerArm(timer, delay);
}

static const char *prepare(void) {
    uv_replace_allocator(countedMalloc, countedRealloc, countedCalloc, countedFree);
    return uv_version_string();
}

const Adapter libuvAdapter = {prepare, lacksGranularity, runWorkload};
