/* Linked in with --wrap, this turns a loop that asks for the virtual clock into one on the real
 * clock, of a machine that sleeps for exactly as long as it is told. The model still holds, but
 * the library takes its other path: it wakes at lower bounds, and to give memory back. It also
 * mixes time-outs with the kernel's timer, and now and then fails to set that. */
#include "helpers.h"
#include "injection.h"
#include "loop.h"
#include "sleep.h"
#include "timerfd_double.h"

#include <errno.h>
#include <stdbool.h>
#include <time.h>

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names.
aeEventLoop *__real_aeCreateEventLoopWith(int setsize, const aeLoopOptions *options);
void __real_aeDeleteEventLoop(aeEventLoop *loop);
int __real_aePollerWait(aePoller *poller, long long timeoutNs, aeReadyEvent *ready);
int __real_aeWaitForEvents(aeEventLoop *loop, int flags);
int __real_clock_gettime(clockid_t clock, struct timespec *time);

static bool isSimulating;
static long long nowNs;
static aeEventLoop *simulatedLoop;
static uint64_t randomState;

/* No script is busy for long enough to earn the alarm, so it is given and taken by chance. */
static void chooseNextWait(void) {
    simulatedLoop->alarm.savings = randomBelow(&randomState, 3) ? AE_ALARM_PRICE : 0;
    if (randomBelow(&randomState, 512) == 0) injectError(CALL_SET_ALARM, 0, ENOMEM);
}

aeEventLoop *__wrap_aeCreateEventLoopWith(int setsize, const aeLoopOptions *options) {
    aeLoopOptions changed = *options;
    changed.virtualClock = 0;
    changed.sleepGranularity = 1;
    changed.kernelTimer = 1;
    isSimulating = true;
    nowNs = 0;
    randomState = 1;
    simulateTimerfd(&nowNs);
    simulatedLoop = __real_aeCreateEventLoopWith(setsize, &changed);
    if (simulatedLoop) chooseNextWait();
    return simulatedLoop;
}

/* libcheck reads the clock too, and wants the true one after a test. */
void __wrap_aeDeleteEventLoop(aeEventLoop *loop) {
    __real_aeDeleteEventLoop(loop);
    isSimulating = false;
}

int __wrap_clock_gettime(clockid_t clock, struct timespec *time) {
    if (!isSimulating) return __real_clock_gettime(clock, time);
    *time = (struct timespec){nowNs / (1000 * NS_PER_MS), nowNs % (1000 * NS_PER_MS)};
    return 0;
}

int __wrap_aeAdvanceClock(aeEventLoop *loop, long long nanoseconds) {
    if (nanoseconds < 0) {
        errno = EINVAL;
        return AE_ERR;
    }
    nowNs = addSaturating(nowNs, nanoseconds);
    aeUpdateNow(loop);
    return AE_OK;
}

/* Between both hooks, passes may differ among strategies. The model has no room for that. */
void __wrap_aeShareTimers(aeEventLoop *loop, int flags) {
    AE_NOTUSED(loop);
    AE_NOTUSED(flags);
}

int __wrap_aeWaitForEvents(aeEventLoop *loop, int flags) {
    return __real_aeWaitForEvents(loop, flags & ~AE_TIMERS_ARE_SHARED);
}

int __wrap_aePollerWait(aePoller *poller, long long timeoutNs, aeReadyEvent *ready) {
    chooseNextWait();
    int queue = aePollerDescriptor(poller);
    bool hasRung = timerfdEndsSleep(queue, &nowNs, nowNs);
    int count = __real_aePollerWait(poller, 0, ready);
    if (count != 0 || hasRung) return count;
    long long limitNs = timeoutNs < 0 ? LLONG_MAX : addSaturating(nowNs, timeoutNs);
    if (timerfdEndsSleep(queue, &nowNs, limitNs)) return __real_aePollerWait(poller, 0, ready);
    if (timeoutNs < 0) abort(); /* No script sleeps for ever. */
    nowNs = limitNs;
    return 0;
}

int __wrap_timerfd_create(int clock, int flags) {
    return doubleTimerfdCreate(clock, flags);
}

int __wrap_timerfd_settime(int fd, int flags, const struct itimerspec *setting,
                           struct itimerspec *old) {
    return doubleTimerfdSettime(fd, flags, setting, old);
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
