/* epoll on the real kernel. The linker sends its calls through the wrappers here. */
#include "fixture.h"

#include <stdarg.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/syscall.h>
#include <unistd.h>

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names.
int __real_epoll_create(int size);
int __real_epoll_ctl(int queue, int operation, int fd, struct epoll_event *event);
int __real_epoll_wait(int queue, struct epoll_event *events, int room, int timeoutMs);
long __real_syscall(long number, ...);

int __wrap_epoll_create(int size) {
    return failWith(injectedError(CALL_CREATE)) ? -1 : __real_epoll_create(size);
}

int __wrap_epoll_ctl(int queue, int operation, int fd, struct epoll_event *event) {
    if (failWith(injectedError(operation == EPOLL_CTL_DEL ? CALL_REMOVE : CALL_ADD))) return -1;
    return __real_epoll_ctl(queue, operation, fd, event);
}

int __wrap_epoll_wait(int queue, struct epoll_event *events, int room, int timeoutMs) {
    if (failWith(injectedError(CALL_WAIT))) return -1;
    return __real_epoll_wait(queue, events, room, timeoutMs);
}

/* epoll_pwait2 is the one call that the library makes by number. */
long __wrap_syscall(long number, ...) {
    if (failWith(injectedError(CALL_FINE_WAIT))) return -1;
    long words[6];
    va_list arguments;
    va_start(arguments, number);
    for (int i = 0; i < COUNT_OF(words); i++)
        words[i] = va_arg(arguments, long);
    va_end(arguments);
    return __real_syscall(number, words[0], words[1], words[2], words[3], words[4], words[5]);
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

const ListedErrors listedErrors = {
    .create = {EINVAL, EMFILE, ENFILE, ENOMEM},
    .add = {EBADF, EEXIST, EINVAL, ELOOP, ENOENT, ENOMEM, ENOSPC, EPERM},
    .remove = {EBADF, EINVAL, ENOENT, ENOMEM, EPERM},
    .wait = {EBADF, EFAULT, EINVAL},
};

#ifdef SYS_epoll_pwait2
enum { HEADERS_HAVE_PWAIT2 = 1 };
#else
enum { HEADERS_HAVE_PWAIT2 = 0 };
#endif

enum { FINE_NS = 300000 };

START_TEST(wholeMillisecondsUseThePlainCall) {
    assertSleeps(0);
    assertSleeps(2000000);
    ck_assert_int_eq(callCount(CALL_WAIT), 2);
    ck_assert_int_eq(callCount(CALL_FINE_WAIT), 0);
}
END_TEST

static const int refusals[] = {ENOSYS, EPERM, EACCES, ENOTSUP, EIO};

START_TEST(aRefusedPwait2IsReplacedAndNotTriedAgain) {
    injectError(CALL_FINE_WAIT, 0, refusals[_i]);
    assertSleeps(FINE_NS);
    assertSleeps(FINE_NS);
    ck_assert_int_eq(callCount(CALL_WAIT), 0); /* So the time was not rounded for epoll_wait. */

    aeReadyEvent ready[SETSIZE];
    watchNear(AE_WRITABLE);
    ck_assert_int_eq(aePollerWait(poller, FINE_NS, ready), 1);
    ck_assert_int_eq(ready[0].fd, near);
    ck_assert_int_eq(ready[0].mask, AE_WRITABLE);
    ck_assert_int_eq(callCount(CALL_FINE_WAIT), 1);

    aePollerDelete(poller);
    poller = aeOpenPoller(&memory, SETSIZE);
    assertSleeps(FINE_NS);
    ck_assert_int_eq(callCount(CALL_FINE_WAIT), 2);
}
END_TEST

static const int fineWaitErrors[] = {EBADF, EFAULT, EINTR, EINVAL};

START_TEST(anotherErrorOfPwait2IsPassedOn) {
    injectError(CALL_FINE_WAIT, 0, fineWaitErrors[_i]);
    ASSERT_FAILS(aePollerWait(poller, FINE_NS, NULL), fineWaitErrors[_i]);
    assertSleeps(FINE_NS);
    ck_assert_int_eq(callCount(CALL_FINE_WAIT), 2);
}
END_TEST

START_TEST(aHangUpSetsBothDirections) {
    watchNear(AE_READABLE);
    close(far);
    ck_assert_int_eq(pollNear(), BOTH);
}
END_TEST

/* The contract suite has the other failures, through the double of timerfd. */
START_TEST(anAlarmThatCannotJoinTheSetIsClosed) {
    static atomic_bool isSet;
    int firstFree = lowestFreeDescriptor();
    injectError(CALL_ADD, 0, listedErrors.add[_i]);
    ck_assert(!aePollerOpenAlarm(poller, &isSet));
    ck_assert(!isSet);
    ck_assert_int_eq(lowestFreeDescriptor(), firstFree);
    assertSleeps(FINE_NS);
}
END_TEST

START_TEST(anAlarmEndsOneWaitOfAnyKind) {
    static atomic_bool isSet;
    const long long timeouts[] = {-1, 60000000000, 60000000001};
    ck_assert(aePollerOpenAlarm(poller, &isSet));
    for (int i = 0; i < COUNT_OF(timeouts); i++) {
        ck_assert_int_eq(aePollerSetAlarm(poller, i + 1), 0);
        ck_assert(isSet);
        ck_assert_int_eq(aePollerWait(poller, timeouts[i], NULL), 0);
        ck_assert(!isSet);
        assertSleeps(FINE_NS);
    }
}
END_TEST

void addOwnTests(TCase *tests) {
    tcase_add_test(tests, anAlarmEndsOneWaitOfAnyKind);
    for (int i = 0; listedErrors.add[i]; i++)
        tcase_add_loop_test(tests, anAlarmThatCannotJoinTheSetIsClosed, i, i + 1);
    tcase_add_test(tests, wholeMillisecondsUseThePlainCall);
    tcase_add_test(tests, aHangUpSetsBothDirections);
    if (!HEADERS_HAVE_PWAIT2) {
        puts("# Left out: the tests of epoll_pwait2, which headers before Linux 5.11 lack.");
        fflush(stdout);
        return;
    }
    tcase_add_loop_test(tests, aRefusedPwait2IsReplacedAndNotTriedAgain, 0, COUNT_OF(refusals));
    tcase_add_loop_test(tests, anotherErrorOfPwait2IsPassedOn, 0, COUNT_OF(fineWaitErrors));
}
