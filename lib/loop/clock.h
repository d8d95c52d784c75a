/* A loop's clock, real or virtual, and the arithmetic of time. Every result saturates. */
#ifndef AETIMERS_CLOCK_H
#define AETIMERS_CLOCK_H

#include "feature_macros.h"

#include "strategy.h"

#include <limits.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <time.h>

enum { AE_NS_PER_MS = 1000 * 1000 };

#define AE_NEVER LLONG_MAX /* As a time. */
enum { AE_FOR_EVER = -1 }; /* As a time-out. */

typedef struct aeClock {
    /* The cached time; on a virtual clock, the only one. Other threads may read it in a sleep. */
    atomic_llong nowNs;
    long long granularityNs; /* Sleeps round up to a multiple of this. */
    bool isVirtual;
    bool delaysAreCached; /* A delay counts from the cached time, and not from the present. */
} aeClock;

static inline long long aeClockCached(const aeClock *clock) {
    return atomic_load_explicit(&clock->nowNs, memory_order_relaxed);
}

static inline void aeClockSet(aeClock *clock, long long nowNs) {
    atomic_store_explicit(&clock->nowNs, nowNs, memory_order_relaxed);
}

/* The present time, which is never before the cached one. It caches nothing. */
static inline long long aeClockRead(const aeClock *clock) {
    struct timespec time;
    if (AE_RARELY(clock->isVirtual || clock_gettime(CLOCK_MONOTONIC, &time) != 0))
        return aeClockCached(clock);
    long long nowNs = time.tv_sec * 1000LL * AE_NS_PER_MS + time.tv_nsec;
    long long cachedNs = aeClockCached(clock);
    return nowNs > cachedNs ? nowNs : cachedNs;
}

static inline long long aeClockUpdate(aeClock *clock) {
    long long nowNs = aeClockRead(clock);
    aeClockSet(clock, nowNs);
    return nowNs;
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
    return clock->delaysAreCached ? aeClockCached(clock) : aeClockRead(clock);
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
