/* A timerfd on a simulated clock, for one timer at a time. It is an eventfd, which epoll treats
 * alike, and which the double makes readable when the simulated time has come. */
#ifndef DOUBLE_TIMERFD_H
#define DOUBLE_TIMERFD_H

#include <stdbool.h>

struct itimerspec;

/* They stand in for timerfd_create and timerfd_settime, and heed injection.h. */
int doubleTimerfdCreate(int clock, int flags);
int doubleTimerfdSettime(int fd, int flags, const struct itimerspec *setting,
                         struct itimerspec *old);

/* Gives the simulated clock. While it is NULL, those two call the kernel's. */
void simulateTimerfd(const long long *nowNs);
/* The descriptor of the last setting, or -1. */
int lastTimerfd(void);

/* Sleeps on an epoll descriptor from `*nowNs` until `limitNs` at most. Returns whether the timer
 * ends that sleep, and then moves `*nowNs` on to the time at which it does. */
bool timerfdEndsSleep(int epollFd, long long *nowNs, long long limitNs);

#endif
