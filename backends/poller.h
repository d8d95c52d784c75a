/* The interface between the loop and its poller, which waits for descriptors to become ready.
 * Each back end (epoll.c, kqueue.c, evport.c, select.c) implements it, and a build links one.
 *
 * Readiness is level-triggered: every wait reports a descriptor for as long as it is ready. A mask
 * here holds only AE_POLLER_READ and AE_POLLER_WRITE. A call that fails returns -1 or NULL, sets
 * errno and changes nothing. */
#ifndef AETIMERS_POLLER_H
#define AETIMERS_POLLER_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

enum { AE_POLLER_READ = 1, AE_POLLER_WRITE = 2 };

/* The allocator that the loop gives its poller. A block holds `count` items of `size` bytes. */
typedef struct aePollerHost {
    void *(*allocate)(void *context, size_t count, size_t size); /* Zeroed, or NULL with errno. */
    /* Ignores NULL, and keeps errno. */
    void (*release)(void *context, void *block, size_t count, size_t size);
    void *context;
} aePollerHost;

static inline void *aePollerAllocate(aePollerHost host, size_t count, size_t size) {
    return host.allocate(host.context, count, size);
}

static inline void aePollerRelease(aePollerHost host, void *block, size_t count, size_t size) {
    host.release(host.context, block, count, size);
}

typedef struct aePoller aePoller;

typedef struct aeReadyEvent {
    int fd;
    int mask;
} aeReadyEvent;

extern const char *const aePollerName;

/* Makes a poller for the descriptors 0 to setsize - 1. Its own descriptors are above 2, and closed
 * on exec. */
aePoller *aePollerCreate(aePollerHost host, int setsize);
/* Keeps errno. In a forked child, it leaves the parent's poller as it is. */
void aePollerDelete(aePoller *poller);
/* Whether the program has closed a descriptor of the poller's. It can then only be deleted. */
bool aePollerWasClosed(const aePoller *poller);
/* Changes the set size. The caller has checked that every watched descriptor is below it. */
int aePollerResize(aePoller *poller, int setsize);

/* Starts watching `fd` for the directions in the mask `added`, which is not empty. `watched` is the
 * mask that it is watched for so far, and the two may overlap. */
int aePollerAdd(aePoller *poller, int fd, int watched, int added);
/* Stops watching `removed`, a non-empty part of `watched`. `fd` may have been closed. */
void aePollerRemove(aePoller *poller, int fd, int watched, int removed);

/* Waits for `timeoutNs`, or for ever if that is negative. A back end may cut a very long wait
 * short; otherwise it rounds up. A signal is a failure, with EINTR.
 *
 * Returns the number of ready descriptors, and writes each once to `ready`, which has room for
 * the set size. Unless that number is positive, `ready` is left untouched. With `ready` NULL,
 * any positive number says that some are ready, and the next call reports them again. */
int aePollerWait(aePoller *poller, long long timeoutNs, aeReadyEvent *ready);

/* Opens the alarm, a timer that stands in the kernel. False if the back end has none, or if it
 * cannot be had. The poller keeps `*isSet` true from each setting until a wait, on whichever
 * thread, has used that setting up. */
bool aePollerOpenAlarm(aePoller *poller, atomic_bool *isSet);
/* Sets the open alarm to ring after `delayNs`, which is positive, in place of any earlier setting.
 * The wait that is under way then, or else the next one, ends: with 0, unless a descriptor is
 * ready. A very long delay may be cut short. After a failure, close the alarm. */
int aePollerSetAlarm(aePoller *poller, long long delayNs);
/* Gives up the open alarm and its descriptor. Keeps errno. */
void aePollerCloseAlarm(aePoller *poller);

/* A descriptor that is readable while any watched one is ready, for another event loop to watch.
 * Returns -1 with ENOTSUP if the back end has none. */
int aePollerDescriptor(aePoller *poller);
/* Hands the kernel any registrations that the back end has put off until its next wait. Call it
 * before another event loop sleeps on aePollerDescriptor. */
int aePollerFlush(aePoller *poller);

#endif
