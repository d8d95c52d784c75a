/* A double of kqueue(2), for the read and write filters. Where the systems differ, it takes the
 * behaviour that is hardest on the caller. Anything that it does not model is EINVAL. */
#include "injection.h"
#include "queue.h"

#include <errno.h>
#include <poll.h>
#include <sys/event.h>
#include <sys/stat.h>
#include <unistd.h>

enum { READ, WRITE, FILTER_COUNT };
enum { LONGEST_MACOS_TIMEOUT_S = 100000000 };

static const struct {
    short name;
    int events;
    int endOfFile;
} filters[FILTER_COUNT] = {
    [READ] = {EVFILT_READ, POLLIN | POLLRDHUP, POLLRDHUP | POLLHUP | POLLERR},
    [WRITE] = {EVFILT_WRITE, POLLOUT, POLLHUP | POLLERR},
};

int kqueue(void) {
    return queueCreate();
}

static bool isPipeWithoutReader(int fd) {
    struct stat status;
    return fstat(fd, &status) == 0 && S_ISFIFO(status.st_mode) && pollNow(fd, 0) & POLLERR;
}

static int addFilter(Queue *queue, int fd, int filter, void *user) {
    if (filter == WRITE && isPipeWithoutReader(fd)) return EPIPE;
    Interest *interest = queueInterest(queue, fd);
    interest->user[filter] = user;
    return queueArm(queue, fd, interest->events | filters[filter].events);
}

static int deleteFilter(Queue *queue, int fd, int filter) {
    int events = queueInterest(queue, fd)->events;
    if (!(events & filters[filter].events)) return ENOENT;
    events &= ~filters[filter].events;
    if (events) return queueArm(queue, fd, events);
    queueDrop(queue, fd);
    return 0;
}

static int applyChange(Queue *queue, const struct kevent *change) {
    if (change->filter != EVFILT_READ && change->filter != EVFILT_WRITE) return EINVAL;
    if ((change->flags != EV_ADD && change->flags != EV_DELETE) || change->fflags) return EINVAL;
    int injected = injectedError(change->flags == EV_ADD ? CALL_ADD : CALL_REMOVE);
    if (injected && injected != EINTR) return injected; /* EINTR comes after the change. */
    if (!isOpenDescriptor(change->ident)) return EBADF;

    int fd = (int)change->ident;
    int filter = change->filter == EVFILT_READ ? READ : WRITE;
    int error = change->flags == EV_ADD ? addFilter(queue, fd, filter, change->udata)
                                        : deleteFilter(queue, fd, filter);
    return error ? error : injected;
}

/* All reads come before all writes, so a descriptor's two events are seldom neighbours. */
static int handOut(Queue *queue, struct kevent *events, int room) {
    int count = 0;
    for (int filter = 0; filter < FILTER_COUNT; filter++) {
        for (int fd = 0; fd < queue->limit && count < room; fd++) {
            const Interest *interest = &queue->interests[fd];
            bool ended = interest->reported & filters[filter].endOfFile;
            if (!(interest->events & filters[filter].events)) continue;
            if (ended || interest->reported & filters[filter].events)
                EV_SET(&events[count++], fd, filters[filter].name, ended ? EV_EOF : 0, 0, 0,
                       interest->user[filter]);
        }
    }
    for (int fd = 0; fd < queue->limit; fd++)
        if (queue->interests[fd].reported) queueArm(queue, fd, queue->interests[fd].events);
    return count;
}

int kevent(int descriptor, const struct kevent *changes, int changeCount, struct kevent *events,
           int room, const struct timespec *timeout) {
    Queue *queue = queueFind(descriptor);
    if (!queue || queue->creator != getpid()) return failWith(EBADF);
    if (changeCount < 0 || room < 0 || !isValidTimeout(timeout)) return failWith(EINVAL);
    if (timeout && timeout->tv_sec > LONGEST_MACOS_TIMEOUT_S) return failWith(EINVAL);
    if ((changeCount && !changes) || (room && !events)) return failWith(EFAULT);

    int failures = 0;
    for (int i = 0; i < changeCount; i++) {
        int error = applyChange(queue, &changes[i]);
        if (!error) continue;
        if (failures == room) return failWith(error);
        events[failures] = changes[i];
        events[failures].flags = EV_ERROR;
        events[failures++].data = error;
    }
    /* Without room it returns at once, whatever the time-out. */
    if (failures || !room) return failures;

    if (failWith(injectedError(CALL_WAIT)) || failWith(queueWait(queue, timeout))) return -1;
    return handOut(queue, events, room);
}
