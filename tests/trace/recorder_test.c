#include "support.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static void churn(aeEventLoop *loop, int timers) {
    for (int i = 0; i < timers; i++)
        aeDeleteTimeEvent(loop, aeCreateTimeEvent(loop, 1, fireOnce, NULL, NULL));
}

static int waitFor(pid_t child) {
    int status = 0;
    ck_assert(child > 0 && waitpid(child, &status, 0) == child);
    return status;
}

static int resetOtherAndRepeat(aeEventLoop *loop, long long id, void *other) {
    AE_NOTUSED(id);
    aeResetTimeEvent(loop, *(long long *)other, 30LL * 24 * 3600 * 1000);
    return 7;
}

START_TEST(rowsAreAsDocumented) {
    aeEventLoop *loop = recordedLoop(NULL);
    long long a = aeCreateTimeEvent(loop, 9, fireOnce, NULL, NULL);
    long long b = aeCreateTimeEvent(loop, 2, resetOtherAndRepeat, &a, NULL);
    aeProcessEvents(loop, AE_ALL_EVENTS);
    aeDeleteTimeEvent(loop, b);
    ck_assert_int_eq(aeDeleteTimeEvent(loop, b), AE_ERR);
    aeProcessEvents(loop, AE_ALL_EVENTS);
    aeDeleteEventLoop(loop);

    char expected[1024];
    snprintf(expected, sizeof expected,
             "# aetimers trace format 1\n" HEADER "0,,,start\n"
             "0,t%lld,9000000,create\n"
             "0,t%lld,2000000,create\n"
             "0,,,search\n"
             "2000000,,,phase\n"
             "2000000,t%lld,,fire\n"
             "2000000,t%lld,2592000000000000ns,reset\n"
             "2000000,t%lld,7000000,rearm\n"
             "2000000,t%lld,,delete\n"
             "2000000,,,search\n"
             "2592000002000000ns,,,phase\n"
             "2592000002000000ns,t%lld,,fire\n"
             "2592000002000000ns,t%lld,,end\n"
             "2592000002000000ns,,,stop\n",
             a, b, b, a, b, b, a, a);
    ck_assert_str_eq(readFile(tracePath(0)), expected);
}
END_TEST

START_TEST(realTimesCountFromTheLoopsStart) {
    aeEventLoop *loop = recordedLoop(&(aeLoopOptions)AE_LOOP_OPTIONS_INIT);
    long long start = aeNow(loop);
    aeCreateTimeEvent(loop, 1, fireOnce, NULL, NULL);
    aeProcessEvents(loop, AE_ALL_EVENTS);
    long long elapsed = aeNow(loop) - start;
    aeDeleteEventLoop(loop);
    ck_assert_int_eq(summaryOfFile(tracePath(0)).durationNs, elapsed);
}
END_TEST

enum { THREADS = 4, LOOPS_EACH = 25 };

static void *makeLoops(void *unused) {
    for (int i = 0; i < LOOPS_EACH; i++) {
        aeEventLoop *loop = aeCreateEventLoop(1);
        if (loop) churn(loop, 2);
        aeDeleteEventLoop(loop);
    }
    return unused;
}

START_TEST(eachLoopGetsAFileOfItsOwn) {
    setenv("AE_TRACE", traceDirectory(), 1);
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        ck_assert_int_eq(pthread_create(&threads[i], NULL, makeLoops, NULL), 0);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    unsetenv("AE_TRACE");
    ck_assert_int_eq(countTraces(), THREADS * LOOPS_EACH);
    for (int i = 0; i < THREADS * LOOPS_EACH; i++)
        ck_assert_int_eq(summaryOfFile(tracePath(i)).rows, 6);
}
END_TEST

static int errorWithDirectory(const char *directory) {
    setenv("AE_TRACE", directory, 1);
    aeEventLoop *loop = aeCreateEventLoop(1);
    int error = loop ? 0 : errno;
    aeDeleteEventLoop(loop);
    unsetenv("AE_TRACE");
    return error;
}

