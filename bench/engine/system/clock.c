/* Replaces clock_gettime and gettimeofday, so that the harness decides what time each loop sees. */
#include "clock.h"

#include <dlfcn.h>
#include <stdbool.h>
#include <sys/time.h>
#include <time.h>

enum { NS_PER_SECOND = 1000000000 };

/* Where time_t has been widened to 64 bits, <time.h> gives the function another name. */
#if defined __USE_TIME_BITS64 && __TIMESIZE == 32
#define CLOCK_GETTIME_SYMBOL "__clock_gettime64"
#else
#define CLOCK_GETTIME_SYMBOL "clock_gettime"
#endif

long long harnessNowNs;
long long clockCpuNs;
static struct timespec harnessNow;
static ClockMode mode;

static struct timespec asTimespec(long long ns) {
    return (struct timespec){.tv_sec = (time_t)(ns / NS_PER_SECOND), .tv_nsec = ns % NS_PER_SECOND};
}

static int readRealClock(clockid_t clock, struct timespec *time) {
    static int (*next)(clockid_t, struct timespec *);
    if (!next) *(void **)&next = dlsym(RTLD_NEXT, CLOCK_GETTIME_SYMBOL);
    return next(clock, time);
}

/* The wall clock moves in step with the monotonic ones, or libev would see time jump. */
static bool tellsTime(clockid_t clock) {
    return clock == CLOCK_MONOTONIC || clock == CLOCK_MONOTONIC_COARSE || clock == CLOCK_REALTIME;
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's are reserved.
int clock_gettime(clockid_t clock, struct timespec *time) {
    if (mode == CLOCK_MODE_REPORT) {
        *time = tellsTime(clock) ? harnessNow : asTimespec(clockCpuNs);
        return 0;
    }
    int result = readRealClock(clock, time);
    if (mode == CLOCK_MODE_REAL || !tellsTime(clock)) return result;
    /* Field by field: one wide load of two fields that were just stored apart would stall. */
    const volatile struct timespec *now = &harnessNow;
    time->tv_sec = now->tv_sec;
    time->tv_nsec = now->tv_nsec;
    return result;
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

void clockSet(long long ns) {
    harnessNowNs = ns;
    harnessNow = asTimespec(ns);
}

static long long readRealNs(clockid_t clock) {
    struct timespec now;
    readRealClock(clock, &now);
    return (long long)now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}

long long realNowNs(void) {
    return readRealNs(CLOCK_MONOTONIC);
}

long long realCpuNs(void) {
    return readRealNs(CLOCK_THREAD_CPUTIME_ID);
}
