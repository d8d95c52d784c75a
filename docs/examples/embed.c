/* An ae loop inside another loop, here a plain poll().
 *
 * The host does all the sleeping. It watches one descriptor on ae's behalf, wakes in time for
 * ae's timers, and then runs a pass that does not wait. To show that both kinds of event get
 * through, a timer writes to a pipe and a file event reads from it. */
#include <ae_ext.h>
#include <err.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <unistd.h>

enum { NS_PER_MS = 1000000, LONGEST_BLIND_SLEEP_MS = 10 };

static int writeLetter(aeEventLoop *loop, long long id, void *data) {
    AE_NOTUSED(loop);
    AE_NOTUSED(id);
    const int *writeEnd = data;
    puts(write(*writeEnd, "x", 1) == 1 ? "the timer wrote x" : "the timer could not write");
    return AE_NOMORE;
}

static void readLetter(aeEventLoop *loop, int fd, void *data, int mask) {
    AE_NOTUSED(data);
    AE_NOTUSED(mask);
    char letter = 0;
    if (read(fd, &letter, 1) == 1) printf("the file event read %c\n", letter);
    aeDeleteFileEvent(loop, fd, AE_READABLE);
}

/* Rounds up: a sleep that ends just short of the deadline would make the host spin. */
static int safeSleepMs(aeEventLoop *loop, int longestMs) {
    long long leftNs = aeGetSleepDeadline(loop) - aeUpdateNow(loop);
    if (leftNs <= 0) return 0;
    long long leftMs = (leftNs - 1) / NS_PER_MS + 1;
    return leftMs < longestMs ? (int)leftMs : longestMs;
}

static int runHostOnce(aeEventLoop *loop) {
    /* The select poller has no descriptor to watch, so there the host has to look often. */
    struct pollfd watched = {.fd = aeGetPollerFd(loop), .events = POLLIN};
    int longestMs = watched.fd == AE_ERR ? LONGEST_BLIND_SLEEP_MS : INT_MAX;
    poll(&watched, 1, safeSleepMs(loop, longestMs));
    return aeProcessEvents(loop, AE_ALL_EVENTS | AE_DONT_WAIT);
}

int main(void) {
    int ends[2];
    aeEventLoop *loop = aeCreateEventLoop(1024);
    if (!loop || pipe(ends) == -1 ||
        aeCreateFileEvent(loop, ends[0], AE_READABLE, readLetter, NULL) == AE_ERR ||
        aeCreateTimeEvent(loop, 30, writeLetter, &ends[1], NULL) == AE_ERR)
        err(1, "setting up");

    int turns = 0;
    for (; aeGetFileEvents(loop, ends[0]) != AE_NONE; turns++)
        if (runHostOnce(loop) == AE_ERR) err(1, "aeProcessEvents");
    printf("the host took %d turns\n", turns);

    aeDeleteEventLoop(loop);
    close(ends[0]);
    close(ends[1]);
    return 0;
}