START_TEST(aBadDirectoryFailsCreation) {
    static char path[PATH_MAX + 1];
    snprintf(path, sizeof path, "%s/absent", traceDirectory());
    ck_assert_int_eq(errorWithDirectory(path), ENOENT);
    ck_assert_int_eq(errorWithDirectory(SOURCE_ROOT "/LICENSE"), ENOTDIR);
    memset(path, '/', PATH_MAX);
    ck_assert_int_eq(errorWithDirectory(path), ENAMETOOLONG);
    ck_assert_int_eq(errorWithDirectory(""), 0);
    ck_assert_int_eq(countTraces(), 0);
}
END_TEST

static int descriptorOfTrace(void) {
    struct stat trace, held;
    ck_assert_int_eq(stat(tracePath(0), &trace), 0);
    int fd = 0;
    while (fstat(fd, &held) != 0 || held.st_ino != trace.st_ino || held.st_dev != trace.st_dev)
        ck_assert_int_lt(++fd, 1024);
    return fd;
}

START_TEST(theFileClosesOnExecAndWithTheLoop) {
    aeEventLoop *loop = recordedLoop(NULL);
    int fd = descriptorOfTrace();
    ck_assert_int_eq(fcntl(fd, F_GETFD), FD_CLOEXEC);
    aeDeleteEventLoop(loop);
    ck_assert_int_eq(fcntl(fd, F_GETFD), -1);
}
END_TEST

/* The parent has both written rows and buffered ones. 0: the child leaves the directory, as a
 * daemon does. 1: it also has another file under the number of the trace's descriptor. */
START_TEST(aForkedChildGetsATraceOfItsOwn) {
    char home[PATH_MAX];
    ck_assert(getcwd(home, sizeof home) && chdir(traceDirectory()) == 0);
    setenv("AE_TRACE", ".", 1);
    aeEventLoop *loop = aeCreateEventLoop(1);
    unsetenv("AE_TRACE");
    ck_assert_int_eq(chdir(home), 0);
    churn(loop, 3000);
    aeCreateTimeEvent(loop, 0, fireOnce, NULL, NULL);
    int fd = descriptorOfTrace();
    pid_t child = fork();
    if (child == 0) {
        if (chdir("/") != 0) _exit(1);
        if (_i == 1) dup2(open("/dev/null", O_RDONLY), fd);
        churn(loop, 10);
        aeProcessEvents(loop, AE_TIME_EVENTS | AE_DONT_WAIT);
        bool keptOtherFile = _i == 0 || (fcntl(fd, F_GETFL) & O_ACCMODE) == O_RDONLY;
        aeDeleteEventLoop(loop);
        _exit(!keptOtherFile);
    }
    ck_assert_int_eq(waitFor(child), 0);
    churn(loop, 2);
    aeDeleteEventLoop(loop);
    TraceSummary ofParent = summaryOfFile(tracePath(0)), ofChild = summaryOfFile(tracePath(1));
    ck_assert(ofParent.creates == 3003 && ofParent.fired == 0 && !ofParent.cutOff);
    ck_assert(ofChild.creates == 3011 && ofChild.fired == 1 && !ofChild.cutOff);
}
END_TEST

START_TEST(aChildThatOnlyDeletesTheLoopWritesNothing) {
    aeEventLoop *loop = recordedLoop(NULL);
    aeCreateTimeEvent(loop, 1, fireOnce, NULL, NULL);
    pid_t child = fork();
    if (child == 0) {
        aeDeleteEventLoop(loop);
        _exit(0);
    }
    ck_assert_int_eq(waitFor(child), 0);
    aeDeleteEventLoop(loop);
    ck_assert_int_eq(countTraces(), 1);
    ck_assert_int_eq(summaryOfFile(tracePath(0)).rows, 4);
}
END_TEST

