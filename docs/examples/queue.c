/* The queue without the loop: a timer thread that has its own poll and its own lock. */
#include <ae_queue.h>

#include <err.h>
#include <limits.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

typedef struct Request {
    aeQueueNode timeout; /* First, so that a pointer to the node is one to the request. */
    const char *name;
} Request;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static aeQueue *queue;
static long long sleepsUntil;
static int wakePipe[2];

static long long nowMs(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000LL + time.tv_nsec / 1000000;
}

/* Any thread may call this. */
static void startTimeout(Request *request, long long deadline) {
    pthread_mutex_lock(&lock);
    int endsSleep = deadline < sleepsUntil;
    aeQueueArm(queue, &request->timeout, deadline); /* Under `wheel` it cannot fail. */
    pthread_mutex_unlock(&lock);
    if (endsSleep && write(wakePipe[1], "", 1) < 0) err(1, "write");
}

static void sleepUntil(long long deadline) {
    long long waitMs = deadline - nowMs();
    if (waitMs > INT_MAX) waitMs = INT_MAX;
    struct pollfd wake = {wakePipe[0], POLLIN, 0};
    char bytes[64];
    if (poll(&wake, 1, waitMs < 0 ? 0 : (int)waitMs) > 0 && read(wake.fd, bytes, sizeof bytes) < 0)
        err(1, "read");
}

static void *runTimers(void *unused) {
    for (int timedOut = 0; timedOut < 2;) {
        pthread_mutex_lock(&lock);
        for (aeQueueNode *node; (node = aeQueuePop(queue, nowMs())); timedOut++) {
            pthread_mutex_unlock(&lock);
            printf("%s timed out\n", ((Request *)node)->name);
            pthread_mutex_lock(&lock);
        }
        long long next = sleepsUntil = aeQueueNext(queue);
        pthread_mutex_unlock(&lock);
        if (timedOut < 2) sleepUntil(next);
    }
    return unused;
}

int main(void) {
    pthread_t thread;
    queue = aeQueueCreate("wheel", nowMs());
    if (!queue || pipe(wakePipe) != 0 || pthread_create(&thread, NULL, runTimers, NULL) != 0)
        errx(1, "cannot set up");

    Request fetch = {.name = "fetch"}, store = {.name = "store"}, ping = {.name = "ping"};
    long long start = nowMs();
    startTimeout(&ping, start + 60000);
    startTimeout(&fetch, start + 20);
    startTimeout(&store, start + 50);
    pthread_mutex_lock(&lock);
    aeQueueCancel(queue, &ping.timeout); /* Its answer has come. */
    pthread_mutex_unlock(&lock);

    pthread_join(thread, NULL);
    aeQueueDelete(queue);
    return 0;
}
