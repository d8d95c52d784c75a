#include "trial.h"

#include "footprint.h"
#include "runner.h"
#include "settings.h"

#include <errno.h>
#include <malloc.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#ifdef HAVE_CALLGRIND
#include <valgrind/callgrind.h>
#endif

Trial trial;
volatile sig_atomic_t trialStopped;

static void useWorkloadClock(void) {
    if (trialHas(TRAIT_REAL_CLOCK) || trial.workload->kind == KIND_REPLAY) return;
    clockSetMode(trialHas(TRAIT_CLASSIC) ? CLOCK_MODE_HARNESS_AT_REAL_COST : CLOCK_MODE_HARNESS);
}

void trialBegin(const char *name, const Workload *workload, uint32_t n, const char *strategy,
                Plan plan) {
    /* Earlier cases must leave this one no resident pages to reuse. */
    malloc_trim(0);
    trial = (Trial){.random = randomSeeded(settings.seed),
                    .n = n,
                    .timerCount = n,
                    .plan = plan,
                    .name = name,
                    .workload = workload,
                    .strategy = strategy,
                    .setSize = 1};
    if (trialHas(TRAIT_TIMED_PASSES) || workload->kind == KIND_LATENESS) {
        trial.sampleRoom = (size_t)trial.plan.timedTurns;
        trial.samples = allocateArray(trial.sampleRoom, sizeof *trial.samples);
    }
    clockRewind();
    useWorkloadClock();
}

void trialEnd(void) {
    clockSetMode(CLOCK_MODE_REAL);
    for (uint32_t i = 0; i < trial.pairCount; i++) {
        close(trial.pairs[i][0]);
        close(trial.pairs[i][1]);
    }
    free(trial.pairs);
    free(trial.times);
    free(trial.samples);
}

void trialProblem(const char *format, ...) {
    trialStopped = 1;
    if (trial.problem[0]) return;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(trial.problem, sizeof trial.problem, format, arguments);
    va_end(arguments);
}

Delay trialAddPreset(long long ns) {
    trial.presetsNs[trial.presetCount] = ns;
    return (Delay){ns, trial.presetCount++};
}

bool trialOpenPairs(uint32_t count, uint32_t busy) {
    trial.pairs = allocateArray(count, sizeof *trial.pairs);
    for (; trial.pairCount < count; trial.pairCount++) {
        int *pair = trial.pairs[trial.pairCount];
        if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, pair) != 0) {
            trialProblem("skipped: needs %u descriptors (%s); see ulimit -n", 2 * count,
                         strerror(errno));
            return false;
        }
        if (pair[0] >= trial.setSize) trial.setSize = pair[0] + 1;
    }
    for (uint32_t i = 0; i < busy; i++)
        if (write(trial.pairs[i * count / busy][1], "x", 1) != 1)
            trialProblem("failed: writing to a socket: %s", strerror(errno));
    return !trialStopped;
}

uint32_t *trialShuffledTimers(void) {
    uint32_t *order = allocateArray(trial.n, sizeof *order);
    for (uint32_t i = 0; i < trial.n; i++) {
        uint32_t other = randomBelow(&trial.random, i + 1);
        order[i] = order[other];
        order[other] = i;
    }
    return order;
}

void trialStartTiming(void) {
    trial.timedFired = -trial.fired;
    trial.timedPasses = -trial.passes;
    trial.sampleCount = 0;
    clockSetMode(CLOCK_MODE_REAL);
    runnerStartTimer();
    useWorkloadClock();
#ifdef HAVE_CALLGRIND
    CALLGRIND_START_INSTRUMENTATION;
    CALLGRIND_ZERO_STATS;
#endif
}

void trialStopTiming(long long operations) {
#ifdef HAVE_CALLGRIND
    if (RUNNING_ON_VALGRIND) {
        CALLGRIND_TOGGLE_COLLECT;
        char label[256];
        snprintf(label, sizeof label, "%s %lld", trial.name, operations);
        CALLGRIND_DUMP_STATS_AT(label);
        CALLGRIND_TOGGLE_COLLECT;
        CALLGRIND_STOP_INSTRUMENTATION;
    }
#endif
    clockSetMode(CLOCK_MODE_REAL);
    runnerStopTimer();
    useWorkloadClock();
    trial.operations = operations;
    trial.timedFired += trial.fired;
    trial.timedPasses += trial.passes;
    if (trialHas(TRAIT_TIMED_PASSES)) trialReportSamples("pass");
}

void trialAddSample(long long ns) {
    if (trial.sampleCount < trial.sampleRoom) trial.samples[trial.sampleCount++] = ns;
}

static int compareSamples(const void *left, const void *right) {
    long long a = *(const long long *)left, b = *(const long long *)right;
    return (a > b) - (a < b);
}

void trialReportSamples(const char *prefix) {
    static const struct {
        const char *name;
        double share;
    } ranks[] = {{"p50", 0.5}, {"p99", 0.99}, {"p999", 0.999}, {"worst", 1}};
    if (trial.sampleCount == 0) return;
    qsort(trial.samples, trial.sampleCount, sizeof *trial.samples, compareSamples);
    for (size_t i = 0; i < sizeof ranks / sizeof *ranks; i++) {
        char name[64];
        snprintf(name, sizeof name, "%s_%s_ns", prefix, ranks[i].name);
        size_t rank = (size_t)ceil(ranks[i].share * (double)trial.sampleCount);
        runnerSetCounter(name, (double)trial.samples[rank - 1]);
    }
}
