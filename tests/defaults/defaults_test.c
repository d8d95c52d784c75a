/* What works on ae works here by default: forks, shifted clocks, closed descriptors and sandboxes.
 * It all runs on the real kernel. A hang ends at libcheck's time limit. */
#include "ae_ext.h"
#include "main.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { SET_SIZE = 1024, BUSY_PASSES = 3000, PERIOD_MS = 100, DESCRIPTORS_SEARCHED = 2048 };

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
/* libcheck's assertions write to a file of its own, which some tests close or forbid. */
#define EXPECT(condition) ((condition) ? (void)0 : _exit(__LINE__ % 255 + 1))

static aeEventLoop *loop;
static int traffic[2];
static int ticks;
static time_t clockShiftSeconds;

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names.
int __real_clock_gettime(clockid_t clock, struct timespec *time);

int __wrap_clock_gettime(clockid_t clock, struct timespec *time) {
    int result = __real_clock_gettime(clock, time);
    time->tv_sec += clockShiftSeconds;
    return result;
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

static int tick(aeEventLoop *caller, long long id, void *data) {
    (void)caller, (void)id, (void)data;
    ticks++;
    return PERIOD_MS;
}

static void ignore(aeEventLoop *caller, int fd, void *data, int mask) {
    (void)caller, (void)fd, (void)data, (void)mask;
}

static void openLoop(int withKernelTimer) {
    aeLoopOptions options = AE_LOOP_OPTIONS_INIT;
    options.kernelTimer = withKernelTimer;
    loop = aeCreateEventLoopWith(SET_SIZE, &options);
    EXPECT(loop && pipe(traffic) == 0);
    EXPECT(aeCreateFileEvent(loop, traffic[0], AE_READABLE, ignore, NULL) == AE_OK);
    EXPECT(aeCreateTimeEvent(loop, PERIOD_MS, tick, NULL, NULL) != AE_ERR);
}

static void serveTraffic(void) {
    char byte = 0;
    EXPECT(write(traffic[1], &byte, 1) == 1);
    for (int i = 0; i < BUSY_PASSES; i++)
        EXPECT(aeProcessEvents(loop, AE_ALL_EVENTS) > 0);
    EXPECT(read(traffic[0], &byte, 1) == 1);
}

static void waitForTicks(int count) {
    for (int goal = ticks + count; ticks < goal;)
        EXPECT(aeProcessEvents(loop, AE_ALL_EVENTS) >= 0);
}

static void waitForSuccess(pid_t child) {
    int status = -1;
    EXPECT(child > 0 && waitpid(child, &status, 0) == child && status == 0);
}

static void runInChild(void (*body)(void)) {
    pid_t child = fork();
    if (child == 0) {
        body();
        _exit(0);
    }
    waitForSuccess(child);
}

static int countOpenDescriptors(void) {
    int count = 0;
    for (int fd = 0; fd < DESCRIPTORS_SEARCHED; fd++)
        count += fcntl(fd, F_GETFD) >= 0;
    return count;
}

static void closeFrom(int lowest) {
    for (int fd = lowest; fd < DESCRIPTORS_SEARCHED; fd++)
        close(fd);
}

static int lowestFreeDescriptor(void) {
    int fd = fcntl(STDERR_FILENO, F_DUPFD, STDERR_FILENO + 1);
    close(fd);
    return fd;
}

static void limitDescriptors(rlim_t count) {
    struct rlimit limit;
    EXPECT(getrlimit(RLIMIT_NOFILE, &limit) == 0);
    limit.rlim_cur = count;
    EXPECT(setrlimit(RLIMIT_NOFILE, &limit) == 0);
}

/* ---- Clocks ---- */

START_TEST(timersFireWhenTheProcessesClockIsNotTheKernels) {
    clockShiftSeconds = 3600;
    openLoop(_i);
    serveTraffic();
    waitForTicks(2);
    clockShiftSeconds = 0; /* libcheck times the test by this clock. */
}
END_TEST

/* ---- Forks ---- */

START_TEST(parentAndChildCanBothServeTheLoop) {
    openLoop(0);
    serveTraffic();
    pid_t child = fork();
    waitForTicks(3);
    if (child == 0) _exit(0);
    waitForSuccess(child);
}
END_TEST

static void waitForOneTick(void) {
    waitForTicks(1);
}

START_TEST(aChildsPassTakesNoWakeUpFromItsParent) {
    openLoop(0);
    serveTraffic();
    EXPECT(aeCreateTimeEvent(loop, 1, tick, NULL, NULL) != AE_ERR);
    runInChild(waitForOneTick);
    waitForTicks(1);
    serveTraffic();
    runInChild(waitForOneTick);
    waitForTicks(2);
}
END_TEST

static int openEventfd(void) {
    return eventfd(0, 0);
}

static int openTimerfd(void) {
    return timerfd_create(CLOCK_MONOTONIC, 0);
}

static int openLog(void) {
    return open("/dev/null", O_WRONLY | O_APPEND);
}

static int openAnotherLoop(void) {
    static aeEventLoop *other;
    other = aeCreateEventLoop(SET_SIZE);
    return other ? aeGetPollerFd(other) : -1;
}

static void replaceEveryDescriptorAndDelete(int (*openOne)(void)) {
    int highest = traffic[1];
    closeFrom(STDERR_FILENO + 1);
    for (int fd = STDERR_FILENO + 1; fd <= highest; fd++)
        EXPECT(openOne() == fd);
    aeDeleteEventLoop(loop);
    for (int fd = STDERR_FILENO + 1; fd <= highest; fd++)
        EXPECT(fcntl(fd, F_GETFD) >= 0);
}

START_TEST(deletingALoopClosesNothingThatTookItsNumbers) {
    int (*const openers[])(void) = {openEventfd, openTimerfd, openLog, openAnotherLoop};
    openLoop(_i);
    serveTraffic();
    for (size_t i = 0; i < COUNT_OF(openers); i++) {
        pid_t child = fork();
        if (child == 0) {
            replaceEveryDescriptorAndDelete(openers[i]);
            _exit(0);
        }
        waitForSuccess(child);
    }
    waitForTicks(1);
}
END_TEST

/* ---- Descriptors ---- */

START_TEST(aLoopOpensItsPollerAndNothingElse) {
    limitDescriptors(DESCRIPTORS_SEARCHED);
    int before = countOpenDescriptors();
    openLoop(0);
    serveTraffic();
    ck_assert_int_eq(countOpenDescriptors(), before + 1 + (int)COUNT_OF(traffic));
}
END_TEST

static void closeAboveTheLastAndOpenATimer(void) {
    limitDescriptors(DESCRIPTORS_SEARCHED);
    openLoop(0);
    serveTraffic();
    closeFrom(traffic[1] + 1);
    EXPECT(dup2(openTimerfd(), SET_SIZE) == SET_SIZE);
    waitForTicks(2);
    struct itimerspec setting;
    EXPECT(timerfd_gettime(SET_SIZE, &setting) == 0 && setting.it_value.tv_nsec == 0);
}

START_TEST(theNumbersAboveTheProgramsLastAreItsOwn) {
    runInChild(closeAboveTheLastAndOpenATimer);
}
END_TEST

/* A high number would make the kernel grow its table, which blocks a process that has threads. */
START_TEST(theKernelsTimerIsOpenedAtOnceAtTheLowestNumber) {
    limitDescriptors(_i ? SET_SIZE : DESCRIPTORS_SEARCHED);
    int before = countOpenDescriptors(), lowest = lowestFreeDescriptor();
    openLoop(1);
    ck_assert_int_eq(countOpenDescriptors(), before + 2 + (int)COUNT_OF(traffic));
    serveTraffic();
    ck_assert_int_eq(countOpenDescriptors(), before + 2 + (int)COUNT_OF(traffic));
    struct itimerspec setting;
    while (timerfd_gettime(lowest, &setting) != 0)
        ck_assert_int_lt(++lowest, traffic[0]);
}
END_TEST

/* ---- Sandboxes ---- */

/* ae's calls, malloc's, this test's own, and getpid, which Redis makes. */
static const int allowedCalls[] = {
#ifdef SYS_epoll_create
    SYS_epoll_create, SYS_epoll_wait,
#else
    SYS_epoll_create1, SYS_epoll_pwait,
#endif
    SYS_epoll_ctl,    SYS_fcntl,      SYS_close, SYS_clock_gettime, SYS_brk,   SYS_mmap,
    SYS_munmap,       SYS_getpid,     SYS_pipe2, SYS_read,          SYS_write, SYS_exit_group};

static void enterSandbox(void) {
    struct sock_filter program[2 * COUNT_OF(allowedCalls) + 2], *next = program;
    *next++ =
        (struct sock_filter)BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr));
    for (size_t i = 0; i < COUNT_OF(allowedCalls); i++) {
        *next++ = (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, allowedCalls[i], 0, 1);
        *next++ = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
    }
    *next = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS);
    EXPECT(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    EXPECT(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER,
                 &(struct sock_fprog){COUNT_OF(program), program}) == 0);
}

