/* The poller of last resort. A wait takes time in proportion to the highest descriptor, and
 * descriptors from FD_SETSIZE up cannot be watched, however large the set. */
#include "poller.h"
#include "timeout.h"

#include <errno.h>
#include <sys/select.h>

struct aePoller {
    fd_set readers;
    fd_set writers;
    int limit; /* One past the highest watched descriptor. */
    aeMemory *memory;
};

const char aePollerName[] = "select";

static int maskIn(fd_set *readers, fd_set *writers, int fd) {
    return (FD_ISSET(fd, readers) ? AE_READABLE : 0) | (FD_ISSET(fd, writers) ? AE_WRITABLE : 0);
}

static int requireBelowFdSetSize(int number) {
    if (number < (int)FD_SETSIZE) return 0;
    errno = ERANGE;
    return -1;
}

aePoller *aePollerCreate(aeMemory *memory, int setsize) {
    AE_NOTUSED(setsize);
    aePoller *poller = aeAllocate(memory, 1, sizeof *poller);
    if (!poller) return NULL;
    poller->memory = memory;
    FD_ZERO(&poller->readers);
    FD_ZERO(&poller->writers);
    return poller;
}

void aePollerDelete(aePoller *poller) {
    aeRelease(poller->memory, poller, 1, sizeof *poller);
}

int aePollerResize(aePoller *poller, int setsize) {
    AE_NOTUSED(poller);
    return requireBelowFdSetSize(setsize);
}

int aePollerAdd(aePoller *poller, int fd, int watched, int added) {
    AE_NOTUSED(watched);
    if (requireBelowFdSetSize(fd) < 0) return -1;
    if (added & AE_READABLE) FD_SET(fd, &poller->readers);
    if (added & AE_WRITABLE) FD_SET(fd, &poller->writers);
    if (fd >= poller->limit) poller->limit = fd + 1;
    return 0;
}

void aePollerRemove(aePoller *poller, int fd, int watched, int removed) {
    AE_NOTUSED(watched);
    if (removed & AE_READABLE) FD_CLR(fd, &poller->readers);
    if (removed & AE_WRITABLE) FD_CLR(fd, &poller->writers);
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

int aePollerDescriptor(aePoller *poller) {
    AE_NOTUSED(poller);
    errno = ENOTSUP;
    return -1;
}

int aePollerFlush(aePoller *poller) {
    AE_NOTUSED(poller);
    return 0;
}