/* The loop has no descriptor, so it never polls; and its clock stands, so no interval ends. */
START_TEST(anEmbeddedLoopWritesItsRowsBeforeItsHostSleeps) {
    aeEventLoop *loop = recordedLoop(NULL);
    for (int fired = 1; fired <= 50; fired++) {
        aeCreateTimeEvent(loop, 0, fireOnce, NULL, NULL);
        aeProcessEvents(loop, AE_ALL_EVENTS | AE_DONT_WAIT);
        ck_assert_int_eq(summaryOfFile(tracePath(0)).fired, fired);
    }
    aeCreateTimeEvent(loop, 5000, fireOnce, NULL, NULL);
    aeGetSleepDeadline(loop);
    ck_assert_int_eq(summaryOfFile(tracePath(0)).creates, 51);
    aeDeleteEventLoop(loop);
}
END_TEST

START_TEST(textForStderrNeverLandsInTheTrace) {
    pid_t child = fork();
    if (child == 0) {
        for (int fd = 0; fd <= STDERR_FILENO; fd++)
            close(fd);
        aeEventLoop *loop = recordedLoop(NULL);
        bool allClosed = true;
        for (int fd = 0; fd <= STDERR_FILENO; fd++)
            allClosed = allClosed && write(fd, "text", 4) < 0 && errno == EBADF;
        aeDeleteEventLoop(loop);
        _exit(!allClosed);
    }
    ck_assert_int_eq(waitFor(child), 0);
    ck_assert_int_eq(summaryOfFile(tracePath(0)).rows, 2);
}
END_TEST

static int stopTrace(aeEventLoop *loop, long long id, void *error) {
    *(int *)error = aeStopTrace(loop) == AE_OK ? 0 : errno;
    return fireOnce(loop, id, NULL);
}

/* Bit 0: the trace is stopped in a callback, where it shortens its file. Bit 1: the trace is
 * deleted first, so that the program's file may get its inode. */
START_TEST(aDescriptorThatTheProgramReusesIsLeftAlone) {
    aeEventLoop *loop = recordedLoop(NULL);
    int fd = descriptorOfTrace(), error = 0;
    if (_i & 2) unlink(tracePath(0));
    char path[512];
    snprintf(path, sizeof path, "%s/users", traceDirectory());
    close(fd);
    ck_assert_int_eq(open(path, O_WRONLY | O_APPEND | O_CREAT, 0600), fd);
    ck_assert_int_eq(write(fd, "mine\n", 5), 5);
    aeCreateTimeEvent(loop, 1, _i & 1 ? stopTrace : fireOnce, &error, NULL);
    ck_assert_int_eq(aeProcessEvents(loop, AE_ALL_EVENTS), 1);
    if (!(_i & 1)) stopTrace(loop, 0, &error);
    aeDeleteEventLoop(loop);
    ck_assert_int_eq(error, EBADF);
    ck_assert_int_eq(close(fd), 0);
    ck_assert_str_eq(readFile(path), "mine\n");
    if (!(_i & 2)) ck_assert_str_eq(strrchr(readFile(tracePath(0)), ','), ",start");
}
END_TEST

START_TEST(theProgramMayReadTheTraceUnderItsNumber) {
    aeEventLoop *loop = recordedLoop(NULL);
    int fd = descriptorOfTrace();
    close(fd);
    ck_assert_int_eq(open(tracePath(0), O_RDONLY), fd);
    aeDeleteEventLoop(loop);
    ck_assert_int_eq(close(fd), 0);
}
END_TEST

static int armSlowlyAndExit(aeEventLoop *loop, long long id, void *data) {
    AE_NOTUSED(id), AE_NOTUSED(data);
    for (int i = 0; i < 50; i++) {
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
        aeCreateTimeEvent(loop, 1000, fireOnce, NULL, NULL);
    }
    _exit(0);
}

START_TEST(rowsOutliveACallbackThatExits) {
    pid_t child = fork();
    if (child == 0) {
        aeEventLoop *loop = recordedLoop(NULL);
        aeCreateTimeEvent(loop, 1, armSlowlyAndExit, NULL, NULL);
        aeMain(loop);
    }
    ck_assert_int_eq(waitFor(child), 0);
    ck_assert_int_eq(summaryOfFile(tracePath(0)).creates, 51);
}
END_TEST

START_TEST(anOptionalTraceFailsNoCreation) {
    setenv("AE_TRACE_OPTIONAL", "/nonexistent", 1);
    int error = errorWithDirectory("/nonexistent"), errorOfOther = errorWithDirectory("/absent");
    unsetenv("AE_TRACE_OPTIONAL");
    ck_assert(error == 0 && errorOfOther == ENOENT);
}
END_TEST

