/* The time-out of a wait, in the forms that the system calls take. */
#ifndef AETIMERS_TIMEOUT_H
#define AETIMERS_TIMEOUT_H

#include <stddef.h>
#include <time.h>

#define AE_TIMEOUT_SECOND_NS 1000000000LL

/* Every poller accepts a day. The tightest limit is epoll's int of milliseconds, 24 days. */
#define AE_LONGEST_TIMEOUT_NS (86400 * AE_TIMEOUT_SECOND_NS)

static inline long long aeClampTimeout(long long timeoutNs) {
    return timeoutNs < AE_LONGEST_TIMEOUT_NS ? timeoutNs : AE_LONGEST_TIMEOUT_NS;
}

/* Returns `storage` filled in, or NULL for a wait without end. */
static inline struct timespec *aeTimeoutAsTimespec(long long timeoutNs, struct timespec *storage) {
    if (timeoutNs < 0) return NULL;
    timeoutNs = aeClampTimeout(timeoutNs);
    storage->tv_sec = (time_t)(timeoutNs / AE_TIMEOUT_SECOND_NS);
    storage->tv_nsec = (long)(timeoutNs % AE_TIMEOUT_SECOND_NS);
    return storage;
}

#endif
