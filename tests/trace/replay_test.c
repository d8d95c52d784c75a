#include "steps.h"
#include "support.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* ---- A random program, with calls from every place that can make one ---- */

enum { REMEMBERED_IDS = 24, MAX_DEPTH = 4 };

static struct {
    unsigned seed;
    int depth;
    long long ids[REMEMBERED_IDS];
} program;

static int pick(int choices) {
    return rand_r(&program.seed) % choices;
}

static void act(aeEventLoop *loop);

static int onTimer(aeEventLoop *loop, long long id, void *data) {
    AE_NOTUSED(data);
    if (pick(8) == 0) aeResetTimeEvent(loop, id, pick(3));
    if (pick(8) == 0) aeDeleteTimeEvent(loop, id);
    act(loop);
    return pick(3) == 0 ? AE_NOMORE : pick(3);
}

static void onFinalize(aeEventLoop *loop, void *data) {
    AE_NOTUSED(data);
    act(loop);
}

static void onReadable(aeEventLoop *loop, int fd, void *data, int mask) {
    AE_NOTUSED(fd), AE_NOTUSED(data), AE_NOTUSED(mask);
    aeAdvanceClock(loop, pick(400000));
    act(loop);
}

static long long pickDeadline(aeEventLoop *loop) {
    if (pick(20) == 0) return pick(2) ? LLONG_MAX - pick(2) : pick(5) - 1;
    return aeNow(loop) + (pick(12) - 2) * 100000;
}

static void actOnce(aeEventLoop *loop) {
    static const int passes[] = {AE_ALL_EVENTS, AE_ALL_EVENTS | AE_CALL_BEFORE_SLEEP,
                                 AE_FILE_EVENTS, AE_TIME_EVENTS | AE_DONT_WAIT};
    long long *id = &program.ids[pick(REMEMBERED_IDS)];
    int choice = pick(10);
    if (choice < 3)
        *id = aeCreateTimeEventAt(loop, pickDeadline(loop), onTimer, NULL,
                                  choice ? NULL : onFinalize);
    else if (choice < 5)
        aeResetTimeEventAt(loop, *id, pickDeadline(loop));
    else if (choice < 7)
        aeDeleteTimeEvent(loop, *id);
    else if (choice < 8)
        aeGetSleepDeadline(loop);
    else
        aeProcessEvents(loop, passes[pick(COUNT_OF(passes))]);
}

static void act(aeEventLoop *loop) {
    if (program.depth == MAX_DEPTH) return;
    program.depth++;
    for (int calls = pick(3); calls > 0; calls--)
        actOnce(loop);
    program.depth--;
}

/* Returns how many callbacks ran. */
static long long recordProgram(unsigned seed, bool virtualClock) {
    program.seed = seed;
    aeLoopOptions options = AE_LOOP_OPTIONS_INIT;
    options.virtualClock = virtualClock;
    options.timer = aeGetTimerNameAt((int)(seed % 5));
    aeEventLoop *loop = recordedLoop(&options);
    int ends[2];
    ck_assert(loop && pipe(ends) == 0 && write(ends[1], "", 1) == 1);
    ck_assert_int_eq(aeCreateFileEvent(loop, ends[0], AE_READABLE, onReadable, NULL), AE_OK);
    aeSetBeforeSleepProc(loop, act);
    while (aeGetCounter(loop, AE_COUNTER_FIRED) < 1000)
        act(loop);
    long long fired = aeGetCounter(loop, AE_COUNTER_FIRED);
    aeDeleteEventLoop(loop);
    close(ends[0]);
    close(ends[1]);
    return fired;
}

static Trace *load(const char *path) {
    TraceMessage error;
    Trace *trace = traceLoad(path, &error);
    ck_assert_msg(trace, "%s", error.text);
    return trace;
}

/* The replay re-arms by a reset, and moves its clock only for searches and phases. */
static void assertSameSteps(const Step *original, const Step *replayed) {
    for (; original->kind != STEP_PAST_LAST; original++, replayed++) {
        unsigned kind = original->kind;
        bool arms = kind == STEP_CREATE || kind == STEP_RESET || kind == STEP_REARM;
        bool readsClock = !original->timer && kind != STEP_START && kind != STEP_STOP;
        if (replayed->kind != (kind == STEP_REARM ? STEP_RESET : kind) ||
            replayed->timer != original->timer ||
            (arms && replayed->deadline != original->deadline) ||
            (readsClock && replayed->time != original->time))
            ck_abort_msg("line %d replayed as line %d", (int)original->line, (int)replayed->line);
        if (kind == STEP_REARM) replayed++;
    }
    ck_assert_int_eq(replayed->kind, STEP_PAST_LAST);
}

