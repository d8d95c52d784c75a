/* A user's program that needs only libc and the public headers, so it runs wherever the library
 * builds. It exercises what differs between systems: the clock, the poller and the width of types.
 *
 * Usage: ae-consumer POLLER TIMER, the poller and the default strategy that it must find. */
#include <ae.h>
#include <ae_ext.h>

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#define REQUIRE(condition) require((condition), #condition, __LINE__)

enum { SETSIZE = 64, MILLISECOND_NS = 1000000, TIMER_COUNT = 5000 };

static void require(int holds, const char *condition, int line) {
    if (holds) return;
    fprintf(stderr, "consumer.c:%d: failed: %s\n", line, condition);
    exit(EXIT_FAILURE);
}

static aeEventLoop *createLoop(const char *timer, int virtualClock, long long granularity) {
    aeLoopOptions options = AE_LOOP_OPTIONS_INIT;
    options.timer = timer;
    options.virtualClock = virtualClock;
    options.sleepGranularity = granularity;
    aeEventLoop *loop = aeCreateEventLoopWith(SETSIZE, &options);
    REQUIRE(loop != NULL);
    return loop;
}

static int fireInOrder(aeEventLoop *loop, long long id, void *data) {
    long long *previous = data;
    long long deadline;
    REQUIRE(aeGetTimeEventDeadline(loop, id, &deadline) == AE_OK);
    REQUIRE(deadline >= *previous && deadline <= aeUpdateNow(loop));
    *previous = deadline;
    return AE_NOMORE;
}

/* Arms scattered timers over `spanNs`, and one that is never due. Each takes at most one pass. */
static void checkTimers(aeEventLoop *loop, int count, long long spanNs) {
    long long previous = 0;
    long long start = aeUpdateNow(loop);
    long long never = aeCreateTimeEvent(loop, LLONG_MAX, fireInOrder, &previous, NULL);
    for (int i = 0; i < count; i++) {
        long long deadline = start + spanNs / count * (1 + i * 7919 % count);
        REQUIRE(aeCreateTimeEventAt(loop, deadline, fireInOrder, &previous, NULL) >= 0);
    }
    while (aeGetCounter(loop, AE_COUNTER_FIRED) < count)
        REQUIRE(aeProcessEvents(loop, AE_ALL_EVENTS) > 0);
    REQUIRE(aeDeleteTimeEvent(loop, never) == AE_OK);
    REQUIRE(aeDeleteTimeEvent(loop, never) == AE_ERR);
    aeDeleteEventLoop(loop);
}

static void onReadable(aeEventLoop *loop, int fd, void *data, int mask) {
    AE_NOTUSED(loop);
    char *order = data;
    REQUIRE(mask & AE_READABLE);
    if (read(fd, &order[strlen(order)], 1) == 0) order[strlen(order)] = '.';
}

static void onWritable(aeEventLoop *loop, int fd, void *data, int mask) {
    char *order = data;
    REQUIRE(mask & AE_WRITABLE);
    order[strlen(order)] = 'w';
    aeDeleteFileEvent(loop, fd, AE_WRITABLE);
}

static void checkDescriptors(aeEventLoop *loop) {
    char order[8] = "";
    int ends[2];
    REQUIRE(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    REQUIRE(write(ends[1], "ab", 2) == 2);
    REQUIRE(aeCreateFileEvent(loop, ends[0], AE_READABLE, onReadable, order) == AE_OK);
    REQUIRE(aeCreateFileEvent(loop, ends[0], AE_WRITABLE | AE_BARRIER, onWritable, order) == AE_OK);
    REQUIRE(aeProcessEvents(loop, AE_ALL_EVENTS) == 1);
    REQUIRE(aeResizeSetSize(loop, 2 * SETSIZE) == AE_OK);
    REQUIRE(aeProcessEvents(loop, AE_ALL_EVENTS) == 1);
    REQUIRE(aeWait(ends[0], AE_READABLE, 1) == 0);
    close(ends[1]);
    REQUIRE(aeProcessEvents(loop, AE_ALL_EVENTS) == 1);
    REQUIRE(strcmp(order, "wab.") == 0);
    aeDeleteFileEvent(loop, ends[0], AE_READABLE);
    close(ends[0]);

    aeWaker *waker = aeCreateWaker(loop, NULL, NULL);
    REQUIRE(waker != NULL);
    aeWake(waker);
    aeMain(loop);
    aeDeleteWaker(waker);
}

int main(int argc, char **argv) {
    REQUIRE(argc == 3);
    alarm(120); /* A lost event must fail, not hang. */
    unsetenv("AE_TIMER");

    aeEventLoop *loop = aeCreateEventLoop(SETSIZE);
    REQUIRE(loop != NULL);
    REQUIRE(strcmp(aeGetApiName(), argv[1]) == 0);
    REQUIRE(strcmp(aeGetTimerName(loop), argv[2]) == 0);
    checkDescriptors(loop);
    aeDeleteEventLoop(loop);

    const char *timer;
    for (int i = 0; (timer = aeGetTimerNameAt(i)); i++) {
        checkTimers(createLoop(timer, 0, MILLISECOND_NS), 10, 20LL * MILLISECOND_NS);
        checkTimers(createLoop(timer, 0, 1000), 10, 3LL * MILLISECOND_NS);
        checkTimers(createLoop(timer, 1, 0), TIMER_COUNT, LLONG_MAX / 2);
    }
    return EXIT_SUCCESS;
}
