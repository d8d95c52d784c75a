/* The player and the adapters, on the traces of random programs and on small ones that are known.
 */
#include "player/player.h"
#include "random_program.h"
#include "script/from_trace.h"
#include "support.h"
#include "system/clock.h"
#include "system/kernel_timer.h"
#include "system/polling.h"

#include <errno.h>
#include <glib.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#define PEER(name) extern const Adapter name##Adapter;
BENCH_PEERS
#undef PEER
#define PEER(name) &name##Adapter,
static const Adapter *const adapters[] = {&aetimersAdapter, &classicCallsAdapter,
                                          &classicCachedAdapter, BENCH_PEERS};

enum { ADAPTERS = sizeof adapters / sizeof(void *) };

/* Reads the one trace in the directory, as the benchmark does, and removes it. */
static Script *loadRecording(void) {
    g_autofree char *trace = g_strdup(tracePath(0)), *events = g_strconcat(trace, ".events", NULL);
    char *command[] = {SOURCE_ROOT "/tests/bench/write-events", trace, events, NULL};
    int status = 0;
    ck_assert(g_spawn_sync(NULL, command, NULL, 0, NULL, NULL, NULL, NULL, &status, NULL));
    ck_assert_int_eq(status, 0);
    const char *problem = NULL;
    g_autofree TraceEvent *read = traceEventsLoad(events);
    Script *script = scriptFromTrace(read, &problem);
    ck_assert_msg(script, "%s", problem);
    ck_assert(unlink(trace) == 0 && unlink(events) == 0);
    return script;
}

static Script *scriptOf(const char *text) {
    g_autofree char *path = g_build_filename(traceDirectory(), "typed", NULL);
    ck_assert(g_file_set_contents(path, text, -1, NULL));
    return loadRecording();
}

/* The seed is `_i`. */
START_TEST(aReplayFiresWhatTheProgramFired) {
    long long fired = recordProgram((unsigned)_i, _i % 2, true);
    ck_assert_int_eq(loadRecording()->fired, fired);
}
END_TEST

/* Returns the problem, or "". */
static const char *play(const Adapter *adapter, Script *script, size_t from, size_t to) {
    clockSetMode(CLOCK_MODE_HARNESS);
    kernelTimerFollow(CLOCK_MODE_HARNESS);
    const char *problem =
        playerOpen(adapter, (LoopSetup){.strategy = "heap", .inConnections = true}, script, from);
    if (!problem) {
        loopPlayer.playTo(to);
        problem = loopPlayer.check();
    }
    loopClose();
    clockSetMode(CLOCK_MODE_REAL);
    kernelTimerFollow(CLOCK_MODE_REAL);
    return problem ? problem : "";
}

/* The next operation or firing. The player re-arms by a move, and then keeps the timer. */
static Step nextCall(const Step **next, long long *now) {
    for (;;) {
        Step step = *(*next)++;
        if (stepIsPass(&step)) *now += step.ns;
        if (step.kind == STEP_REARM) step.kind = STEP_MOVE;
        /* A deadline that no script reaches may have been brought nearer. */
        if (stepSetsDeadline(&step)) step.ns = step.ns < LONGEST_SCRIPT_NS ? step.ns + *now : -1;
        if (stepIsOperation(&step) || step.kind == STEP_FIRE || step.kind == STEP_STOP) return step;
    }
}

/* Recording the player itself shows every call that it made. The seed is `_i`. */
START_TEST(theLibraryGetsEveryCallThatTheProgramMade) {
    recordProgram((unsigned)_i, true, true);
    Script *original = loadRecording();
    setenv("AE_TRACE", traceDirectory(), 1);
    ck_assert_str_eq(play(&aetimersAdapter, original, 0, original->length), "");
    unsetenv("AE_TRACE");

    const Step *made = original->steps, *played = loadRecording()->steps;
    long long madeNow = 0, playedNow = 0;
    for (Step a = {0}; a.kind != STEP_STOP;) {
        a = nextCall(&made, &madeNow);
        Step b = nextCall(&played, &playedNow);
        if (a.kind != b.kind || a.ns != b.ns)
            ck_abort_msg("step %d differs", (int)(made - original->steps) - 1);
    }
}
END_TEST

START_TEST(everyLoopAgreesOnTheWholeAndOnAnyExcerpt) {
    recordProgram((unsigned)_i, true, false);
    Script *script = loadRecording();
    for (int i = 0; i < ADAPTERS; i++) {
        ck_assert_str_eq(play(adapters[i], script, 0, script->length), "");
        for (size_t from = 1; from < script->timedTo; from += 499)
            ck_assert_str_eq(play(adapters[i], script, scriptNextCut(script, from),
                                  scriptNextCut(script, from + 300)),
                             "");
    }
}
END_TEST

