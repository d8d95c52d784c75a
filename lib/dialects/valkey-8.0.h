/* What Valkey 8.0 expects of ae. lib/amalgamation/dialect.py explains the sections.
 *
 * Valkey lets an I/O thread poll while the loop's own thread works. That thread writes to a list
 * of its own, because a nested pass can start it while an outer pass still walks the ready list.
 * The pass that takes its result copies the list. */

/* ---- ae.h ---- */
#include "monotonic.h"

#include <pthread.h>
#include <sys/time.h>

/* For -DAETIMERS_ALLOCATE=zmalloc: in later releases that name is a macro. */
#if defined AE_COMPILING_AE_C && defined AETIMERS_ALLOCATE && __has_include("zmalloc.h")
#include "zmalloc.h"
#endif

/* `ready` is the number of descriptors that the poll found. */
typedef void aeAfterSleepProc(aeEventLoop *loop, int ready);
void aeSetAfterSleepProc(aeEventLoop *loop, aeAfterSleepProc *proc);

/* Polls and runs nothing, on any one thread. A NULL time waits for ever. Returns the number of
 * ready descriptors, or AE_ERR. */
int aePoll(aeEventLoop *loop, struct timeval *timeout);
/* Returns what aePoll returned, or 0 while another thread is still polling. It may unset itself. */
typedef int aeCustomPollProc(aeEventLoop *loop);
/* While `proc` is set, a pass calls it in place of polling, and does not sleep. */
void aeSetCustomPollProc(aeEventLoop *loop, aeCustomPollProc *proc);
/* While on, aePoll, adding or deleting a file event, and resizing exclude each other. */
void aeSetPollProtect(aeEventLoop *loop, int on);

/* ---- struct aeEventLoop ---- */
struct {
    aeAfterSleepProc *afterSleep;
    int lastReadyCount;
    aeCustomPollProc *customPoll;
    _Atomic bool isProtected;
    pthread_mutex_t lock;

    aeReadyEvent *polled; /* What the last aePoll found. */
    int polledCount;
    int polledCapacity;
    int pollError;
} valkey;

/* ---- ae.c ---- */
static bool lockIfProtected(aeEventLoop *loop) {
    return loop->valkey.isProtected && pthread_mutex_lock(&loop->valkey.lock) == 0;
}

static void unlockIf(bool locked, aeEventLoop *loop) {
    int savedErrno = errno;
    if (locked) pthread_mutex_unlock(&loop->valkey.lock);
    errno = savedErrno;
}

/* The list never shrinks, and keeps a result that no pass has taken yet. */
static bool growPolledList(aeEventLoop *loop, int setsize) {
    if (setsize <= loop->valkey.polledCapacity) return true;
    aeReadyEvent *list = aeAllocate(&loop->memory, (size_t)setsize, sizeof *list);
    if (!list) return false;
    for (int i = 0; i < loop->valkey.polledCount; i++)
        list[i] = loop->valkey.polled[i];
    aeRelease(&loop->memory, loop->valkey.polled, (size_t)loop->valkey.polledCapacity,
              sizeof *list);
    loop->valkey.polled = list;
    loop->valkey.polledCapacity = setsize;
    return true;
}

static aeEventLoop *loopOf(aeFiles *files) {
    return (aeEventLoop *)(void *)((char *)files - offsetof(aeEventLoop, files));
}

bool aeFilesInit(aeFiles *files, aeMemory *memory, int setsize) {
    /* The loop has a clock of its own, but Valkey's tools count on ae to start theirs. */
    monotonicInit();
    loopOf(files)->valkey.lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    return growPolledList(loopOf(files), setsize) && aeCoreFilesInit(files, memory, setsize);
}

void aeFilesDestroy(aeFiles *files, aeMemory *memory) {
    aeEventLoop *loop = loopOf(files);
    pthread_mutex_destroy(&loop->valkey.lock);
    aeRelease(memory, loop->valkey.polled, (size_t)loop->valkey.polledCapacity,
              sizeof(aeReadyEvent));
    aeCoreFilesDestroy(files, memory);
}

