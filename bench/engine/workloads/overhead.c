/* The eight small cases of overhead: four programs, each busy and sleeping, on the real clock. */
#include "harness/overhead.h"
#include "harness/trial.h"
#include "player/loop.h"
#include "script/random.h"

typedef enum Program { ONE_TIMER, TIME_OUTS, CLASSIC_CALLS, NEAREST_MOVES } Program;

#define PERIOD_NS (100 * NS_PER_MS) /* As Redis's one timer has. */

/* What the handler does is drawn beforehand, for this many passes, and then starts again. */
enum { PLANNED_PASSES = 4096, MOST_STEPS_IN_PASS = 5 };

static Step plan[PLANNED_PASSES][MOST_STEPS_IN_PASS];
static unsigned passes;
static int passesLeft;

static void planPass(Step *step, Program program, Random *random) {
    for (int pushed = 0; pushed < 2 && (program == TIME_OUTS || program == CLASSIC_CALLS);
         pushed++) {
        uint32_t timer = randomBelow(random, trial.n);
        if (program == CLASSIC_CALLS) *step++ = cancelling(timer);
        *step++ = timeOut(program == CLASSIC_CALLS ? STEP_ARM : STEP_MOVE, timer);
    }
    if (program == NEAREST_MOVES)
        *step++ = (Step){.kind = STEP_MOVE, .ns = PERIOD_NS / 2 + randomNs(random, PERIOD_NS)};
    *step = (Step){.kind = STEP_STOP};
}

static void handleTraffic(uint32_t descriptorIndex) {
    (void)descriptorIndex;
    if (passesLeft == 0) return; /* The pass that opens the loop. */
    const Step *steps = plan[passes++ % PLANNED_PASSES];
    if (stepIsOperation(steps)) trial.adapter->operate(steps);
    if (--passesLeft == 0) trial.adapter->stop();
}

static void runPasses(int count) {
    passesLeft = count;
    trial.adapter->run();
}

static const Step *rearm(uint32_t timer) {
    static Step rearming;
    rearming = (Step){.kind = STEP_REARM, .timer = timer, .ns = timer ? TIMEOUT_NS : PERIOD_NS};
    return &rearming;
}

static void runProgram(void) {
    Program program = trial.workload->variant;
    if (trial.n == 0) trialEndOn("skipped: it needs a timer");
    Random random = randomSeeded(settings.seed);
    for (int pass = 0; pass < PLANNED_PASSES; pass++)
        planPass(plan[pass], program, &random);

    LoopSetup setup = trialLoopSetup();
    setup.onTimer = rearm;
    setup.onReadable = handleTraffic;
    trialEndOn(loopOpenBusy(trial.adapter, setup));
    for (uint32_t timer = 0; timer < trial.n; timer++)
        loopOperate(timer == 0 && program == ONE_TIMER ? arming(0, PERIOD_NS)
                                                       : timeOut(STEP_ARM, timer));
    overheadOfPasses(runPasses);
}

static void add(Program program, const char *name, uint32_t timers, const char *description) {
    static const char *const paces[] = {"busy", "sleeping"};
    for (size_t i = 0; i < G_N_ELEMENTS(paces); i++)
        workloadAdd((Workload){g_strdup_printf("overhead-%s-%s", paces[i], name),
                               g_strdup_printf("A %s loop's pass, with %s", paces[i], description),
                               g_strdup_printf("overhead %s real-clock connections%s", paces[i],
                                               program == CLASSIC_CALLS ? " classic" : ""),
                               {timers},
                               .run = runProgram,
                               .variant = program});
}

WORKLOADS {
    add(ONE_TIMER, "one", 1, "one timer of 100 ms");
    add(TIME_OUTS, "timeouts", 1000, "two time-outs pushed back");
    add(CLASSIC_CALLS, "classic", 1000, "two time-outs deleted and created, by the classic calls");
    add(NEAREST_MOVES, "nearest", 1000, "the nearest timer moved either way");
}
