/* The event port back end on its double, and the strictness of that double. */
#include "fixture.h"

#include <poll.h>
#include <port.h>
#include <unistd.h>

const ListedErrors listedErrors = {
    .create = {EAGAIN, EMFILE},
    .add = {EAGAIN, EBADF, EBADFD, EINVAL, ENOMEM},
    .remove = {EACCES, EBADF, EBADFD, EINVAL, ENOENT},
    .wait = {EBADF, EBADFD, EFAULT, EINVAL},
};

static const int errorsWithEvents[] = {EINTR, ETIME};

START_TEST(eventsThatComeWithAnErrorAreKept) {
    watchNear(AE_WRITABLE);
    injectError(CALL_AFTER_RETRIEVAL, 0, errorsWithEvents[_i]);
    ck_assert_int_eq(pollNear(), AE_WRITABLE);
    ck_assert_int_eq(pollNear(), AE_WRITABLE);
}
END_TEST

START_TEST(anUnsetCountDoesNotReviveAnOldEvent) {
    watchNear(AE_WRITABLE);
    ck_assert_int_eq(pollNear(), AE_WRITABLE);
    injectError(CALL_WAIT, 0, EINTR);
    ASSERT_FAILS(aePollerWait(poller, 0, NULL), EINTR);
    injectError(CALL_WAIT, 0, ETIME);
    ck_assert_int_eq(pollNear(), AE_NONE);
}
END_TEST

static const int renewalErrors[] = {EAGAIN, EBADF, ENOMEM};

START_TEST(aFailedRenewalIsReportedAndTriedAgain) {
    watchNear(AE_WRITABLE);
    ck_assert_int_eq(aePollerAdd(poller, far, AE_NONE, AE_WRITABLE), 0);
    ck_assert_int_eq(aePollerWait(poller, 0, NULL), 2);
    injectError(CALL_ADD, 1, renewalErrors[_i]);
    ASSERT_FAILS(aePollerWait(poller, 0, NULL), renewalErrors[_i]);
    ck_assert_int_eq(aePollerWait(poller, 0, NULL), 2);
}
END_TEST

START_TEST(anIdleDescriptorIsNotAssociatedAgain) {
    watchNear(AE_READABLE);
    ck_assert_int_eq(pollNear(), AE_NONE);
    int associations = callCount(CALL_ADD);
    ck_assert_int_eq(pollNear(), AE_NONE);
    ck_assert_int_eq(callCount(CALL_ADD), associations);
}
END_TEST

START_TEST(aHangUpArrivesUnasked) {
    int ends[2];
    ck_assert_int_eq(pipe(ends), 0);
    near = ends[0];
    watchNear(AE_READABLE);
    close(ends[1]);
    ck_assert_int_eq(pollNear(), BOTH);
}
END_TEST

START_TEST(theDoubleReportsOnceAndKeepsAStaleEvent) {
    int port = aePollerDescriptor(poller);
    port_event_t event;
    uint_t count = 1;
    sendByte(far);
    ck_assert_int_eq(port_associate(port, PORT_SOURCE_FD, near, POLLIN, NULL), 0);
    receiveByte(near);
    ck_assert_int_eq(port_getn(port, &event, 1, &count, &(struct timespec){0, 0}), 0);
    ck_assert_uint_eq(count, 1);
    ck_assert_int_eq(event.portev_events, POLLIN);

    sendByte(far);
    ASSERT_FAILS(port_getn(port, &event, 1, &count, &(struct timespec){0, 1}), ETIME);
    ck_assert_uint_eq(count, 0);
    ASSERT_FAILS(port_dissociate(port, PORT_SOURCE_FD, near), ENOENT);
    close(near);
    ASSERT_FAILS(port_associate(port, PORT_SOURCE_FD, near, POLLIN, NULL), EBADFD);
    ASSERT_FAILS(port_associate(near, PORT_SOURCE_FD, far, POLLIN, NULL), EBADF);
}
END_TEST

void addOwnTests(TCase *tests) {
    tcase_add_loop_test(tests, eventsThatComeWithAnErrorAreKept, 0, COUNT_OF(errorsWithEvents));
    tcase_add_test(tests, anUnsetCountDoesNotReviveAnOldEvent);
    tcase_add_loop_test(tests, aFailedRenewalIsReportedAndTriedAgain, 0, COUNT_OF(renewalErrors));
    tcase_add_test(tests, anIdleDescriptorIsNotAssociatedAgain);
    tcase_add_test(tests, aHangUpArrivesUnasked);
    tcase_add_test(tests, theDoubleReportsOnceAndKeepsAStaleEvent);
}
