#include "summary.h"
#include "support.h"
#include "warnings.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    /* A trace is too small to matter if the main one has this many times its work. */
    NEGLIGIBLE_RATIO = 100,
    /* A server with a time-out for each connection would have more. */
    FEW_TIMERS = 10,
};

const char *whyNoLoopIsSeen(uint32_t processes) {
    if (processes == 0)
        return "the program did not load the recorder, as happens if it is statically linked, as "
               "Go programs are, or set-uid";
    return "the program may keep its own timers, as HAProxy, nginx and programs on Go or tokio do. "
           "It must use aetimers, Node.js, CPython's asyncio, or a shared libev, libuv or "
           "libevent, and not "
           "a statically linked copy; and sudo or env -i must not start it";
}

static int byWork(const void *first, const void *second) {
    const Trace *a = first, *b = second;
    if (a->isWrong != b->isWrong) return b->isWrong - a->isWrong;
    return (a->counts.work > b->counts.work) - (a->counts.work < b->counts.work);
}

static void describe(const Trace *trace, const Trace *mainTrace) {
    const TraceCounts *counts = &trace->counts;
    bool isNegligible = counts->work < mainTrace->counts.work / NEGLIGIBLE_RATIO;
    say("%s: %" PRIu64 " passes, %" PRIu64 " armings, %" PRIu64 " firings, up to %" PRIu64
        " live timers%s",
        trace->path, counts->passes, counts->armings, counts->firings, counts->mostLiveTimers,
        isNegligible ? "; too small to matter" : "");
    if (trace->shortenedDelays)
        say("  %zu timers fired before their deadlines, and their delays are shortened to match",
            trace->shortenedDelays);
    if (trace->reachedLimit) say("  it reached the size limit, and leaves out the rest of the run");
}

static void describeAll(Harvest *harvest, bool failedAtStart) {
    qsort(harvest->traces, harvest->traceCount, sizeof(Trace), byWork);
    const Trace *mainTrace = &harvest->traces[harvest->traceCount - 1];
    bool allHaveFewTimers = !harvest->traces[0].isWrong;
    for (const Trace *trace = harvest->traces; trace <= mainTrace; trace++) {
        if (!trace->isWrong) describe(trace, mainTrace);
        allHaveFewTimers = allHaveFewTimers && trace->counts.mostLiveTimers < FEW_TIMERS;
    }
    if (!mainTrace->isWrong) say("the main trace is %s", mainTrace->path);
    if (allHaveFewTimers && !failedAtStart)
        say("no loop had as many as %d timers at once. If the program had many connections, it may "
            "keep its own timers above one of the library's, as memcached does, and those are in "
            "no trace",
            FEW_TIMERS);
}

static void explainLack(const Harvest *harvest, uint32_t processes) {
    if (!harvest->loopsWithoutTimers)
        say("warning: no event loop was seen, so there is no trace: %s",
            whyNoLoopIsSeen(processes));
    else if (harvest->isFinal)
        say("warning: there is no trace: the program armed no timer of its library's. It may keep "
            "its own timers");
}

void summarise(Harvest *harvest, const char *failure, bool endedEarly, uint32_t processes) {
    bool failedAtStart = failure && endedEarly;
    bool lacksCause = !harvest->traceCount && !hasWarnings();
    if (harvest->loopsWithoutTimers)
        say("no trace for %zu loop(s) that used no timer", harvest->loopsWithoutTimers);
    if (harvest->traceCount) describeAll(harvest, failedAtStart);
    if (failure)
        say("%sthe program ended %s",
            lacksCause && failedAtStart ? "warning: there is no trace: " : "", failure);
    if (lacksCause && !failedAtStart) explainLack(harvest, processes);
    printWarnings();

    for (size_t i = 0; i < harvest->traceCount; i++)
        free(harvest->traces[i].path);
    free(harvest->traces);
    harvest->traces = NULL;
}
