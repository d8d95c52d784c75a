/* Sleeps that are no whole milliseconds are real sleeps, on a kernel that lacks epoll_pwait2. */
#include <ae_ext.h>

#include <errno.h>
#include <sys/resource.h>

enum { SLEEPS = 100 };

/* It takes the place of libc's, through which the library calls epoll_pwait2. */
long syscall(long number, ...) {
    AE_NOTUSED(number);
    errno = ENOSYS;
    return -1;
}

static int end(aeEventLoop *loop, long long id, void *data) {
    AE_NOTUSED(loop), AE_NOTUSED(id), AE_NOTUSED(data);
    return AE_NOMORE;
}

int main(void) {
    aeLoopOptions options = AE_LOOP_OPTIONS_INIT;
    options.sleepGranularity = 1;
    options.noKernelTimer = 1;
    aeEventLoop *loop = aeCreateEventLoopWith(64, &options);
    struct rusage before, after;
    getrusage(RUSAGE_SELF, &before);
    for (int i = 0; i < SLEEPS; i++) {
        aeCreateTimeEventAt(loop, aeUpdateNow(loop) + 900000, end, NULL, NULL);
        if (aeProcessEvents(loop, AE_ALL_EVENTS) != 1) return 2;
    }
    getrusage(RUSAGE_SELF, &after);
    aeDeleteEventLoop(loop);
    /* A loop that spins never gives up the processor. */
    return after.ru_nvcsw - before.ru_nvcsw < SLEEPS / 4;
}