/* In a forked child, the lock may be held by a thread that exists only in the parent. */
int aeFilesReplacePoller(aeFiles *files, aeMemory *memory) {
    if (aeFilesPollerIsInherited(files))
        loopOf(files)->valkey.lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    return aeCoreFilesReplacePoller(files, memory);
}

int aeCreateFileEvent(aeEventLoop *loop, int fd, int mask, aeFileProc *proc, void *data) {
    bool locked = lockIfProtected(loop);
    int result = aeCoreCreateFileEvent(loop, fd, mask, proc, data);
    unlockIf(locked, loop);
    return result;
}

void aeDeleteFileEvent(aeEventLoop *loop, int fd, int mask) {
    bool locked = lockIfProtected(loop);
    aeCoreDeleteFileEvent(loop, fd, mask);
    unlockIf(locked, loop);
}

int aeResizeSetSize(aeEventLoop *loop, int setsize) {
    bool locked = lockIfProtected(loop);
    int result = growPolledList(loop, setsize) ? aeCoreResizeSetSize(loop, setsize) : AE_ERR;
    unlockIf(locked, loop);
    return result;
}

static long long inNanoseconds(const struct timeval *time) {
    long long seconds = time->tv_sec < INT_MAX ? time->tv_sec : INT_MAX;
    long long nanoseconds = (seconds * 1000 * 1000 + time->tv_usec) * 1000;
    return seconds < 0 || nanoseconds < 0 ? 0 : nanoseconds;
}

/* The loop's alarm must not end this wait. It rings once at most, and the poller tells the loop. */
static int pollPastAlarm(aeEventLoop *loop, long long timeoutNs) {
    const aeClock clock = {0}; /* The loop's own belongs to its thread. */
    bool alarmMayRing = timeoutNs != 0 && loop->alarm.isOpen;
    long long startNs = alarmMayRing ? aeClockRead(&clock) : 0;
    int count = aePollerWait(loop->files.poller, timeoutNs, loop->valkey.polled);
    if (count != 0 || !alarmMayRing) return count;
    long long leftNs = timeoutNs - (aeClockRead(&clock) - startNs);
    if (timeoutNs > 0 && leftNs <= 0) return 0;
    return aePollerWait(loop->files.poller, leftNs, loop->valkey.polled);
}

int aePoll(aeEventLoop *loop, struct timeval *timeout) {
    bool locked = lockIfProtected(loop);
    int count = pollPastAlarm(loop, timeout ? inNanoseconds(timeout) : AE_FOR_EVER);
    loop->valkey.polledCount = count < 0 ? 0 : count;
    loop->valkey.pollError = count < 0 ? errno : 0;
    unlockIf(locked, loop);
    return count < 0 && errno == EINTR ? 0 : count;
}

void aeSetCustomPollProc(aeEventLoop *loop, aeCustomPollProc *proc) {
    loop->valkey.customPoll = proc;
}

void aeSetPollProtect(aeEventLoop *loop, int on) {
    loop->valkey.isProtected = on;
}

static int takeCustomPoll(aeEventLoop *loop, int flags) {
    int count = loop->valkey.customPoll(loop);
    aeUpdateNow(loop);
    if (count == 0) return 0; /* The I/O thread may still be polling: leave its list alone. */
    if (count < 0) return aeFail(loop->valkey.pollError ? loop->valkey.pollError : errno);
    if (count > loop->valkey.polledCount) count = loop->valkey.polledCount;
    if (flags & AE_FILE_EVENTS) {
        memcpy(loop->files.ready, loop->valkey.polled, (size_t)count * sizeof(aeReadyEvent));
        loop->files.readyVersion++;
    }
    return count;
}

int aeWaitForEvents(aeEventLoop *loop, int flags) {
    int count =
        loop->valkey.customPoll ? takeCustomPoll(loop, flags) : aeCoreWaitForEvents(loop, flags);
    loop->valkey.lastReadyCount = count < 0 ? 0 : count;
    return count;
}

static void callAfterSleep(aeEventLoop *loop) {
    loop->valkey.afterSleep(loop, loop->valkey.lastReadyCount);
}

void aeSetAfterSleepProc(aeEventLoop *loop, aeAfterSleepProc *proc) {
    loop->valkey.afterSleep = proc;
    aeCoreSetAfterSleepProc(loop, proc ? callAfterSleep : NULL);
}
