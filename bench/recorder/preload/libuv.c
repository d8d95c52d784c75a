/* Records the timers of libuv 1. Each hook takes the place of a libuv function: it logs what
 * happens, and calls the REAL one. To fire a timer libuv calls uv_timer_stop, uv_timer_again and
 * then the callback. Nothing distinguishes those two calls from the program's own, so they are
 * logged like any other, and taken back when the callback turns out to follow. */
#include "hooks.h"
#include "log.h"

#include <uv.h>

DECLARE_HOOK(LIBUV, uv_close);
DECLARE_HOOK(LIBUV, uv_loop_close);
DECLARE_HOOK(LIBUV, uv_run);
DECLARE_HOOK(LIBUV, uv_timer_again);
DECLARE_HOOK(LIBUV, uv_timer_start);
DECLARE_HOOK(LIBUV, uv_timer_stop);
DECLARE_REAL(LIBUV, uv_handle_size);
DECLARE_REAL(LIBUV, uv_is_active);
DECLARE_REAL(LIBUV, uv_loop_size);
DECLARE_REAL(LIBUV, uv_version);

enum { NS_PER_MS = 1000000 };

/* What we keep in a timer's reserved words, which libuv does not use for timers. */
typedef struct __attribute__((may_alias)) TimerNotes {
    uv_timer_cb callback; /* The program's. libuv is given onTimer instead. */
    /* How many of its latest events, a stop and then an again, may have been libuv's own calls. */
    int suspectCalls;
    bool wasRestarted; /* The last of them is an again, made at restartedAtMs. */
    uint64_t restartedAtMs;
} TimerNotes;

_Static_assert(sizeof(TimerNotes) <= sizeof((uv_timer_t){0}.u), "the notes fit");

/* The loop whose uv_run this thread is in. */
static THREAD_LOCAL uv_loop_t *runningLoop;
/* Set during a libuv call that itself calls hooked functions, so that those are not logged too. */
static THREAD_LOCAL bool inCompoundCall;

static const char *findObstacle(void *unused) {
    (void)unused;
    if (!REAL(uv_loop_size) || REAL(uv_version)() >> 16 != 1) return "is not version 1";
    if (REAL(uv_loop_size)() != sizeof(uv_loop_t) ||
        REAL(uv_handle_size)(UV_TIMER) != sizeof(uv_timer_t))
        return "has loops or timers of an unknown layout";
    return NULL;
}

static bool isRecorded(void) {
    return !inCompoundCall && isTrusted(LIBUV, findObstacle, NULL);
}

static TimerNotes *notesOf(uv_timer_t *timer) {
    return (TimerNotes *)&timer->u;
}

static bool isArmed(const uv_timer_t *timer) {
    return REAL(uv_is_active)((const uv_handle_t *)timer);
}

static int64_t toNs(uint64_t ms) {
    return ms < LONGEST_DELAY_NS / NS_PER_MS ? (int64_t)ms * NS_PER_MS : LONGEST_DELAY_NS;
}

static void note(uv_loop_t *loop, EventKind kind, const uv_timer_t *timer, int64_t value) {
    logEvent(logOf(loop, LIBUV), kind, timer, toNs(loop->time), value);
}

/* A phase leaves no sign unless a timer fires. So it is logged at its first firing, or else when
 * the next pass begins. */
static void notePhase(uv_loop_t *loop) {
    Log *log = logOf(loop, LIBUV);
    if (log->state.awaitsPhase) note(loop, EVENT_PHASE, NULL, 0);
    log->state.awaitsPhase = false;
}

void libuvSeesPoll(int epollFd) {
    uv_loop_t *loop = runningLoop;
    if (!loop || loop->backend_fd != epollFd) return;
    notePhase(loop);
    note(loop, EVENT_SEARCH, NULL, loop->timer_heap.nelts);
    logOf(loop, LIBUV)->state.awaitsPhase = true;
}

/* An again at the present time is libuv's own, since its delay is at least 1 ms and so cannot have
 * led to this firing. An earlier one was the program's, as was the stop before it. */
static void onTimer(uv_timer_t *timer) {
    TimerNotes *notes = notesOf(timer);
    bool programRestarted = notes->wasRestarted && notes->restartedAtMs != timer->loop->time;
    notePhase(timer->loop);
    note(timer->loop, EVENT_EXPIRE, timer, programRestarted ? 0 : notes->suspectCalls);
    if (isArmed(timer)) note(timer->loop, EVENT_REPEAT, timer, toNs(timer->repeat));
    *notes = (TimerNotes){.callback = notes->callback};
    notes->callback(timer);
}

static void noteAgain(uv_timer_t *timer) {
    TimerNotes *notes = notesOf(timer);
    note(timer->loop, EVENT_ARM, timer, toNs(timer->repeat));
    notes->suspectCalls = notes->wasRestarted ? 1 : notes->suspectCalls + 1;
    notes->wasRestarted = true;
    notes->restartedAtMs = timer->loop->time;
}

static int hooked_uv_timer_start(uv_timer_t *handle, uv_timer_cb cb, uint64_t timeout,
                                 uint64_t repeat) {
    if (!isRecorded() || !cb) return REAL(uv_timer_start)(handle, cb, timeout, repeat);
    inCompoundCall = true;
    int error = REAL(uv_timer_start)(handle, onTimer, timeout, repeat);
    inCompoundCall = false;
    if (error) return error;
    if (cb == onTimer && timeout == repeat && repeat) {
        noteAgain(handle); /* A compiler has inlined uv_timer_again, and this is its body. */
        return 0;
    }
    /* A program that passes the handle's timer_cb back means the callback that it had. */
    *notesOf(handle) = (TimerNotes){.callback = cb == onTimer ? notesOf(handle)->callback : cb};
    note(handle->loop, EVENT_ARM, handle, toNs(timeout));
    return 0;
}

static int hooked_uv_timer_stop(uv_timer_t *handle) {
    if (isRecorded() && isArmed(handle)) {
        note(handle->loop, EVENT_CANCEL, handle, 0);
        *notesOf(handle) = (TimerNotes){.callback = notesOf(handle)->callback, .suspectCalls = 1};
    }
    return REAL(uv_timer_stop)(handle);
}

static int hooked_uv_timer_again(uv_timer_t *handle) {
    inCompoundCall = true;
    int error = REAL(uv_timer_again)(handle);
    inCompoundCall = false;
    if (isRecorded() && handle->repeat && isArmed(handle)) noteAgain(handle);
    return error;
}

static void hooked_uv_close(uv_handle_t *handle, uv_close_cb close_cb) {
    /* uv_close stops the timer too, but not every build lets us see that. */
    if (isRecorded() && handle->type == UV_TIMER) hooked_uv_timer_stop((uv_timer_t *)handle);
    REAL(uv_close)(handle, close_cb);
}

static int hooked_uv_run(uv_loop_t *loop, uv_run_mode mode) {
    if (!isRecorded()) return REAL(uv_run)(loop, mode);
    uv_loop_t *outerLoop = runningLoop;
    runningLoop = loop;
    int result = REAL(uv_run)(loop, mode);
    runningLoop = outerLoop;
    notePhase(loop);
    return result;
}

static int hooked_uv_loop_close(uv_loop_t *loop) {
    int error = REAL(uv_loop_close)(loop);
    if (!error) logForget(loop);
    return error;
}
