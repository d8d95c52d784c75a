#include "kernel_timer.h"

#include "script/step.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/eventfd.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <unistd.h>

long long kernelTimerDeadlineNs = LLONG_MAX;
long long kernelTimerSettings;

static bool isReal = true;
static int standIn = -1, unwatched = -1;

static int createForReal(int clock, int flags) {
    return (int)syscall(SYS_timerfd_create, clock, flags);
}

static int setForReal(int fd, int flags, const struct itimerspec *value, struct itimerspec *old) {
    static int (*next)(int, int, const struct itimerspec *, struct itimerspec *);
    if (!next) *(void **)&next = dlsym(RTLD_NEXT, "timerfd_settime");
    return next(fd, flags, value, old);
}

bool kernelTimerFollow(ClockMode mode) {
    isReal = mode == CLOCK_MODE_REAL;
    kernelTimerDeadlineNs = LLONG_MAX;
    if (isReal || standIn >= 0) return true;
    /* Made now, so that a client process which starts before the loop wants its timer has it too.
     */
    standIn = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    unwatched = createForReal(CLOCK_MONOTONIC, TFD_CLOEXEC);
    return standIn >= 0 && unwatched >= 0;
}

bool kernelTimerTakeExpiry(void) {
    if (!kernelTimerIsDue()) return false;
    kernelTimerDeadlineNs = LLONG_MAX;
    return true;
}

void kernelTimerMakeReady(void) {
    eventfd_write(standIn, 1);
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's are reserved.
int timerfd_create(int clock, int flags) {
    if (isReal) return createForReal(clock, flags);
    /* An earlier loop may have left it ready, or made it blocking. */
    fcntl(standIn, F_SETFL, O_NONBLOCK);
    eventfd_t ofEarlierLoop;
    eventfd_read(standIn, &ofEarlierLoop);
    kernelTimerDeadlineNs = LLONG_MAX;
    return fcntl(standIn, F_DUPFD_CLOEXEC, 0);
}

int timerfd_settime(int fd, int flags, const struct itimerspec *value, struct itimerspec *old) {
    kernelTimerSettings++;
    if (isReal) return setForReal(fd, flags, value, old);
    struct itimerspec delay = {0};
    kernelTimerDeadlineNs = LLONG_MAX;
    bool isSet = value->it_value.tv_sec || value->it_value.tv_nsec;
    long long fromNs = flags & TFD_TIMER_ABSTIME ? 0 : harnessNowNs;
    if (isSet && value->it_value.tv_sec < (LLONG_MAX - fromNs) / NS_PER_SECOND) {
        kernelTimerDeadlineNs =
            fromNs + value->it_value.tv_sec * NS_PER_SECOND + value->it_value.tv_nsec;
        /* What a setting costs depends on how soon it is. */
        long long delayNs = kernelTimerIsDue() ? 1 : kernelTimerDeadlineNs - harnessNowNs;
        delay.it_value = (struct timespec){delayNs / NS_PER_SECOND, delayNs % NS_PER_SECOND};
    }
    return setForReal(unwatched, 0, &delay, old);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