/* Recording the replay itself shows every call that it made, and where. The seed is `_i`. */
START_TEST(aReplayRepeatsEveryRecordedStep) {
    long long fired = recordProgram((unsigned)_i, _i % 2);
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s", tracePath(0));
    TraceSummary summary = summaryOfFile(path);
    ck_assert_str_eq(summary.notice.text, "");
    ck_assert_int_eq(summary.fired, fired);

    Trace *original = load(path);
    ck_assert_int_eq(unlink(path), 0);
    TraceMessage error;
    setenv("AE_TRACE", traceDirectory(), 1);
    TraceReplay *replay = traceReplayCreate(original, "wheel", &error);
    unsetenv("AE_TRACE");
    ck_assert_msg(replay && traceReplayRun(replay, &error), "%s", error.text);
    traceReplayFree(replay);

    Trace *replayed = load(tracePath(0));
    assertSameSteps(original->steps, replayed->steps);
    traceFree(original);
    traceFree(replayed);
}
END_TEST

/* ---- Traces from other systems ---- */

static const struct {
    const char *text;
    int fired;
    int peakTimers;
} exports[] = {
    /* Without a fire row a timer ends when due. Then a delete does nothing, and a reset arms it. */
    {HEADER "0,a,5,create\n5,,,pass\n6,a,,delete\n6,a,5,create\n11,,,pass\n", 2, 1},
    {HEADER "0,a,5,create\n5,,,pass\n6,a,5,reset\n10,,,pass\n11,,,pass\n11,a,9,create\n", 2, 1},
    {HEADER
     "0,a,5,create\n0,b,6,create\n0,c,7,create\n9,,,pass\n9,b,,fire\n9,c,,delete\n9,b,,end\n",
     2, 3},
    /* An id is free as soon as its timer is deleted, even in the timer's own callback. */
    {HEADER "0,a,0,create\n0,,,pass\n0,a,,fire\n0,a,,delete\n0,a,1,create\n0,a,,return\n1,,,pass\n",
     2, 1},
    {HEADER "1798231200000000000,a,9223372036854775807,create\n1798231200000000000,b,1s,create\n"
            "1798231201000000000,,,pass\n",
     1, 2},
    {HEADER "0,a,-1,create\n0,b,-2,create\n0,,,pass\n0,b,,fire\n0,b,,end\n0,a,,fire\n0,a,,end\n", 2,
     2},
    {HEADER "0,a,-9223372036854775807,create\n0,b,9,create\n8,,,pass\n", 1, 2},
};

START_TEST(exportsReplayAsDocumented) {
    TraceSummary summary = summaryOfText(exports[_i].text);
    ck_assert_str_eq(summary.notice.text, "");
    ck_assert_int_eq(summary.fired, exports[_i].fired);
    ck_assert_int_eq(summary.peakTimers, exports[_i].peakTimers);
}
END_TEST

/* Moving a deadline after the reference run stands for a strategy that gets the order wrong. */
START_TEST(firingInAnotherOrderFails) {
    static const char text[] = HEADER "0,a,5,create\n0,b,6,create\n9,,,pass\n";
    TraceMessage error;
    Trace *trace = traceLoadText(text, sizeof text - 1, &error);
    ck_assert_ptr_nonnull(trace);
    trace->steps[0].deadline = 7;
    TraceReplay *replay = traceReplayCreate(trace, "list", &error);
    ck_assert(replay && !traceReplayRun(replay, &error));
    ASSERT_CONTAINS(error.text, "under list differs");
    traceReplayFree(replay);

    ck_assert_ptr_null(traceReplayCreate(trace, "lisp", &error));
    ASSERT_CONTAINS(error.text, "strategy lisp");
    traceFree(trace);
}
END_TEST

START_TEST(theShippedTraceReplays) {
    TraceSummary summary = summaryOfFile(SOURCE_ROOT "/bench/trace/example-server.csv");
    ck_assert_str_eq(summary.notice.text, "");
    ck_assert(summary.resets > 0 && summary.searches > 0 && summary.fired > 0);
}
END_TEST

TCase *replayTests(void) {
    TCase *tests = directoryCase("replay");
    tcase_add_loop_test(tests, aReplayRepeatsEveryRecordedStep, 0, 20);
    tcase_add_loop_test(tests, exportsReplayAsDocumented, 0, COUNT_OF(exports));
    tcase_add_test(tests, firingInAnotherOrderFails);
    tcase_add_test(tests, theShippedTraceReplays);
    return tests;
}
