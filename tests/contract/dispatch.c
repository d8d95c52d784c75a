/* Which handlers of ready descriptors run, in what order, and with what mask. */
#include "probes.h"

#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum { BOTH_DIRECTIONS = AE_READABLE | AE_WRITABLE };

TEST(readinessIsLevelTriggered, VIRTUAL) {
    watch(openSocket(&first), AE_READABLE);
    ck_assert_int_eq(passWithoutWaiting(), 0);
    feed(&first);
    for (int i = 0; i < 3; i++)
        ck_assert_int_eq(pass(), 1);
    drain(&first);
    ck_assert_int_eq(passWithoutWaiting(), 0);
    ASSERT_RAN("rrr");
}

TEST(aFullSocketIsNotWritable, VIRTUAL) {
    char block[4096] = {0};
    watch(openSocket(&first), AE_WRITABLE);
    while (write(first.fd, block, sizeof block) > 0) {
    }
    ck_assert_int_eq(passWithoutWaiting(), 0);
    while (read(first.peer, block, sizeof block) > 0) {
    }
    ck_assert_int_eq(pass(), 1);
    ASSERT_RAN("w");
}

TEST(aReaderSeesItsPipeHangUp, VIRTUAL) {
    int ends[2];
    ck_assert_int_eq(pipe(ends), 0);
    first.fd = ends[0];
    watch(&first, AE_READABLE);
    close(ends[1]);
    ck_assert_int_eq(pass(), 1);
    ASSERT_RAN("r");
    ck_assert(first.lastMask & AE_READABLE);
    if (pollerIs("epoll")) ck_assert_int_eq(first.lastMask, BOTH_DIRECTIONS);
}

TEST(aWriterSeesTheErrorOnAFullPipe, VIRTUAL) {
    char block[512] = {0};
    int ends[2];
    ck_assert_int_eq(pipe(ends), 0);
    first.fd = ends[1];
    watch(&first, AE_WRITABLE);
    while (aeWait(first.fd, AE_WRITABLE, 0) > 0)
        REQUIRE(write(first.fd, block, sizeof block) > 0);
    ck_assert_int_eq(passWithoutWaiting(), 0);
    close(ends[0]);
    ck_assert_int_eq(pass(), 1);
    ASSERT_RAN("w");
    if (pollerIs("epoll")) ck_assert_int_eq(first.lastMask, BOTH_DIRECTIONS);
}

TEST(aHalfClosedSocketIsReadable, VIRTUAL) {
    watch(openSocket(&first), AE_READABLE);
    ck_assert_int_eq(shutdown(first.peer, SHUT_WR), 0);
    ck_assert_int_eq(pass(), 1);
    ASSERT_RAN("r");
}

TEST(readingComesBeforeWriting, VIRTUAL) {
    feed(watch(watch(openSocket(&first), AE_WRITABLE), AE_READABLE));
    ck_assert_int_eq(pass(), 1);
    ASSERT_RAN("rw");
}

TEST(theBarrierReversesTheOrder, VIRTUAL) {
    feed(watch(openSocket(&first), BOTH_DIRECTIONS | AE_BARRIER));
    feed(watch(openSocket(&second), BOTH_DIRECTIONS | AE_BARRIER));
    ck_assert_int_eq(pass(), 2);
    ASSERT_RAN("wrwr");
}

TEST(aFunctionForBothDirectionsRunsOnce, VIRTUAL) {
    const int masks[] = {BOTH_DIRECTIONS, BOTH_DIRECTIONS | AE_BARRIER};
    openSocket(&first);
    for (int i = 0; i < COUNT_OF(masks); i++) {
        ASSERT_OK(aeCreateFileEvent(loop, first.fd, masks[i], onBoth, &first));
        pass();
        ck_assert_int_eq(first.lastMask, AE_WRITABLE);
        feed(&first);
        pass();
        ck_assert_int_eq(first.lastMask, BOTH_DIRECTIONS);
        drain(&first);
        ASSERT_RAN("xx");
    }
}

static void expectBothReported(Socket *self) {
    ck_assert_int_eq(self->lastMask, BOTH_DIRECTIONS);
}

TEST(eachHandlerGetsAllThatWasReported, VIRTUAL) {
    feed(watch(openSocket(&first), BOTH_DIRECTIONS | AE_BARRIER));
    first.whenRead = first.whenWritten = expectBothReported;
    pass();
    ASSERT_RAN("wr");
}

TEST(everyReadyDescriptorIsHandledAndCounted, VIRTUAL) {
    static Socket sockets[90];
    for (int i = 0; i < COUNT_OF(sockets); i++) {
        watch(openSocket(&sockets[i]), AE_READABLE);
        if (i % 3) feed(&sockets[i]);
    }
    ck_assert_int_eq(pass(), 60);
    for (int i = 0; i < COUNT_OF(sockets); i++)
        ck_assert_int_eq(sockets[i].calls, i % 3 != 0);
}

static void unwatch(Socket *self) {
    aeDeleteFileEvent(loop, self->fd, BOTH_DIRECTIONS);
}