/* An unsorted list's speed depends on its order, which is that of creation. */
START_TEST(anExcerptCreatesItsTimersInTheTracesOrder) {
    Script *script = scriptOf(HEADER "0,a,9,create\n0,b,8,create\n0,c,7,create\n0,a,,delete\n"
                                     "0,d,6,create\n0,b,5,reset\n1,,,pass\n");
    const Step *made = script->steps;
    g_autofree Step *steps = scriptStepsToReach(script, script->timedTo);
    uint32_t b = made[1].timer, c = made[2].timer, d = made[4].timer;
    const Step *created = steps + 3, *moved = steps + 9;
    ck_assert(created[1].timer == b && created[3].timer == c && created[5].timer == d);
    ck_assert(moved[0].timer == b && moved[1].timer == d && moved[2].timer == c);
    ck_assert(moved[0].ns == 4 && moved[2].ns == 6 && moved[3].kind == STEP_STOP);
}
END_TEST

/* Changing a delay in the script stands for a loop that gets it wrong. */
START_TEST(anotherOrderFailsOnlyAnExactLoop) {
    Script *script = scriptOf(HEADER "0,a,5ms,create\n0,b,6ms,create\n9ms,,,pass\n");
    script->steps[0].ns = 7 * NS_PER_MS;
    const char *problem = play(adapters[_i], script, 0, script->length);
    ck_assert_msg(_i ? !*problem : strstr(problem, "out of order") != NULL, "%s", problem);
}
END_TEST

static const Adapter *honest;
static long long errorNs;

static const Step *operateWrongly(const Step *step) {
    for (; stepIsOperation(step); step++) {
        Step wrong[] = {*step, {.kind = STEP_STOP}};
        wrong[0].ns += errorNs;
        wrong[0].commonDelay = 0;
        honest->operate(wrong);
    }
    return step;
}

START_TEST(aLoopThatIsEarlyOrLateFails) {
    Script *script =
        scriptOf(HEADER "0,a,20ms,create\n16ms,,,pass\n17ms,,,pass\n20ms,,,pass\n30ms,,,pass\n");
    honest = adapters[_i];
    Adapter faulty = *honest;
    faulty.operate = operateWrongly;
    static const int errorsMs[] = {-4, -2, 0, 1};
    for (int i = 0; i < COUNT_OF(errorsMs); i++) {
        int ms = errorsMs[i];
        errorNs = ms * NS_PER_MS;
        bool fails = *play(&faulty, script, 0, script->length);
        ck_assert_msg(fails == (ms == -4 || ms == 1), "an error of %d ms", ms);
    }
}
END_TEST

START_TEST(whatAPeerCannotPlayIsUnsupported) {
    Script *nested = scriptOf(HEADER "0,a,0,create\n0,,,pass\n0,a,,fire\n1,,,pass\n1,a,,end\n");
    Script *endless =
        scriptOf(HEADER "0,a,9223372036854775807,create\n9223372036854775807,,,pass\n");
    for (int i = 0; i < 2; i++) {
        Script *script = i ? endless : nested;
        const char *problem = play(adapters[_i], script, 0, script->length);
        ck_assert_msg(_i ? !strncmp(problem, "unsupported:", 12) : !*problem, "%s", problem);
    }
}
END_TEST

/* ivykis 0.43 polls with epoll_pwait2: through glibc's function, or else through `syscall`. */
START_TEST(epollPwait2IsSeen) {
    int poller = epoll_create(1);
    struct epoll_event event = {.events = EPOLLIN};
    ck_assert_int_eq(epoll_ctl(poller, EPOLL_CTL_ADD, pollingTraffic(), &event), 0);
    clockSet(5);
    polling = (Polling){.stepNs = 2};
    struct timespec second = {.tv_sec = 1};
    long count = _i ? syscall(SYS_epoll_pwait2, poller, &event, 1, &second, NULL, 8L)
                    : epoll_pwait2(poller, &event, 1, &second, NULL);
    ck_assert_int_eq(harnessNowNs, 7);
    ck_assert(count == 1 ? polling.hasFoundEvent : errno == ENOSYS || errno == EPERM);
    close(poller);
}
END_TEST

Suite *testSuite(void) {
    Suite *suite = suite_create("player");
    TCase *tests = directoryCase("player");
    tcase_set_timeout(tests, 60);
    tcase_add_loop_test(tests, aReplayFiresWhatTheProgramFired, 0, 20);
    tcase_add_loop_test(tests, theLibraryGetsEveryCallThatTheProgramMade, 0, 10);
    tcase_add_loop_test(tests, everyLoopAgreesOnTheWholeAndOnAnyExcerpt, 0, 20);
    tcase_add_test(tests, anExcerptCreatesItsTimersInTheTracesOrder);
    tcase_add_loop_test(tests, anotherOrderFailsOnlyAnExactLoop, 0, ADAPTERS);
    tcase_add_loop_test(tests, aLoopThatIsEarlyOrLateFails, 0, ADAPTERS);
    tcase_add_loop_test(tests, whatAPeerCannotPlayIsUnsupported, 0, ADAPTERS);
    tcase_add_loop_test(tests, epollPwait2IsSeen, 0, 2);
    suite_add_tcase(suite, tests);
    return suite;
}
