/* Loops and wakers across threads. ThreadSanitizer supplies half of the verdict. */
#include "probes.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

enum { THREADS = 8, MESSAGES = 200 };

static pthread_t threads[THREADS];

static void startThread(int index, void *(*run)(void *), void *argument) {
    REQUIRE(pthread_create(&threads[index], NULL, run, argument) == 0);
}

static void joinThreads(int count) {
    for (int i = 0; i < count; i++)
        REQUIRE(pthread_join(threads[i], NULL) == 0);
}

static aeWaker *waker;

static void *wakeOnce(void *unused) {
    aeWake(waker);
    return unused;
}

TEST(anotherThreadCanStopTheLoopWheneverItGetsThere, REAL) {
    waker = aeCreateWaker(loop, NULL, NULL);
    arm('A', HOUR / MS);
    for (int round = 0; round < 30; round++) {
        startThread(0, wakeOnce, NULL);
        if (round % 2) joinThreads(1); /* This wake-up comes before aeMain. */
        aeMain(loop);
        if (round % 2 == 0) joinThreads(1);
    }
    ck_assert_int_eq(aeGetCounter(loop, AE_COUNTER_PASSES), 30);
    aeDeleteWaker(waker);
}

/* Only the waker orders a sender's `payload` before the loop's reading of it. */
static int payload, payloadSeen;

static void *sendPayload(void *unused) {
    payload++;
    return wakeOnce(unused);
}

static void receivePayload(aeEventLoop *caller, void *data) {
    AE_NOTUSED(data);
    payloadSeen = payload;
    aeStop(caller);
}

TEST(theCallbackSeesWhatWasWrittenBeforeTheWakeUp, REAL) {
    payload = 0;
    waker = aeCreateWaker(loop, receivePayload, NULL);
    for (int round = 1; round <= 20; round++) {
        startThread(0, sendPayload, NULL);
        aeMain(loop);
        joinThreads(1);
        ck_assert_int_eq(payloadSeen, round);
    }
    aeDeleteWaker(waker);
}

static atomic_int mergedWakeUpSent;

static void *sendPayloadAndSaySo(void *unused) {
    sendPayload(unused);
    atomic_store_explicit(&mergedWakeUpSent, 1, memory_order_relaxed);
    return unused;
}

/* This one writes no byte, so the pipe cannot be what orders the two threads. */
TEST(thatHoldsForAWakeUpThatMergedIntoAnother, REAL) {
    payload = payloadSeen = 0;
    mergedWakeUpSent = 0;
    waker = aeCreateWaker(loop, receivePayload, NULL);
    aeWake(waker);
    startThread(0, sendPayloadAndSaySo, NULL);
    while (!atomic_load_explicit(&mergedWakeUpSent, memory_order_relaxed))
        sched_yield();
    aeMain(loop);
    joinThreads(1);
    ck_assert_int_eq(payloadSeen, 1);
    aeDeleteWaker(waker);
}

static atomic_int sent;

static void *sendMessages(void *unused) {
    for (int i = 0; i < MESSAGES; i++) {
        atomic_fetch_add_explicit(&sent, 1, memory_order_relaxed);
        aeWake(waker);
        if (i % 50 == 0) sched_yield();
    }
    return unused;
}

static void stopAtTheLastMessage(aeEventLoop *caller, void *data) {
    *(int *)data = atomic_load_explicit(&sent, memory_order_relaxed);
    if (*(int *)data == THREADS * MESSAGES) aeStop(caller);
}

/* A lost wake-up shows as a time-out. */
TEST(noWakeUpIsLostAmongManySenders, REAL) {
    int received = 0;
    sent = 0;
    waker = aeCreateWaker(loop, stopAtTheLastMessage, &received);
    for (int i = 0; i < THREADS; i++)
        startThread(i, sendMessages, NULL);
    aeMain(loop);
    joinThreads(THREADS);
    ck_assert_int_eq(received, THREADS * MESSAGES);
    aeDeleteWaker(waker);
}

enum { TIMERS = 1500 };

typedef struct Worker {
    int fired;
    int wakeUps;
    unsigned long long history; /* A hash of the ids, in the order in which they fired. */
} Worker;