static void liveInTheSandbox(void) {
    enterSandbox();
    openLoop(0);
    for (int i = 0; i < 5000; i++)
        EXPECT(aeCreateTimeEvent(loop, 100000 + i, tick, NULL, NULL) != AE_ERR);
    serveTraffic();
    waitForTicks(2);
    EXPECT(aeResizeSetSize(loop, 2 * SET_SIZE) == AE_OK);
    aeDeleteEventLoop(loop);
}

START_TEST(aLoopLivesInASandboxThatWasMadeForAe) {
    if (SANITIZED) SKIP("a sanitizer makes system calls of its own");
    runInChild(liveInTheSandbox);
}
END_TEST

Suite *testSuite(void) {
    Suite *suite = suite_create("defaults");
    TCase *tests = tcase_create("real kernel");
    tcase_set_timeout(tests, 20);
    tcase_add_loop_test(tests, timersFireWhenTheProcessesClockIsNotTheKernels, 0, 2);
    tcase_add_test(tests, parentAndChildCanBothServeTheLoop);
    tcase_add_test(tests, aChildsPassTakesNoWakeUpFromItsParent);
    tcase_add_loop_test(tests, deletingALoopClosesNothingThatTookItsNumbers, 0, 2);
    tcase_add_test(tests, aLoopOpensItsPollerAndNothingElse);
    tcase_add_test(tests, theNumbersAboveTheProgramsLastAreItsOwn);
    tcase_add_loop_test(tests, theKernelsTimerIsOpenedAtOnceAtTheLowestNumber, 0, 2);
    tcase_add_test(tests, aLoopLivesInASandboxThatWasMadeForAe);
    suite_add_tcase(suite, tests);
    return suite;
}