TEST(aHandlerCanDeleteTheOtherDirection, VIRTUAL) {
    feed(watch(openSocket(&first), BOTH_DIRECTIONS));
    first.whenRead = first.whenWritten = unwatch;
    pass();
    ASSERT_RAN("r");
    watch(&first, BOTH_DIRECTIONS | AE_BARRIER);
    pass();
    ASSERT_RAN("w");
    ck_assert_int_eq(passWithoutWaiting(), 0);
}

static void unwatchTheOther(Socket *self) {
    unwatch(otherSocket(self));
}

TEST(aHandlerCanDeleteAnotherReadyDescriptor, VIRTUAL) {
    makeBothReadable(unwatchTheOther);
    pass();
    ASSERT_RAN("r");
    ck_assert_int_eq(pass(), 1);
}

static void replaceTheWriter(Socket *self) {
    second = *self;
    ASSERT_OK(aeCreateFileEvent(loop, self->fd, AE_WRITABLE, onBoth, &second));
}

TEST(theHandlerAndDataAreLookedUpBeforeEachCall, VIRTUAL) {
    feed(watch(openSocket(&first), BOTH_DIRECTIONS))->whenRead = replaceTheWriter;
    pass();
    ASSERT_RAN("rx");
    ck_assert_int_eq(first.calls, 1);
    ck_assert_int_eq(second.calls, 2);
}

static void switchToWriting(Socket *self) {
    aeDeleteFileEvent(loop, self->fd, AE_READABLE);
    watch(self, AE_WRITABLE);
}

TEST(aDirectionAddedInAHandlerWaitsForTheNextPoll, VIRTUAL) {
    feed(watch(openSocket(&first), AE_READABLE))->whenRead = switchToWriting;
    pass();
    ASSERT_RAN("r");
    pass();
    ASSERT_RAN("w");
    ck_assert_int_eq(first.lastMask, AE_WRITABLE);
}

static void reuseTheOthersNumber(Socket *self) {
    Socket *other = otherSocket(self);
    int fd = other->fd;
    unwatch(other);
    close(fd);
    ck_assert_int_eq(watch(openSocket(other), AE_READABLE)->fd, fd);
    drain(self);
}

TEST(aReusedDescriptorGetsAtMostOneStaleCall, VIRTUAL) {
    makeBothReadable(reuseTheOthersNumber);
    pass();
    ck_assert_uint_le(strlen(takeJournal()), 2);
    ck_assert_int_eq(passWithoutWaiting(), 0);
    first.whenRead = second.whenRead = NULL;
    feed(&first);
    feed(&second);
    ck_assert_int_eq(pass(), 2);
}

static void growTheSet(Socket *self) {
    AE_NOTUSED(self);
    ASSERT_OK(aeResizeSetSize(loop, aeGetSetSize(loop) + 150));
}

TEST(aHandlerCanGrowTheSet, VIRTUAL) {
    makeBothReadable(growTheSet);
    watch(&first, AE_WRITABLE)->whenWritten = growTheSet;
    watch(&second, AE_WRITABLE)->whenWritten = growTheSet;
    ck_assert_int_eq(pass(), 2);
    ASSERT_RAN("rwrw");
}

static Socket crowd[40];

static void shrinkTheSetToNothing(Socket *self) {
    AE_NOTUSED(self);
    for (int i = 0; i < COUNT_OF(crowd); i++)
        unwatch(&crowd[i]);
    ASSERT_OK(aeResizeSetSize(loop, 1));
}

static void shrinkTheSetToFit(Socket *self) {
    AE_NOTUSED(self);
    ASSERT_OK(aeResizeSetSize(loop, crowd[COUNT_OF(crowd) - 1].fd + 1));
}

static void readyTheCrowd(void (*whenRead)(Socket *self)) {
    for (int i = 0; i < COUNT_OF(crowd); i++)
        feed(watch(openSocket(&crowd[i]), BOTH_DIRECTIONS))->whenRead = whenRead;
}

TEST(aHandlerCanShrinkTheSetBelowTheReadyList, VIRTUAL) {
    readyTheCrowd(shrinkTheSetToNothing);
    pass();
    ASSERT_RAN("r");
}

TEST(shrinkingInAHandlerLosesNoReadyDescriptor, VIRTUAL) {
    readyTheCrowd(shrinkTheSetToFit);
    ck_assert_int_eq(pass(), COUNT_OF(crowd));
    for (int i = 0; i < COUNT_OF(crowd); i++)
        ck_assert_int_eq(crowd[i].calls, 2);
}

static void shrinkAfterTheSleep(void) {
    shrinkTheSetToNothing(NULL);
}

TEST(theAfterSleepHookCanShrinkTheSetBelowTheReadyList, VIRTUAL) {
    readyTheCrowd(NULL);
    setHooks(NULL, shrinkAfterTheSleep);
    aeProcessEvents(loop, AE_ALL_EVENTS | AE_CALL_AFTER_SLEEP);
    ASSERT_RAN(">");
}