static int churnAndRepeat(aeEventLoop *loop, long long id, void *data) {
    AE_NOTUSED(id), AE_NOTUSED(data);
    churn(loop, 1);
    return 1;
}

static long long countRows(const char *text, const char *rowEnd) {
    long long count = 0;
    for (; (text = strstr(text, rowEnd)); text++)
        count++;
    return count;
}

static const struct {
    const char *text;
    size_t bytes;
} ownLimits[] = {{"1024", 1024}, {"1500", 1500}, {"2k", 2048}, {"3K", 3072}, {"30K", 30720}};

/* Nearly every row is inside a phase, so the limit is reached in the middle of one. */
START_TEST(theTraceStopsCleanlyBeforeTheUsersLimit) {
    setenv("AE_TRACE_MAX_BYTES", ownLimits[_i].text, 1);
    aeEventLoop *loop = recordedLoop(NULL);
    unsetenv("AE_TRACE_MAX_BYTES");
    for (int i = 0; i < 4; i++)
        aeCreateTimeEvent(loop, 1, churnAndRepeat, NULL, NULL);
    for (int pass = 0; pass < 200; pass++)
        ck_assert_int_eq(aeProcessEvents(loop, AE_ALL_EVENTS), 4);
    aeDeleteEventLoop(loop);
    TraceSummary summary = summaryOfFile(tracePath(0));
    const char *text = readFile(tracePath(0));
    ck_assert(strlen(text) <= ownLimits[_i].bytes && strlen(text) + 1000 > ownLimits[_i].bytes);
    ck_assert(!summary.cutOff && summary.fired > 0);
    ck_assert_int_eq(summary.fired, countRows(text, ",fire\n"));
}
END_TEST

static const char *const badLimits[] = {"0", "1023", "-5000", "K", "1.5M", "2KB", "big"};

START_TEST(aBadLimitFailsCreation) {
    setenv("AE_TRACE_MAX_BYTES", badLimits[_i], 1);
    int error = errorWithDirectory(traceDirectory());
    setenv("AE_TRACE_MAX_BYTES", "99999999999999999999G", 1);
    int errorIfHuge = errorWithDirectory(traceDirectory());
    unsetenv("AE_TRACE_MAX_BYTES");
    ck_assert(error == EINVAL && errorIfHuge == 0 && countTraces() == 1);
}
END_TEST

static void killSelf(aeEventLoop *loop) {
    AE_NOTUSED(loop);
    raise(SIGKILL);
}

static int stopLoop(aeEventLoop *loop, long long id, void *data) {
    aeStop(loop);
    return fireOnce(loop, id, data);
}

/* 0: killed after a pass, once a millisecond has gone by. 1: killed after aeMain returned. */
START_TEST(rowsOutliveAProgramThatIsKilled) {
    pid_t child = fork();
    if (child == 0) {
        aeEventLoop *loop = recordedLoop(NULL);
        aeCreateTimeEvent(loop, 1, fireOnce, NULL, NULL);
        aeCreateTimeEvent(loop, 2, stopLoop, NULL, NULL);
        aeProcessEvents(loop, AE_ALL_EVENTS);
        if (_i == 0) aeSetAfterSleepProc(loop, killSelf);
        aeMain(loop);
        killSelf(loop);
    }
    ck_assert(WIFSIGNALED(waitFor(child)));
    TraceSummary summary = summaryOfFile(tracePath(0));
    ck_assert(summary.cutOff);
    ck_assert_int_eq(summary.searches, 2);
    ck_assert_int_eq(summary.fired, 1 + _i);
}
END_TEST

static const rlim_t sizeLimits[] = {0, 20, 1000, 100000};

