/* The table of file events: its range, its masks and its size. */
#include "machine.h"
#include "probes.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/select.h>
#include <unistd.h>

enum { REDIS_SET_SIZE = 10128 };

static void moveSocket(Socket *socket, int fd) {
    ck_assert_int_eq(dup2(socket->fd, fd), fd);
    close(socket->fd);
    socket->fd = fd;
}

TEST(aSetSizeBelowOneIsInvalid, VIRTUAL) {
    const int sizes[] = {0, -1, INT_MIN};
    aeLoopOptions options = caseOptions();
    for (int i = 0; i < COUNT_OF(sizes); i++) {
        ASSERT_GIVES_ERROR(aeCreateEventLoop(sizes[i]), NULL, EINVAL);
        ASSERT_GIVES_ERROR(aeCreateEventLoopWith(sizes[i], &options), NULL, EINVAL);
        ASSERT_FAILS(aeResizeSetSize(loop, sizes[i]), EINVAL);
    }
    ck_assert_int_eq(aeGetSetSize(loop), SET_SIZE);
}

TEST(theSmallestSetAndRedisSetBothWork, VIRTUAL) {
    const int sizes[] = {1, REDIS_SET_SIZE};
    aeLoopOptions options = caseOptions();
    for (int i = 0; i < COUNT_OF(sizes); i++) {
        replaceLoop(sizes[i], &options);
        ck_assert_int_eq(aeGetSetSize(loop), sizes[i]);
        arm('A', 1);
        ck_assert_int_eq(pass(), 1);
    }
}

TEST(aDescriptorOutsideTheSetIsRefused, VIRTUAL) {
    const int outside[] = {-1, INT_MIN, SET_SIZE, SET_SIZE + 1, INT_MAX};
    feed(watch(openSocket(&first), AE_READABLE));
    for (int i = 0; i < COUNT_OF(outside); i++) {
        ASSERT_FAILS(aeCreateFileEvent(loop, outside[i], AE_READABLE, onRead, &second), ERANGE);
        aeDeleteFileEvent(loop, outside[i], AE_READABLE | AE_WRITABLE);
        ck_assert_int_eq(aeGetFileEvents(loop, outside[i]), AE_NONE);
        ck_assert_ptr_null(aeGetFileClientData(loop, outside[i]));
    }
    ck_assert_int_eq(pass(), 1);
    ASSERT_RAN("r");
}

TEST(theFirstAndLastDescriptorsOfTheSetWork, VIRTUAL) {
    ck_assert_int_ne(fcntl(STDIN_FILENO, F_GETFD), -1); /* So the poller does not own number 0. */
    moveSocket(openSocket(&first), 0);
    moveSocket(openSocket(&second), SET_SIZE - 1);
    feed(watch(&first, AE_READABLE));
    feed(watch(&second, AE_READABLE));
    ck_assert_int_eq(pass(), 2);
    ASSERT_RAN("rr");
}

TEST(onlySelectStopsAtFdSetSize, VIRTUAL) {
    aeLoopOptions options = caseOptions();
    replaceLoop(REDIS_SET_SIZE, &options);
    if (pollerIs("select")) {
        for (int fd = FD_SETSIZE; fd < REDIS_SET_SIZE; fd += 1000) {
            ASSERT_FAILS(aeCreateFileEvent(loop, fd, AE_READABLE, onRead, &first), ERANGE);
            ck_assert_int_eq(aeGetFileEvents(loop, fd), AE_NONE);
            aeDeleteFileEvent(loop, fd, AE_READABLE);
        }
    }
    struct rlimit limit;
    ck_assert_int_eq(getrlimit(RLIMIT_NOFILE, &limit), 0);
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
    bool canGoHigher = !pollerIs("select") && sysconf(_SC_OPEN_MAX) > FD_SETSIZE;
    moveSocket(openSocket(&first), canGoHigher ? FD_SETSIZE : FD_SETSIZE - 1);
    feed(watch(&first, AE_READABLE));
    ck_assert_int_eq(pass(), 1);
}

TEST(registeringAddsToTheMask, VIRTUAL) {
    openSocket(&first);
    ck_assert_int_eq(aeGetFileEvents(loop, first.fd), AE_NONE);
    watch(&first, AE_READABLE);
    ck_assert_int_eq(aeGetFileEvents(loop, first.fd), AE_READABLE);
    watch(&first, AE_WRITABLE | AE_BARRIER);
    watch(&first, AE_READABLE);
    ck_assert_int_eq(aeGetFileEvents(loop, first.fd), AE_READABLE | AE_WRITABLE | AE_BARRIER);
}

