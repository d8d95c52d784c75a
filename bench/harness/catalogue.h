/* The workloads: their names, and how much each does at a size. docs/workloads.md says what. */
#ifndef AETIMERS_BENCH_CATALOGUE_H
#define AETIMERS_BENCH_CATALOGUE_H

#include "clock.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* T. It is long so that a peer's rounding to milliseconds changes next to nothing. */
#define TIMEOUT_NS (60 * NS_PER_SECOND)
/* Passes that span T span this much more. Otherwise a deadline of T would fall exactly on a pass,
 * and each loop's rounding would decide whether it fires there or in the next. */
#define SKEW_NS (10 * NS_PER_MS)

typedef enum Kind {
    KIND_NEAREST,
    KIND_STEADY,
    KIND_PATTERN,
    KIND_FIRE,
    KIND_BURST,
    KIND_HOLD,
    KIND_UPDOWN,
    KIND_PURGATORY,
    KIND_CRON,
    KIND_SOCKETS,
    KIND_MEMORY,
    KIND_RESIDENT,
    KIND_STALL,
    KIND_LATENESS,
    KIND_REPLAY
} Kind;

/* What a steady workload or a pattern does between passes. */
typedef enum Operation {
    OPERATION_CHURN,
    OPERATION_RESET,
    OPERATION_TOUCH,
    OPERATION_STAMP,
    OPERATION_OLDEST,
    OPERATION_ASCENDING,
    OPERATION_DESCENDING,
    OPERATION_EQUAL,
    OPERATION_EARLIER
} Operation;

typedef enum Trait {
    TRAIT_CORE = 1 << 0,
    TRAIT_PROBE = 1 << 1,       /* Its result is in its counters, not in its time. */
    TRAIT_REAL_CLOCK = 1 << 2,  /* So what fires differs from run to run. */
    TRAIT_UNORDERED = 1 << 3,   /* Deadlines arrive out of order, which `sorted` pays for. */
    TRAIT_CLASSIC = 1 << 4,     /* Only the calls of ae.h, and clock readings at their real cost. */
    TRAIT_NO_PASSES = 1 << 5,   /* Time stands still too. */
    TRAIT_TIMED_PASSES = 1 << 6 /* Each pass is timed by itself. */
} Trait;

typedef struct Workload {
    const char *name;
    Kind kind;
    int variant; /* An Operation, a Distribution, a Mix or a sleep granularity in nanoseconds. */
    unsigned traits;
    const char *description;
} Workload;

/* The same for every implementation. A turn is a step of the clock, a pass, and a batch. */
typedef struct Plan {
    uint32_t batch; /* Operations in a turn. */
    long long stepNs;
    long long warmUpTurns, timedTurns;
    double operations, passes; /* About how many in all, for estimating the time. */
} Plan;

enum { IDLE_PASSES = 100, CANCELS_PER_TIMER = 10, CRON_PAIRS = 8, MAX_SOCKET_PAIRS = 4000 };

extern const Workload workloads[];
extern const size_t workloadCount;

/* What runs at this size: with no timers, most workloads come down to an empty pass. */
const Workload *workloadAtSize(const Workload *workload, uint32_t n);
Plan planWorkload(const Workload *workload, uint32_t size);

#endif
