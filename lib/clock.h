/* A loop's clock, real or virtual, and the arithmetic of time. Every result saturates. */
#ifndef AETIMERS_CLOCK_H
#define AETIMERS_CLOCK_H

#include "feature_macros.h"

#include "strategy.h"

#include <limits.h>
#include <stdbool.h>
#include <time.h>

enum { AE_NS_PER_MS = 1000 * 1000, AE_FOR_EVER = -1 };

typedef struct aeClock {
    long long nowNs;         /* The cached time; on a virtual clock, the only one. */
    long long granularityNs; /* Sleeps round up to a multiple of this. */
    bool isVirtual;
    bool delaysAreCached; /* A delay counts from the cached time, and not from the present. */
} aeClock;

/* The present time, which is never before the cached one. It caches nothing. */
static inline long long aeClockRead(const aeClock *clock) {
    struct timespec time;
    if (AE_RARELY(clock->isVirtual || clock_gettime(CLOCK_MONOTONIC, &time) != 0))
        return clock->nowNs;
    long long nowNs = time.tv_sec * 1000LL * AE_NS_PER_MS + time.tv_nsec;
    return nowNs > clock->nowNs ? nowNs : clock->nowNs;
}

static inline long long aeClockUpdate(aeClock *clock) {
    return clock->nowNs = aeClockRead(clock);
}

/* Adds two times, neither of which may be negative. */
static inline long long aeAddNs(long long a, long long b) {
    return a > LLONG_MAX - b ? LLONG_MAX : a + b;
}

/* A negative delay counts as 0. */
static inline long long aeAddMs(long long timeNs, long long delayMs) {
    if (delayMs > LLONG_MAX / AE_NS_PER_MS) return LLONG_MAX;
    return aeAddNs(timeNs, delayMs < 0 ? 0 : delayMs * AE_NS_PER_MS);
}

/* The time that a delay given now counts from. */
static inline long long aeClockStartOfDelay(const aeClock *clock) {
    return clock->delaysAreCached ? clock->nowNs : aeClockRead(clock);
}

/* Rounds a positive wait up to a multiple of the granularity. */
static inline long long aeRoundUpSleep(const aeClock *clock, long long waitNs) {
    /* Unsigned, so that the sum cannot overflow. The default is spelled out because dividing by a
     * constant is several times cheaper. */
    unsigned long long step = (unsigned long long)clock->granularityNs;
    unsigned long long beyond = (unsigned long long)waitNs + step - 1;
    unsigned long long rounded = AE_RARELY(step != AE_NS_PER_MS)
                                     ? beyond / step * step
                                     : beyond / AE_NS_PER_MS * AE_NS_PER_MS;
    return rounded > LLONG_MAX ? LLONG_MAX : (long long)rounded;
}

#endif
