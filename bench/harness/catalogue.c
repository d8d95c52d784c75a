#include "catalogue.h"

#include "distributions.h"
#include "purgatory.h"
#include "settings.h"

#include <math.h>

enum {
    TAIL = TRAIT_PROBE | TRAIT_TIMED_PASSES,
    LATENESS = TRAIT_PROBE | TRAIT_REAL_CLOCK | TRAIT_UNORDERED
};

const Workload workloads[] = {
    {"nearest", KIND_NEAREST, 0, TRAIT_CORE, "One pass with time standing still and no timer due"},
    {"churn", KIND_STEADY, OPERATION_CHURN, TRAIT_CORE | TRAIT_UNORDERED,
     "Cancel a random timer and arm one with a random delay"},
    {"reset", KIND_STEADY, OPERATION_RESET, TRAIT_CORE | TRAIT_UNORDERED,
     "Move a random timer to a random delay"},
    {"touch", KIND_STEADY, OPERATION_TOUCH, TRAIT_CORE,
     "Move a random timer to now plus the time-out"},
    {"fire", KIND_FIRE, 0, TRAIT_CORE | TRAIT_UNORDERED,
     "Arm a one-shot timer with a random delay, and later run it"},
    {"churn-nopass", KIND_STEADY, OPERATION_CHURN, TRAIT_NO_PASSES | TRAIT_UNORDERED,
     "As churn, with no passes and time standing still"},
    {"touch-classic", KIND_STEADY, OPERATION_TOUCH, TRAIT_CLASSIC,
     "As touch, paying for real clock readings; the strategies delete and create"},
    {"touch-lazy", KIND_STEADY, OPERATION_STAMP, TRAIT_UNORDERED,
     "As touch, storing the time of the activity and re-arming only on expiry"},
    {"cron", KIND_CRON, 0, TRAIT_REAL_CLOCK,
     "Read and write a byte on a busy socket, beside one periodic timer and n - 1 idle ones"},
    {"sockets", KIND_SOCKETS, 0, TRAIT_REAL_CLOCK,
     "Read a byte, reset that socket's time-out and pass the byte on"},
    {"hold-exponential", KIND_HOLD, DISTRIBUTION_EXPONENTIAL, TRAIT_UNORDERED,
     "A timer fires and re-arms itself for -ln U time-outs"},
    {"hold-uniform", KIND_HOLD, DISTRIBUTION_UNIFORM, TRAIT_UNORDERED,
     "A timer fires and re-arms itself for 2U time-outs"},
    {"hold-biased", KIND_HOLD, DISTRIBUTION_BIASED, TRAIT_UNORDERED,
     "A timer fires and re-arms itself for 0.9 + 0.2U time-outs"},
    {"hold-bimodal", KIND_HOLD, DISTRIBUTION_BIMODAL, TRAIT_UNORDERED,
     "A timer fires and re-arms itself for 0.95U time-outs, plus 9.5 one time in ten"},
    {"hold-triangular", KIND_HOLD, DISTRIBUTION_TRIANGULAR, TRAIT_UNORDERED,
     "A timer fires and re-arms itself for 1.5 sqrt(U) time-outs"},
    {"updown", KIND_UPDOWN, DISTRIBUTION_EXPONENTIAL, TRAIT_UNORDERED,
     "Arm a timer while the loop grows from 0 to n, and run it while the loop drains"},
    {"burst", KIND_BURST, 0, 0, "Arm one of n timers that have one deadline, and later run it"},
    {"purgatory-fast", KIND_PURGATORY, MIX_FAST, 0,
     "A request with a 200 ms time-out, which 92% cancel"},
    {"purgatory-slow", KIND_PURGATORY, MIX_SLOW, 0,
     "A request with a 200 ms time-out, which 50% cancel"},
    {"pattern-ascending", KIND_PATTERN, OPERATION_ASCENDING, 0,
     "Move a random timer behind all others"},
    {"pattern-descending", KIND_PATTERN, OPERATION_DESCENDING, TRAIT_UNORDERED,
     "Move a random timer ahead of all others"},
    {"pattern-equal", KIND_PATTERN, OPERATION_EQUAL, 0,
     "Move a random timer to the deadline that all others have"},
    {"pattern-oldest", KIND_STEADY, OPERATION_OLDEST, 0,
     "Move the nearest timer to now plus the time-out"},
    {"pattern-earlier", KIND_PATTERN, OPERATION_EARLIER, TRAIT_UNORDERED,
     "Move a random timer a little earlier"},
    {"replay", KIND_REPLAY, 0, 0, "One row of the trace given with --trace"},
    {"tail-churn", KIND_STEADY, OPERATION_CHURN, TAIL | TRAIT_UNORDERED,
     "The distribution of a pass's time under churn"},
    {"tail-touch", KIND_STEADY, OPERATION_TOUCH, TAIL,
     "The distribution of a pass's time under touch"},
    {"tail-fire", KIND_FIRE, 0, TAIL | TRAIT_UNORDERED,
     "The distribution of a pass's time under fire"},
    {"memory", KIND_MEMORY, 0, TRAIT_PROBE, "Bytes and allocations for each timer"},
    {"resident", KIND_RESIDENT, 0, TRAIT_PROBE | TRAIT_UNORDERED,
     "Resident bytes for each timer: when armed, after 10n cancels, and after all have ended"},
    {"stall-equal", KIND_STALL, 0, TRAIT_PROBE, "The longest call and pass, with equal time-outs"},
    {"stall-random", KIND_STALL, 0, TRAIT_PROBE | TRAIT_UNORDERED,
     "The longest call and pass, with random time-outs"},
    {"lateness", KIND_LATENESS, 0, LATENESS, "Lateness and wake-ups, as each loop comes"},
    {"lateness-1us", KIND_LATENESS, NS_PER_US, LATENESS,
     "Lateness and wake-ups with a sleep granularity of 1 us"},
    {"lateness-100us", KIND_LATENESS, 100 * NS_PER_US, LATENESS,
     "Lateness and wake-ups with a sleep granularity of 100 us"},
    {"lateness-10ms", KIND_LATENESS, 10 * NS_PER_MS, LATENESS,
     "Lateness and wake-ups with a sleep granularity of 10 ms"},
};
const size_t workloadCount = sizeof workloads / sizeof *workloads;

