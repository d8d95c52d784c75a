/* A program that uses ae as Valkey does. It has only ae.h to bring in monotonic.h and <pthread.h>.
 * ThreadSanitizer supplies half of the verdict. */
#include "ae_ext.h"
#include "main.h"

#include <errno.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#if VALKEY_VERSION >= 81
typedef long long Delay;
#define LONG_DELAY_MS (1LL << 32 | 5) /* As an int, it would be 5. */
#else
typedef int Delay;
#define LONG_DELAY_MS 2000000000
#endif

enum { SET_SIZE = 64, EVERYTHING = AE_ALL_EVENTS | AE_CALL_BEFORE_SLEEP | AE_CALL_AFTER_SLEEP };

static aeEventLoop *loop;
static int sockets[2][2];
static int bytesRead, hookCalls, lastReadyCount;

static void readByte(aeEventLoop *caller, int fd, void *data, int mask) {
    AE_NOTUSED(caller);
    AE_NOTUSED(data);
    AE_NOTUSED(mask);
    char byte;
    bytesRead += recv(fd, &byte, 1, MSG_DONTWAIT) == 1;
}

static void sendByte(int socket) {
    if (write(sockets[socket][1], "x", 1) != 1) ck_abort_msg("cannot write");
}

static void afterSleep(aeEventLoop *caller, int ready) {
    AE_NOTUSED(caller);
    hookCalls++;
    lastReadyCount = ready;
}

static void setUp(void) {
    aeLoopOptions options = AE_LOOP_OPTIONS_INIT;
    options.virtualClock = 1;
    bytesRead = hookCalls = monotonicInitCalls = 0;
    loop = aeCreateEventLoopWith(SET_SIZE, &options);
    ck_assert_ptr_nonnull(loop);
    for (int i = 0; i < 2; i++) {
        ck_assert_int_eq(socketpair(AF_UNIX, SOCK_STREAM, 0, sockets[i]), 0);
        ck_assert_int_eq(aeCreateFileEvent(loop, sockets[i][0], AE_READABLE, readByte, NULL), 0);
    }
    aeSetAfterSleepProc(loop, afterSleep);
}

static void tearDown(void) {
    aeDeleteEventLoop(loop);
}

START_TEST(makingALoopStartsTheProgramsClock) {
    ck_assert_int_eq(monotonicInitCalls, 1);
}
END_TEST

START_TEST(theAfterSleepHookGetsTheReadyCount) {
    for (int ready = 2; ready >= 0; ready--) {
        for (int i = 0; i < ready; i++)
            sendByte(i);
        ck_assert_int_eq(aeProcessEvents(loop, EVERYTHING | AE_DONT_WAIT), ready);
        ck_assert_int_eq(lastReadyCount, ready);
    }
    aeSetAfterSleepProc(loop, NULL);
    aeProcessEvents(loop, EVERYTHING | AE_DONT_WAIT);
    ck_assert_int_eq(hookCalls, 3);
}
END_TEST

static Delay comeBackMuchLater(aeEventLoop *caller, long long id, void *data) {
    AE_NOTUSED(caller);
    AE_NOTUSED(id);
    AE_NOTUSED(data);
    return LONG_DELAY_MS;
}

START_TEST(allOfACallbacksResultCounts) {
    long long id = aeCreateTimeEvent(loop, 0, comeBackMuchLater, NULL, NULL), deadline = 0;
    ck_assert_int_eq(aeProcessEvents(loop, EVERYTHING), 1);
    ck_assert_int_eq(aeGetTimeEventDeadline(loop, id, &deadline), AE_OK);
    ck_assert_int_eq(deadline, LONG_DELAY_MS * 1000000LL);
}
END_TEST

static int customResult;

static int answerAsTold(aeEventLoop *caller) {
    AE_NOTUSED(caller);
    errno = EIO;
    return customResult;
}

