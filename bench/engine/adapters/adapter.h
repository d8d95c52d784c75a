/* The interface through which the benchmark drives an event loop. Each loop that is compared has an
 * adapter that implements it. An adapter knows nothing of the workloads: it carries out the steps
 * that it is given (see script/step.h), and reports events through the callbacks of its LoopSetup.
 * It has one loop open at a time. */
#ifndef AETIMERS_BENCH_ADAPTER_H
#define AETIMERS_BENCH_ADAPTER_H

#include "script/step.h"

#include <stddef.h>

typedef struct LoopSetup {
    const char *strategy;    /* For the library's own adapters. */
    bool hasKernelTimer;     /* Likewise. */
    long long granularityNs; /* The loop's sleep granularity; 0 keeps its default. */
    bool countsMemory;       /* The loop must allocate through system/footprint.h. */

    /* Timer i's handle (an id or a watcher) lies at `handles + i * stride`. If it lies in a
     * connection record, an operation first writes to the record's first word, just before it. */
    uint32_t timerCount;
    char *handles;
    size_t stride;
    bool inConnections;

    const CommonDelay *commonDelays;
    int commonDelayCount;

    const int *descriptors; /* The loop watches each for reading. */
    uint32_t descriptorCount;

    /* Returns a STEP_END, STEP_REARM or STEP_KEEP. */
    const Step *(*onTimer)(uint32_t timer);
    /* In a pass, this runs before the timers that are due. */
    void (*onReadable)(uint32_t descriptorIndex);
} LoopSetup;

typedef struct Adapter {
    size_t handleBytes;
    long long unitNs; /* It takes delays in whole multiples of this. */
    /* True if timers fire exactly when, and in the order that, a script says. Any other adapter
     * must round delays down, so that timers fire up to ROUNDING_NS early but never late. It is
     * asked only for whole passes, never for a search alone. */
    bool isExact;

    /* Runs once, before the other functions. Returns the loop's version, or exits if it is
     * unusable. */
    const char *(*prepare)(void);
    /* Returns NULL, or a problem that starts with "failed:" or "unsupported:". */
    const char *(*open)(const LoopSetup *setup);
    void (*close)(void);
    /* Makes the operations from `step` on, and returns the first step that is not one. Delays count
     * from the loop's cached time. A loop that is not exact may be asked to move or cancel a timer
     * that has just fired. */
    const Step *(*operate)(const Step *step);
    /* Runs a pass, or the part of one that `kind` names. A STEP_PASS may block. */
    void (*pass)(StepKind kind);
    /* Runs passes as a program's main loop does, until a handler calls `stop`. Some loops do extra
     * work on each entry, which a pass at a time would charge them for. Nothing must fire in the
     * pass that stops. */
    void (*run)(void);
    void (*stop)(void);
    void (*refreshTime)(void);
} Adapter;

/* A loop that counts in milliseconds rounds down both its clock and the delay. */
#define ROUNDING_NS (2 * NS_PER_MS)

#define NO_SUCH_GRANULARITY "unsupported: its sleep granularity cannot be set to this"

/* Our library: through ae_ext.h, through ae.h alone, and through ae.h with the cached clock. */
extern const Adapter aetimersAdapter, classicCallsAdapter, classicCachedAdapter;
/* A shared library with ae's API, whose path must be set before it is prepared. */
extern const Adapter classicLibraryAdapter;
extern const char *classicLibraryPath;

#endif
