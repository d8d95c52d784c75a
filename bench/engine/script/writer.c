/* Writes a script, and runs it on a loop with a virtual clock as it goes, to learn what fires. */
#include "writer.h"

#include <ae_ext.h>
#include <err.h>
#include <glib.h>
#include <stdlib.h>

enum { NOT_LIVE = -1 };

struct Writer {
    Script *script;
    size_t room; /* For steps. */
    aeEventLoop *loop;
    long long *ids; /* By timer, or NOT_LIVE. */
    FiringProc *onFiring;
    void *data;

    long long now;
    long long liveTimers;
    long long timersSeen,
        visits; /* Live timers summed over searches and phases, and their number. */
    int openCallbacks;
    size_t lastPass;    /* The number of its step. */
    bool handlerIsOpen; /* A player would make the next operation in the last pass's handler. */
    bool timersHaveRun; /* The last pass has run its due timers. */
    bool armedDueTimer; /* The last pass's handler armed a timer that was already due. */
};

static void append(Writer *writer, Step step) {
    Script *script = writer->script;
    if (script->length == writer->room) {
        writer->room = 2 * writer->room + 1024;
        script->steps = g_renew(Step, script->steps, writer->room);
    }
    /* A cut before a pass has run its timers could change which of them fire. */
    bool isMidPass = writer->openCallbacks || (writer->handlerIsOpen && !writer->timersHaveRun);
    step.canStartHere = !isMidPass && (stepIsOperation(&step) || stepIsPass(&step));
    script->steps[script->length++] = step;
}

Writer *writerNew(uint32_t timerCount, FiringProc *onFiring, void *data) {
    aeLoopOptions options = AE_LOOP_OPTIONS_INIT;
    options.timer = "wheel"; /* Any would give the same script, but a list would take hours. */
    options.virtualClock = 1;
    Writer *writer = g_new(Writer, 1);
    *writer = (Writer){.script = g_new0(Script, 1),
                       .loop = aeCreateEventLoopWith(1, &options),
                       .ids = g_new(long long, timerCount),
                       .onFiring = onFiring,
                       .data = data};
    if (!writer->loop) err(EXIT_FAILURE, "creating a loop to write a script with");
    aeSetLoopData(writer->loop, writer);
    writer->script->timerCount = timerCount;
    for (uint32_t timer = 0; timer < timerCount; timer++)
        writer->ids[timer] = NOT_LIVE;
    return writer;
}

void writerStartAt(Writer *writer, long long time) {
    aeAdvanceClock(writer->loop, time);
    writer->now = writer->script->originNs = time;
}

bool writerIsLive(const Writer *writer, uint32_t timer) {
    return writer->ids[timer] != NOT_LIVE;
}

long long writerNow(const Writer *writer) {
    return writer->now;
}

const Script *writerScript(const Writer *writer) {
    return writer->script;
}

static void markEnded(Writer *writer, uint32_t timer) {
    writer->liveTimers -= writerIsLive(writer, timer);
    writer->ids[timer] = NOT_LIVE;
}

/* A deadline before time 0 counts as 0, as in the library. */
static long long delayUntil(Writer *writer, long long deadline) {
    long long delay = MAX(deadline, 0) - writer->now;
    writer->script->furthestPastNs = MAX(writer->script->furthestPastNs, -delay);
    return delay;
}

static int onTimeEvent(aeEventLoop *loop, long long id, void *data) {
    Writer *writer = aeGetLoopData(loop);
    Script *script = writer->script;
    uint32_t timer = GPOINTER_TO_UINT(data);
    script->fired++;
    script->steps[writer->lastPass].firesNothing = false;
    script->checksum = (script->checksum ^ timer) * 0x9e3779b97f4a7c15 + (uint64_t)writer->now;

    writer->handlerIsOpen = false;

    append(writer, (Step){.kind = STEP_FIRE, .timer = timer, .mayBeLate = writer->armedDueTimer});
    size_t callbackFrom = script->length;
    writer->openCallbacks++;
    Ending ending = {STEP_END, 0};
    if (writer->onFiring) ending = writer->onFiring(writer, timer, writer->data);

    /* Only ae lets a callback end a timer that it has just moved, so that is spelled out. */
    for (size_t i = callbackFrom; ending.kind == STEP_END && i < script->length; i++) {
        if (!stepIsOperation(&script->steps[i]) || script->steps[i].timer != timer) continue;
        writerCancel(writer, timer);
        ending.kind = STEP_KEEP;
    }
    Step closing = {.kind = ending.kind, .timer = timer};
    if (ending.kind == STEP_REARM) {
        closing.ns = delayUntil(writer, ending.deadline);
        aeResetTimeEventAt(loop, id, ending.deadline);
    }
    if (ending.kind == STEP_END) markEnded(writer, timer);
    append(writer, closing);
    writer->openCallbacks--;
    writer->handlerIsOpen = false;
    return ending.kind == STEP_END ? AE_NOMORE : 0;
}

