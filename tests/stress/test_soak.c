/* Years of virtual time with a steady number of timers: each fires on time, and memory is flat. */
#include "helpers.h"
#include "invariant.h"
#include "stress.h"

#include <sys/resource.h>

enum { TIMERS = 300, OPERATIONS_PER_PASS = 50, YEARS = 10 };
static const long long NS_PER_YEAR = 365LL * 24 * 3600 * 1000 * NS_PER_MS;

typedef struct Timer {
    long long id, deadline;
} Timer;

static Timer timers[TIMERS];
static uint64_t randomState = 1;
static long long stepNs, previousPassNs, lastFiredNs, created, finalized;

/* From nanoseconds to a hundred passes or so, at every scale between. */
static long long drawDeadline(aeEventLoop *loop) {
    long long delay = (long long)(randomWord(&randomState) % (uint64_t)(100 * stepNs));
    int halvings = randomBelow(&randomState, 4) ? 0 : randomBelow(&randomState, 48);
    return aeNow(loop) + 1 + (delay >> halvings);
}

static int onTimer(aeEventLoop *loop, long long id, void *data) {
    Timer *timer = data;
    REQUIRE(id == timer->id && timer->deadline <= aeNow(loop));
    REQUIRE(timer->deadline > previousPassNs && timer->deadline >= lastFiredNs);
    lastFiredNs = timer->deadline;
    timer->deadline = drawDeadline(loop);
    aeResetTimeEventAt(loop, id, timer->deadline);
    return 0;
}

static void onFinalize(aeEventLoop *loop, void *data) {
    AE_NOTUSED(loop);
    AE_NOTUSED(data);
    finalized++;
}

static void create(aeEventLoop *loop, Timer *timer) {
    timer->id = aeCreateTimeEventAt(loop, timer->deadline, onTimer, timer, onFinalize);
    REQUIRE(timer->id >= 0);
    created++;
}

static void runFor(aeEventLoop *loop, long long operations) {
    for (long long done = 1; done <= operations; done++) {
        Timer *timer = &timers[randomBelow(&randomState, TIMERS)];
        REQUIRE(timer->deadline > aeNow(loop));
        timer->deadline = drawDeadline(loop);
        if (done % 2) {
            REQUIRE(aeResetTimeEventAt(loop, timer->id, timer->deadline) == AE_OK);
        } else {
            REQUIRE(aeDeleteTimeEvent(loop, timer->id) == AE_OK);
            create(loop, timer);
        }
        if (done % OPERATIONS_PER_PASS) continue;
        previousPassNs = aeNow(loop);
        aeAdvanceClock(loop, stepNs);
        runPass(loop);
    }
    ck_assert(aeCheckTimers(loop));
}

static long peakResident(void) {
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss;
}

START_TEST(memoryStaysFlatForYears) {
    long long operations = isFullSize() ? 100000000 : 200000;
    stepNs = NS_PER_YEAR / (operations / YEARS / OPERATIONS_PER_PASS);
    aeEventLoop *loop = openLoop(_i, NULL);
    for (int i = 0; i < TIMERS; i++) {
        timers[i].deadline = drawDeadline(loop);
        create(loop, &timers[i]);
    }

    runFor(loop, operations / YEARS);
    long long bytes = bytesOf(loop);
    long resident = peakResident();
    for (int year = 1; year < YEARS; year++) {
        runFor(loop, operations / YEARS);
        ck_assert_int_eq(bytesOf(loop), bytes);
    }
    long long fired = aeGetCounter(loop, AE_COUNTER_FIRED);
    ck_assert_int_gt(fired, operations / 10);
    if (isFullSize())
        fprintf(stderr, "%s: %lld fired, %lld bytes each year; ru_maxrss %ld, then %ld\n",
                aeGetTimerName(loop), fired, bytes, resident, peakResident());
    aeDeleteEventLoop(loop);
    ck_assert_int_eq(finalized, created);
}
END_TEST

Suite *testSuite(void) {
    return suiteForEachStrategy("soak", (const TTest *[]){memoryStaysFlatForYears, NULL});
}
