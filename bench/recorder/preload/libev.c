/* Records the timers of libev 4. Each hook takes the place of a libev function: it logs what
 * happens, and calls the REAL one. In a pass libev polls, reads the clock, queues every timer that
 * is due with ev_feed_event, and then runs all callbacks with ev_invoke_pending. ev_once, ev_stat
 * and its imitation of libevent use the public timer calls, and so need no hooks of their own. */
#include "hooks.h"
#include "log.h"

#include <ev.h>
#include <math.h>

DECLARE_HOOK(LIBEV, ev_clear_pending);
DECLARE_HOOK(LIBEV, ev_feed_event);
DECLARE_HOOK(LIBEV, ev_invoke_pending);
DECLARE_HOOK(LIBEV, ev_loop_destroy);
DECLARE_HOOK(LIBEV, ev_periodic_again);
DECLARE_HOOK(LIBEV, ev_periodic_start);
DECLARE_HOOK(LIBEV, ev_periodic_stop);
DECLARE_HOOK(LIBEV, ev_resume);
DECLARE_HOOK(LIBEV, ev_run);
DECLARE_HOOK(LIBEV, ev_timer_again);
DECLARE_HOOK(LIBEV, ev_timer_start);
DECLARE_HOOK(LIBEV, ev_timer_stop);
DECLARE_REAL(LIBEV, ev_iteration);
DECLARE_REAL(LIBEV, ev_loop_new);
DECLARE_REAL(LIBEV, ev_now);
DECLARE_REAL(LIBEV, ev_timer_remaining);
DECLARE_REAL(LIBEV, ev_version_major);

/* The loop whose ev_run this thread is in. */
static THREAD_LOCAL struct ev_loop *runningLoop;
/* Set during a libev call that itself calls hooked functions, so that those are not logged too. */
static THREAD_LOCAL bool inCompoundCall;

/* A build of libev chooses what its watchers hold (EV_COMMON), so ev.h may not say where a timer's
 * fields are. Every watcher starts with `active` and `pending`, and a timer's `repeat` follows its
 * `at`. This is a timer of any such build. */
enum { MOST_TIMER_WORDS = 64 };
typedef union AnyTimer {
    ev_timer timer;
    ev_tstamp words[MOST_TIMER_WORDS];
} AnyTimer;

static _Atomic int wordOfAt;

static ev_tstamp atOf(const void *watcher) {
    return ((const ev_tstamp *)watcher)[wordOfAt];
}

static ev_tstamp repeatOf(const ev_timer *timer) {
    return ((const ev_tstamp *)timer)[wordOfAt + 1];
}

/* A stopped timer's remaining time is its `at`. So we ask about one whose words hold their own
 * numbers. */
static bool findLayout(struct ev_loop *loop) {
    AnyTimer probe;
    for (int word = 0; word < MOST_TIMER_WORDS; word++)
        probe.words[word] = word;
    ev_tstamp found = REAL(ev_timer_remaining)(loop, &probe.timer);
    if (!(found >= 1 && found < MOST_TIMER_WORDS - 1 && found == (int)found)) return false;
    wordOfAt = (int)found;
    return true;
}

static const char *findObstacle(void *loop) {
    if (REAL(ev_version_major)() != 4) return "is not version 4";
    if (!REAL(ev_loop_new)) return "was built with EV_MULTIPLICITY off";
    if (!REAL(ev_iteration)) return "was built without EV_FEATURE_API";
    if (!SHOWS_OWN_CALLS(ev_feed_event)) return HIDES_OWN_CALLS;
    return findLayout(loop) ? NULL : "has timers of an unknown layout";
}

static bool isRecorded(struct ev_loop *loop) {
    return !inCompoundCall && isTrusted(LIBEV, findObstacle, loop);
}

/* The cached monotonic time that libev's timers count from. It has no accessor (ev_now is the time
 * of day). But an active timer whose deadline is 0 has minus that time remaining, so we ask about a
 * dummy one. */
static int64_t cachedTimeNs(struct ev_loop *loop) {
    static AnyTimer dueAtZero = {.timer.active = 1};
    return nanosecondsOf(-REAL(ev_timer_remaining)(loop, &dueAtZero.timer));
}

/* Nor has the number of timers an accessor. But one that is never due goes last in the heap, and
 * `active` is its place there. The first place is 3 or, in a small build, 1. */
static int leastTimersHeld(struct ev_loop *loop) {
    AnyTimer last = {.words = {0}};
    last.words[wordOfAt] = INFINITY;
    REAL(ev_timer_start)(loop, &last.timer);
    int place = last.timer.active;
    REAL(ev_timer_stop)(loop, &last.timer);
    return place - 3;
}

static void noteValue(struct ev_loop *loop, EventKind kind, const void *watcher, int64_t value) {
    Log *log = logOf(loop, LIBEV);
    logEvent(log, kind, watcher, cachedTimeNs(loop) - log->state.suspendedNs, value);
}

static void note(struct ev_loop *loop, EventKind kind, const void *watcher, ev_tstamp delay) {
    noteValue(loop, kind, watcher, nanosecondsOf(delay));
}

/* Logs the passes whose polls have ended since the last call. That is at most one, unless the
 * program has replaced ev_invoke_pending. Returns true if the latest pass has run no callback yet:
 * a timer call made now may be libev's own, as it takes due timers off its heap. */
static bool catchUp(struct ev_loop *loop) {
    if (loop != runningLoop) return false;
    Log *log = logOf(loop, LIBEV);
    unsigned iteration = REAL(ev_iteration)(loop);
    for (; log->state.iteration != iteration; log->state.iteration++) {
        log->state.expiring = true;
        noteValue(loop, EVENT_SEARCH, NULL, leastTimersHeld(loop));
        note(loop, EVENT_PHASE, NULL, 0);
    }
    return log->state.expiring;
}

