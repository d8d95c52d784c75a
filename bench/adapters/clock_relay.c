#include "clock_relay.h"

ClockRelay clockRelay;

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's are reserved.
int clock_gettime(clockid_t clock, struct timespec *time) {
    return clockRelay.getTime(clock, time);
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's are reserved.
int gettimeofday(struct timeval *restrict time, void *restrict zone) {
    return clockRelay.getTimeOfDay(time, zone);
}
