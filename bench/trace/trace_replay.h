/* Reads a trace (docs/traces.md), and replays it on the virtual clock through the public API. */
#ifndef AETIMERS_BENCH_TRACE_REPLAY_H
#define AETIMERS_BENCH_TRACE_REPLAY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct Trace Trace;
typedef struct TraceReplay TraceReplay;

/* One line of text without a line end, such as "line 7: delay_ns is missing". */
typedef struct TraceMessage {
    char text[400];
} TraceMessage;

typedef struct TraceSummary {
    long long rows; /* Those that hold an event. A replay's time divides by this. */
    long long durationNs;
    long long creates, resets, deletes; /* A re-arm counts as a reset. */
    long long searches, phases;
    long long fired;
    long long peakTimers;
    double meanTimers;   /* Live timers, averaged over searches and phases. */
    uint64_t checksum;   /* Of which timer fired when, in order. */
    bool cutOff;         /* The notice then says where. */
    TraceMessage notice; /* What the user should know about a trace that loaded, or empty. */
} TraceSummary;

/* Parses a trace and replays it once, to check that its rows agree with each other.
 * NULL, with the cause in `error`, if they do not. */
Trace *traceLoad(const char *path, TraceMessage *error);
Trace *traceLoadText(const char *text, size_t length, TraceMessage *error);
const TraceSummary *traceSummary(const Trace *trace);
void traceFree(Trace *trace);

/* Makes a fresh loop for one run, so that only traceReplayRun needs to be timed. */
TraceReplay *traceReplayCreate(const Trace *trace, const char *strategy, TraceMessage *error);
/* False if the timers did not fire exactly as they did when the trace was loaded. */
bool traceReplayRun(TraceReplay *replay, TraceMessage *error);
void traceReplayFree(TraceReplay *replay);

#endif
