/* The poller for systems that have nothing better than select. A wait takes time in proportion to
 * the highest descriptor, and descriptors from FD_SETSIZE up cannot be watched, however large the
 * set. */
#include "feature_macros.h"

#include "poller.h"
#include "timeout.h"

#include <errno.h>
#include <sys/select.h>

struct aePoller {
    fd_set readers;
    fd_set writers;
    int limit; /* One past the highest watched descriptor. */
    aePollerHost host;
};

const char *const aePollerName = "select";

static int maskIn(fd_set *readers, fd_set *writers, int fd) {
    return (FD_ISSET(fd, readers) ? AE_POLLER_READ : 0) |
           (FD_ISSET(fd, writers) ? AE_POLLER_WRITE : 0);
}

static int requireBelowFdSetSize(int number) {
    if (number < (int)FD_SETSIZE) return 0;
    errno = ERANGE;
    return -1;
}

aePoller *aePollerCreate(aePollerHost host, int setsize) {
    (void)setsize;
    aePoller *poller = aePollerAllocate(host, 1, sizeof *poller);
    if (!poller) return NULL;
    poller->host = host;
    FD_ZERO(&poller->readers);
    FD_ZERO(&poller->writers);
    return poller;
}

bool aePollerWasClosed(const aePoller *poller) {
    (void)poller;
    return false; /* It has no descriptor. */
}

void aePollerDelete(aePoller *poller) {
    aePollerRelease(poller->host, poller, 1, sizeof *poller);
}

int aePollerResize(aePoller *poller, int setsize) {
    (void)poller;
    return requireBelowFdSetSize(setsize);
}

int aePollerAdd(aePoller *poller, int fd, int watched, int added) {
    (void)watched;
    if (requireBelowFdSetSize(fd) < 0) return -1;
    if (added & AE_POLLER_READ) FD_SET(fd, &poller->readers);
    if (added & AE_POLLER_WRITE) FD_SET(fd, &poller->writers);
    if (fd >= poller->limit) poller->limit = fd + 1;
    return 0;
}

void aePollerRemove(aePoller *poller, int fd, int watched, int removed) {
    (void)watched;
    if (removed & AE_POLLER_READ) FD_CLR(fd, &poller->readers);
    if (removed & AE_POLLER_WRITE) FD_CLR(fd, &poller->writers);
    while (poller->limit > 0 && !maskIn(&poller->readers, &poller->writers, poller->limit - 1))
        poller->limit--;
}

int aePollerWait(aePoller *poller, long long timeoutNs, aeReadyEvent *ready) {
    fd_set readable = poller->readers;
    fd_set writable = poller->writers;
    struct timespec timeout;
    int directions = pselect(poller->limit, &readable, &writable, NULL,
                             aeTimeoutAsTimespec(timeoutNs, &timeout), NULL);
    if (directions <= 0 || !ready) return directions;
    int count = 0;
    for (int fd = 0; fd < poller->limit; fd++) {
        int mask = maskIn(&readable, &writable, fd);
        if (mask) ready[count++] = (aeReadyEvent){fd, mask};
    }
    return count;
}

bool aePollerOpenAlarm(aePoller *poller, atomic_bool *isSet) {
    (void)poller, (void)isSet;
    return false;
}

int aePollerSetAlarm(aePoller *poller, long long delayNs) {
    (void)poller, (void)delayNs;
    errno = ENOTSUP;
    return -1;
}

void aePollerCloseAlarm(aePoller *poller) {
    (void)poller;
}

int aePollerDescriptor(aePoller *poller) {
    (void)poller;
    errno = ENOTSUP;
    return -1;
}

int aePollerFlush(aePoller *poller) {
    (void)poller;
    return 0;
}
