/* The workloads that measure a loop's memory, and its longest single call. In comments here, T is
 * TIMEOUT_NS. */
#include "harness/trial.h"
#include "player/loop.h"
#include "script/random.h"
#include "system/clock.h"
#include "system/footprint.h"

#include <malloc.h>

enum { CANCELS_PER_TIMER = 10, IDLE_PASSES = 100 };

/* IDLE_PASSES of these last five seconds in all, which gives a loop the time to hand its memory
 * back. */
#define IDLE_STEP_NS (50 * NS_PER_MS)

static Random randomness;
static long long firings, passes;

static const Step *endTimer(uint32_t timer) {
    static const Step end = {.kind = STEP_END};
    (void)timer;
    firings++;
    return &end;
}

static void ignoreDescriptor(uint32_t index) {
    (void)index;
}

static void startProbe(bool countsMemory) {
    randomness = randomSeeded(settings.seed);
    LoopSetup setup = trialLoopSetup();
    setup.countsMemory = countsMemory;
    setup.onTimer = endTimer;
    setup.onReadable = ignoreDescriptor;
    trialEndOn(loopOpenBusy(trial.adapter, setup));
    trialStartTiming();
}

static void finishProbe(long long expectedFirings) {
    trialStopTiming();
    if (firings != expectedFirings)
        trialEndOn(
            g_strdup_printf("failed: %lld timers fired, not %lld", firings, expectedFirings));
    trial.sample->operations = trial.n;
    trialSetCounter("fired", (double)firings);
    trialSetCounter("passes", (double)passes);
}

/* Returns the time that the pass took. */
static long long passAfter(long long stepNs) {
    clockSet(harnessNowNs + stepNs);
    passes++;
    long long startNs = realNowNs();
    loopPass();
    return realNowNs() - startNs;
}

/* Uniform from T/2 to 3T/2. */
static Step armingAtRandom(uint32_t timer) {
    return arming(timer, TIMEOUT_NS / 2 + randomNs(&randomness, TIMEOUT_NS));
}

/* ---- Memory ---- */

static void reportPerTimer(const char *counter, long long amount) {
    trialSetCounter(counter, (double)amount / trial.n);
}

/* What the loop asks of its allocator, its fixed part included, plus the program's handles. The
 * delays ascend, so that every structure reaches every size. */
static void runMemory(void) {
    long long bytesBefore = countedBytes, handleBytes = (long long)trial.adapter->handleBytes;
    startProbe(true);
    long long allocationsBefore = countedAllocations, spacingNs = TIMEOUT_NS / trial.n;
    for (uint32_t timer = 0; timer < trial.n; timer++)
        loopOperate(arming(timer, TIMEOUT_NS / 2 + timer * spacingNs));
    passAfter(0);
    reportPerTimer("allocations_per_timer", countedAllocations - allocationsBefore);
    reportPerTimer("bytes_per_timer", countedBytes - bytesBefore + handleBytes * trial.n);
    trialSetCounter("handle_bytes", (double)handleBytes);

    allocationsBefore = countedAllocations;
    for (uint32_t i = 0; i < trial.n; i++) {
        uint32_t timer = randomBelow(&randomness, trial.n);
        loopOperate(cancelling(timer));
        loopOperate(arming(timer, 3 * TIMEOUT_NS / 2 + i * spacingNs));
    }
    reportPerTimer("allocations_per_churn", countedAllocations - allocationsBefore);
    finishProbe(0);
}

/* Time stands still during the cancels, so no deadline passes to clean up after a lazy one. */
static void runResident(void) {
    malloc_trim(0); /* Pages that the harness has freed must not count as already resident. */
    long long before = residentBytes();
    if (before < 0) trialEndOn("unsupported: /proc/self/smaps_rollup cannot be read");
    startProbe(false);
    for (uint32_t timer = 0; timer < trial.n; timer++)
        loopOperate(armingAtRandom(timer));
    passAfter(0);
    reportPerTimer("resident_bytes_per_timer", residentBytes() - before);

    uint32_t batch = batchUpTo(trial.n);
    for (long long cancels = 0; cancels < (long long)CANCELS_PER_TIMER * trial.n; cancels++) {
        uint32_t timer = randomBelow(&randomness, trial.n);
        loopOperate(cancelling(timer));
        loopOperate(armingAtRandom(timer));
        if (cancels % batch == 0) passAfter(0);
    }
    reportPerTimer("resident_churned_bytes_per_timer", residentBytes() - before);

    passAfter(2 * TIMEOUT_NS);
    for (int pass = 0; pass < IDLE_PASSES; pass++)
        passAfter(IDLE_STEP_NS);
    reportPerTimer("resident_ended_bytes_per_timer", residentBytes() - before);
    trialSetCounter("handle_bytes", (double)trial.adapter->handleBytes);
    finishProbe(trial.n);
}

