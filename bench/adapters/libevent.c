/* libevent: events in one array, no locks, and a common time-out for each constant delay. */
#include "workloads.h"

#include <err.h>
#include <event2/event.h>
#include <event2/event_struct.h>

/* Below these, a common time-out and a batch inside a callback cost more instructions than they
 * save. */
enum { COMMON_FROM_TIMERS = 30, CALLBACK_FROM_BATCH = 5 };

static struct event_base *base;
static struct event *timers, *readers;
static struct timeval presets[MAX_PRESETS];
static struct event afterTimers;
static Batch *waitingBatch;

ALWAYS_INLINE struct timeval asTimeval(long long ns) {
    unsigned long long microseconds = (unsigned long long)(ns + NS_PER_US - 1) / NS_PER_US;
    return (struct timeval){(time_t)(microseconds / 1000000),
                            (suseconds_t)(microseconds % 1000000)};
}

ALWAYS_INLINE void add(struct event *event, Delay delay) {
    if (delay.preset != NO_PRESET) {
        event_add(event, &presets[delay.preset]);
        return;
    }
    struct timeval timeout = asTimeval(delay.ns);
    event_add(event, &timeout);
}

static void onTimeout(evutil_socket_t fd, short events, void *data) {
    (void)fd, (void)events;
    struct event *event = data;
    Delay next = onTimer((uint32_t)(event - timers));
    if (next.ns) add(event, next);
}

/* libevent's cached time holds only inside callbacks, so that is where a batch runs: last in its
 * pass, as under the other loops. A common time-out activates its timers from a callback of its
 * own, so this one goes to the back of the queue until it is alone. */
static void onAfterTimers(evutil_socket_t fd, short events, void *data) {
    (void)fd, (void)events, (void)data;
    if (event_base_get_num_events(base, EVENT_BASE_COUNT_ACTIVE) > 0) {
        event_active(&afterTimers, 0, 0);
        return;
    }
    waitingBatch();
    waitingBatch = NULL;
}

static void onRead(evutil_socket_t fd, short events, void *data) {
    (void)fd, (void)events;
    if (waitingBatch) event_active(&afterTimers, 0, 0);
    onReadable((uint32_t)((struct event *)data - readers));
}

static bool wantsPreciseTimer(const Workload *workload) {
    return workload->kind == KIND_LATENESS && workload->variant == NS_PER_US;
}

static struct event_base *createBase(void) {
    struct event_config *config = event_config_new();
    if (!config) return NULL;
    event_config_set_flag(config, EVENT_BASE_FLAG_NOLOCK | EVENT_BASE_FLAG_IGNORE_ENV);
    if (wantsPreciseTimer(trial.workload))
        event_config_set_flag(config, EVENT_BASE_FLAG_PRECISE_TIMER);
    struct event_base *created = event_base_new_with_config(config);
    event_config_free(config);
    return created;
}

static bool declarePresets(void) {
    bool useCommon = trial.n >= COMMON_FROM_TIMERS * (uint32_t)trial.presetCount;
    for (int i = 0; i < trial.presetCount; i++) {
        presets[i] = asTimeval(trial.presetsNs[i]);
        if (!useCommon) continue;
        const struct timeval *common = event_base_init_common_timeout(base, &presets[i]);
        if (!common) return false;
        presets[i] = *common;
    }
    return true;
}

static bool loopOpen(void) {
    base = createBase();
    if (!base) {
        trialProblem("failed: event_base_new_with_config");
        return false;
    }
    event_assign(&afterTimers, base, -1, 0, onAfterTimers, NULL);
    timers = allocateArray(trial.timerCount, sizeof *timers);
    for (uint32_t timer = 0; timer < trial.timerCount; timer++)
        evtimer_assign(&timers[timer], base, onTimeout, &timers[timer]);
    readers = allocateArray(trial.pairCount, sizeof *readers);
    bool ready = declarePresets();
    for (uint32_t pair = 0; pair < trial.pairCount && ready; pair++) {
        struct event *reader = &readers[pair];
        event_assign(reader, base, trial.pairs[pair][0], EV_READ | EV_PERSIST, onRead, reader);
        ready = event_add(reader, NULL) == 0;
    }
    if (ready) return true;
    trialProblem("failed: setting up libevent's events");
    loopClose();
    return false;
}

static void loopClose(void) {
    event_base_free(base);
    free(timers);
    free(readers);
}

ALWAYS_INLINE void loopPass(void) {
    if (event_base_loop(base, EVLOOP_ONCE) < 0) trialProblem("failed: event_base_loop");
}

ALWAYS_INLINE void loopPassThen(Batch *batch) {
    bool inCallback = trial.plan.batch >= CALLBACK_FROM_BATCH;
    if (inCallback) waitingBatch = batch;
    loopPass();
    if (!inCallback) batch();
}

static void loopRefreshTime(void) {
    event_base_update_cache_time(base);
}

static size_t handleBytes(void) {
    return sizeof *timers;
}

ALWAYS_INLINE void timerArm(uint32_t timer, Delay delay) {
    add(&timers[timer], delay);
}

ALWAYS_INLINE void timerCancel(uint32_t timer) {
    event_del(&timers[timer]);
}

/* Adding a pending event adjusts its place in the heap. */
ALWAYS_INLINE void timerMove(uint32_t timer, Delay delay) {
    add(&timers[timer], delay);
}

static const char *prepare(void) {
    /* libev exports an emulation of libevent's functions, which must not come first in the link. */
    if (strncmp(event_get_version(), LIBEVENT_VERSION, strlen("2.")) != 0)
        errx(EXIT_FAILURE, "libevent's functions come from version %s of another library",
             event_get_version());
    event_set_mem_functions(countedMalloc, countedRealloc, countedFree);
    return event_get_version();
}

static const char *lacks(const Workload *workload) {
    return wantsPreciseTimer(workload) ? NULL : lacksGranularity(workload);
}

const Adapter libeventAdapter = {prepare, lacks, runWorkload};
