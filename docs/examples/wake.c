/* A worker thread hands its progress to a loop.
 *
 * Wake-ups merge, so a wake-up says "look again" and carries no message: the state is shared,
 * and the callback reads all of it. The worker may finish before aeMain starts; nothing is lost. */
#include <ae_ext.h>
#include <err.h>
#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>

enum { JOBS = 1000 };

typedef struct progress {
    aeWaker *waker;
    atomic_int jobsDone;
} progress;

static void *work(void *data) {
    progress *shared = data;
    for (int job = 0; job < JOBS; job++) {
        atomic_fetch_add(&shared->jobsDone, 1);
        aeWake(shared->waker);
    }
    return NULL;
}

/* Runs on the loop's thread, so it may use the whole API. */
static void showProgress(aeEventLoop *loop, void *data) {
    progress *shared = data;
    int jobsDone = atomic_load(&shared->jobsDone);
    printf("%d of %d jobs done\n", jobsDone, JOBS);
    if (jobsDone == JOBS) aeStop(loop);
}

int main(void) {
    aeEventLoop *loop = aeCreateEventLoop(1024);
    if (!loop) err(1, "aeCreateEventLoop");

    progress shared = {0};
    shared.waker = aeCreateWaker(loop, showProgress, &shared);
    if (!shared.waker) err(1, "aeCreateWaker");

    pthread_t worker;
    errno = pthread_create(&worker, NULL, work, &shared);
    if (errno) err(1, "pthread_create");

    aeMain(loop);
    pthread_join(worker, NULL); /* The worker may still be inside its last aeWake. */
    aeDeleteWaker(shared.waker);
    aeDeleteEventLoop(loop);
    return 0;
}
