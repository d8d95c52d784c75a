/* A trace as the reader leaves it for the replay. */
#ifndef AETIMERS_BENCH_TRACE_STEPS_H
#define AETIMERS_BENCH_TRACE_STEPS_H

#include "trace_replay.h"

enum { TRACE_MAX_LINES = 50000000 };

typedef enum StepKind {
    STEP_CREATE,
    STEP_RESET,
    STEP_DELETE,
    STEP_SEARCH,
    STEP_PHASE,
    STEP_PASS,
    STEP_FIRE,
    STEP_REARM,
    STEP_RETURN,
    STEP_END,
    STEP_START,
    STEP_STOP,
    /* A search and a phase with only timer operations between them replay as one pass. */
    STEP_SEARCH_OF_PASS,
    STEP_PHASE_OF_PASS,
    STEP_PAST_LAST
} StepKind;

typedef struct Step {
    long long time;
    long long deadline;
    uint32_t timer;
    unsigned line : 28;
    unsigned kind : 4;
} Step;

struct Trace {
    Step *steps; /* `summary.rows` of them, then a STEP_PAST_LAST. */
    uint32_t highestTimer;
    TraceSummary summary;
};

/* Fills a zeroed trace, but for the figures that only a replay finds. Even after a failure,
 * the trace needs freeing. */
bool traceRead(Trace *trace, const char *text, size_t length, TraceMessage *error);
/* Replays the trace for the first time, and completes its summary. */
bool traceRehearse(Trace *trace, TraceMessage *error);

#endif
