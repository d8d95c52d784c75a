/* Starts and stops the recording of a loop: from its creation if AE_TRACE says so, or on a call. */
#include "environment.h"
#include "loop.h"
#include "timer_state.h"
#include "trace_file.h"

#include <stdlib.h>
#include <string.h>

typedef struct Arming {
    uint64_t sequence;
    long long id;
} Arming;

static void setTrace(aeEventLoop *loop, aeTrace *trace) {
    loop->trace = trace;
    aeReviewWatchers(loop);
}

bool aeTraceIfAsked(aeEventLoop *loop) {
    const char *directory = aeEnvironmentValue("AE_TRACE");
    if (!directory) return true;
    const char *optional = aeEnvironmentValue("AE_TRACE_OPTIONAL");
    bool isOptional = optional && strcmp(optional, directory) == 0;
    aeTracePlace place = isOptional ? AE_TRACE_IN_FOLDER_IF_POSSIBLE : AE_TRACE_IN_FOLDER;
    setTrace(loop, aeTraceOpen(&loop->memory, directory, place, loop->clock.nowNs));
    return loop->trace || isOptional;
}

static int bySequence(const void *left, const void *right) {
    uint64_t a = ((const Arming *)left)->sequence, b = ((const Arming *)right)->sequence;
    return (a > b) - (a < b);
}

/* In the order of their last arming, since a replay breaks ties of deadline by that. */
static void recordLiveTimers(aeEventLoop *loop, Arming *armings, size_t count) {
    long long id = -1, now = loop->clock.nowNs;
    for (size_t i = 0; i < count; i++) {
        id = aeNextTimeEvent(loop, id);
        armings[i] = (Arming){findLiveTimer(&loop->timers, id)->sequence, id};
    }
    qsort(armings, count, sizeof *armings, bySequence);
    for (size_t i = 0; i < count; i++)
        aeTraceRecord(loop->trace, AE_TRACE_CREATE, now, armings[i].id,
                      findLiveTimer(&loop->timers, armings[i].id)->deadline);
    aeTraceIdle(loop->trace, now, LLONG_MAX);
}

int aeStartTrace(aeEventLoop *loop, const char *path) {
    if (!path) return aeFail(EINVAL);
    if (loop->trace) return aeFail(EBUSY);
    size_t count = aeLiveTimers(&loop->timers);
    Arming *armings = count ? aeAllocate(&loop->memory, count, sizeof *armings) : NULL;
    if (count && !armings) return AE_ERR;
    setTrace(loop, aeTraceOpen(&loop->memory, path, AE_TRACE_FILE_OR_FOLDER, loop->clock.nowNs));
    if (loop->trace && armings) recordLiveTimers(loop, armings, count);
    aeRelease(&loop->memory, armings, count, sizeof *armings);
    return loop->trace ? AE_OK : AE_ERR;
}

int aeStopTrace(aeEventLoop *loop) {
    if (!loop->trace) return aeFail(EINVAL);
    int error = aeTraceClose(loop->trace);
    setTrace(loop, NULL);
    return error ? aeFail(error) : AE_OK;
}
