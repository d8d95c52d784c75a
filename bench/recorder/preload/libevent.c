/* Records the timers of libevent 2.1. Each hook takes the place of a libevent function: it logs
 * what happens, and calls the REAL one. Every way to arm or end a time-out, whether event_add,
 * event_free, event_base_once, EV_PERSIST, a bufferevent, evhttp or evdns, ends in one of its few
 * internal functions whose names end in _nolock_. It calls them through the dynamic linker, with
 * the base locked, so those are what we hook. */
#include "hooks.h"
#include "log.h"

#include <event2/event.h>
#include <event2/event_struct.h>

/* No installed header declares these. */
int event_add_nolock_(struct event *event, const struct timeval *timeout, int isAbsolute);
int event_del_nolock_(struct event *event, int blocking);
int event_remove_timer_nolock_(struct event *event);
void event_active_nolock_(struct event *event, int reasons, short calls);
int evutil_gettime_monotonic_(struct evutil_monotonic_timer *clock, struct timeval *now);

/* The value of `blocking` with which the loop takes an event out to expire it or to run it. */
enum { DELETE_WITHOUT_BLOCKING = 0 };

DECLARE_HOOK(LIBEVENT, event_active_nolock_);
DECLARE_HOOK(LIBEVENT, event_add_nolock_);
DECLARE_HOOK(LIBEVENT, event_base_free);
DECLARE_HOOK(LIBEVENT, event_base_free_nofinalize);
DECLARE_HOOK(LIBEVENT, event_base_loop);
DECLARE_HOOK(LIBEVENT, event_del_noblock);
DECLARE_HOOK(LIBEVENT, event_del_nolock_);
DECLARE_HOOK(LIBEVENT, event_remove_timer_nolock_);
DECLARE_HOOK(LIBEVENT, evutil_gettime_monotonic_);
DECLARE_REAL(LIBEVENT, event_get_struct_event_size);
DECLARE_REAL(LIBEVENT, event_get_version_number);

/* The base whose event_base_loop this thread is in. */
static THREAD_LOCAL struct event_base *runningBase;
static THREAD_LOCAL bool inProgramsDelNoblock;

/* libevent deletes an event without blocking when it expires, but for other reasons too. So a
 * deletion is logged as a cancel and remembered here. If the next call activates that event with
 * EV_TIMEOUT, the cancel is taken back, and an expiry logged. */
typedef struct Deletion {
    const struct event *event;
    bool wasDue;      /* It had a time-out, whose deadline had come. */
    bool hadTimedOut; /* Its callback was waiting to be told of a time-out. */
} Deletion;

static THREAD_LOCAL Deletion lastDeletion;

static const char *findObstacle(void *unused) {
    (void)unused;
    if (REAL(event_get_version_number)() >> 16 != 0x0201) return "is not version 2.1";
    if (REAL(event_get_struct_event_size)() != sizeof(struct event))
        return "has events of an unknown layout";
    if (!REAL(event_add_nolock_))
        return "hides its inner functions, as a build with CMake does" USE_OWN_BUILD;
    if (!SHOWS_OWN_CALLS(event_add_nolock_) || !SHOWS_OWN_CALLS(event_del_nolock_) ||
        !SHOWS_OWN_CALLS(event_active_nolock_) || !SHOWS_OWN_CALLS(event_remove_timer_nolock_))
        return HIDES_OWN_CALLS;
    return NULL;
}

static bool isRecorded(void) {
    return isTrusted(LIBEVENT, findObstacle, NULL);
}

static void note(const struct event *event, EventKind kind, int64_t value) {
    Log *log = logOf(event->ev_base, LIBEVENT);
    logEvent(log, kind, event, log->state.nowNs, value);
}

/* A "common time-out", for which libevent keeps one queue for each duration, has a mark and its
 * queue's number in the high bits of its microseconds. */
static int64_t toNs(const struct timeval *time) {
    bool isCommon = (time->tv_usec & 0xf0000000) == 0x50000000;
    int64_t microseconds = isCommon ? time->tv_usec & 0xfffff : time->tv_usec;
    if (time->tv_sec >= LONGEST_DELAY_NS / 1000000000) return LONGEST_DELAY_NS;
    if (time->tv_sec <= -LONGEST_DELAY_NS / 1000000000) return -LONGEST_DELAY_NS;
    return time->tv_sec * INT64_C(1000000000) + microseconds * 1000;
}

/* Each queue of common time-outs has an internal timer. We log the time-outs in it instead. */
static bool isProgramsEvent(const struct event *event) {
    return isRecorded() && event->ev_base && !(event->ev_evcallback.evcb_flags & EVLIST_INTERNAL);
}

static bool isArmed(const struct event *event) {
    return isProgramsEvent(event) && event->ev_evcallback.evcb_flags & EVLIST_TIMEOUT;
}

static bool hasTimedOut(const struct event *event) {
    return isProgramsEvent(event) && event->ev_evcallback.evcb_flags & EVLIST_ACTIVE &&
           event->ev_res & EV_TIMEOUT;
}

