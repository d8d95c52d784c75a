/* libev: watchers in one array, and ev_timer_again for moves. */
#include "workloads.h"

#include <ev.h>
#include <stdio.h>

static struct ev_loop *loop;
static ev_timer *timers;
static ev_io *readers;

ALWAYS_INLINE ev_tstamp inSeconds(Delay delay) {
    return (ev_tstamp)delay.ns * 1e-9;
}

ALWAYS_INLINE void start(ev_timer *watcher, Delay delay) {
    ev_timer_set(watcher, inSeconds(delay), 0);
    ev_timer_start(loop, watcher);
}

static void onTimeout(struct ev_loop *eventLoop, ev_timer *watcher, int events) {
    (void)eventLoop, (void)events;
    Delay next = onTimer((uint32_t)(watcher - timers));
    if (!ev_is_active(watcher)) {
        if (next.ns) start(watcher, next);
        return;
    }
    /* It repeats, but from its old deadline rather than from now. */
    watcher->repeat = inSeconds(next);
    ev_timer_again(loop, watcher);
}

static void onIo(struct ev_loop *eventLoop, ev_io *watcher, int events) {
    (void)eventLoop, (void)events;
    onReadable((uint32_t)(watcher - readers));
}

static bool loopOpen(void) {
    loop = ev_loop_new(EVFLAG_NOENV);
    if (!loop) {
        trialProblem("failed: ev_loop_new");
        return false;
    }
    timers = allocateArray(trial.timerCount, sizeof *timers);
    for (uint32_t timer = 0; timer < trial.timerCount; timer++)
        ev_init(&timers[timer], onTimeout);
    readers = allocateArray(trial.pairCount, sizeof *readers);
    for (uint32_t pair = 0; pair < trial.pairCount; pair++) {
        ev_io_init(&readers[pair], onIo, trial.pairs[pair][0], EV_READ);
        ev_io_start(loop, &readers[pair]);
    }
    return true;
}

static void loopClose(void) {
    ev_loop_destroy(loop);
    free(timers);
    free(readers);
}

ALWAYS_INLINE void loopPass(void) {
    ev_run(loop, EVRUN_ONCE);
}

ALWAYS_INLINE void loopPassThen(Batch *batch) {
    loopPass();
    batch();
}

static void loopRefreshTime(void) {
    ev_now_update(loop);
}

static size_t handleBytes(void) {
    return sizeof *timers;
}

ALWAYS_INLINE void timerArm(uint32_t timer, Delay delay) {
    start(&timers[timer], delay);
}

ALWAYS_INLINE void timerCancel(uint32_t timer) {
    ev_timer_stop(loop, &timers[timer]);
}

/* For the time-out, `repeat` stays set, as the manual has it. After any other delay it would have
 * libev re-arm the timer once in vain before the callback gives it its real deadline. */
ALWAYS_INLINE void timerMove(uint32_t timer, Delay delay) {
    ev_timer *watcher = &timers[timer];
    watcher->repeat = inSeconds(delay);
    ev_timer_again(loop, watcher);
    if (delay.preset != 0) watcher->repeat = 0;
}

static void *reallocate(void *block, long size) {
    return countedRealloc(block, (size_t)size);
}

static const char *prepare(void) {
    static char version[32];
    ev_set_allocator(reallocate);
    snprintf(version, sizeof version, "%d.%d", ev_version_major(), ev_version_minor());
    return version;
}

const Adapter libevAdapter = {prepare, lacksGranularity, runWorkload};