const Workload *workloadAtSize(const Workload *workload, uint32_t n) {
    bool needsTimers = !(workload->traits & TRAIT_REAL_CLOCK) && workload->kind != KIND_REPLAY;
    return n == 0 && needsTimers ? &workloads[0] : workload;
}

/* The limit, or --operations-per-pass if that is lower. */
static uint32_t batchUpTo(double limit) {
    return (uint32_t)fmin(settings.operationsPerPass, ceil(limit));
}

/* Some milliseconds' worth for a fast structure. Fewer as n grows, so that the linear ones, which
 * must do just as many, still finish. */
static double turnsWorthTiming(const Workload *workload, double n, double batch) {
    double turns = fmin(20000, fmin(4e5, 1e9 / n) / batch);
    if (workload->traits & TRAIT_TIMED_PASSES) turns = fmax(turns, 2000);
    return ceil(settings.effort * turns);
}

static Plan planTurns(double n, uint32_t batch, double stepNs, double warmUp, double timed) {
    Plan plan = {batch, llround(ceil(stepNs)), llround(ceil(warmUp)), llround(ceil(timed)), 0, 0};
    plan.passes = (double)(plan.warmUpTurns + plan.timedTurns);
    plan.operations = 2 * n + plan.passes * batch;
    return plan;
}

/* For workloads in which the pass itself is the work. */
static Plan planPasses(double n, uint32_t batch, double most) {
    double passes = fmax(50, ceil(settings.effort * fmin(most, 1e7 / fmax(n, 1))));
    return planTurns(n, batch, 0, passes / 10, passes);
}

