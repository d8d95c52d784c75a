/* The kqueue back end on its double, and the strictness of that double. */
#include "fixture.h"

#include <fcntl.h>
#include <sys/event.h>
#include <sys/wait.h>
#include <unistd.h>

const ListedErrors listedErrors = {
    .create = {EMFILE, ENFILE, ENOMEM},
    .add = {EACCES, EBADF, EFAULT, EINVAL, ENOMEM, EPIPE},
    .remove = {EBADF, EINTR, ENOENT},
    .wait = {EBADF, EFAULT, EINVAL},
};

/* The loop index says whether reading is watched beforehand. */
START_TEST(aRefusedSecondDirectionUndoesOnlyWhatWasNew) {
    int watched = _i ? AE_READABLE : AE_NONE;
    if (watched) watchNear(watched);
    sendByte(far);
    injectError(CALL_ADD, 1, ENOMEM);
    ASSERT_FAILS(aePollerAdd(poller, near, watched, BOTH), ENOMEM);
    ck_assert_int_eq(pollNear(), watched);
}
END_TEST

START_TEST(aPipeWithoutAReaderIsRefused) {
    int ends[2];
    ck_assert_int_eq(pipe(ends), 0);
    close(ends[0]);
    ASSERT_FAILS(aePollerAdd(poller, ends[1], AE_NONE, BOTH), EPIPE);
    ck_assert_int_eq(pollNear(), AE_NONE);
}
END_TEST

START_TEST(anInterruptedChangeHasBeenApplied) {
    injectError(CALL_ADD, 0, EINTR);
    watchNear(AE_WRITABLE);
    ck_assert_int_eq(pollNear(), AE_WRITABLE);
}
END_TEST

START_TEST(onlyTheRemovedDirectionIsDeleted) {
    watchNear(AE_READABLE);
    aePollerRemove(poller, near, AE_READABLE, AE_READABLE);
    ck_assert_int_eq(callCount(CALL_REMOVE), 1);
}
END_TEST

START_TEST(theEndOfFileComesWithItsUnreadData) {
    watchNear(AE_READABLE);
    sendByte(far);
    close(far);
    ck_assert_int_eq(pollNear(), AE_READABLE);
    receiveByte(near);
    ck_assert_int_eq(pollNear(), AE_READABLE);
}
END_TEST

START_TEST(theDoubleForgetsAClosedDescriptor) {
    int queue = aePollerDescriptor(poller);
    struct kevent deletion, result;
    EV_SET(&deletion, near, EVFILT_WRITE, EV_DELETE, 0, 0, NULL);
    watchNear(AE_WRITABLE);
    ck_assert_int_ge(dup(near), 0); /* Which would keep it registered on epoll. */
    close(near);
    ck_assert_int_eq(pollNear(), AE_NONE);
    ASSERT_FAILS(kevent(queue, &deletion, 1, NULL, 0, NULL), EBADF);
    ck_assert_int_eq(dup2(far, near), near);
    ck_assert_int_eq(kevent(queue, &deletion, 1, &result, 1, NULL), 1);
    ck_assert_int_eq(result.flags, EV_ERROR);
    ck_assert_int_eq(result.data, ENOENT);
}
END_TEST

START_TEST(aForkedChildClosesNothingThatTookTheQueuesNumber) {
    int number = aePollerDescriptor(poller);
    pid_t child = fork();
    if (child == 0) {
        dup2(near, number);
        aePollerDelete(poller);
        _exit(fcntl(number, F_GETFD) < 0);
    }
    int status = -1;
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    ck_assert_int_eq(status, 0);
}
END_TEST

START_TEST(theDoubleRefusesBadWaits) {
    int queue = aePollerDescriptor(poller);
    struct kevent event;
    ASSERT_FAILS(kevent(queue, NULL, 0, &event, 1, &(struct timespec){100000001, 0}), EINVAL);
    ASSERT_FAILS(kevent(queue, NULL, 0, &event, 1, &(struct timespec){0, 1000000000}), EINVAL);
    ASSERT_FAILS(kevent(near, NULL, 0, &event, 1, NULL), EBADF);
    ck_assert_int_eq(kevent(queue, NULL, 0, NULL, 0, NULL), 0);
}
END_TEST

void addOwnTests(TCase *tests) {
    tcase_add_loop_test(tests, aRefusedSecondDirectionUndoesOnlyWhatWasNew, 0, 2);
    tcase_add_test(tests, aPipeWithoutAReaderIsRefused);
    tcase_add_test(tests, anInterruptedChangeHasBeenApplied);
    tcase_add_test(tests, onlyTheRemovedDirectionIsDeleted);
    tcase_add_test(tests, theEndOfFileComesWithItsUnreadData);
    tcase_add_test(tests, aForkedChildClosesNothingThatTookTheQueuesNumber);
    tcase_add_test(tests, theDoubleForgetsAClosedDescriptor);
    tcase_add_test(tests, theDoubleRefusesBadWaits);
}
