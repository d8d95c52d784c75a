#include "replay.h"

#include "context.h"
#include "runner.h"
#include "settings.h"
#include "trial.h"

#include <err.h>
#include <math.h>
#include <trace_replay.h>

enum { MAX_COPIES = 64 };

static Trace *trace;
static const TraceSummary *summary;

void replayLoad(const char *path) {
    TraceMessage error;
    trace = traceLoad(path, &error);
    if (!trace) errx(EXIT_USAGE, "%s: %s", path, error.text);
    summary = traceSummary(trace);
    if (summary->notice.text[0]) warnx("%s: %s", path, summary->notice.text);

    runnerAddContext("trace_file", path);
    runnerAddContext("trace_notice", summary->notice.text);
    contextAddNumber("trace_cut_off", summary->cutOff);
    contextAddNumber("trace_rows", (double)summary->rows);
    contextAddNumber("trace_duration_ns", (double)summary->durationNs);
    contextAddNumber("trace_creates", (double)summary->creates);
    contextAddNumber("trace_resets", (double)summary->resets);
    contextAddNumber("trace_deletes", (double)summary->deletes);
    contextAddNumber("trace_searches", (double)summary->searches);
    contextAddNumber("trace_phases", (double)summary->phases);
    contextAddNumber("trace_fired", (double)summary->fired);
    contextAddNumber("trace_peak_timers", (double)summary->peakTimers);
    contextAddNumber("trace_mean_timers", summary->meanTimers);
}

uint32_t replayPeakTimers(void) {
    return (uint32_t)summary->peakTimers;
}

/* A short trace runs several times, each on a loop of its own. */
static int copyCount(void) {
    return (int)fmin(MAX_COPIES, ceil(settings.effort * 1e5 / (double)summary->rows));
}

/* The passes are scaled to the peak size, which is the one that the estimate knows. */
Plan replayPlan(void) {
    double fullness = summary->meanTimers / fmax(1, (double)summary->peakTimers);
    double passes = (double)(summary->searches + summary->phases) / 2;
    return (Plan){.operations = copyCount() * (double)summary->rows,
                  .passes = copyCount() * passes * fullness};
}

void replayRunTrial(void) {
    TraceReplay *copies[MAX_COPIES];
    TraceMessage error;
    int count = 0;
    for (; count < copyCount() && !trialStopped; count++) {
        copies[count] = traceReplayCreate(trace, trial.strategy, &error);
        if (copies[count]) continue;
        trialProblem("failed: %s", error.text);
        break;
    }
    trialStartTiming();
    for (int i = 0; i < count && !trialStopped; i++)
        if (!traceReplayRun(copies[i], &error)) trialProblem("failed: %s", error.text);
    trial.fired = count * summary->fired;
    trial.passes = count * summary->phases;
    trial.checksum = summary->checksum; /* Each run has checked that it got this one. */
    trialStopTiming(count * summary->rows);
    for (int i = 0; i < count; i++)
        traceReplayFree(copies[i]);
}
