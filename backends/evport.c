/* The poller for illumos and Solaris, on event ports.
 *
 * A port watches a descriptor through an "association". An association reports only once, and its
 * event stays queued even if the descriptor is drained. So every descriptor that was reported or
 * changed is "renewed" just before the next wait: associated afresh, with its mask as it is then.
 * That makes readiness level-triggered. */
#include "feature_macros.h"

#include "descriptors.h"
#include "poller.h"
#include "timeout.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <port.h>
#include <stdbool.h>
#include <stdint.h>
#include <unistd.h>

enum { NO_SOURCE = 0 }; /* Every PORT_SOURCE_ constant is positive. */

typedef struct Watch {
    unsigned char mask;
    bool awaitsRenewal;
} Watch;

struct aePoller {
    int port;
    int setsize;
    port_event_t *events;
    Watch *watches; /* Indexed by descriptor. */
    int *renewals;  /* The descriptors that have awaitsRenewal set. */
    int renewalCount;
    aePollerHost host;
    aeFileIdentity identity; /* Of `port`. */
};

const char *const aePollerName = "evport";

static void releaseTables(const aePoller *poller) {
    size_t count = (size_t)poller->setsize;
    aePollerRelease(poller->host, poller->events, count, sizeof *poller->events);
    aePollerRelease(poller->host, poller->watches, count, sizeof *poller->watches);
    aePollerRelease(poller->host, poller->renewals, count, sizeof *poller->renewals);
}

static int allocateTables(aePoller *poller) {
    size_t count = (size_t)poller->setsize;
    poller->events = aePollerAllocate(poller->host, count, sizeof *poller->events);
    poller->watches = aePollerAllocate(poller->host, count, sizeof *poller->watches);
    poller->renewals = aePollerAllocate(poller->host, count, sizeof *poller->renewals);
    if (poller->events && poller->watches && poller->renewals) return 0;
    releaseTables(poller);
    errno = ENOMEM;
    return -1;
}

static void renewLater(aePoller *poller, int fd) {
    if (poller->watches[fd].awaitsRenewal) return;
    poller->watches[fd].awaitsRenewal = true;
    poller->renewals[poller->renewalCount++] = fd;
}

aePoller *aePollerCreate(aePollerHost host, int setsize) {
    aePoller *poller = aePollerAllocate(host, 1, sizeof *poller);
    if (!poller) return NULL;
    poller->host = host;
    poller->port = aeMoveAboveStderr(port_create());
    poller->identity = aeIdentifyFile(poller->port);
    if (poller->port >= 0 && fcntl(poller->port, F_SETFD, FD_CLOEXEC) >= 0 &&
        aePollerResize(poller, setsize) == 0)
        return poller;
    aePollerDelete(poller);
    return NULL;
}

bool aePollerWasClosed(const aePoller *poller) {
    return !aeIsStillOpen(poller->port, poller->identity);
}

void aePollerDelete(aePoller *poller) {
    int savedErrno = errno;
    if (!aePollerWasClosed(poller)) close(poller->port);
    releaseTables(poller);
    aePollerRelease(poller->host, poller, 1, sizeof *poller);
    errno = savedErrno;
}

int aePollerResize(aePoller *poller, int setsize) {
    aePoller resized = {.port = poller->port,
                        .setsize = setsize,
                        .host = poller->host,
                        .identity = poller->identity};
    if (allocateTables(&resized) < 0) return -1;
    for (int fd = 0; fd < setsize && fd < poller->setsize; fd++) {
        resized.watches[fd].mask = poller->watches[fd].mask;
        if (poller->watches[fd].awaitsRenewal) renewLater(&resized, fd);
    }
    releaseTables(poller);
    *poller = resized;
    return 0;
}

/* Replaces any earlier association, and withdraws its queued event. */
static int associate(aePoller *poller, int fd, int mask) {
    int events = (mask & AE_POLLER_READ ? POLLIN : 0) | (mask & AE_POLLER_WRITE ? POLLOUT : 0);
    return port_associate(poller->port, PORT_SOURCE_FD, (uintptr_t)fd, events, NULL);
}

int aePollerAdd(aePoller *poller, int fd, int watched, int added) {
    /* The renewal before the next wait would associate the descriptor too, but by then a failure
     * could no longer be returned to this caller. */
    if (associate(poller, fd, watched | added) < 0) return -1;
    poller->watches[fd].mask = (unsigned char)(watched | added);
    renewLater(poller, fd);
    return 0;
}

void aePollerRemove(aePoller *poller, int fd, int watched, int removed) {
    poller->watches[fd].mask = (unsigned char)(watched & ~removed);
    if (poller->watches[fd].mask) {
        renewLater(poller, fd);
    } else {
        /* It fails only if a retrieval or a close has ended the association already. */
        port_dissociate(poller->port, PORT_SOURCE_FD, (uintptr_t)fd);
    }
}

int aePollerFlush(aePoller *poller) {
    for (; poller->renewalCount > 0; poller->renewalCount--) {
        int fd = poller->renewals[poller->renewalCount - 1];
        Watch *watch = &poller->watches[fd];
        /* EBADFD means that the descriptor was closed, which ends a watch on epoll and kqueue too.
         * After any other failure it stays on the list, for the next call to try again. */
        if (watch->mask && associate(poller, fd, watch->mask) < 0 && errno != EBADFD) return -1;
        watch->awaitsRenewal = false;
    }
    return 0;
}

/* Waits for events, and returns how many arrived, or -1. A port_getn that fails may still have
 * retrieved events, and may leave its count unset. So the first entry is marked beforehand, and the
 * count is trusted only if that mark was overwritten. */
static int retrieve(aePoller *poller, long long timeoutNs) {
    struct timespec timeout;
    uint_t count = 1; /* Going in, it is how many to wait for. */
    poller->events[0].portev_source = NO_SOURCE;
    int result = port_getn(poller->port, poller->events, (uint_t)poller->setsize, &count,
                           aeTimeoutAsTimespec(timeoutNs, &timeout));
    if (poller->events[0].portev_source != NO_SOURCE) return (int)count;
    return result == 0 || errno == ETIME ? 0 : -1;
}

static int readyMask(int events) {
    if (events & (POLLERR | POLLHUP | POLLNVAL)) return AE_POLLER_READ | AE_POLLER_WRITE;
    return (events & POLLIN ? AE_POLLER_READ : 0) | (events & POLLOUT ? AE_POLLER_WRITE : 0);
}

int aePollerWait(aePoller *poller, long long timeoutNs, aeReadyEvent *ready) {
    if (aePollerFlush(poller) < 0) return -1;
    int count = retrieve(poller, timeoutNs);
    for (int i = 0; i < count; i++) {
        int fd = (int)poller->events[i].portev_object;
        renewLater(poller, fd);
        if (ready) ready[i] = (aeReadyEvent){fd, readyMask(poller->events[i].portev_events)};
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
    return poller->port;
}
