/* Ties a trace to its loop: from the loop's creation if AE_TRACE says so, or from a call. */
#include "environment.h"
#include "loop.h"
#include "trace_file.h"

#include <stdlib.h>
#include <string.h>

typedef struct Arming {
    uint64_t sequence;
    long long id;
} Arming;

void aeTraceTimer(aeEventLoop *loop, aeTraceEvent event, long long id, long long deadline) {
    aeTraceRecord(loop->trace, event, aeNow(loop), id, deadline);
    /* The loop cannot write this row out before its sleep, so the caller does, under its lock. */
    if (loop->isBetweenHooks) aeTraceIdle(loop->trace, aeNow(loop), AE_FOR_EVER);
}

bool aeTraceIfAsked(aeEventLoop *loop) {
    const char *directory = aeEnvironmentValue("AE_TRACE");
    if (!directory) return true;
    const char *optional = aeEnvironmentValue("AE_TRACE_OPTIONAL");
    bool isOptional = optional && strcmp(optional, directory) == 0;
    aeTracePlace place = isOptional ? AE_TRACE_IN_FOLDER_IF_POSSIBLE : AE_TRACE_IN_FOLDER;
    loop->trace = aeTraceOpen(&loop->memory, directory, place, aeNow(loop));
    return loop->trace || isOptional;
}

static int bySequence(const void *left, const void *right) {
    uint64_t a = ((const Arming *)left)->sequence, b = ((const Arming *)right)->sequence;
    return (a > b) - (a < b);
}

/* In the order of their last arming, since a replay breaks ties of deadline by that. */
static void recordLiveTimers(aeEventLoop *loop, Arming *armings, size_t count) {
    long long id = -1, now = aeNow(loop);
    for (size_t i = 0; i < count; i++) {
        id = aeNextTimeEvent(loop, id);
        armings[i] = (Arming){aeFindLiveTimer(&loop->timers, id)->entry.sequence, id};
    }
    qsort(armings, count, sizeof *armings, bySequence);
    for (size_t i = 0; i < count; i++)
        aeTraceRecord(loop->trace, AE_TRACE_CREATE, now, armings[i].id,
                      aeFindLiveTimer(&loop->timers, armings[i].id)->entry.deadline);
    aeTraceIdle(loop->trace, now, LLONG_MAX);
}

int aeStartTrace(aeEventLoop *loop, const char *path) {
    if (!path) return aeFail(EINVAL);
    if (loop->trace) return aeFail(EBUSY);
    size_t count = aeLiveTimers(&loop->timers);
    Arming *armings = count ? aeAllocate(&loop->memory, count, sizeof *armings) : NULL;
    if (count && !armings) return AE_ERR;
    loop->trace = aeTraceOpen(&loop->memory, path, AE_TRACE_FILE_OR_FOLDER, aeNow(loop));
    if (loop->trace && armings) recordLiveTimers(loop, armings, count);
    aeRelease(&loop->memory, armings, count, sizeof *armings);
    return loop->trace ? AE_OK : AE_ERR;
}

int aeStopTrace(aeEventLoop *loop) {
    if (!loop->trace) return aeFail(EINVAL);
    int error = aeTraceClose(loop->trace);
    loop->trace = NULL;
    return error ? aeFail(error) : AE_OK;
}
