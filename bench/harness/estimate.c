#include "estimate.h"

#include "replay.h"

#include <math.h>
#include <string.h>

typedef struct Costs {
    const char *name;
    double operationNs; /* While all is in the cache. */
    /* The share of the timers that each of these walks. */
    double passWalk, unorderedWalk, operationWalk;
} Costs;

static const Costs knownCosts[] = {
    {"list", 40, 2, 0, 0},      {"sorted", 40, 0, 0.4, 0}, {"skiplist", 350, 0, 0, 0},
    {"heap", 55, 0, 0, 0},      {"wheel", 35, 0, 0, 0},    {"libev", 40, 0, 0, 0},
    {"classic", 80, 2, 0, 0.5},
};
static const Costs otherCosts = {NULL, 130, 0, 0, 0};

static const Costs *costsOf(const Implementation *implementation) {
    const char *name = implementation->strategy ? implementation->strategy : implementation->name;
    for (size_t i = 0; i < sizeof knownCosts / sizeof *knownCosts; i++)
        if (strcmp(knownCosts[i].name, name) == 0) return &knownCosts[i];
    return &otherCosts;
}

static double unorderedOperations(const Workload *workload, const Plan *plan, double n) {
    if (!(workload->traits & TRAIT_UNORDERED)) return 0;
    if (workload->kind == KIND_LATENESS) return plan->passes;
    if (workload->kind == KIND_FIRE || workload->kind == KIND_UPDOWN) return plan->operations / 2;
    return plan->operations - n;
}

Plan planCase(const Workload *workload, const Implementation *implementation, uint32_t n) {
    /* The few passes that a scan of a million allows would take the others only microseconds, and
     * the timing's own cost would pass for growth. A pass of `nearest` changes no state. */
    bool needsManyPasses = workload->kind == KIND_NEAREST && costsOf(implementation)->passWalk == 0;
    if (!needsManyPasses) return planWorkload(workload, n);
    Plan plan = planWorkload(workload, 0);
    plan.operations = planWorkload(workload, n).operations;
    return plan;
}

double estimateSeconds(const Workload *workload, const Implementation *implementation, uint32_t n) {
    const Costs *costs = costsOf(implementation);
    Plan plan =
        workload->kind == KIND_REPLAY ? replayPlan() : planCase(workload, implementation, n);
    double cacheFactor = 1 + fmin(10, sqrt(n / 5e3));
    double walkNs = n * fmin(170, 3 + n / 1e3);
    double ns =
        plan.operations * (costs->operationNs * cacheFactor + costs->operationWalk * walkNs);
    ns += plan.passes * (1500 + costs->passWalk * walkNs);
    ns += unorderedOperations(workload, &plan, n) * costs->unorderedWalk * walkNs;
    /* System calls for each byte, or sleeping. */
    if (workload->traits & TRAIT_REAL_CLOCK)
        ns += plan.passes * (workload->kind == KIND_LATENESS ? 5e5 : 5000.0 * plan.batch);
    return ns / 1e9;
}