TEST(registeringSetsOnlyTheHandlersNamed, VIRTUAL) {
    feed(watch(openSocket(&first), AE_READABLE | AE_WRITABLE));
    ASSERT_OK(aeCreateFileEvent(loop, first.fd, AE_WRITABLE, onBoth, &first));
    pass();
    ASSERT_RAN("rx");
    watch(&first, AE_WRITABLE);
    ASSERT_OK(aeCreateFileEvent(loop, first.fd, AE_READABLE, onBoth, &first));
    pass();
    ASSERT_RAN("xw");
}

TEST(theLatestDataWins, VIRTUAL) {
    ck_assert_ptr_null(aeGetFileClientData(loop, openSocket(&first)->fd));
    feed(watch(&first, AE_READABLE));
    second = first;
    watch(&second, AE_WRITABLE);
    ck_assert_ptr_eq(aeGetFileClientData(loop, first.fd), &second);
    pass();
    ck_assert_int_eq(first.calls, 0);
    ck_assert_int_eq(second.calls, 2);
    aeDeleteFileEvent(loop, first.fd, AE_READABLE | AE_WRITABLE);
    ck_assert_ptr_null(aeGetFileClientData(loop, first.fd));
}

TEST(aFailedRegistrationChangesNothing, VIRTUAL) {
    feed(watch(openSocket(&first), AE_READABLE));
    machine.registrationError = ENOSPC;
    ASSERT_FAILS(aeCreateFileEvent(loop, first.fd, AE_READABLE | AE_WRITABLE, onBoth, &second),
                 ENOSPC);
    ASSERT_FAILS(aeCreateFileEvent(loop, first.fd, AE_WRITABLE, NULL, &second), EINVAL);
    ck_assert_int_eq(aeGetFileEvents(loop, first.fd), AE_READABLE);
    ck_assert_ptr_eq(aeGetFileClientData(loop, first.fd), &first);
    pass();
    ASSERT_RAN("r");
}

TEST(aFailedFirstRegistrationLeavesTheLoopEmpty, VIRTUAL) {
    machine.registrationError = ENOMEM;
    ASSERT_FAILS(aeCreateFileEvent(loop, SET_SIZE - 1, AE_READABLE, onRead, &first), ENOMEM);
    ck_assert_int_eq(aeProcessEvents(loop, AE_FILE_EVENTS), 0);
    ck_assert_int_eq(machine.polls, 0);
    ASSERT_OK(aeResizeSetSize(loop, 1));
}

TEST(theKernelsRefusalReachesTheCaller, VIRTUAL) {
    int closed = openSocket(&first)->fd;
    close(closed);
    if (pollerIs("select")) {
        /* It learns of the descriptor only when it polls. */
        watch(&first, AE_READABLE);
        ASSERT_FAILS(pass(), EBADF);
        aeDeleteFileEvent(loop, closed, AE_READABLE);
    } else {
        ck_assert_int_eq(aeCreateFileEvent(loop, closed, AE_READABLE, onRead, &first), AE_ERR);
    }
    ck_assert_int_eq(aeGetFileEvents(loop, closed), AE_NONE);
    if (pollerIs("epoll")) {
        FILE *regular = tmpfile();
        ck_assert_ptr_nonnull(regular);
        ASSERT_FAILS(aeCreateFileEvent(loop, fileno(regular), AE_READABLE, onRead, &first), EPERM);
        fclose(regular);
    }
    ck_assert_int_eq(passWithoutWaiting(), 0);
}

TEST(deletingWritableDeletesTheBarrier, VIRTUAL) {
    feed(watch(openSocket(&first), AE_READABLE | AE_WRITABLE | AE_BARRIER));
    aeDeleteFileEvent(loop, first.fd, AE_WRITABLE);
    ck_assert_int_eq(aeGetFileEvents(loop, first.fd), AE_READABLE);
    pass();
    ASSERT_RAN("r");
    ck_assert_int_eq(first.lastMask, AE_READABLE);
    watch(&first, AE_WRITABLE);
    pass();
    ASSERT_RAN("rw");
}

TEST(deletingReadableOrTheBarrierKeepsTheRest, VIRTUAL) {
    feed(watch(openSocket(&first), AE_READABLE | AE_WRITABLE | AE_BARRIER));
    aeDeleteFileEvent(loop, first.fd, AE_READABLE);
    ck_assert_int_eq(aeGetFileEvents(loop, first.fd), AE_WRITABLE | AE_BARRIER);
    aeDeleteFileEvent(loop, first.fd, AE_BARRIER);
    ck_assert_int_eq(aeGetFileEvents(loop, first.fd), AE_WRITABLE);
    pass();
    ASSERT_RAN("w");
    ck_assert_int_eq(first.lastMask, AE_WRITABLE);
}