static void noteArming(const struct event *event, const struct timeval *timeout, bool isAbsolute) {
    Log *log = logOf(event->ev_base, LIBEVENT);
    int64_t deadlineNs = toNs(&event->ev_timeout);
    if (isAbsolute) {
        /* Only EV_PERSIST does this, before each callback: after a time-out, or after I/O. */
        note(event, event->ev_res & EV_TIMEOUT ? EVENT_REPEAT : EVENT_ARM,
             deadlineNs - log->state.nowNs);
        return;
    }
    /* Outside a pass the base reads the clock anew. The deadline minus the delay is the only way
     * for us to learn what time it read. */
    int64_t delayNs = toNs(timeout);
    if (deadlineNs < LONGEST_DELAY_NS && delayNs > -LONGEST_DELAY_NS)
        log->state.nowNs = deadlineNs - delayNs;
    note(event, EVENT_ARM, delayNs);
}

static int hooked_event_add_nolock_(struct event *event, const struct timeval *timeout,
                                    int isAbsolute) {
    lastDeletion.event = NULL;
    if (!timeout || !isProgramsEvent(event))
        return REAL(event_add_nolock_)(event, timeout, isAbsolute);
    /* The program may pass the event's own ev_timeout, which the call changes. */
    struct timeval given = *timeout;
    bool hadTimedOut = hasTimedOut(event);
    int result = REAL(event_add_nolock_)(event, timeout, isAbsolute);
    if (result != 0) return result;
    if (hadTimedOut) note(event, EVENT_SKIP, 0);
    noteArming(event, &given, isAbsolute);
    return 0;
}

static int hooked_event_del_nolock_(struct event *event, int blocking) {
    Deletion deletion = {.event = event, .hadTimedOut = hasTimedOut(event)};
    if (isArmed(event)) {
        note(event, EVENT_CANCEL, 0);
        deletion.wasDue = logOf(event->ev_base, LIBEVENT)->state.nowNs >= toNs(&event->ev_timeout);
    }
    if (blocking != DELETE_WITHOUT_BLOCKING || inProgramsDelNoblock) {
        if (deletion.hadTimedOut) note(event, EVENT_SKIP, 0);
        deletion.event = NULL;
    }
    lastDeletion = deletion;
    return REAL(event_del_nolock_)(event, blocking);
}

static int hooked_event_del_noblock(struct event *ev) {
    inProgramsDelNoblock = true;
    int result = REAL(event_del_noblock)(ev);
    inProgramsDelNoblock = false;
    return result;
}

static int hooked_event_remove_timer_nolock_(struct event *event) {
    if (isArmed(event)) note(event, EVENT_CANCEL, 0);
    return REAL(event_remove_timer_nolock_)(event);
}

static void hooked_event_active_nolock_(struct event *event, int reasons, short calls) {
    bool wasJustDeleted = lastDeletion.event == event;
    lastDeletion.event = NULL;
    if (wasJustDeleted && reasons == EV_TIMEOUT && lastDeletion.wasDue)
        note(event, EVENT_EXPIRE, 1);
    else if (wasJustDeleted && reasons == EV_FINALIZE && lastDeletion.hadTimedOut)
        note(event, EVENT_SKIP, 0);
    else if (reasons & EV_TIMEOUT && isProgramsEvent(event) && !hasTimedOut(event))
        note(event, EVENT_ACTIVATE, 0);
    REAL(event_active_nolock_)(event, reasons, calls);
}

static void notePass(Log *log) {
    log->state.awaitsPhase = false;
    logEvent(log, EVENT_SEARCH, NULL, log->state.nowNs, 0);
    logEvent(log, EVENT_PHASE, NULL, log->state.nowNs, 0);
}

/* A base that caches no time and has no timers does not read the clock after its poll. */
static void noteUntimedPass(Log *log) {
    if (log->state.awaitsPhase && log->state.nowNs) notePass(log);
}

/* If libevent hides its calls to itself, a program may reach no hook but this. */
void libeventSeesPoll(void) {
    if (!isRecorded() || !runningBase) return;
    Log *log = logOf(runningBase, LIBEVENT);
    noteUntimedPass(log);
    log->state.awaitsPhase = true;
}

/* The first reading after the poll is the time of the pass. */
static int hooked_evutil_gettime_monotonic_(struct evutil_monotonic_timer *clock,
                                            struct timeval *now) {
    int result = REAL(evutil_gettime_monotonic_)(clock, now);
    if (result != 0 || !runningBase) return result;
    Log *log = logOf(runningBase, LIBEVENT);
    if (log->state.awaitsPhase) log->state.clock = clock;
    if (log->state.clock == clock) log->state.nowNs = toNs(now);
    if (log->state.awaitsPhase) notePass(log);
    return 0;
}

static int hooked_event_base_loop(struct event_base *base, int flags) {
    if (!isRecorded()) return REAL(event_base_loop)(base, flags);
    struct event_base *outerBase = runningBase;
    runningBase = base;
    int result = REAL(event_base_loop)(base, flags);
    runningBase = outerBase;
    return result;
}

static void hooked_event_base_free(struct event_base *base) {
    REAL(event_base_free)(base);
    logForget(base);
}

static void hooked_event_base_free_nofinalize(struct event_base *base) {
    REAL(event_base_free_nofinalize)(base);
    logForget(base);
}