/* In a child, as libcheck too writes to files. SIGXFSZ would kill it. */
START_TEST(aFileSizeLimitEndsOnlyTheTrace) {
    rlim_t bytes = sizeLimits[_i];
    pid_t child = fork();
    if (child == 0) {
        signal(SIGXFSZ, SIG_DFL);
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){bytes, bytes});
        aeEventLoop *loop = recordedLoop(NULL);
        if (!loop) _exit(errno);
        churn(loop, 10000);
        aeDeleteEventLoop(loop);
        _exit(0);
    }
    int status = waitFor(child);
    ck_assert(WIFEXITED(status));
    bool headerFits = bytes >= 1000;
    ck_assert_int_eq(WEXITSTATUS(status), headerFits ? 0 : EFBIG);
    ck_assert_int_eq(countTraces(), headerFits);
    if (!headerFits) return;
    ck_assert_uint_eq(strlen(readFile(tracePath(0))), bytes);
    ck_assert(summaryOfFile(tracePath(0)).cutOff);
}
END_TEST

typedef struct Budget {
    int allocationsLeft;
    size_t bytesHeld;
} Budget;

static void *allocateWithin(void *context, size_t size) {
    Budget *budget = context;
    if (budget->allocationsLeft-- <= 0) return NULL;
    budget->bytesHeld += size;
    return malloc(size);
}

static void releaseTo(void *context, void *block, size_t size) {
    ((Budget *)context)->bytesHeld -= size;
    free(block);
}

START_TEST(eachAllocationCanFailAndLeavesNoFile) {
    Budget budget = {0};
    aeLoopOptions options = AE_LOOP_OPTIONS_INIT;
    options.allocator = &(aeAllocator){allocateWithin, releaseTo, &budget};
    aeEventLoop *loop = recordedLoop(&options);
    for (int allowed = 1; !loop; allowed++) {
        int error = errno;
        ck_assert(error == ENOMEM && budget.bytesHeld == 0 && countTraces() == 0);
        budget.allocationsLeft = allowed;
        loop = recordedLoop(&options);
    }
    /* From here on there is no memory, and recording needs none. */
    for (int pass = 0; pass < 10000; pass++)
        aeProcessEvents(loop, AE_TIME_EVENTS | AE_DONT_WAIT);
    aeDeleteEventLoop(loop);
    ck_assert_uint_eq(budget.bytesHeld, 0);
    ck_assert_int_eq(summaryOfFile(tracePath(0)).phases, 10000);
}
END_TEST

Suite *testSuite(void) {
    Suite *suite = suite_create("trace");
    TCase *tests = directoryCase("recorder");
    tcase_add_test(tests, rowsAreAsDocumented);
    tcase_add_test(tests, realTimesCountFromTheLoopsStart);
    tcase_add_test(tests, eachLoopGetsAFileOfItsOwn);
    tcase_add_test(tests, aBadDirectoryFailsCreation);
    tcase_add_test(tests, theFileClosesOnExecAndWithTheLoop);
    tcase_add_loop_test(tests, aForkedChildGetsATraceOfItsOwn, 0, 2);
    tcase_add_test(tests, aChildThatOnlyDeletesTheLoopWritesNothing);
    tcase_add_test(tests, anEmbeddedLoopWritesItsRowsBeforeItsHostSleeps);
    tcase_add_test(tests, textForStderrNeverLandsInTheTrace);
    tcase_add_loop_test(tests, aDescriptorThatTheProgramReusesIsLeftAlone, 0, 4);
    tcase_add_test(tests, theProgramMayReadTheTraceUnderItsNumber);
    tcase_add_test(tests, rowsOutliveACallbackThatExits);
    tcase_add_test(tests, anOptionalTraceFailsNoCreation);
    tcase_add_loop_test(tests, theTraceStopsCleanlyBeforeTheUsersLimit, 0, COUNT_OF(ownLimits));
    tcase_add_loop_test(tests, aBadLimitFailsCreation, 0, COUNT_OF(badLimits));
    tcase_add_loop_test(tests, rowsOutliveAProgramThatIsKilled, 0, 2);
    tcase_add_loop_test(tests, aFileSizeLimitEndsOnlyTheTrace, 0, COUNT_OF(sizeLimits));
    tcase_add_test(tests, eachAllocationCanFailAndLeavesNoFile);
    suite_add_tcase(suite, tests);
    return suite;
}
