#include "clock.h"

#include <dlfcn.h>
#include <stdbool.h>
#include <sys/time.h>
#include <time.h>

/* Some hours of uptime, and no round number in binary or decimal. */
#define START_NS 12345678901234LL

long long harnessNowNs;
static struct timespec harnessNow;
static ClockMode mode;

static int readRealClock(clockid_t clock, struct timespec *time) {
    static int (*next)(clockid_t, struct timespec *);
    if (!next) *(void **)&next = dlsym(RTLD_NEXT, "clock_gettime");
    return next(clock, time);
}

/* The wall clock moves in step with the monotonic ones, or libev would see time jump. */
static bool tellsTime(clockid_t clock) {
    return clock == CLOCK_MONOTONIC || clock == CLOCK_MONOTONIC_COARSE || clock == CLOCK_REALTIME;
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's are reserved.
int clock_gettime(clockid_t clock, struct timespec *time) {
    if (mode == CLOCK_MODE_REAL || !tellsTime(clock)) return readRealClock(clock, time);
    if (mode == CLOCK_MODE_HARNESS_AT_REAL_COST) readRealClock(clock, time);
    *time = harnessNow;
    return 0;
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's are reserved.
int gettimeofday(struct timeval *restrict time, void *restrict zone) {
    (void)zone;
    struct timespec now;
    int result = clock_gettime(CLOCK_REALTIME, &now);
    TIMESPEC_TO_TIMEVAL(time, &now);
    return result;
}

void clockSetMode(ClockMode newMode) {
    mode = newMode;
}

void clockRewind(void) {
    clockAdvance(START_NS - harnessNowNs);
}

void clockAdvance(long long ns) {
    harnessNowNs += ns;
    harnessNow.tv_sec = (time_t)(harnessNowNs / NS_PER_SECOND);
    harnessNow.tv_nsec = (long)(harnessNowNs % NS_PER_SECOND);
}

long long realNowNs(void) {
    struct timespec now;
    readRealClock(CLOCK_MONOTONIC, &now);
    return now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}