/* ---- Stalls ---- */

typedef enum Stall { STALL_EQUAL, STALL_RANDOM, STALL_PUSHED } Stall;

static struct { long long armNs, cancelNs, idlePassNs, busyPassNs; } worst;

static void timeOperation(Step step, long long *worstNs) {
    long long startNs = realNowNs();
    loopOperate(step);
    long long ns = realNowNs() - startNs;
    *worstNs = MAX(*worstNs, ns);
}

static void timeEachArming(StepKind kind) {
    for (uint32_t timer = 0; timer < trial.n; timer++) {
        Step step = timeOut(kind, timer);
        if (trial.workload->variant == STALL_PUSHED)
            step = (Step){NS_PER_SECOND, timer, .kind = kind};
        timeOperation(trial.workload->variant == STALL_RANDOM ? armingAtRandom(timer) : step,
                      &worst.armNs);
    }
}

static void timeEachPass(long long count, long long stepNs) {
    for (; count > 0; count--) {
        long long firingsBefore = firings, ns = passAfter(stepNs);
        long long *worstNs = firings == firingsBefore ? &worst.idlePassNs : &worst.busyPassNs;
        *worstNs = MAX(*worstNs, ns);
    }
}

/* Grows to n, and lets time run past every deadline. Then grows again, and cancels all. The idle
 * passes after each are those in which a loop may give its memory back. */
static void runStall(void) {
    startProbe(false);
    timeEachArming(STEP_ARM);
    for (int push = 0; trial.workload->variant == STALL_PUSHED && push < 6; push++) {
        timeEachPass(500, NS_PER_MS);
        timeEachArming(STEP_MOVE);
    }
    long long passesInTimeout = MAX(IDLE_PASSES, trial.n / settings.operationsPerPass);
    timeEachPass(2 * passesInTimeout, TIMEOUT_NS / passesInTimeout);
    timeEachPass(IDLE_PASSES, IDLE_STEP_NS);

    timeEachArming(STEP_ARM);
    timeEachPass(1, NS_PER_MS);
    uint32_t *order = randomOrder(&randomness, trial.n);
    for (uint32_t i = 0; i < trial.n; i++)
        timeOperation(cancelling(order[i]), &worst.cancelNs);
    g_free(order);
    timeEachPass(IDLE_PASSES, IDLE_STEP_NS);

    finishProbe(trial.n);
    trialSetCounter("worst_arm_ns", (double)worst.armNs);
    trialSetCounter("worst_cancel_ns", (double)worst.cancelNs);
    trialSetCounter("worst_idle_pass_ns", (double)worst.idlePassNs);
    trialSetCounter("worst_busy_pass_ns", (double)worst.busyPassNs);
}

static void addStall(Stall stall, const char *name, const char *how) {
    workloadAdd((Workload){name,
                           g_strconcat("The longest call and pass, with ", how, NULL),
                           "probe",
                           {1000000},
                           .run = runStall,
                           .variant = stall});
}

WORKLOADS {
    workloadAdd((Workload){"memory",
                           "Bytes and allocations for each timer",
                           "probe",
                           {1000, 100000},
                           .run = runMemory});
    workloadAdd((Workload){
        "resident",
        "Resident bytes for each timer: when armed, after 10n cancels, and after all have ended",
        "probe",
        {1000000},
        .run = runResident});
    addStall(STALL_EQUAL, "stall-equal", "equal time-outs");
    addStall(STALL_RANDOM, "stall-random", "random time-outs");
    addStall(STALL_PUSHED, "stall-pushed", "1 s time-outs that are all pushed back every 500 ms");
}
