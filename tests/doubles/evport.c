/* A double of the event ports of illumos, for descriptors. */
#include "injection.h"
#include "queue.h"

#include <errno.h>
#include <port.h>

int port_create(void) {
    return queueCreate();
}

static int portError(int port) {
    if (queueFind(port)) return 0;
    return isOpenDescriptor((uintptr_t)port) ? EBADFD : EBADF;
}

static int objectError(PollerCall call, int port, int source, uintptr_t object) {
    int error = injectedError(call);
    if (!error) error = portError(port);
    if (error) return error;
    if (source != PORT_SOURCE_FD) return EINVAL;
    return isOpenDescriptor(object) ? 0 : EBADFD;
}

int port_associate(int port, int source, uintptr_t object, int events, void *user) {
    if (failWith(objectError(CALL_ADD, port, source, object))) return -1;
    Queue *queue = queueFind(port);
    int fd = (int)object;
    if (failWith(queueArm(queue, fd, events))) return -1;
    queue->interests[fd].user[0] = user;
    /* What is ready now is queued now, and stays queued even if it stops being true. */
    queue->interests[fd].reported = pollNow(fd, events);
    return 0;
}

int port_dissociate(int port, int source, uintptr_t object) {
    if (failWith(objectError(CALL_REMOVE, port, source, object))) return -1;
    Queue *queue = queueFind(port);
    if (!queueInterest(queue, (int)object)->exists) return failWith(ENOENT);
    queueDrop(queue, (int)object);
    return 0;
}

/* Retrieving an event ends its association. */
static uint_t handOut(Queue *queue, port_event_t list[], uint_t max) {
    uint_t count = 0;
    for (int fd = 0; fd < queue->limit && count < max; fd++) {
        const Interest *interest = &queue->interests[fd];
        if (!interest->reported) continue;
        list[count++] =
            (port_event_t){interest->reported, PORT_SOURCE_FD, (uintptr_t)fd, interest->user[0]};
        queueDrop(queue, fd);
    }
    return count;
}

int port_getn(int port, port_event_t list[], uint_t max, uint_t *nget, struct timespec *timeout) {
    if (failWith(portError(port))) return -1;
    if (!list || !nget || !isValidTimeout(timeout)) return failWith(EINVAL);
    if (*nget == 0) return 0; /* Asked to wait for none, it retrieves none. */
    /* A real port would count the events, or sleep through the first. Neither is modelled. */
    if (max == 0 || *nget > 1) return failWith(EINVAL);

    /* These failures leave *nget as it came in, with no event behind it. */
    Queue *queue = queueFind(port);
    if (failWith(injectedError(CALL_WAIT)) || failWith(queueWait(queue, timeout))) return -1;

    *nget = handOut(queue, list, max);
    if (*nget > 0) return failWith(injectedError(CALL_AFTER_RETRIEVAL));
    return failWith(timeout && (timeout->tv_sec || timeout->tv_nsec) ? ETIME : 0);
}
