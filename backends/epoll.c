/* The poller for Linux, on epoll. The kernel holds the registrations, so the only table here is the
 * array that a wait fills with ready events. The alarm is a timerfd in the epoll set. */
#include "feature_macros.h"

#include "descriptors.h"
#include "poller.h"
#include "timeout.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/epoll.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <unistd.h>

enum {
    MILLISECOND_NS = 1000000,
    LONGEST_TIMEOUT_MS = AE_LONGEST_TIMEOUT_NS / MILLISECOND_NS,
    /* epoll_wait fails with EINVAL if its array has room for more events than this. */
    MOST_EVENTS = INT_MAX / sizeof(struct epoll_event),

    NO_ALARM = -1,
    ALARM_EVENT = -1, /* What the alarm's event has in place of a descriptor. */
    /* A real-time signal on every architecture, and one that is seldom chosen. It is never sent. */
    MARK = 57
};

struct aePoller {
    int descriptor;
    int setsize;
    int capacity; /* Of `events`: one for each descriptor, and one for the alarm. */
    struct epoll_event *events;
    aePollerHost host;
    bool lacksPwait2;
    pid_t creator;

    int alarm;
    atomic_bool *alarmIsSet;
};

const char *const aePollerName = "epoll";

/* ---- Knowing our own descriptors ----
 *
 * A program may close ours, and open something else under their numbers. fstat cannot tell epoll
 * instances, eventfds and timerfds apart, so ours bear a mark: the signal and the owner that they
 * would use for signal-driven I/O, which none of them has. */

static void mark(const aePoller *poller, int fd) {
    (void)fcntl(fd, F_SETSIG, MARK);
    (void)fcntl(fd, F_SETOWN, poller->creator);
}

static bool isOurs(const aePoller *poller, int fd) {
    int signal = fd < 0 ? 0 : fcntl(fd, F_GETSIG);
    if (signal < 0) return errno != EBADF; /* A sandbox forbids marks. */
    if (signal != MARK) return false;
    /* The owner reads as 0 once it has ended, or from another namespace. */
    int owner = fcntl(fd, F_GETOWN);
    return owner <= 0 || owner == poller->creator;
}

/* ---- The alarm ---- */

static void noteAlarmIsSet(aePoller *poller, bool isSet) {
    if (poller->alarmIsSet) atomic_store_explicit(poller->alarmIsSet, isSet, memory_order_relaxed);
}

/* Closes our descriptor alone. A parent process may still be using the timer. */
static void dropAlarm(aePoller *poller) {
    if (isOurs(poller, poller->alarm)) close(poller->alarm);
    poller->alarm = NO_ALARM;
    noteAlarmIsSet(poller, false);
}

bool aePollerOpenAlarm(aePoller *poller, atomic_bool *isSet) {
    int fd = aeMoveAboveStderr(timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC));
    if (fd < 0) return false;
    /* Edge-triggered, so that each ring is reported once, with no call to read or disarm it. */
    struct epoll_event event = {.events = EPOLLIN | EPOLLET, .data.fd = ALARM_EVENT};
    if (epoll_ctl(poller->descriptor, EPOLL_CTL_ADD, fd, &event) != 0) {
        close(fd);
        return false;
    }
    mark(poller, fd);
    poller->alarm = fd;
    poller->alarmIsSet = isSet;
    return true;
}

/* A delay, and not a time, since the process's clock need not be the kernel's. */
int aePollerSetAlarm(aePoller *poller, long long delayNs) {
    struct itimerspec setting = {{0, 0}, {0, 0}};
    aeTimeoutAsTimespec(delayNs, &setting.it_value);
    noteAlarmIsSet(poller, true); /* First, since another thread may see the ring at once. */
    return timerfd_settime(poller->alarm, 0, &setting, NULL);
}

void aePollerCloseAlarm(aePoller *poller) {
    int savedErrno = errno;
    /* Closing would not take it out of the set while a forked child has a copy. */
    epoll_ctl(poller->descriptor, EPOLL_CTL_DEL, poller->alarm, &(struct epoll_event){0});
    dropAlarm(poller);
    errno = savedErrno;
}

/* ---- The set ---- */

aePoller *aePollerCreate(aePollerHost host, int setsize) {
    aePoller *poller = aePollerAllocate(host, 1, sizeof *poller);
    if (!poller) return NULL;
    poller->host = host;
    poller->alarm = NO_ALARM;
    poller->creator = getpid();
    /* Not epoll_create1, which a seccomp filter that was made for ae need not allow. */
    poller->descriptor = aeMoveAboveStderr(epoll_create(1));
    if (poller->descriptor >= 0) {
        (void)fcntl(poller->descriptor, F_SETFD, FD_CLOEXEC);
        mark(poller, poller->descriptor);
        if (aePollerResize(poller, setsize) == 0) return poller;
    }
    aePollerDelete(poller);
    return NULL;
}

bool aePollerWasClosed(const aePoller *poller) {
    return !isOurs(poller, poller->descriptor);
}

void aePollerDelete(aePoller *poller) {
    int savedErrno = errno;
    dropAlarm(poller);
    if (!aePollerWasClosed(poller)) close(poller->descriptor);
    aePollerRelease(poller->host, poller->events, (size_t)poller->capacity, sizeof *poller->events);
    aePollerRelease(poller->host, poller, 1, sizeof *poller);
    errno = savedErrno;
}

int aePollerResize(aePoller *poller, int setsize) {
    int capacity = setsize < MOST_EVENTS ? setsize + 1 : MOST_EVENTS;
    struct epoll_event *events = aePollerAllocate(poller->host, (size_t)capacity, sizeof *events);
    if (!events) return -1;
    aePollerRelease(poller->host, poller->events, (size_t)poller->capacity, sizeof *events);
    poller->events = events;
    poller->capacity = capacity;
    poller->setsize = setsize;
    return 0;
}

