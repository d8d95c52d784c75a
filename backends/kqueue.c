/* The poller for macOS and the BSDs. The kernel keeps reading and writing as separate events;
 * they are merged here, since the order of a descriptor's two handlers depends on seeing both. */
#include "feature_macros.h"

#include "descriptors.h"
#include "poller.h"
#include "timeout.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/types.h>
#include <unistd.h>

/* Before FreeBSD 12 this needs <sys/types.h> first. */
#include <sys/event.h>

struct aePoller {
    int descriptor;
    pid_t owner; /* The process that created the queue. */
    int setsize;
    struct kevent *events;
    /* For each descriptor, its index in the `ready` array of a wait. It is never cleared: an index
     * is valid only if that entry of `ready` names the descriptor. */
    int *placeInReady;
    aePollerHost host;
};

const char *const aePollerName = "kqueue";

/* Room for both directions of every descriptor, so that no pair is split between two waits. */
static int eventCapacity(const aePoller *poller) {
    return poller->setsize > INT_MAX / 2 ? INT_MAX : 2 * poller->setsize;
}

static void releaseTables(const aePoller *poller) {
    aePollerRelease(poller->host, poller->events, (size_t)eventCapacity(poller),
                    sizeof(struct kevent));
    aePollerRelease(poller->host, poller->placeInReady, (size_t)poller->setsize, sizeof(int));
}

aePoller *aePollerCreate(aePollerHost host, int setsize) {
    aePoller *poller = aePollerAllocate(host, 1, sizeof *poller);
    if (!poller) return NULL;
    poller->host = host;
    /* No child inherits a queue, so a fork before the fcntl leaks nothing. */
    poller->descriptor = aeMoveAboveStderr(kqueue());
    poller->owner = getpid();
    if (poller->descriptor < 0 || fcntl(poller->descriptor, F_SETFD, FD_CLOEXEC) < 0 ||
        aePollerResize(poller, setsize) < 0) {
        aePollerDelete(poller);
        return NULL;
    }
    return poller;
}

bool aePollerWasClosed(const aePoller *poller) {
    (void)poller;
    return false; /* A forked child inherits no queue, so it has none to close. */
}

void aePollerDelete(aePoller *poller) {
    int savedErrno = errno;
    /* A forked child has no queue, and may have given its number to something else. */
    if (poller->descriptor >= 0 && poller->owner == getpid()) close(poller->descriptor);
    releaseTables(poller);
    aePollerRelease(poller->host, poller, 1, sizeof *poller);
    errno = savedErrno;
}

int aePollerResize(aePoller *poller, int setsize) {
    aePoller resized = *poller;
    resized.setsize = setsize;
    resized.events =
        aePollerAllocate(poller->host, (size_t)eventCapacity(&resized), sizeof(struct kevent));
    if (!resized.events) return -1;
    resized.placeInReady = aePollerAllocate(poller->host, (size_t)setsize, sizeof(int));
    if (!resized.placeInReady) {
        releaseTables(&resized);
        return -1;
    }
    releaseTables(poller);
    *poller = resized;
    return 0;
}

/* Adds or deletes the filter for one direction. kevent is given a single change and no room for
 * events, so that a failure comes back in errno, and can only belong to that change. */
static int change(aePoller *poller, int fd, int direction, int action) {
    struct kevent event;
    EV_SET(&event, fd, direction == AE_POLLER_READ ? EVFILT_READ : EVFILT_WRITE, action, 0, 0, 0);
    /* A call that is interrupted has applied its changes. */
    return kevent(poller->descriptor, &event, 1, NULL, 0, NULL) < 0 && errno != EINTR ? -1 : 0;
}

int aePollerAdd(aePoller *poller, int fd, int watched, int added) {
    if (added & AE_POLLER_READ && change(poller, fd, AE_POLLER_READ, EV_ADD) < 0) return -1;
    if (added & AE_POLLER_WRITE && change(poller, fd, AE_POLLER_WRITE, EV_ADD) < 0) {
        int savedErrno = errno;
        if (added & ~watched & AE_POLLER_READ) change(poller, fd, AE_POLLER_READ, EV_DELETE);
        errno = savedErrno;
        return -1;
    }
    return 0;
}

void aePollerRemove(aePoller *poller, int fd, int watched, int removed) {
    (void)watched;
    /* These fail only if the descriptor was closed, which has removed its events already. */
    if (removed & AE_POLLER_READ) change(poller, fd, AE_POLLER_READ, EV_DELETE);
    if (removed & AE_POLLER_WRITE) change(poller, fd, AE_POLLER_WRITE, EV_DELETE);
}

int aePollerWait(aePoller *poller, long long timeoutNs, aeReadyEvent *ready) {
    struct timespec timeout;
    int eventCount = kevent(poller->descriptor, NULL, 0, poller->events, eventCapacity(poller),
                            aeTimeoutAsTimespec(timeoutNs, &timeout));
    if (eventCount <= 0 || !ready) return eventCount;

    /* An error or the end of the file makes the read and write filters trigger, so there is no need
     * to look at the flags of an event. */
    int count = 0;
    for (int i = 0; i < eventCount; i++) {
        int fd = (int)poller->events[i].ident;
        int *place = &poller->placeInReady[fd];
        if (*place >= count || ready[*place].fd != fd) {
            *place = count++;
            ready[*place] = (aeReadyEvent){fd, 0};
        }
        ready[*place].mask |=
            poller->events[i].filter == EVFILT_READ ? AE_POLLER_READ : AE_POLLER_WRITE;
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
    return poller->descriptor;
}

int aePollerFlush(aePoller *poller) {
    (void)poller;
    return 0;
}
