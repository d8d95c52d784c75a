#include "clock.h"

#include <time.h>

long long aeClockRead(const aeClock *clock) {
    struct timespec time;
    if (clock->isVirtual || clock_gettime(CLOCK_MONOTONIC, &time) != 0) return clock->nowNs;
    long long nowNs = time.tv_sec * 1000LL * AE_NS_PER_MS + time.tv_nsec;
    return nowNs > clock->nowNs ? nowNs : clock->nowNs;
}

long long aeClockUntil(const aeClock *clock, long long timeNs, long long granularityNs) {
    if (timeNs <= clock->nowNs) return 0;
    long long waitNs = timeNs - aeClockRead(clock);
    if (waitNs <= 0) return 0;
    /* The default is spelled out because dividing by a constant is several times cheaper. */
    long long overNs =
        granularityNs == AE_NS_PER_MS ? waitNs % AE_NS_PER_MS : waitNs % granularityNs;
    return overNs ? aeAddNs(waitNs, granularityNs - overNs) : waitNs;
}
