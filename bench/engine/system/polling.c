/* Replaces each way to poll an epoll set through libc. polling.h says why. */
#include "polling.h"

#include "client.h"
#include "clock.h"
#include "kernel_timer.h"
#include "working_set.h"

#include <dlfcn.h>
#include <poll.h>
#include <signal.h>
#include <stdarg.h>
#include <sys/eventfd.h>
#include <sys/syscall.h>
#include <unistd.h>

Polling polling;

static int traffic = -1;
static struct epoll_event trafficEvent; /* As the loop that is open has registered it. */
static bool isSleeping;
static long long pollStartNs;

/* The arguments of a call. */
typedef struct Poll {
    enum { EPOLL_WAIT, EPOLL_PWAIT, EPOLL_PWAIT2 } function;
    int fd;
    struct epoll_event *events;
    int room;
    int timeoutMs;                  /* For EPOLL_PWAIT2, this only says whether it is 0. */
    const struct timespec *timeout; /* For EPOLL_PWAIT2. */
    const sigset_t *mask;
} Poll;

int pollingTraffic(void) {
    if (traffic < 0) traffic = eventfd(1, EFD_CLOEXEC | EFD_NONBLOCK);
    return traffic;
}

struct epoll_event pollingTrafficEvent(void) {
    return trafficEvent;
}

bool pollingSetSleeping(bool sleeps) {
    if (sleeps == isSleeping) return true;
    if (sleeps && !clientStart(traffic)) return false;
    isSleeping = sleeps;
    eventfd_t count;
    return (sleeps ? eventfd_read(traffic, &count) : eventfd_write(traffic, 1)) == 0;
}

static long realSyscall(long number, long a, long b, long c, long d, long e, long f) {
    static long (*next)(long, ...);
    if (!next) *(void **)&next = dlsym(RTLD_NEXT, "syscall");
    return next(number, a, b, c, d, e, f);
}

static int callKernel(const Poll *call, bool isEndless) {
    static int (*plain)(int, struct epoll_event *, int, int);
    static int (*masked)(int, struct epoll_event *, int, int, const sigset_t *);
    if (!plain) {
        *(void **)&plain = dlsym(RTLD_NEXT, "epoll_wait");
        *(void **)&masked = dlsym(RTLD_NEXT, "epoll_pwait");
    }
    int timeoutMs = isEndless ? -1 : call->timeoutMs;
    if (call->function == EPOLL_WAIT) return plain(call->fd, call->events, call->room, timeoutMs);
    if (call->function == EPOLL_PWAIT)
        return masked(call->fd, call->events, call->room, timeoutMs, call->mask);
    return (int)realSyscall(SYS_epoll_pwait2, call->fd, (long)call->events, call->room,
                            isEndless ? 0 : (long)call->timeout, (long)call->mask, _NSIG / 8);
}

static bool holdsTraffic(const struct epoll_event *events, int count) {
    for (int i = 0; i < count; i++)
        if (events[i].data.u64 == trafficEvent.data.u64) return true;
    return false;
}

/* Every poll sleeps once and ends with the traffic, whatever its time-out, so that all loops have
 * the same sleeps. A time-out of 0 starts no timer in the kernel, and nor does an endless one. */
static int sleepUntilWoken(const Poll *call, bool timerExpires) {
    clientAskToWake(BY_TRAFFIC | (timerExpires ? BY_KERNEL_TIMER : 0));
    int count = callKernel(call, call->timeoutMs == 0);
    if (!holdsTraffic(call->events, count)) { /* A real timer was faster than the client. */
        poll(&(struct pollfd){.fd = traffic, .events = POLLIN}, 1, -1);
        if (count < 0) count = 0;
        if (count < call->room) call->events[count++] = trafficEvent;
    }
    eventfd_t requests;
    eventfd_read(traffic, &requests);
    return count;
}

/* The kernel timer expires before the traffic comes, and no timer is due. So a real loop would wake
 * for nothing, and sleep again for the rest of the step. */
static int wakeInVain(const Poll *call, long long expiryNs) {
    if (expiryNs < pollStartNs) expiryNs = pollStartNs;
    polling.stepNs = harnessNowNs - expiryNs;
    clockSet(expiryNs);
    polling.vainWakes++;
    clientAskToWake(BY_KERNEL_TIMER);
    return callKernel(call, true);
}

static int pollFor(const Poll *call) {
    pollStartNs = harnessNowNs;
    clockSet(harnessNowNs + polling.stepNs);
    polling.stepNs = 0;
    if (workingSetIsOn) workingSetTouch();
    long long expiryNs = kernelTimerDeadlineNs;
    bool timerExpires = kernelTimerTakeExpiry();
    polling.count++;
    if (isSleeping && timerExpires && polling.firesNothing && expiryNs < harnessNowNs)
        return wakeInVain(call, expiryNs);
    if (isSleeping) return sleepUntilWoken(call, timerExpires);
    if (timerExpires) kernelTimerMakeReady();
    int count = callKernel(call, false);
    if (count > 0 && !polling.hasFoundEvent) {
        trafficEvent = *call->events;
        polling.hasFoundEvent = true;
    }
    return count;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's are reserved.
int epoll_wait(int fd, struct epoll_event *events, int room, int timeoutMs) {
    return pollFor(&(Poll){EPOLL_WAIT, fd, events, room, timeoutMs, NULL, NULL});
}

int epoll_pwait(int fd, struct epoll_event *events, int room, int timeoutMs, const sigset_t *mask) {
    return pollFor(&(Poll){EPOLL_PWAIT, fd, events, room, timeoutMs, NULL, mask});
}

/* On 32 bits the kernel's timespec is not libc's. The harness then does not see these polls. */
#if __WORDSIZE == 64
int epoll_pwait2(int fd, struct epoll_event *events, int room, const struct timespec *timeout,
                 const sigset_t *mask) {
    bool waits = !timeout || timeout->tv_sec || timeout->tv_nsec;
    return pollFor(&(Poll){EPOLL_PWAIT2, fd, events, room, waits, timeout, mask});
}

/* A library that was built for a glibc before 2.35 calls epoll_pwait2 by its number. Like glibc's,
 * this passes six arguments on, however many were given. */
long syscall(long number, ...) {
    va_list given;
    va_start(given, number);
    long a = va_arg(given, long), b = va_arg(given, long), c = va_arg(given, long);
    long d = va_arg(given, long), e = va_arg(given, long), f = va_arg(given, long);
    va_end(given);
    if (number != SYS_epoll_pwait2) return realSyscall(number, a, b, c, d, e, f);
    return epoll_pwait2((int)a, (void *)b, (int)c, (void *)d, (void *)e);
}
#endif
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
