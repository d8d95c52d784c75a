/* aetimers: additions to the classic API of <ae.h>.
 * SPDX-License-Identifier: BSD-3-Clause
 *
 * Times are nanoseconds on the loop's clock, CLOCK_MONOTONIC or a virtual one, unless a
 * parameter's name gives another unit. */
#ifndef AETIMERS_AE_EXT_H
#define AETIMERS_AE_EXT_H

#include "ae.h"

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif
#ifdef __GNUC__
#pragma GCC visibility push(default)
#endif

/* The build and lib/amalgamate fill in these numbers, from meson.build. */
/* clang-format off */
#define AETIMERS_VERSION_MAJOR @MAJOR@
#define AETIMERS_VERSION_MINOR @MINOR@
#define AETIMERS_VERSION_PATCH @PATCH@
/* clang-format on */

/* ---- Loops ---- */

/* The source of all of a loop's memory. `allocate` aligns as malloc does, and may return NULL.
 * `release` gets the size that was asked for. Neither may call the loop. */
typedef struct aeAllocator {
    void *(*allocate)(void *context, size_t size);
    void (*release)(void *context, void *block, size_t size);
    void *context;
} aeAllocator;

/* What a delay in milliseconds counts from. */
#define AE_CLOCK_DEFAULT 0 /* As the build chose with -Dclock, whose default is precise. */
#define AE_CLOCK_PRECISE 1 /* The moment of the call, at the price of reading the clock. */
#define AE_CLOCK_CACHED 2  /* aeNow. A timer may fire less than its delay after the call. */

/* Start from AE_LOOP_OPTIONS_INIT. Zero is the default of every field but `size`. */
typedef struct aeLoopOptions {
    size_t size;                  /* Lets later releases add fields at the end. */
    const char *timer;            /* A strategy's name. It wins over AE_TIMER. */
    const aeAllocator *allocator; /* Copied. Default: the C library's memory. */
    int virtualClock;             /* Start at 0, and jump to deadlines instead of sleeping. */
    long long sleepGranularity;   /* Sleeps round up to a multiple of this. Usually 1 ms. */
    long long clock;              /* One of the AE_CLOCK_ values. */
    long long noKernelTimer;      /* If not 0, no kernel timer, whatever else asks for one. */
    long long kernelTimer;        /* If not 0, keep a timerfd, which spares polls a time-out. */
} aeLoopOptions;

#define AE_LOOP_OPTIONS_INIT                                                                       \
    { sizeof(aeLoopOptions), NULL, NULL, 0, 0, AE_CLOCK_DEFAULT, 0, 0 }

/* Makes a loop as aeCreateEventLoop does, with `options`, which may be NULL. EINVAL: an unknown
 * strategy, or another option that makes no sense. */
aeEventLoop *aeCreateEventLoopWith(int setsize, const aeLoopOptions *options);

/* Returns the name of the strategy that this loop uses. */
const char *aeGetTimerName(aeEventLoop *loop);
/* Lists the strategies of this build, from index 0. NULL past the last. */
const char *aeGetTimerNameAt(int index);

/* Keeps a pointer of your own in the loop, for the sleep hooks to find. */
void aeSetLoopData(aeEventLoop *loop, void *data);
/* Returns the pointer that aeSetLoopData was last given, or NULL. */
void *aeGetLoopData(aeEventLoop *loop);

#define AE_COUNTER_LIVE_TIMERS 0 /* Timers created and not yet ended. */
#define AE_COUNTER_FIRED 1       /* Timer callbacks started. */
#define AE_COUNTER_CANCELLED 2   /* Timers ended by aeDeleteTimeEvent. */
#define AE_COUNTER_PASSES 3      /* Passes started, with file events, time events or both. */
#define AE_COUNTER_BYTES 4       /* Memory that the loop holds from its allocator. */

/* Returns the count that an AE_COUNTER_ constant names. EINVAL: an unknown counter. */
long long aeGetCounter(aeEventLoop *loop, int counter);

/* ---- The clock ---- */

/* Returns the cached time: refreshed at creation, after each sleep and for each timer phase. */
long long aeNow(aeEventLoop *loop);
/* Reads the clock, caches the time and returns it. */
long long aeUpdateNow(aeEventLoop *loop);
/* Moves a virtual clock forward, and runs nothing. EINVAL: a real clock, or a negative step. */
int aeAdvanceClock(aeEventLoop *loop, long long nanoseconds);

/* ---- Timers. An id that is unknown or has ended gives ENOENT. ---- */

/* Starts a timer as aeCreateTimeEvent does, for an absolute deadline and with no clock read. */
long long aeCreateTimeEventAt(aeEventLoop *loop, long long deadline, aeTimeProc *proc, void *data,
                              aeEventFinalizerProc *finalizer);
