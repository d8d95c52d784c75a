/* Fails each of a poller's system calls with each listed error, under a whole loop with each timer
 * strategy. The call must fail with nothing changed, and no timer may be lost or doubled. */
#include "fixture.h"

static aeEventLoop *loop;
static int fileCalls, timerCalls;

static void onFile(aeEventLoop *unused, int fd, void *data, int mask) {
    AE_NOTUSED(unused);
    AE_NOTUSED(fd);
    AE_NOTUSED(data);
    AE_NOTUSED(mask);
    fileCalls++;
}

static int onTimer(aeEventLoop *unused, long long id, void *data) {
    AE_NOTUSED(unused);
    AE_NOTUSED(id);
    AE_NOTUSED(data);
    timerCalls++;
    return AE_NOMORE;
}

static void assertPassCalls(int files, int timers) {
    fileCalls = timerCalls = 0;
    ck_assert_int_eq(aeProcessEvents(loop, AE_ALL_EVENTS | AE_DONT_WAIT), files + timers);
    ck_assert_int_eq(fileCalls, files);
    ck_assert_int_eq(timerCalls, timers);
}

static void registerNear(int mask) {
    ck_assert_int_eq(aeCreateFileEvent(loop, near, mask, onFile, NULL), AE_OK);
}

/* Runs `scenario` on a loop with one due timer, for each strategy. */
static void underEachStrategy(void (*scenario)(int error), int error) {
    aeLoopOptions options = AE_LOOP_OPTIONS_INIT;
    for (int i = 0; (options.timer = aeGetTimerNameAt(i)); i++) {
        loop = aeCreateEventLoopWith(SETSIZE, &options);
        ck_assert_ptr_nonnull(loop);
        ck_assert_int_ge(aeCreateTimeEvent(loop, 0, onTimer, NULL, NULL), 0);
        scenario(error);
        ck_assert_int_eq(aeGetCounter(loop, AE_COUNTER_FIRED), 1);
        aeDeleteEventLoop(loop);
    }
}

START_TEST(creationFailsAndLeavesNothing) {
    int firstFree = lowestFreeDescriptor();
    injectError(CALL_CREATE, 0, listedErrors.create[_i]);
    ASSERT_FAILS(aeCreateEventLoop(SETSIZE) ? 0 : -1, listedErrors.create[_i]);
    ck_assert_int_eq(lowestFreeDescriptor(), firstFree);
}
END_TEST

static void failToAdd(int error) {
    injectError(CALL_ADD, 0, error);
    ASSERT_FAILS(aeCreateFileEvent(loop, near, AE_WRITABLE, onFile, NULL), error);
    ck_assert_int_eq(aeGetFileEvents(loop, near), AE_NONE);

    registerNear(AE_READABLE);
    injectError(CALL_ADD, 0, error);
    ASSERT_FAILS(aeCreateFileEvent(loop, near, AE_WRITABLE, onFile, NULL), error);
    ck_assert_int_eq(aeGetFileEvents(loop, near), AE_READABLE);
    assertPassCalls(0, 1);
    sendByte(far);
    assertPassCalls(1, 0);
    receiveByte(near);
}

START_TEST(aFailedRegistrationChangesNothing) {
    underEachStrategy(failToAdd, listedErrors.add[_i]);
}
END_TEST

static void failToRemove(int error) {
    registerNear(AE_READABLE);
    int removals = callCount(CALL_REMOVE);
    injectError(CALL_REMOVE, 0, error);
    aeDeleteFileEvent(loop, near, AE_READABLE);
    ck_assert_int_eq(callCount(CALL_REMOVE), removals + 1);
    ck_assert_int_eq(aeGetFileEvents(loop, near), AE_NONE);
    sendByte(far);
    assertPassCalls(0, 1);
    receiveByte(near);
}

START_TEST(aFailedRemovalStillEndsTheRegistration) {
    underEachStrategy(failToRemove, listedErrors.remove[_i]);
}
END_TEST

static void failToWait(int error) {
    registerNear(AE_WRITABLE);
    injectError(CALL_WAIT, 0, error);
    ASSERT_FAILS(aeProcessEvents(loop, AE_ALL_EVENTS), error);
    injectError(CALL_WAIT, 0, error);
    aeMain(loop);
    assertPassCalls(1, 1);
}

START_TEST(aFailedWaitIsReportedAndLosesNothing) {
    underEachStrategy(failToWait, listedErrors.wait[_i]);
}
END_TEST

static void interruptWait(int error) {
    registerNear(AE_WRITABLE);
    injectError(CALL_WAIT, 0, error);
    assertPassCalls(0, 1);
    assertPassCalls(1, 0);
}

START_TEST(aSignalIsNoFailure) {
    underEachStrategy(interruptWait, EINTR);
}
END_TEST

static void addForEach(TCase *tests, const TTest *test, const int *errors) {
    int count = 0;
    while (errors[count])
        count++;
    tcase_add_loop_test(tests, test, 0, count);
}

void addFaultTests(TCase *tests) {
    addForEach(tests, creationFailsAndLeavesNothing, listedErrors.create);
    addForEach(tests, aFailedRegistrationChangesNothing, listedErrors.add);
    addForEach(tests, aFailedRemovalStillEndsTheRegistration, listedErrors.remove);
    addForEach(tests, aFailedWaitIsReportedAndLosesNothing, listedErrors.wait);
    tcase_add_test(tests, aSignalIsNoFailure);
}