/* A timer escapes k·n random picks with probability e^-k. */
static Plan planSteady(const Workload *workload, double n) {
    double operationsInTimeout = -log1p(-settings.cancelShare) * n;
    operationsInTimeout = fmax(1, round(operationsInTimeout));
    uint32_t batch = batchUpTo(fmin(n, operationsInTimeout / 4));
    double turnsInTimeout = operationsInTimeout / batch;
    /* Timers that start with one deadline come round in step for a while, which spares a lazy
     * structure some of its work: about 5% of the wheel's in the second T, and 1% in the fourth. */
    double warmUp = (workload->variant == OPERATION_TOUCH ? 3 : 1) * turnsInTimeout;
    Plan plan = planTurns(n, batch, (TIMEOUT_NS + SKEW_NS) / turnsInTimeout, warmUp,
                          fmax(turnsInTimeout, turnsWorthTiming(workload, n, batch)));
    if (workload->traits & TRAIT_NO_PASSES) plan.passes = 0;
    return plan;
}

/* Whole rounds of n timers, each round one T long. */
static Plan planRounds(const Workload *workload, double n, uint32_t batch) {
    double turns = ceil(n / batch);
    double rounds = ceil(turnsWorthTiming(workload, n, batch) / turns);
    Plan plan = planTurns(n, batch, (TIMEOUT_NS + SKEW_NS) / turns, turns, rounds * turns);
    plan.operations = 2 * n * (rounds + 1);
    return plan;
}

/* Few of the timers are due in a pass, or the steps would blur the distribution. */
static Plan planHold(const Workload *workload, double n) {
    uint32_t batch = batchUpTo(n / 16);
    double stepNs = distributionMean(workload->variant) * TIMEOUT_NS * batch / n;
    double turns = n / batch;
    return planTurns(n, batch, stepNs, turns, fmax(turns, turnsWorthTiming(workload, n, batch)));
}

/* The time-out lies midway between two passes, out of the reach of a peer's rounding. */
static Plan planPurgatory(const Workload *workload, double n) {
    uint32_t batch = batchUpTo(n);
    double stepNs = purgatoryMeanStayNs(workload->variant) * batch / n;
    double turnsInTimeout = floor(PURGATORY_TIMEOUT_NS / stepNs) + 0.5;
    return planTurns(n, batch, PURGATORY_TIMEOUT_NS / turnsInTimeout, turnsInTimeout,
                     fmax(turnsInTimeout, turnsWorthTiming(workload, n, batch)));
}

Plan planWorkload(const Workload *workload, uint32_t size) {
    double n = size;
    switch (workload->kind) {
    case KIND_NEAREST:
        return planPasses(n, 0, 20000);
    case KIND_STEADY:
    case KIND_PATTERN:
        return planSteady(workload, n);
    case KIND_FIRE:
    case KIND_UPDOWN:
        return planRounds(workload, n, batchUpTo(n));
    case KIND_BURST:
        return planRounds(workload, n, size);
    case KIND_HOLD:
        return planHold(workload, n);
    case KIND_PURGATORY:
        return planPurgatory(workload, n);
    case KIND_CRON:
        return planPasses(n, CRON_PAIRS, 2000);
    case KIND_SOCKETS: {
        uint32_t busyPairs = (uint32_t)fmin(100, fmax(1, n / 10));
        return planPasses(n, busyPairs, 16000.0 / busyPairs);
    }
    case KIND_MEMORY:
        return (Plan){.operations = 2 * n};
    case KIND_RESIDENT:
        return planTurns(n, batchUpTo(n), 0, 0, CANCELS_PER_TIMER * n / batchUpTo(n));
    case KIND_STALL: {
        double turns = fmax(IDLE_PASSES, n / settings.operationsPerPass);
        return planTurns(n, batchUpTo(n), (TIMEOUT_NS + SKEW_NS) / turns, 0, 1.5 * turns);
    }
    case KIND_LATENESS:
        return planTurns(n, 1, 0, 0, fmax(40, settings.effort * 400));
    case KIND_REPLAY:
        break;
    }
    return (Plan){0};
}
