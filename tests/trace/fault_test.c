/* Fails the recorder's system calls, through the linker's --wrap and under glibc's names. */
#include "support.h"
#include "trace.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* From open(2), write(2) and close(2), less those that ask for another try. */
static const int openErrors[] = {EACCES,    EBUSY,  EDQUOT, EFAULT,       EFBIG,      EINVAL,
                                 EISDIR,    ELOOP,  EMFILE, ENAMETOOLONG, ENFILE,     ENODEV,
                                 ENOENT,    ENOMEM, ENOSPC, ENOTDIR,      ENXIO,      EOPNOTSUPP,
                                 EOVERFLOW, EPERM,  EROFS,  ETXTBSY,      EWOULDBLOCK};
static const int writeErrors[] = {EAGAIN, EBADF, EDESTADDRREQ, EDQUOT, EFAULT, EFBIG,
                                  EINVAL, EIO,   ENOSPC,       EPERM,  EPIPE};
static const int closeErrors[] = {EBADF, EINTR, EIO, ENOSPC, EDQUOT};

/* The first lines of every trace, without the last line end: all that is left if it is cut there.
 */
#define HEAD "# aetimers trace format 1\ntime_ns,id,delay_ns,event\n0,,,start"

typedef struct Fault {
    int error;
    int times; /* Calls that are still to fail. */
    int calls;
} Fault;

static Fault opens, writes, closes, limits;
static size_t longestWrite = SIZE_MAX;
static size_t roomOnDisk = SIZE_MAX;
static int traceFd = -1;

