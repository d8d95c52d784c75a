/* Plays steps against a loop. One cursor runs through them, and whichever callback the loop is in
 * advances it, so each operation is made where the program made it: in a timer's callback, in a
 * file handler between a search and its phase, or outside any pass. */
#include "message.h"
#include "steps.h"

#include <ae_ext.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { ENDED = -1 };

struct TraceReplay {
    const Trace *trace;
    aeEventLoop *loop;
    int readyPipe[2]; /* Always readable, so a pass that may block searches but never sleeps. */
    long long *ids;   /* By the timer's number, or ENDED. */
    const Step *next;
    long long now;
    TraceMessage failure;

    long long liveTimers, peakTimers, fired;
    long long timersSeen; /* Summed over searches and phases. */
    uint64_t checksum;
};

static void runSteps(TraceReplay *replay);

/* Skipping the rest lets every callback on the stack return. */
static void fail(TraceReplay *replay, const Step *step, const char *cause) {
    if (!replay->failure.text[0]) traceSay(&replay->failure, step->line, "%s", cause);
    replay->next = &replay->trace->steps[replay->trace->summary.rows];
}

static void markEnded(TraceReplay *replay, long long *id) {
    replay->liveTimers -= *id != ENDED;
    *id = ENDED;
}

static int onTimer(aeEventLoop *loop, long long firedId, void *data) {
    TraceReplay *replay = aeGetLoopData(loop);
    long long *id = data;
    uint32_t timer = (uint32_t)(id - replay->ids);
    replay->fired++;
    replay->checksum = (replay->checksum ^ timer) * 0x9e3779b97f4a7c15 + (uint64_t)replay->now;

    if (replay->next->kind == STEP_FIRE && replay->next->timer == timer) {
        replay->next++;
        runSteps(replay);
        const Step *closing = replay->next;
        if (closing->kind != STEP_PAST_LAST) replay->next++;
        /* A return value counts in milliseconds from now, and could not hit every deadline. */
        if (closing->kind == STEP_REARM) aeResetTimeEventAt(loop, firedId, closing->deadline);
        if (closing->kind == STEP_REARM || closing->kind == STEP_RETURN) return 0;
    }
    markEnded(replay, id);
    return AE_NOMORE;
}

static void arm(TraceReplay *replay, const Step *step) {
    long long *id = &replay->ids[step->timer];
    if (*id == ENDED) {
        *id = aeCreateTimeEventAt(replay->loop, step->deadline, onTimer, id, NULL);
        if (*id == AE_ERR) fail(replay, step, strerror(errno));
        if (++replay->liveTimers > replay->peakTimers) replay->peakTimers = replay->liveTimers;
    } else if (step->kind == STEP_CREATE) {
        fail(replay, step, "a live timer already has this id: to move it, use reset");
    } else {
        aeResetTimeEventAt(replay->loop, *id, step->deadline);
    }
}

static void cancel(TraceReplay *replay, const Step *step) {
    long long *id = &replay->ids[step->timer];
    if (*id != ENDED) aeDeleteTimeEvent(replay->loop, *id);
    markEnded(replay, id);
}

/* Only searches and phases depend on the clock, as deadlines are absolute. */
static void reach(TraceReplay *replay, const Step *step) {
    aeAdvanceClock(replay->loop, step->time - replay->now);
    replay->now = step->time;
    replay->timersSeen += step->kind == STEP_PASS ? 2 * replay->liveTimers : replay->liveTimers;
}

static void onReadable(aeEventLoop *loop, int fd, void *data, int mask) {
    AE_NOTUSED(loop), AE_NOTUSED(fd), AE_NOTUSED(mask);
    TraceReplay *replay = data;
    if (replay->next[-1].kind != STEP_SEARCH_OF_PASS) return;
    runSteps(replay);
    if (replay->next->kind == STEP_PHASE_OF_PASS) reach(replay, replay->next++);
}

static void runPass(TraceReplay *replay, const Step *step, int flags) {
    reach(replay, step);
    if (aeProcessEvents(replay->loop, flags) == AE_ERR) fail(replay, step, strerror(errno));
}

