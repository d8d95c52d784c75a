/* The least of ae's API that ae-bench can load, with timers that never fire. */
#include <ae.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <time.h>
#include <unistd.h>

static long long lastId;
static int poller, isStopped;
static aeFileProc *handler;

/* The library has a function of this name too, which would return its real set size. */
int aeGetSetSize(aeEventLoop *loop) {
    AE_NOTUSED(loop);
    return -1;
}

/* Fails unless its calls bind to itself, and its clock is the harness's, which stands still. */
aeEventLoop *aeCreateEventLoop(int setsize) {
    AE_NOTUSED(setsize);
    struct timespec before, after;
    clock_gettime(CLOCK_MONOTONIC, &before);
    usleep(1000);
    clock_gettime(CLOCK_MONOTONIC, &after);
    aeEventLoop *loop = (aeEventLoop *)&lastId;
    poller = epoll_create(1);
    return before.tv_nsec == after.tv_nsec && aeGetSetSize(loop) == -1 ? loop : NULL;
}

void aeDeleteEventLoop(aeEventLoop *loop) {
    AE_NOTUSED(loop);
}

int aeProcessEvents(aeEventLoop *loop, int flags) {
    AE_NOTUSED(flags);
    if (getenv("SLOW_PASSES")) usleep(5000);
    if (getenv("CRASHING_PASSES")) abort();
    if (!getenv("UNSEEN_POLLS")) epoll_wait(poller, &(struct epoll_event){0}, 1, 0);
    handler(loop, 0, NULL, AE_READABLE);
    return 1;
}

void aeMain(aeEventLoop *loop) {
    if (getenv("CRASHING_MAIN")) abort();
    for (isStopped = 0; !isStopped;)
        aeProcessEvents(loop, AE_ALL_EVENTS);
}

void aeStop(aeEventLoop *loop) {
    AE_NOTUSED(loop);
    isStopped = 1;
}

int aeCreateFileEvent(aeEventLoop *loop, int fd, int mask, aeFileProc *proc, void *data) {
    AE_NOTUSED(loop), AE_NOTUSED(mask), AE_NOTUSED(data);
    handler = proc;
    return epoll_ctl(poller, EPOLL_CTL_ADD, fd, &(struct epoll_event){.events = EPOLLIN});
}

long long aeCreateTimeEvent(aeEventLoop *loop, long long milliseconds, aeTimeProc *proc, void *data,
                            aeEventFinalizerProc *finalizer) {
    AE_NOTUSED(loop), AE_NOTUSED(milliseconds), AE_NOTUSED(proc), AE_NOTUSED(data);
    AE_NOTUSED(finalizer);
    return ++lastId;
}

int aeDeleteTimeEvent(aeEventLoop *loop, long long id) {
    AE_NOTUSED(loop), AE_NOTUSED(id);
    return AE_OK;
}
