/* What a workload uses while its case runs: the stopwatch, counters, and ending on a problem. */
#include "trial.h"

#include "player/queue_player.h"
#include "system/clock.h"
#include "system/kernel_timer.h"

#include <dlfcn.h>
#include <errno.h>
#include <math.h>
#include <unistd.h>

#ifdef HAVE_CALLGRIND
#include <valgrind/callgrind.h>
#else
#define RUNNING_ON_VALGRIND 0
#define CALLGRIND_START_INSTRUMENTATION
#define CALLGRIND_TOGGLE_COLLECT
#define CALLGRIND_DUMP_STATS_AT(label) (void)(label)
#endif

Trial trial;

/* The library exports these counts when it is built with -Dcount_work=true. */
typedef struct Work {
    unsigned long long visits, comparisons;
} Work;

static const Work *workSoFar;
static Work timedWork;

bool isSimulated(void) {
    return RUNNING_ON_VALGRIND;
}

void trialRun(Trial given, void (*body)(void)) {
    trial = given;
    bool isBare = trialHas("bare-queue");
    trial.player = isBare ? &queuePlayer : &loopPlayer;
    trial.adapter = trial.implementation->adapter;
    if (trialHas("classic") && trial.adapter == &aetimersAdapter)
        trial.adapter = &classicCallsAdapter;
    if (trial.implementation->strategy)
        workSoFar = dlsym(isBare ? trial.implementation->module : RTLD_DEFAULT, "aeTimerWork");
    ClockMode mode = isBare || trialHas("real-clock") ? CLOCK_MODE_REAL : CLOCK_MODE_HARNESS;
    clockSet(CLOCK_START_NS);
    clockSetMode(mode);
    if (!kernelTimerFollow(mode)) trialEndOn("skipped: it needs more descriptors");

    CALLGRIND_START_INSTRUMENTATION; /* Already now, so that its simulated caches are warm. */
    body();
    double operations = trial.sample->operations;
    if (!(operations > 0)) trialEndOn("skipped: no operation was timed; raise --effort");
    char label[256];
    g_snprintf(label, sizeof label, "%s %.6f", trial.name, operations);
    CALLGRIND_DUMP_STATS_AT(label);
    if (workSoFar) {
        trialSetCounter("visits", (double)timedWork.visits / operations);
        trialSetCounter("comparisons", (double)timedWork.comparisons / operations);
    }
}

LoopSetup trialLoopSetup(void) {
    static CommonDelay common;
    common = (CommonDelay){TIMEOUT_NS, trial.n};
    return (LoopSetup){.strategy = trial.implementation->strategy,
                       .hasKernelTimer = trial.implementation->hasKernelTimer,
                       .timerCount = trial.n,
                       .commonDelays = &common,
                       .commonDelayCount = 1,
                       .inConnections = trialHas("connections")};
}

void trialOpenAt(size_t position) {
    if (trial.player == &loopPlayer)
        trialEndOn(playerOpen(trial.adapter, trialLoopSetup(), trial.script, position));
    else
        queueOpen(trial.implementation->queue, trialHas("connections"), trial.script, position);
}

void trialEndOn(const char *problem) {
    if (!problem) return;
    g_strlcpy(trial.sample->problem, problem, sizeof trial.sample->problem);
    _exit(EXIT_SUCCESS);
}

void trialRequire(bool succeeded, const char *problem) {
    if (!succeeded) trialEndOn(g_strdup_printf("%s: %s", problem, g_strerror(errno)));
}

void trialEndIfRoundingMatters(void) {
    /* In a tiny script, one firing is already a large share. */
    if (trial.player == &loopPlayer && playerExtraShare() > 0.02 && trial.script->length > 256)
        trialEndOn("unsupported: the delays are so short that its rounding changes the work");
}

void trialStartTiming(void) {
    if (workSoFar) {
        timedWork.visits -= workSoFar->visits;
        timedWork.comparisons -= workSoFar->comparisons;
    }
    trial.sample->cpuNs -= realCpuNs();
    trial.sample->wallNs -= realNowNs();
    CALLGRIND_TOGGLE_COLLECT;
}

void trialStopTiming(void) {
    CALLGRIND_TOGGLE_COLLECT;
    trial.sample->wallNs += realNowNs();
    trial.sample->cpuNs += realCpuNs();
    if (workSoFar) {
        timedWork.visits += workSoFar->visits;
        timedWork.comparisons += workSoFar->comparisons;
    }
}

void trialForgetTiming(void) {
    trial.sample->wallNs = trial.sample->cpuNs = 0;
    timedWork = (Work){0};
}

/* A small gap is allowed for interrupts. */
bool lostProcessor(long long wallNs, long long cpuNs) {
    return wallNs - cpuNs > cpuNs / 25 + 20 * NS_PER_US;
}

void trialNoteDisturbance(long long wallFromNs, long long cpuFromNs) {
    trial.sample->wasDisturbed |= lostProcessor(realNowNs() - wallFromNs, realCpuNs() - cpuFromNs);
}

long long trialBudgetNs(void) {
    return llround(settings.effort * 100 * NS_PER_MS);
}

void sampleSetCounter(Sample *sample, const char *name, double value) {
    g_assert(sample->counterCount < MAX_COUNTERS);
    g_strlcpy(sample->counters[sample->counterCount].name, name, sizeof sample->counters->name);
    sample->counters[sample->counterCount++].value = value;
}

void trialSetCounter(const char *name, double value) {
    sampleSetCounter(trial.sample, name, value);
}

static int compareTimes(const void *left, const void *right) {
    long long a = *(const long long *)left, b = *(const long long *)right;
    return (a > b) - (a < b);
}

long long percentile(GArray *times, double share) {
    g_array_sort(times, compareTimes);
    return times->len ? g_array_index(times, long long, (size_t)ceil(share * times->len) - 1) : 0;
}

void trialSetPercentiles(const char *prefix, GArray *timesNs) {
    static const struct {
        const char *name;
        double share;
    } ranks[] = {{"p50", 0.5}, {"p99", 0.99}, {"p999", 0.999}, {"worst", 1}};
    for (size_t i = 0; timesNs->len && i < G_N_ELEMENTS(ranks); i++) {
        g_autofree char *name = g_strdup_printf("%s_%s_ns", prefix, ranks[i].name);
        trialSetCounter(name, (double)percentile(timesNs, ranks[i].share));
    }
}