static void noteStop(struct ev_loop *loop, const void *watcher, ev_tstamp timeLeft) {
    bool isLibevsOwnCall = catchUp(loop) && timeLeft < 0 && !ev_is_pending(watcher);
    if (isLibevsOwnCall) return;
    if (ev_is_pending(watcher)) note(loop, EVENT_SKIP, watcher, 0);
    if (ev_is_active(watcher)) note(loop, EVENT_CANCEL, watcher, 0);
}

static ev_tstamp untilPeriodic(struct ev_loop *loop, const ev_periodic *periodic) {
    return atOf(periodic) - REAL(ev_now)(loop);
}

static void hooked_ev_timer_start(struct ev_loop *loop, ev_timer *timer) {
    /* While a timer is stopped, `at` holds its delay. */
    if (isRecorded(loop) && !ev_is_active(timer)) note(loop, EVENT_ARM, timer, atOf(timer));
    REAL(ev_timer_start)(loop, timer);
}

static void hooked_ev_timer_stop(struct ev_loop *loop, ev_timer *timer) {
    if (isRecorded(loop)) noteStop(loop, timer, REAL(ev_timer_remaining)(loop, timer));
    REAL(ev_timer_stop)(loop, timer);
}

static void noteAgain(struct ev_loop *loop, const ev_timer *timer) {
    if (ev_is_pending(timer)) note(loop, EVENT_SKIP, timer, 0);
    if (repeatOf(timer) != 0)
        note(loop, EVENT_ARM, timer, repeatOf(timer));
    else if (ev_is_active(timer))
        note(loop, EVENT_CANCEL, timer, 0);
}

static void hooked_ev_timer_again(struct ev_loop *loop, ev_timer *timer) {
    if (isRecorded(loop)) noteAgain(loop, timer);
    inCompoundCall = true;
    REAL(ev_timer_again)(loop, timer);
    inCompoundCall = false;
}

static void hooked_ev_periodic_start(struct ev_loop *loop, ev_periodic *periodic) {
    bool arms = isRecorded(loop) && !ev_is_active(periodic);
    REAL(ev_periodic_start)(loop, periodic);
    if (arms) note(loop, EVENT_ARM, periodic, untilPeriodic(loop, periodic));
}

static void hooked_ev_periodic_stop(struct ev_loop *loop, ev_periodic *periodic) {
    if (isRecorded(loop)) noteStop(loop, periodic, untilPeriodic(loop, periodic));
    REAL(ev_periodic_stop)(loop, periodic);
}

static void hooked_ev_periodic_again(struct ev_loop *loop, ev_periodic *periodic) {
    if (isRecorded(loop) && ev_is_pending(periodic)) note(loop, EVENT_SKIP, periodic, 0);
    inCompoundCall = true;
    REAL(ev_periodic_again)(loop, periodic);
    inCompoundCall = false;
    if (isRecorded(loop)) note(loop, EVENT_ARM, periodic, untilPeriodic(loop, periodic));
}

/* A watcher that repeats has its next deadline by now; any other has been stopped. */
static void noteExpiry(struct ev_loop *loop, void *watcher, int events) {
    note(loop, EVENT_EXPIRE, watcher, 0);
    if (!ev_is_active(watcher)) return;
    note(loop, EVENT_REPEAT, watcher,
         events == EV_TIMER ? REAL(ev_timer_remaining)(loop, watcher)
                            : untilPeriodic(loop, watcher));
}

static void noteFeeding(struct ev_loop *loop, void *watcher, int events) {
    if ((events == EV_TIMER || events == EV_PERIODIC) && catchUp(loop))
        noteExpiry(loop, watcher, events);
    else if (events & (EV_TIMER | EV_PERIODIC | EV_CUSTOM) && !ev_is_pending(watcher))
        note(loop, EVENT_ACTIVATE, watcher, 0);
}

static void hooked_ev_feed_event(struct ev_loop *loop, void *watcher, int events) {
    if (isRecorded(loop)) noteFeeding(loop, watcher, events);
    REAL(ev_feed_event)(loop, watcher, events);
}

static int hooked_ev_clear_pending(struct ev_loop *loop, void *watcher) {
    int events = REAL(ev_clear_pending)(loop, watcher);
    if (events & (EV_TIMER | EV_PERIODIC) && isRecorded(loop)) note(loop, EVENT_SKIP, watcher, 0);
    return events;
}

static void endExpiring(struct ev_loop *loop) {
    if (!isRecorded(loop)) return;
    catchUp(loop);
    logOf(loop, LIBEV)->state.expiring = false;
}

static void hooked_ev_invoke_pending(struct ev_loop *loop) {
    endExpiring(loop);
    REAL(ev_invoke_pending)(loop);
}

static int hooked_ev_run(struct ev_loop *loop, int flags) {
    struct ev_loop *outerLoop = runningLoop;
    runningLoop = loop;
    int result = REAL(ev_run)(loop, flags);
    endExpiring(loop);
    runningLoop = outerLoop;
    return result;
}

/* ev_resume postpones every timer by the time since ev_suspend. The trace shows that as a clock
 * that stood still. */
static void hooked_ev_resume(struct ev_loop *loop) {
    int64_t suspendedAtNs = isRecorded(loop) ? cachedTimeNs(loop) : 0;
    REAL(ev_resume)(loop);
    if (isRecorded(loop))
        logOf(loop, LIBEV)->state.suspendedNs += cachedTimeNs(loop) - suspendedAtNs;
}

static void hooked_ev_loop_destroy(struct ev_loop *loop) {
    /* Forget the loop only afterwards, since its cleanup watchers may still stop timers. */
    REAL(ev_loop_destroy)(loop);
    logForget(loop);
}