START_TEST(aCustomPollTakesThePlaceOfPollingAndSleeping) {
    sendByte(0);
    aeCreateTimeEvent(loop, 0, comeBackMuchLater, NULL, NULL);
    aeSetCustomPollProc(loop, answerAsTold);
    customResult = 0;
    ck_assert_int_eq(aeProcessEvents(loop, EVERYTHING), 1); /* The timer alone. */
    ck_assert_int_eq(aeProcessEvents(loop, EVERYTHING), 0);
    ck_assert_int_eq(aeNow(loop), 0);

    customResult = aePoll(loop, NULL);
    ck_assert_int_eq(customResult, 1);
    ck_assert_int_eq(bytesRead, 0);
    sendByte(1); /* Too late for that poll. */
    ck_assert_int_eq(aeResizeSetSize(loop, 4 * SET_SIZE), AE_OK);
    ck_assert_int_eq(aeProcessEvents(loop, EVERYTHING), 1);
    ck_assert_int_eq(lastReadyCount, 1);
    ck_assert_int_eq(bytesRead, 1);

    aeSetCustomPollProc(loop, NULL);
    ck_assert_int_eq(aeProcessEvents(loop, EVERYTHING), 1);
    ck_assert_int_eq(bytesRead, 2);
}
END_TEST

START_TEST(aCustomPollMayFailAndCannotClaimMoreThanWasFound) {
    sendByte(0);
    ck_assert_int_eq(aePoll(loop, &(struct timeval){0, 0}), 1);
    aeSetCustomPollProc(loop, answerAsTold);
    customResult = -1;
    int result = aeProcessEvents(loop, EVERYTHING), error = errno;
    ck_assert_int_eq(result, AE_ERR);
    ck_assert_int_eq(error, EIO);
    customResult = 100 * SET_SIZE;
    ck_assert_int_eq(aeProcessEvents(loop, EVERYTHING), 1);
}
END_TEST

/* ---- An I/O thread that polls ---- */

enum { IDLE, POLLING, DONE, QUITTING };

static atomic_int ioState;
static int ioResult, offloadedPolls;

static void *runIoThread(void *unused) {
    for (int state; (state = atomic_load(&ioState)) != QUITTING; sched_yield()) {
        if (state != POLLING) continue;
        ioResult = aePoll(loop, &(struct timeval){0, 0});
        atomic_compare_exchange_strong(&ioState, &state, DONE);
    }
    return unused;
}

static int takeIoResult(aeEventLoop *caller) {
    if (atomic_load(&ioState) != DONE) return 0;
    atomic_store(&ioState, IDLE);
    offloadedPolls++;
    aeSetCustomPollProc(caller, NULL);
    aeSetPollProtect(caller, 0);
    return ioResult;
}

static void offloadThePoll(aeEventLoop *caller) {
    if (atomic_load(&ioState) != IDLE) return;
    aeSetCustomPollProc(caller, takeIoResult);
    aeSetPollProtect(caller, 1);
    atomic_store(&ioState, POLLING);
}

/* The loop's thread goes on changing registrations while the other one polls. */
static void offloadAndWork(aeEventLoop *caller) {
    offloadThePoll(caller);
    aeCreateFileEvent(caller, sockets[0][1], AE_READABLE, readByte, NULL);
    aeResizeSetSize(caller, SET_SIZE + hookCalls % 200);
    aeDeleteFileEvent(caller, sockets[0][1], AE_READABLE);
    sched_yield();
}

/* It starts a poll that is still running when the outer pass reads on in its ready list. */
static void readByteAndNest(aeEventLoop *caller, int fd, void *data, int mask) {
    readByte(caller, fd, data, mask);
    aeSetBeforeSleepProc(caller, offloadThePoll);
    aeProcessEvents(caller, AE_FILE_EVENTS | AE_DONT_WAIT | AE_CALL_BEFORE_SLEEP);
    aeSetBeforeSleepProc(caller, offloadAndWork);
}

static pthread_t startIoThread(void) {
    pthread_t thread;
    atomic_store(&ioState, IDLE);
    offloadedPolls = 0;
    ck_assert_int_eq(pthread_create(&thread, NULL, runIoThread, NULL), 0);
    return thread;
}

static void stopIoThread(pthread_t thread) {
    atomic_store(&ioState, QUITTING);
    ck_assert_int_eq(pthread_join(thread, NULL), 0);
}