static int recordFiring(aeEventLoop *own, long long id, void *data) {
    AE_NOTUSED(data);
    Worker *worker = aeGetLoopData(own);
    worker->fired++;
    worker->history = worker->history * 1000003 + (unsigned long long)id;
    return AE_NOMORE;
}

static void countWakeUp(aeEventLoop *own, void *data) {
    AE_NOTUSED(own);
    ((Worker *)data)->wakeUps++;
}

static void *runOwnLoop(void *worker) {
    aeLoopOptions options = caseOptions();
    options.virtualClock = 1;
    aeEventLoop *own = aeCreateEventLoopWith(SET_SIZE, &options);
    REQUIRE(own);
    aeSetLoopData(own, worker);
    aeWaker *ownWaker = aeCreateWaker(own, countWakeUp, worker);
    aeWake(ownWaker);
    for (int i = 0; i < TIMERS; i++) {
        long long id = aeCreateTimeEvent(own, i / 50 + i % 3, recordFiring, NULL, NULL);
        if (i % 5 == 0) aeDeleteTimeEvent(own, id);
        if (i % 5 == 1) aeResetTimeEvent(own, id, i / 50 + 2);
    }
    while (aeGetCounter(own, AE_COUNTER_LIVE_TIMERS) > 0)
        REQUIRE(aeProcessEvents(own, AE_ALL_EVENTS) > 0);
    aeDeleteWaker(ownWaker);
    aeDeleteEventLoop(own);
    return NULL;
}

TEST(loopsOnManyThreadsShareNothing, REAL) {
    Worker alone = {0}, workers[THREADS] = {0};
    runOwnLoop(&alone);
    for (int i = 0; i < THREADS; i++)
        startThread(i, runOwnLoop, &workers[i]);
    joinThreads(THREADS);
    for (int i = 0; i < THREADS; i++) {
        ck_assert_int_eq(workers[i].fired, TIMERS - TIMERS / 5);
        ck_assert_int_eq(workers[i].wakeUps, 1);
        ck_assert_uint_eq(workers[i].history, alone.history);
    }
}

static void *runOnePass(void *unused) {
    pass();
    return unused;
}

TEST(aLoopCanMoveBetweenThreads, REAL) {
    arm('A', 0)->returns = 1;
    startThread(0, runOnePass, NULL);
    joinThreads(1);
    pass();
    ASSERT_RAN("AA");
}

/* Redis drops its lock between the hooks, and its modules' threads then use the timers. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int moduleFirings, moduleTimers;
static bool moduleIsDone;

static void dropLock(aeEventLoop *caller) {
    AE_NOTUSED(caller);
    pthread_mutex_unlock(&lock);
}

static void takeLock(aeEventLoop *caller) {
    pthread_mutex_lock(&lock);
    if (moduleIsDone && moduleFirings == moduleTimers) aeStop(caller);
}

static void *runModule(void *unused) {
    long long ids[64] = {0};
    for (int i = 0; i < 20000; i++) {
        long long *id = &ids[i * 7 % COUNT_OF(ids)];
        pthread_mutex_lock(&lock);
        if (i % 3 != 0 || aeResetTimeEvent(loop, *id, i % 11) != AE_OK) {
            moduleTimers += aeDeleteTimeEvent(loop, *id) != AE_OK;
            *id = aeCreateTimeEvent(loop, i % 5, countAndEnd, &moduleFirings, NULL);
        }
        moduleIsDone = i == 19999;
        pthread_mutex_unlock(&lock);
        if (i % 100 == 0) sched_yield();
    }
    return unused;
}

static int keepTicking(aeEventLoop *caller, long long id, void *data) {
    AE_NOTUSED(caller);
    AE_NOTUSED(id);
    AE_NOTUSED(data);
    return 0;
}

TEST(anotherThreadCanUseTheTimersBetweenTheHooks, REAL) {
    moduleFirings = moduleTimers = 0;
    moduleIsDone = false;
    aeSetBeforeSleepProc(loop, dropLock);
    aeSetAfterSleepProc(loop, takeLock);
    aeCreateTimeEvent(loop, 0, keepTicking, NULL, NULL);
    pthread_mutex_lock(&lock);
    startThread(0, runModule, NULL);
    aeMain(loop);
    pthread_mutex_unlock(&lock);
    joinThreads(1);
    ck_assert_int_eq(aeGetCounter(loop, AE_COUNTER_LIVE_TIMERS), 1);
}
