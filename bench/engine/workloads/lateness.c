/* How late timers fire, and how often the loop wakes, when it really sleeps. */
#include "harness/trial.h"
#include "player/loop.h"
#include "script/random.h"
#include "system/clock.h"

#include <math.h>
#include <sys/resource.h>

#define MEAN_FIRING_GAP_NS (500 * NS_PER_US)

static Random randomness;
static long long *deadlines; /* By timer, on the real clock. */
static long long measuringSinceNs;
static GArray *latenessNs;

/* The clock is read before the loop reads it, so a loop that is never early never seems to be.
 * Returns the delay, rounded up to the loop's unit as a program would. */
static long long noteDeadline(uint32_t timer, double delayNs) {
    deadlines[timer] = realNowNs() + (long long)delayNs;
    trial.adapter->refreshTime();
    return llround(ceil(delayNs / (double)trial.adapter->unitNs)) * trial.adapter->unitNs;
}

static const Step *measureAndRearm(uint32_t timer) {
    static Step rearming;
    long long lateNs = realNowNs() - deadlines[timer];
    if (deadlines[timer] >= measuringSinceNs) g_array_append_val(latenessNs, lateNs);
    double gaps = trial.n * (0.5 + randomUnit(&randomness));
    rearming = (Step){noteDeadline(timer, gaps * MEAN_FIRING_GAP_NS), timer, .kind = STEP_REARM};
    return &rearming;
}

/* Each sleep in the kernel is one voluntary context switch, whichever loop makes it. */
static long long wakeUps(void) {
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_nvcsw;
}

/* A loop with one timer and a coarse sleep fires it less often than planned, so the run also ends
 * when its time is up. */
static void runLateness(void) {
    randomness = randomSeeded(settings.seed);
    deadlines = g_new(long long, trial.n);
    latenessNs = g_array_new(FALSE, FALSE, sizeof(long long));
    LoopSetup setup = trialLoopSetup();
    setup.granularityNs = trial.workload->variant;
    setup.commonDelayCount = 0;
    setup.onTimer = measureAndRearm;
    trialEndOn(loopOpen(trial.adapter, setup));
    double delayNs = 0;
    for (uint32_t timer = 0; timer < trial.n; timer++) {
        delayNs += randomUnit(&randomness) * 2 * MEAN_FIRING_GAP_NS;
        loopOperate(arming(timer, noteDeadline(timer, delayNs)));
    }

    long long wanted = llround(fmax(40, settings.effort * 400)), passes = 0,
              wakeUpsBefore = wakeUps();
    trialStartTiming();
    measuringSinceNs = realNowNs();
    long long endNs = measuringSinceNs + 2 * wanted * MEAN_FIRING_GAP_NS;
    for (; latenessNs->len < wanted && (latenessNs->len == 0 || realNowNs() < endNs); passes++)
        loopPass();
    trialStopTiming();

    double firings = trial.sample->operations = latenessNs->len, early = 0;
    trialSetCounter("wakeups_per_firing", (double)(wakeUps() - wakeUpsBefore) / firings);
    for (guint i = 0; i < latenessNs->len; i++)
        early += g_array_index(latenessNs, long long, i) < 0;
    trialSetCounter("early_share", early / firings);
    trialSetCounter("fired", firings);
    trialSetCounter("passes", (double)passes);
    trialSetPercentiles("late", latenessNs);
}

static void add(const char *name, const char *how, int granularityNs) {
    workloadAdd((Workload){name,
                           g_strconcat("Lateness and wake-ups", how, NULL),
                           "probe real-clock sleeps",
                           {100},
                           .run = runLateness,
                           .variant = granularityNs});
}

WORKLOADS {
    add("lateness", ", as each loop comes", 0);
    add("lateness-1us", " with a sleep granularity of 1 us", NS_PER_US);
    add("lateness-100us", " with a sleep granularity of 100 us", 100 * NS_PER_US);
    add("lateness-10ms", " with a sleep granularity of 10 ms", 10 * NS_PER_MS);
}
