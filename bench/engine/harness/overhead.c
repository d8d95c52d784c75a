#include "overhead.h"

#include "blocks.h"
#include "system/client.h"
#include "system/kernel_timer.h"
#include "system/polling.h"
#include "system/working_set.h"
#include "trial.h"

#include <sys/epoll.h>
#include <sys/resource.h>

enum {
    /* A loop may wait for some hundreds of passes before it keeps a timer in the kernel. */
    WARM_UP_PASSES = 3000,
    /* After other work, such as the untimed steps between two blocks, up to some 200 sleeping
     * passes are slower. Timing those as bare ones would lower every overhead by the same amount,
     * and so inflate the ratios. Enough are left out if --effort does not move an overhead. */
    UNTIMED_BARE_PASSES = 400
};

typedef struct Account {
    long long ns, passes, sleeps;
} Account;

static int barePoller;
static Account bare, loop;
static long long timerSettings, wallFromNs, cpuFromNs;

static void setSleeping(bool isOn) {
    trialRequire(pollingSetSleeping(isOn && trialHas("sleeping")),
                 "unsupported: a client on the same core");
}

static void openBarePoller(void) {
    wallFromNs = realNowNs();
    cpuFromNs = realCpuNs();
    barePoller = epoll_create1(EPOLL_CLOEXEC);
    struct epoll_event event = {.events = EPOLLIN, .data = pollingTrafficEvent().data};
    trialRequire(epoll_ctl(barePoller, EPOLL_CTL_ADD, pollingTraffic(), &event) == 0,
                 "unsupported: a bare poller");
}

static void runBarePasses(int count) {
    for (struct epoll_event events[2]; count > 0; count--)
        epoll_wait(barePoller, events, G_N_ELEMENTS(events), -1);
}

static long long sleepsSoFar(void) {
    struct rusage usage;
    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_nvcsw;
}

static void startTurn(void) {
    setSleeping(true);
    runBarePasses(UNTIMED_BARE_PASSES);
    bare.sleeps -= sleepsSoFar();
    timerSettings -= kernelTimerSettings;
    workingSetIsOn = trial.workload->workingSetBytes > 0;
    bare.ns -= workingSetClockNs();
}

static void switchToLoop(void) {
    bare.ns += workingSetClockNs();
    long long sleeps = sleepsSoFar();
    bare.sleeps += sleeps;
    loop.sleeps -= sleeps;
    loop.ns -= workingSetClockNs();
}

static void endTurn(void) {
    loop.ns += workingSetClockNs();
    workingSetIsOn = false;
    timerSettings += kernelTimerSettings;
    loop.sleeps += sleepsSoFar();
    setSleeping(false);
}

static void report(void) {
    clientStop();
    if (!loop.passes) trialEndOn("skipped: there is no pass to time");
    double passes = trial.sample->operations = (double)loop.passes;
    double bareNs = (double)bare.ns / (double)bare.passes;
    trial.sample->cpuNs = trial.sample->wallNs = loop.ns;
    trialSetCounter("overhead_ns", (double)loop.ns / passes - bareNs);
    trialSetCounter("bare_ns", bareNs);
    trialSetCounter("passes", passes);
    trialSetCounter("sleeps_per_pass", (double)loop.sleeps / passes);
    trialSetCounter("vain_wakes_per_pass", (double)polling.vainWakes / passes);
    /* Other work on the core can spare a pass its sleep, which costs far more than any overhead. */
    double sleepsMissed =
        (double)(bare.passes - bare.sleeps + loop.passes - loop.sleeps + polling.vainWakes);
    if (trialHas("sleeping"))
        trial.sample->wasDisturbed = sleepsMissed > passes / 100;
    else
        trialNoteDisturbance(wallFromNs, cpuFromNs);
    trialSetCounter("timer_settings_per_pass", (double)timerSettings / passes);
}

void overheadOfPasses(void (*runPasses)(int count)) {
    openBarePoller();
    setSleeping(true);
    workingSetCreate((size_t)trial.workload->workingSetBytes, realCpuNs);
    runPasses(WARM_UP_PASSES);
    int count = passesInBlock();
    GArray *extrasNs = g_array_new(FALSE, FALSE, sizeof(long long));
    for (long long block = blocksWanted(); block > 0; block--) {
        long long extraNs = bare.ns - loop.ns;
        startTurn();
        runBarePasses(count);
        switchToLoop();
        runPasses(count);
        endTurn();
        loop.passes = bare.passes += count;
        extraNs += loop.ns - bare.ns;
        g_array_append_val(extrasNs, extraNs);
    }
    trialSetCounter("overhead_median_ns", (double)percentile(extrasNs, 0.5) / count);
    report();
}

/* ---- Traces ---- */

/* A program works on its connections whether or not they have timers, so the bare passes do too.
 * They have records of their own, which leaves the loop's as cold as they were. */
static char *bareRecords;

static void playBare(size_t end) {
    const Step *steps = trial.script->steps;
    for (const Step *step = steps + trial.player->position(); step < steps + end; step++) {
        if (step->kind == STEP_PASS || step->kind == STEP_PHASE) {
            runBarePasses(1);
            bare.passes++;
        } else if (stepIsOperation(step) || step->kind == STEP_FIRE) {
            bareRecords[(size_t)step->timer * CONNECTION_BYTES]++;
        }
    }
}

static void timeBlock(size_t end) {
    loop.passes -= playerPasses;
    startTurn();
    playBare(end);
    switchToLoop();
    trial.player->playTo(end);
    endTurn();
    loop.passes += playerPasses;
}

void overheadOfScript(void) {
    /* The client starts first, since after a fork each page faults once more. */
    pollingTraffic();
    setSleeping(true);
    setSleeping(false);
    blocksOpen(realCpuNs);
    openBarePoller();
    size_t bytes = (size_t)trial.script->timerCount * CONNECTION_BYTES;
    bareRecords = memset(g_malloc(bytes), 1, bytes);
    blocksPlay(timeBlock);
    report();
}