/* Gives a timer a new delay, and keeps its id. In the timer's own callback it wins over any return
 * value but AE_NOMORE. */
int aeResetTimeEvent(aeEventLoop *loop, long long id, long long milliseconds);
/* Moves a timer as aeResetTimeEvent does, to an absolute deadline and with no clock read. */
int aeResetTimeEventAt(aeEventLoop *loop, long long id, long long deadline);
/* Gives a timer's deadline. In its own callback that is the one that fired, until it is reset. */
int aeGetTimeEventDeadline(aeEventLoop *loop, long long id, long long *deadline);

/* ---- Looking inside a loop ---- */

/* Walks the live timers. Given -1 it returns the id of the first, and given an id, that of the
 * next, even if that id's timer has ended meanwhile. AE_ERR with ENOENT follows the last. */
long long aeNextTimeEvent(aeEventLoop *loop, long long id);
/* Gives a timer's callback and data. Either pointer may be NULL. */
int aeGetTimeEventHandler(aeEventLoop *loop, long long id, aeTimeProc **proc, void **data);

#define AE_CALLBACK_FILE 0      /* An aeFileProc. */
#define AE_CALLBACK_TIMER 1     /* An aeTimeProc. */
#define AE_CALLBACK_FINALIZER 2 /* An aeEventFinalizerProc. */

/* A callback that has just returned. Later releases may add fields at the end. */
typedef struct aeCallbackReport {
    int kind;           /* One of the AE_CALLBACK_ values. */
    void (*proc)(void); /* The callback. Cast it to the type of its kind. */
    void *data;         /* What it was given, and may have freed. */
    long long id;       /* The timer's id, or the descriptor. */
    long long deadline; /* The deadline that fired; -1 for a file handler or a finalizer. */
    long long started;  /* The clock, read just before the call. */
    long long ended;    /* The clock, read just after it. */
} aeCallbackReport;

/* Learns of a callback that has run. The report is valid until this returns. */
typedef void aeObserverProc(aeEventLoop *loop, const aeCallbackReport *report, void *data);

/* Has `proc` run after each file handler, timer callback and finalizer. NULL removes it. */
void aeSetObserver(aeEventLoop *loop, aeObserverProc *proc, void *data);

/* Records the loop's timer operations, starting with the timers that are live. `path` is a new or
 * empty file, or a folder to make one in. EEXIST: it is something else. EBUSY: the loop is being
 * recorded already. ENOTSUP: this build has no recorder. */
int aeStartTrace(aeEventLoop *loop, const char *path);
/* Ends the recording. If a write had failed and cut the trace short, it then returns AE_ERR with
 * that errno. EINVAL: the loop is not being recorded. */
int aeStopTrace(aeEventLoop *loop);

/* ---- Waking a loop from another thread or a signal handler ---- */

typedef struct aeWaker aeWaker;
/* Runs on the loop's thread after aeWake. */
typedef void aeWakeProc(aeEventLoop *loop, void *data);

/* Opens a pipe and registers it as a file event, so the set needs room for it (ERANGE).
 * `proc` runs on the loop's thread after aeWake; NULL stands for one that calls aeStop. */
aeWaker *aeCreateWaker(aeEventLoop *loop, aeWakeProc *proc, void *data);
/* Has the loop run the waker's `proc`. It is the one call that is safe on any thread and in a
 * signal handler. Wake-ups merge, but none is lost: `proc` starts after each call, and sees what
 * the caller wrote before it. */
void aeWake(aeWaker *waker);
/* Closes and frees a waker. Call it before deleting the loop, once every aeWake has returned. */
void aeDeleteWaker(aeWaker *waker);

/* ---- Forking ---- */

/* In a forked child: gives the loop a poller and wakers of its own. Registrations and timers stay.
 * Call it first, and before starting a thread. Until then, a child whose parent still uses the
 * loop may call only aeWake, aeDeleteWaker and aeDeleteEventLoop. After a failure that still
 * holds, and the call can be repeated. aeGetPollerFd then has a new answer. */
int aeAfterFork(aeEventLoop *loop);

/* ---- Embedding in another loop ---- */

/* Returns a descriptor that is readable while a registered one is ready. ENOTSUP: select has none.
 */
int aeGetPollerFd(aeEventLoop *loop);
/* Returns the time until which the loop has no timer work, or LLONG_MAX. It may be earlier than the
 * nearest deadline. Ask before each sleep; afterwards run a pass with AE_DONT_WAIT. */
long long aeGetSleepDeadline(aeEventLoop *loop);

#ifdef __GNUC__
#pragma GCC visibility pop
#endif
#ifdef __cplusplus
}
#endif

#endif
