/* A loop may keep a timerfd in its epoll set. The kernel's would expire by the real clock, so on
 * the harness's clock the program defines timerfd_create and timerfd_settime. The loop gets an
 * eventfd, which reads and polls alike, and which the harness makes ready when its own clock says
 * so. Each setting is also made on a real timerfd that nobody watches, so the loop pays its real
 * cost.
 *
 * There is one such timer at a time, and it does not repeat. */
#ifndef AETIMERS_BENCH_KERNEL_TIMER_H
#define AETIMERS_BENCH_KERNEL_TIMER_H

#include "clock.h"

#include <stdbool.h>

/* Call it with the clock's mode, before a loop is opened. False, with errno, on failure. */
bool kernelTimerFollow(ClockMode mode);

/* On the harness's clock, or LLONG_MAX while the timer is not set. */
extern long long kernelTimerDeadlineNs;
extern long long kernelTimerSettings; /* How often it was set, in any mode. */

static inline bool kernelTimerIsDue(void) {
    return harnessNowNs >= kernelTimerDeadlineNs;
}

/* True once for each expiry. The caller must then have the timer made ready. */
bool kernelTimerTakeExpiry(void);
void kernelTimerMakeReady(void);

#endif