START_TEST(anotherThreadPollsWhileTheLoopWorks) {
    enum { ROUNDS = 200 };
    aeCreateFileEvent(loop, sockets[0][0], AE_READABLE, readByteAndNest, NULL);
    aeSetBeforeSleepProc(loop, offloadAndWork);
    pthread_t thread = startIoThread();
    for (int round = 1; round <= ROUNDS; round++) {
        sendByte(0);
        sendByte(1);
        while (bytesRead < 2 * round)
            if (aeProcessEvents(loop, EVERYTHING) < 0) ck_abort_msg("a pass failed");
    }
    stopIoThread(thread);
    ck_assert_int_eq(bytesRead, 2 * ROUNDS);
    ck_assert_int_ge(offloadedPolls, ROUNDS);
}
END_TEST

static void *pollUntilReady(void *unused) {
    atomic_store(&ioState, POLLING);
    aePoll(loop, NULL);
    return unused;
}

START_TEST(aChildIsNotStuckWithALockOfTheParentsThread) {
    pthread_t thread;
    atomic_store(&ioState, IDLE);
    aeSetPollProtect(loop, 1);
    ck_assert_int_eq(pthread_create(&thread, NULL, pollUntilReady, NULL), 0);
    while (atomic_load(&ioState) != POLLING)
        sched_yield();
    aeWait(sockets[0][0], AE_READABLE, 20); /* Time for the thread to take the lock. */
    pid_t child = fork();
    if (child == 0) {
        int result = aeAfterFork(loop);
        aeDeleteFileEvent(loop, sockets[0][0], AE_READABLE);
        execlp(result == AE_OK ? "true" : "false", "child", (char *)NULL);
    }
    int status = -1;
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    ck_assert_int_eq(status, 0);
    sendByte(0);
    ck_assert_int_eq(pthread_join(thread, NULL), 0);
}
END_TEST

static void *pollFor30Ms(void *unused) {
    ioResult = aePoll(loop, &(struct timeval){0, 30000});
    return unused;
}

START_TEST(anotherThreadNeitherReportsNorLosesTheKernelsTimer) {
    aeDeleteEventLoop(loop);
    aeLoopOptions options = AE_LOOP_OPTIONS_INIT;
    options.kernelTimer = 1;
    loop = aeCreateEventLoopWith(SET_SIZE, &options);
    aeCreateTimeEvent(loop, 3600000, comeBackMuchLater, NULL, NULL);
    ck_assert_int_eq(aeCreateFileEvent(loop, sockets[0][0], AE_WRITABLE, readByte, NULL), AE_OK);
    for (int pass = 0; pass < 2000; pass++)
        aeProcessEvents(loop, EVERYTHING);
    aeCreateTimeEvent(loop, 10, comeBackMuchLater, NULL, NULL);
    aeProcessEvents(loop, EVERYTHING);
    aeDeleteFileEvent(loop, sockets[0][0], AE_WRITABLE);

    pthread_t thread;
    long long start = aeUpdateNow(loop);
    aeCreateTimeEvent(loop, 60, comeBackMuchLater, NULL, NULL);
    ck_assert_int_eq(pthread_create(&thread, NULL, pollFor30Ms, NULL), 0);
    ck_assert_int_eq(pthread_join(thread, NULL), 0);
    ck_assert_int_eq(ioResult, 0);
    ck_assert_int_ge(aeUpdateNow(loop) - start, 30000000);
    while (aeGetCounter(loop, AE_COUNTER_FIRED) < 2)
        ck_assert_int_gt(aeProcessEvents(loop, EVERYTHING), 0);
}
END_TEST

Suite *testSuite(void) {
    Suite *suite = suite_create("valkey");
    TCase *tests = tcase_create("dialect");
    tcase_add_checked_fixture(tests, setUp, tearDown);
    tcase_add_test(tests, makingALoopStartsTheProgramsClock);
    tcase_add_test(tests, theAfterSleepHookGetsTheReadyCount);
    tcase_add_test(tests, allOfACallbacksResultCounts);
    tcase_add_test(tests, aCustomPollTakesThePlaceOfPollingAndSleeping);
    tcase_add_test(tests, aCustomPollMayFailAndCannotClaimMoreThanWasFound);
    tcase_add_test(tests, anotherThreadPollsWhileTheLoopWorks);
    tcase_add_test(tests, aChildIsNotStuckWithALockOfTheParentsThread);
    tcase_add_test(tests, anotherThreadNeitherReportsNorLosesTheKernelsTimer);
    suite_add_tcase(suite, tests);
    return suite;
}