/* Returns at the step that ends the current callback or handler. */
static void runSteps(TraceReplay *replay) {
    for (;;) {
        const Step *step = replay->next++;
        switch (step->kind) {
        case STEP_CREATE:
        case STEP_RESET:
            arm(replay, step);
            break;
        case STEP_DELETE:
            cancel(replay, step);
            break;
        case STEP_PASS:
        case STEP_SEARCH_OF_PASS:
            runPass(replay, step, AE_ALL_EVENTS);
            break;
        case STEP_PHASE:
            runPass(replay, step, AE_TIME_EVENTS | AE_DONT_WAIT);
            break;
        case STEP_SEARCH:
            reach(replay, step);
            aeGetSleepDeadline(replay->loop);
            break;
        case STEP_FIRE:
            fail(replay, step,
                 "this timer does not fire here: fire rows follow a phase or pass row, in order of "
                 "deadline, for timers that were due by it, and each needs a rearm, end or return");
            break;
        case STEP_START:
        case STEP_STOP:
            break;
        default:
            replay->next = step;
            return;
        }
    }
}

static bool setUp(TraceReplay *replay, const char *strategy) {
    size_t timers = (size_t)replay->trace->highestTimer + 1;
    replay->ids = malloc(timers * sizeof *replay->ids);
    if (!replay->ids) return false;
    for (size_t timer = 0; timer < timers; timer++)
        replay->ids[timer] = ENDED;
    if (pipe(replay->readyPipe) != 0 || write(replay->readyPipe[1], "", 1) != 1) return false;

    aeLoopOptions options = AE_LOOP_OPTIONS_INIT;
    options.timer = strategy;
    options.virtualClock = 1;
    int fd = replay->readyPipe[0];
    replay->loop = aeCreateEventLoopWith(fd + 1, &options);
    if (!replay->loop) return false;
    aeSetLoopData(replay->loop, replay);
    return aeCreateFileEvent(replay->loop, fd, AE_READABLE, onReadable, replay) == AE_OK;
}

TraceReplay *traceReplayCreate(const Trace *trace, const char *strategy, TraceMessage *error) {
    error->text[0] = '\0';
    TraceReplay *replay = malloc(sizeof *replay);
    if (replay)
        *replay = (TraceReplay){.trace = trace, .readyPipe = {-1, -1}, .next = trace->steps};
    if (replay && setUp(replay, strategy)) return replay;
    traceSay(error, 0, "cannot make a loop with the strategy %s: %s", strategy, strerror(errno));
    traceReplayFree(replay);
    return NULL;
}

static bool runAll(TraceReplay *replay, TraceMessage *error) {
    runSteps(replay);
    *error = replay->failure;
    return !error->text[0];
}

bool traceReplayRun(TraceReplay *replay, TraceMessage *error) {
    const TraceSummary *expected = &replay->trace->summary;
    if (runAll(replay, error) && replay->fired == expected->fired &&
        replay->checksum == expected->checksum)
        return true;
    return traceSay(error, 0, "the replay under %s differs from the reference run",
                    aeGetTimerName(replay->loop));
}

void traceReplayFree(TraceReplay *replay) {
    if (!replay) return;
    if (replay->loop) aeDeleteEventLoop(replay->loop);
    for (int end = 0; end < 2; end++)
        if (replay->readyPipe[end] >= 0) close(replay->readyPipe[end]);
    free(replay->ids);
    free(replay);
}

bool traceRehearse(Trace *trace, TraceMessage *error) {
    /* The heap has no slow case, whatever the trace holds. */
    TraceReplay *replay = traceReplayCreate(trace, "heap", error);
    if (!replay) return false;
    bool consistent = runAll(replay, error);
    TraceSummary *summary = &trace->summary;
    long long visits = summary->searches + summary->phases;
    summary->fired = replay->fired;
    summary->checksum = replay->checksum;
    summary->peakTimers = replay->peakTimers;
    summary->meanTimers = visits ? (double)replay->timersSeen / (double)visits : 0;
    traceReplayFree(replay);
    return consistent;
}
