/* The workloads `cron` and `sockets`, which relay bytes over real sockets, on the real clock. */
#include "harness/trial.h"
#include "player/loop.h"
#include "script/random.h"
#include "system/clock.h"

#include <sys/socket.h>
#include <unistd.h>

enum { CRON_PAIRS = 8, MOST_PAIRS = 4000, MOST_BUSY_PAIRS = 100 };

/* Short, so that it fires many times even in a run of milliseconds. */
#define CRON_PERIOD_NS (2 * NS_PER_MS)

static int readEnds[MOST_PAIRS], writeEnds[MOST_PAIRS];
static uint32_t pairCount;
static bool movesTimeouts;
static Step rearming; /* What a timer does when it fires. */
static long long reads, firings;

static void relayByte(uint32_t pair) {
    char byte;
    bool wasRead = read(readEnds[pair], &byte, 1) == 1;
    if (movesTimeouts) {
        loopOperate(timeOut(STEP_MOVE, pair));
        if (++pair == pairCount) pair = 0;
    }
    trialRequire(wasRead && write(writeEnds[pair], &byte, 1) == 1, "failed: relaying a byte");
    reads++;
}

static const Step *rearm(uint32_t timer) {
    firings++;
    rearming.timer = timer;
    return &rearming;
}

static void openLoop(uint32_t pairs, uint32_t busyPairs) {
    for (pairCount = 0; pairCount < pairs; pairCount++) {
        int ends[2];
        trialRequire(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends) == 0,
                     "skipped: it needs more descriptors (see ulimit -n)");
        readEnds[pairCount] = ends[0];
        writeEnds[pairCount] = ends[1];
    }
    for (uint32_t i = 0; i < busyPairs; i++)
        trialRequire(write(writeEnds[i * pairs / busyPairs], "x", 1) == 1, "failed: a first byte");

    LoopSetup setup = trialLoopSetup();
    setup.commonDelayCount = rearming.commonDelay;
    setup.descriptors = readEnds;
    setup.descriptorCount = pairCount;
    setup.onTimer = rearm;
    setup.onReadable = relayByte;
    trialEndOn(loopOpen(trial.adapter, setup));
}

/* Their deadlines ascend evenly over `spreadNs`. */
static void armIdleTimers(long long firstNs, long long spreadNs) {
    Step *armings = g_new(Step, trial.n + 1);
    Random random = randomSeeded(settings.seed);
    uint32_t *order = randomOrder(&random, trial.n);
    for (uint32_t i = 0; i < trial.n; i++) {
        armings[i] = arming(order[i], firstNs + spreadNs / trial.n * i);
        armings[i].commonDelay = rearming.commonDelay;
    }
    armings[trial.n] = (Step){.kind = STEP_STOP};
    loopArmAged(armings);
    g_free(order);
    g_free(armings);
}

static long long runPassesFor(long long ns) {
    long long passes = 0;
    for (long long untilNs = realNowNs() + ns; passes == 0 || realNowNs() < untilNs; passes++)
        loopPass();
    return passes;
}

static void timeRelay(void) {
    runPassesFor(trialBudgetNs() / 8);
    reads = firings = 0;
    trialStartTiming();
    long long passes = runPassesFor(trialBudgetNs() / 2);
    trialStopTiming();
    trial.sample->operations = (double)reads;
    trialSetCounter("fired", (double)firings);
    trialSetCounter("passes", (double)passes);
}

static void runCron(void) {
    rearming = (Step){.kind = STEP_REARM, .ns = CRON_PERIOD_NS};
    openLoop(CRON_PAIRS, CRON_PAIRS);
    armIdleTimers(60 * TIMEOUT_NS, TIMEOUT_NS);
    if (trial.n) loopOperate((Step){.kind = STEP_MOVE, .ns = CRON_PERIOD_NS});
    timeRelay();
}

/* Timers beyond the pairs stand for idle connections, whose descriptors would cost epoll nothing
 * but would not fit a usual descriptor limit. */
static void runSockets(void) {
    rearming = timeOut(STEP_REARM, 0);
    movesTimeouts = trial.n > 0;
    openLoop(CLAMP(trial.n, 1, MOST_PAIRS), CLAMP(trial.n / 10, 1, MOST_BUSY_PAIRS));
    armIdleTimers(TIMEOUT_NS, 0);
    timeRelay();
}

WORKLOADS {
    workloadAdd((Workload){
        "cron",
        "Read and write a byte on a busy socket, beside one periodic timer and n - 1 idle ones",
        "real-clock control",
        {1, 100, 10000},
        .run = runCron});
    workloadAdd((Workload){"sockets",
                           "Read a byte, reset that socket's time-out and pass the byte on",
                           "real-clock control",
                           {1, 100, 10000},
                           .run = runSockets});
}