static int control(aePoller *poller, int operation, int fd, int mask) {
    struct epoll_event event = {0};
    event.events = (mask & AE_POLLER_READ ? EPOLLIN : 0) | (mask & AE_POLLER_WRITE ? EPOLLOUT : 0);
    event.data.fd = fd;
    return epoll_ctl(poller->descriptor, operation, fd, &event);
}

int aePollerAdd(aePoller *poller, int fd, int watched, int added) {
    return control(poller, watched ? EPOLL_CTL_MOD : EPOLL_CTL_ADD, fd, watched | added);
}

void aePollerRemove(aePoller *poller, int fd, int watched, int removed) {
    int kept = watched & ~removed;
    /* It fails only if the descriptor was closed, which has removed it already. */
    control(poller, kept ? EPOLL_CTL_MOD : EPOLL_CTL_DEL, fd, kept);
}

/* ---- Waiting ---- */

/* Calls epoll_pwait2 by its system call number, as musl and glibc before 2.35 have no wrapper.
 * Android 13 and 14 kill a process for it. */
static int callPwait2(aePoller *poller, const struct timespec *timeout) {
#if defined SYS_epoll_pwait2 && !defined __ANDROID__
    /* The kernel's timespec has two 64-bit fields, on 32-bit systems too. */
    int64_t kernelTimeout[2] = {timeout->tv_sec, timeout->tv_nsec};
    return (int)syscall(SYS_epoll_pwait2, (long)poller->descriptor, poller->events,
                        (long)poller->capacity, kernelTimeout, NULL, (size_t)0);
#else
    (void)poller;
    (void)timeout;
    errno = ENOSYS;
    return -1;
#endif
}

/* Whether a working epoll_pwait2 can fail with this error. Any other error means that the call is
 * unavailable: ENOSYS before Linux 5.11, or whichever error a seccomp filter has chosen. */
static bool isErrorOfPwait2Itself(int error) {
    return error == EINTR || error == EBADF || error == EFAULT || error == EINVAL;
}

/* Waits for a time that is not a whole number of milliseconds, which epoll_wait cannot do. */
static int waitFinely(aePoller *poller, long long timeoutNs) {
    struct timespec storage;
    const struct timespec *timeout = aeTimeoutAsTimespec(timeoutNs, &storage);
    if (!poller->lacksPwait2) {
        int count = callPwait2(poller, timeout);
        if (count >= 0 || isErrorOfPwait2Itself(errno)) return count;
        poller->lacksPwait2 = true;
    }
    /* Without epoll_pwait2, ppoll on the epoll descriptor is as precise. It costs a second system
     * call when something is ready. */
    struct pollfd self = {.fd = poller->descriptor, .events = POLLIN};
    /* A pointer goes round _FORTIFY_SOURCE, whose ppoll in glibc 2.36 misreads a 64-bit time_t on a
     * 32-bit system, and so does not sleep. */
    int (*volatile plainPpoll)(struct pollfd *, nfds_t, const struct timespec *, const sigset_t *) =
        ppoll;
    int count = plainPpoll(&self, 1, timeout, NULL);
    return count > 0 ? epoll_wait(poller->descriptor, poller->events, poller->capacity, 0) : count;
}

static int waitMilliseconds(aePoller *poller, int timeoutMs) {
    return epoll_wait(poller->descriptor, poller->events, poller->capacity, timeoutMs);
}

/* Handles the rare time-outs: very long, or with a fraction of a millisecond. It is not inlined, so
 * that aePollerWait stays small for the usual waits. */
__attribute__((noinline)) static int waitAnyTime(aePoller *poller, long long timeoutNs) {
    if (timeoutNs >= AE_LONGEST_TIMEOUT_NS) return waitMilliseconds(poller, LONGEST_TIMEOUT_MS);
    return waitFinely(poller, timeoutNs);
}

static int readyMask(uint32_t events) {
    if (__builtin_expect(events == EPOLLIN, 1)) return AE_POLLER_READ;
    if (events & (EPOLLERR | EPOLLHUP)) return AE_POLLER_READ | AE_POLLER_WRITE;
    return (events & EPOLLIN ? AE_POLLER_READ : 0) | (events & EPOLLOUT ? AE_POLLER_WRITE : 0);
}

static inline int waitInKernel(aePoller *poller, long long timeoutNs) {
    if (timeoutNs < 0) return waitMilliseconds(poller, -1);
    uint64_t timeoutMs = (uint64_t)timeoutNs / MILLISECOND_NS;
    if (timeoutMs * MILLISECOND_NS == (uint64_t)timeoutNs && timeoutMs <= LONGEST_TIMEOUT_MS)
        return waitMilliseconds(poller, (int)timeoutMs);
    return waitAnyTime(poller, timeoutNs);
}

int aePollerWait(aePoller *poller, long long timeoutNs, aeReadyEvent *ready) {
    int events = waitInKernel(poller, timeoutNs);
    if (events < 0) return events;
    int count = 0;
    for (const struct epoll_event *event = poller->events; events > 0; events--, event++) {
        if (__builtin_expect(event->data.fd == ALARM_EVENT, 0)) {
            noteAlarmIsSet(poller, false);
        } else if (count < poller->setsize) {
            /* There can be more, since a closed descriptor stays in the set if it has a copy. */
            if (ready) ready[count] = (aeReadyEvent){event->data.fd, readyMask(event->events)};
            count++;
        }
    }
    return count;
}

int aePollerDescriptor(aePoller *poller) {
    return poller->descriptor;
}

int aePollerFlush(aePoller *poller) {
    (void)poller;
    return 0;
}