TEST(deletingWhatIsNotRegisteredDoesNothing, VIRTUAL) {
    feed(watch(openSocket(&first), AE_READABLE));
    aeDeleteFileEvent(loop, first.fd, AE_WRITABLE);
    aeDeleteFileEvent(loop, first.fd, AE_NONE);
    aeDeleteFileEvent(loop, first.peer, AE_READABLE | AE_WRITABLE);
    ck_assert_int_eq(aeGetFileEvents(loop, first.fd), AE_READABLE);
    ck_assert_int_eq(aeProcessEvents(loop, AE_FILE_EVENTS), 1);
    ASSERT_RAN("r");
}

TEST(deletingAfterCloseIsHarmless, VIRTUAL) {
    int fd = feed(watch(openSocket(&first), AE_READABLE | AE_WRITABLE))->fd;
    feed(watch(openSocket(&second), AE_READABLE));
    close(fd);
    aeDeleteFileEvent(loop, fd, AE_WRITABLE);
    aeDeleteFileEvent(loop, fd, AE_READABLE);
    ck_assert_int_eq(pass(), 1);
    ck_assert_int_eq(first.calls, 0);

    ck_assert_int_eq(feed(watch(openSocket(&first), AE_READABLE))->fd, fd);
    ck_assert_int_eq(pass(), 2);
    ck_assert_int_eq(first.calls, 1);
}

TEST(theSetShrinksToItsHighestDescriptorAndNoFurther, VIRTUAL) {
    moveSocket(openSocket(&first), 100);
    moveSocket(openSocket(&second), 200);
    feed(watch(&first, AE_READABLE));
    watch(&second, AE_WRITABLE);
    ASSERT_FAILS(aeResizeSetSize(loop, 200), ERANGE);
    ck_assert_int_eq(aeGetSetSize(loop), SET_SIZE);
    ASSERT_OK(aeResizeSetSize(loop, 201));
    ck_assert_int_eq(pass(), 2);

    aeDeleteFileEvent(loop, 200, AE_WRITABLE);
    ASSERT_FAILS(aeResizeSetSize(loop, 100), ERANGE);
    ASSERT_OK(aeResizeSetSize(loop, 101));
    ASSERT_OK(aeResizeSetSize(loop, 101));
    ck_assert_int_eq(aeGetSetSize(loop), 101);
    ASSERT_FAILS(aeCreateFileEvent(loop, 200, AE_WRITABLE, onWrite, &second), ERANGE);
    ck_assert_int_eq(pass(), 1);
}

TEST(aGrownSetKeepsTheOldEventsAndStartsEmptyAbove, VIRTUAL) {
    feed(watch(openSocket(&first), AE_READABLE));
    ASSERT_OK(aeResizeSetSize(loop, 2 * SET_SIZE));
    for (int fd = SET_SIZE; fd < 2 * SET_SIZE; fd++)
        REQUIRE(aeGetFileEvents(loop, fd) == AE_NONE);
    moveSocket(openSocket(&second), 2 * SET_SIZE - 1);
    watch(&second, AE_WRITABLE);
    ck_assert_int_eq(pass(), 2);
    ck_assert_int_eq(first.calls, 1);
    ck_assert_int_eq(second.calls, 1);
}

TEST(onlySelectCannotResizeToFdSetSize, VIRTUAL) {
    ASSERT_OK(aeResizeSetSize(loop, FD_SETSIZE - 1));
    ck_assert_int_eq(aeResizeSetSize(loop, FD_SETSIZE), pollerIs("select") ? AE_ERR : AE_OK);
    ck_assert_int_eq(aeGetSetSize(loop), pollerIs("select") ? FD_SETSIZE - 1 : FD_SETSIZE);
}

TEST(deletingTheLoopClosesItsOwnDescriptorsAndNoOthers, VIRTUAL) {
    deleteLoop();
    openSocket(&first);
    int before = countOpenDescriptors();
    aeLoopOptions options = caseOptions();
    replaceLoop(SET_SIZE, &options);
    watch(&first, AE_READABLE | AE_WRITABLE);
    deleteLoop();
    ck_assert_int_eq(countOpenDescriptors(), before);
    drain(feed(&first));
}