void writerLeavePass(Writer *writer) {
    if (writer->handlerIsOpen) append(writer, (Step){.kind = STEP_LEAVE});
    writer->handlerIsOpen = false;
}

/* A handler may move or cancel a timer that is overdue. It would have fired if the loop had woken
 * sooner, so that pass does not count as one with nothing due. */
static void noteIfOverdue(Writer *writer, uint32_t timer) {
    long long deadline = LLONG_MAX;
    if (!writer->handlerIsOpen || writer->timersHaveRun) return;
    aeGetTimeEventDeadline(writer->loop, writer->ids[timer], &deadline);
    if (deadline < writer->now) writer->script->steps[writer->lastPass].firesNothing = false;
}

void writerArm(Writer *writer, uint32_t timer, long long deadline) {
    if (deadline <= writer->now) {
        /* In the handler it would fire a pass too soon. */
        if (writer->timersHaveRun) writerLeavePass(writer);
        if (writer->handlerIsOpen) writer->armedDueTimer = true;
    }
    Step step = {.ns = delayUntil(writer, deadline), .timer = timer};
    long long *id = &writer->ids[timer];
    if (writerIsLive(writer, timer)) {
        step.kind = STEP_MOVE;
        noteIfOverdue(writer, timer);
        aeResetTimeEventAt(writer->loop, *id, deadline);
    } else {
        step.kind = STEP_ARM;
        *id =
            aeCreateTimeEventAt(writer->loop, deadline, onTimeEvent, GUINT_TO_POINTER(timer), NULL);
        if (*id == AE_ERR) err(EXIT_FAILURE, "writing a script");
        writer->liveTimers++;
        writer->script->peakTimers = MAX(writer->script->peakTimers, writer->liveTimers);
    }
    append(writer, step);
}

void writerCancel(Writer *writer, uint32_t timer) {
    if (!writerIsLive(writer, timer)) return;
    noteIfOverdue(writer, timer);
    aeDeleteTimeEvent(writer->loop, writer->ids[timer]);
    markEnded(writer, timer);
    append(writer, (Step){.kind = STEP_CANCEL, .timer = timer});
}

static void countVisit(Writer *writer) {
    writer->timersSeen += writer->liveTimers;
    writer->visits++;
}

void writerStartPass(Writer *writer, StepKind kind, long long time) {
    writer->lastPass = writer->script->length;
    append(writer, (Step){.kind = kind,
                          .ns = time - writer->now,
                          .firesNothing = kind == STEP_PASS && !writer->openCallbacks});
    aeAdvanceClock(writer->loop, time - writer->now);
    writer->now = time;
    writer->script->passes += kind != STEP_SEARCH;
    writer->script->nests |= writer->openCallbacks > 0;
    writer->handlerIsOpen = kind == STEP_PASS;
    writer->timersHaveRun = writer->armedDueTimer = false;
    if (kind != STEP_PHASE) countVisit(writer);
}

void writerRunTimers(Writer *writer) {
    countVisit(writer);
    writer->timersHaveRun = true;
    aeProcessEvents(writer->loop, AE_TIME_EVENTS | AE_DONT_WAIT);
}

void writerPass(Writer *writer, long long stepNs) {
    writerStartPass(writer, STEP_PASS, writer->now + stepNs);
    writerRunTimers(writer);
}

void writerStartWarmUp(Writer *writer) {
    writer->script->warmUpFrom = writer->script->timedFrom = writer->script->length;
}

void writerStartTiming(Writer *writer) {
    writer->script->timedFrom = writer->script->length;
}

void writerEndCycle(Writer *writer) {
    Script *script = writer->script;
    if (!script->cycleLength) script->cycleLength = script->length - script->timedFrom;
}

/* A deadline far past the end is brought nearer, so that it fits every loop's clock in every lap.
 * It still never fires. */
static void limitDelays(Script *script) {
    for (size_t i = 0; i < script->length; i++)
        script->steps[i].ns = MIN(script->steps[i].ns, 2 * LONGEST_SCRIPT_NS);
}

Script *writerFinish(Writer *writer, long long operations, bool repeats) {
    Script *script = writer->script;
    script->operations = operations;
    script->repeats = repeats;
    script->timedTo = script->length;
    script->durationNs = writer->now - script->originNs;
    script->meanTimers = writer->visits ? (double)writer->timersSeen / (double)writer->visits : 0;
    for (uint32_t timer = 0; repeats && timer < script->timerCount; timer++)
        writerCancel(writer, timer);
    append(writer, (Step){.kind = STEP_STOP});
    script->length--;
    if (scriptHasOrdinaryTimes(script)) limitDelays(script);
    scriptFindCommonDelays(script);

    aeDeleteEventLoop(writer->loop);
    g_free(writer->ids);
    g_free(writer);
    return script;
}