static bool fails(Fault *fault) {
    fault->calls++;
    if (fault->times == 0) return false;
    fault->times--;
    errno = fault->error;
    return true;
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names. */
int __real_open64(const char *path, int flags, ...);
ssize_t __real_write(int fd, const void *bytes, size_t count);
int __real_close(int fd);
int __real_getrlimit64(int resource, struct rlimit *limit);
int __real_clock_gettime(clockid_t clock, struct timespec *time);

int __wrap_open64(const char *path, int flags, ...) {
    if ((flags & O_ACCMODE) == O_RDONLY) return __real_open64(path, flags);
    va_list arguments;
    va_start(arguments, flags);
    mode_t mode = va_arg(arguments, mode_t);
    va_end(arguments);
    return traceFd = fails(&opens) ? -1 : __real_open64(path, flags, mode);
}

ssize_t __wrap_write(int fd, const void *bytes, size_t count) {
    if (fd != traceFd) return __real_write(fd, bytes, count);
    if (fails(&writes)) return -1;
    if (roomOnDisk == 0) {
        errno = ENOSPC;
        return -1;
    }
    if (count > longestWrite) count = longestWrite;
    if (count > roomOnDisk) count = roomOnDisk;
    roomOnDisk -= count;
    return __real_write(fd, bytes, count);
}

/* Linux releases the descriptor even when it reports an error. */
int __wrap_close(int fd) {
    int result = __real_close(fd);
    if (fd != traceFd) return result;
    traceFd = -1;
    return fails(&closes) ? -1 : result;
}

int __wrap_getrlimit64(int resource, struct rlimit *limit) {
    return fails(&limits) ? -1 : __real_getrlimit64(resource, limit);
}

/* The system's clock stands still, so that the count of writes does not depend on speed. */
int __wrap_clock_gettime(clockid_t clock, struct timespec *time) {
    if (clock != CLOCK_MONOTONIC) return __real_clock_gettime(clock, time);
    *time = (struct timespec){0};
    return 0;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static void assertCreationFails(int error) {
    aeEventLoop *loop = recordedLoop(NULL);
    int cause = errno;
    ck_assert_ptr_null(loop);
    ck_assert_int_eq(cause, error);
    ck_assert_int_eq(countTraces(), 0);
    ck_assert_int_eq(traceFd, -1);
}

enum { TIMERS = 5000 }; /* Their rows fill the buffer several times. */

/* Whatever happens to the trace, the program sees neither a failure nor a changed errno. */
static const char *runAndDelete(aeEventLoop *loop) {
    ck_assert_ptr_nonnull(loop);
    errno = EDOM;
    for (int i = 0; i < TIMERS; i++)
        aeCreateTimeEvent(loop, 1, fireOnce, NULL, NULL);
    int fired = aeProcessEvents(loop, AE_ALL_EVENTS);
    aeDeleteEventLoop(loop);
    int error = errno;
    ck_assert_int_eq(error, EDOM);
    ck_assert_int_eq(fired, TIMERS);
    ck_assert_int_eq(traceFd, -1);
    return readFile(tracePath(0));
}

static int countRows(const char *text, const char *rowEnd) {
    int count = 0;
    for (size_t length = strlen(rowEnd); *text; text++)
        count += strncmp(text, rowEnd, length) == 0;
    return count;
}

static void assertWholeTrace(void) {
    const char *text = runAndDelete(recordedLoop(NULL));
    ck_assert_int_eq(countRows(text, ",create\n"), TIMERS);
    ck_assert_int_eq(countRows(text, ",end\n"), TIMERS);
    ck_assert_int_eq(countRows(text, ",stop\n"), 1);
}

START_TEST(aFailedOpenFailsCreation) {
    opens = (Fault){.error = openErrors[_i], .times = 1};
    assertCreationFails(openErrors[_i]);
}
END_TEST

START_TEST(anOpenIsRetriedButNotForEver) {
    int error = _i ? EINTR : EEXIST;
    opens = (Fault){.error = error, .times = 1000000};
    assertCreationFails(error);
    opens.times = 3;
    assertWholeTrace();
}
END_TEST

START_TEST(aFailedFirstWriteFailsCreation) {
    writes = (Fault){.error = writeErrors[_i], .times = 1};
    assertCreationFails(writeErrors[_i]);
}
END_TEST

START_TEST(aWriteOfNothingDoesNotSpin) {
    longestWrite = 0;
    assertCreationFails(EIO);
}
END_TEST

/* Going on once the disk has room again would leave a hole in the trace. */
START_TEST(aFailedLaterWriteEndsOnlyTheTrace) {
    aeEventLoop *loop = recordedLoop(NULL);
    writes = (Fault){.error = writeErrors[_i], .times = 1};
    ck_assert_str_eq(runAndDelete(loop), HEAD);
    ck_assert_int_eq(writes.calls, 1);
}
END_TEST

/* Returns the errno of aeStopTrace, or 0. The file's text goes to `text`, and the file goes. */
static int recordThreeTimers(char text[static 512]) {
    aeLoopOptions options = AE_LOOP_OPTIONS_INIT;
    options.virtualClock = 1;
    aeEventLoop *loop = aeCreateEventLoopWith(1, &options);
    aeCreateTimeEvent(loop, 1, fireOnce, NULL, NULL);
    ck_assert_int_eq(aeStartTrace(loop, traceDirectory()), AE_OK);
    aeCreateTimeEvent(loop, 1, fireOnce, NULL, NULL);
    aeCreateTimeEvent(loop, 2, fireOnce, NULL, NULL);
    ck_assert_int_eq(aeProcessEvents(loop, AE_ALL_EVENTS), 2);
    int error = aeStopTrace(loop) == AE_OK ? 0 : errno;
    ck_assert(traceFd == -1 && aeStopTrace(loop) == AE_ERR && errno == EINVAL);
    aeDeleteEventLoop(loop);
    snprintf(text, 512, "%s", readFile(tracePath(0)));
    ck_assert_int_eq(unlink(tracePath(0)), 0);
    return error;
}

START_TEST(whereverTheDiskFillsTheRowsAreKeptAndTheCutShows) {
    char whole[512], cut[512];
    ck_assert_int_eq(recordThreeTimers(whole), 0);
    for (size_t room = sizeof HEAD; room < strlen(whole); room++) {
        roomOnDisk = room;
        ck_assert_int_eq(recordThreeTimers(cut), ENOSPC);
        size_t kept = whole[room - 1] == '\n' ? room - 1 : room;
        ck_assert(strlen(cut) == kept && strncmp(cut, whole, kept) == 0);
    }
}
END_TEST

START_TEST(aTraceThatWasRenamedShowsItsCutToo) {
    aeEventLoop *loop = recordedLoop(NULL);
    char path[512];
    snprintf(path, sizeof path, "%s/renamed", traceDirectory());
    ck_assert_int_eq(rename(tracePath(0), path), 0);
    roomOnDisk = 0;
    ck_assert_str_eq(runAndDelete(loop), HEAD);
}
END_TEST

START_TEST(stoppingReportsAFailedClose) {
    char text[512];
    closes = (Fault){.error = closeErrors[_i], .times = 1};
    ck_assert_int_eq(recordThreeTimers(text), closeErrors[_i]);
}
END_TEST

START_TEST(aFailedStartLeavesTheProgramsEmptyFileAsItWas) {
    char path[512];
    snprintf(path, sizeof path, "%s/XXXXXX", traceDirectory());
    ck_assert_int_eq(close(mkstemp(path)), 0);
    aeEventLoop *loop = aeCreateEventLoop(1);
    roomOnDisk = 10;
    ck_assert(aeStartTrace(loop, path) == AE_ERR && errno == ENOSPC);
    ck_assert_str_eq(readFile(path), "");
    aeDeleteEventLoop(loop);
}
END_TEST

/* The child's file starts with a copy of the parent's, and the disk fills during that copy. */
START_TEST(aForkedChildsTraceShowsItsCutToo) {
    aeEventLoop *loop = recordedLoop(NULL);
    aeCreateTimeEvent(loop, 5000, fireOnce, NULL, NULL);
    aeGetSleepDeadline(loop);
    pid_t child = fork();
    if (child == 0) {
        roomOnDisk = sizeof HEAD;
        aeGetSleepDeadline(loop);
        _exit(aeStopTrace(loop) == AE_ERR ? errno : 0);
    }
    int status = 0;
    ck_assert(waitpid(child, &status, 0) == child && WEXITSTATUS(status) == ENOSPC);
    ck_assert_int_eq(aeStopTrace(loop), AE_OK);
    aeDeleteEventLoop(loop);
    ck_assert_int_eq(countRows(readFile(tracePath(0)), ",stop\n"), 1);
    ck_assert_str_eq(readFile(tracePath(1)), HEAD);
}
END_TEST

START_TEST(shortAndInterruptedWritesLoseNothing) {
    longestWrite = 37;
    writes = (Fault){.error = EINTR, .times = 5};
    assertWholeTrace();
}
END_TEST

START_TEST(aFailedCloseIsHarmless) {
    closes = (Fault){.error = closeErrors[_i], .times = 1};
    assertWholeTrace();
    ck_assert_int_eq(closes.times, 0);
}
END_TEST

START_TEST(anUnknownSizeLimitCountsAsNone) {
    limits = (Fault){.error = _i ? EINVAL : EPERM, .times = 1000000};
    assertWholeTrace();
    ck_assert_int_gt(limits.calls, 0);
}
END_TEST

static int writesBeforeWait(aeTrace *trace, long long now, long long timeoutNs) {
    writes.calls = 0;
    aeTraceRecord(trace, AE_TRACE_SEARCH, now, 0, 0);
    aeTraceIdle(trace, now, timeoutNs);
    aeTraceIdle(trace, now, timeoutNs);
    return writes.calls;
}

START_TEST(aBusyLoopWritesOnceAMillisecond) {
    aeMemory memory = {0};
    aeTrace *trace = aeTraceOpen(&memory, traceDirectory(), AE_TRACE_IN_FOLDER, 0);
    ck_assert_int_eq(writesBeforeWait(trace, 0, 0), 1);
    ck_assert_int_eq(writesBeforeWait(trace, 999999, 1000000000), 0);
    ck_assert_int_eq(writesBeforeWait(trace, 1000000, 0), 1);
    ck_assert_int_eq(writesBeforeWait(trace, 1000001, 1000000001), 1);
    ck_assert_int_eq(writesBeforeWait(trace, 1000002, -1), 1);
    aeTraceClose(trace);
}
END_TEST

Suite *testSuite(void) {
    TCase *tests = directoryCase("faults");
    tcase_add_loop_test(tests, aFailedOpenFailsCreation, 0, COUNT_OF(openErrors));
    tcase_add_loop_test(tests, anOpenIsRetriedButNotForEver, 0, 2);
    tcase_add_loop_test(tests, aFailedFirstWriteFailsCreation, 0, COUNT_OF(writeErrors));
    tcase_add_test(tests, aWriteOfNothingDoesNotSpin);
    tcase_add_loop_test(tests, aFailedLaterWriteEndsOnlyTheTrace, 0, COUNT_OF(writeErrors));
    tcase_add_test(tests, whereverTheDiskFillsTheRowsAreKeptAndTheCutShows);
    tcase_add_test(tests, aTraceThatWasRenamedShowsItsCutToo);
    tcase_add_loop_test(tests, stoppingReportsAFailedClose, 0, COUNT_OF(closeErrors));
    tcase_add_test(tests, aFailedStartLeavesTheProgramsEmptyFileAsItWas);
    tcase_add_test(tests, aForkedChildsTraceShowsItsCutToo);
    tcase_add_test(tests, shortAndInterruptedWritesLoseNothing);
    tcase_add_loop_test(tests, aFailedCloseIsHarmless, 0, COUNT_OF(closeErrors));
    tcase_add_loop_test(tests, anUnknownSizeLimitCountsAsNone, 0, 2);
    tcase_add_test(tests, aBusyLoopWritesOnceAMillisecond);
    Suite *suite = suite_create("trace");
    suite_add_tcase(suite, tests);
    return suite;
}
