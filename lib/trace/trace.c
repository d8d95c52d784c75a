/* Writes a loop's timer operations as CSV, in the format of docs/traces.md. Recording must never
 * harm the program: once a write fails the trace just ends, and its reader sees that it was cut. */
#include "trace_file.h"

#include "environment.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
    SMALLEST_SIZE_LIMIT = 1024,
    BUFFER_BYTES = 60 * 1024,
    LONGEST_ROW_BYTES = 128,
    /* Many programs exit without deleting their loop, so the buffer holds the rows of no more than
     * one interval, and none through a long wait. */
    FLUSH_INTERVAL_NS = 1000000,
    LONG_WAIT_NS = 1000000000
};

struct aeTrace {
    aeMemory *memory;
    bool ended;
    int error; /* Why it was cut, or 0. */
    long long start;
    long long latest;     /* The time of the last row, from `start`. */
    long long quietUntil; /* A short wait before this time does not flush. */
    long long flushedAt;  /* By the system's clock, since the loop's stands still in a callback. */

    long long maxBytes, lines;
    bool hasPhase;
    int openCallbacks;
    /* The last offset at which the trace could stop: one that is not in the middle of a phase. */
    long long lastCleanEnd;

    aeTraceFile file;
    bool holdsFiring; /* The buffer has a row of a callback's return. */
    size_t bufferedBytes;
    char buffer[BUFFER_BYTES];
};

#define ROW_KIND(constant, name, takesId, takesDelay) {name, takesId, takesDelay},
static const struct {
    char name[8];
    bool hasId;
    bool hasDelay;
} rowKinds[] = {AE_TRACE_EVENTS(ROW_KIND)};

static void endWithError(aeTrace *trace) {
    trace->ended = true;
    trace->error = errno;
}

static long long systemTime(void) {
    struct timespec time = {0, 0};
    (void)clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000LL + time.tv_nsec;
}

static void flush(aeTrace *trace) {
    if (!trace->ended && !aeTraceFileWrite(&trace->file, trace->buffer, trace->bufferedBytes))
        endWithError(trace);
    trace->bufferedBytes = 0;
    trace->holdsFiring = false;
    trace->flushedAt = systemTime();
}

/* ---- Rows ---- */

static void appendText(aeTrace *trace, const char *text) {
    while (*text)
        trace->buffer[trace->bufferedBytes++] = *text++;
}

static void appendNumber(aeTrace *trace, long long number) {
    char *end = trace->buffer + trace->bufferedBytes;
    trace->bufferedBytes +=
        (size_t)snprintf(end, BUFFER_BYTES - trace->bufferedBytes, "%lld", number);
}

static void appendDuration(aeTrace *trace, long long nanoseconds) {
    appendNumber(trace, nanoseconds);
    if (nanoseconds >= AE_TRACE_LONG_TIME_FROM || nanoseconds <= -AE_TRACE_LONG_TIME_FROM)
        appendText(trace, AE_TRACE_LONG_TIME_SUFFIX);
}

static void appendRow(aeTrace *trace, aeTraceEvent event, long long now, long long id,
                      long long deadline) {
    trace->latest = now - trace->start;
    appendDuration(trace, trace->latest);
    appendText(trace, ",");
    if (rowKinds[event].hasId) {
        appendText(trace, AE_TRACE_ID_PREFIX);
        appendNumber(trace, id);
    }
    appendText(trace, ",");
    if (rowKinds[event].hasDelay) appendDuration(trace, deadline - now);
    appendText(trace, ",");
    appendText(trace, rowKinds[event].name);
    appendText(trace, "\n");
    trace->lines++;
}

static void writeStopRow(aeTrace *trace) {
    appendRow(trace, AE_TRACE_STOP, trace->start + trace->latest, 0, 0);
    flush(trace);
    trace->ended = true;
}

/* ---- The size limit ---- */

/* Reads a whole number of bytes, which K, M or G may follow. 0 if the text is no valid limit. */
static long long parseSizeLimit(const char *text) {
    static const char units[] = "KkMmGg";
    char *end;
    long long number = strtoll(text, &end, 10);
    const char *unit = *end ? strchr(units, *end) : NULL;
    if (number <= 0 || *(unit ? end + 1 : end)) return 0;
    int shift = unit ? 10 * (1 + (int)(unit - units) / 2) : 0;
    if (number > AE_TRACE_MOST_BYTES >> shift) return AE_TRACE_MOST_BYTES;
    return number << shift >= SMALLEST_SIZE_LIMIT ? number << shift : 0;
}

static long long traceLength(const aeTrace *trace) {
    return trace->file.bytes + (long long)trace->bufferedBytes;
}

static bool hasRoomForRowAndStop(const aeTrace *trace) {
    return trace->lines + 2 < AE_TRACE_MOST_LINES &&
           traceLength(trace) + 2 * LONGEST_ROW_BYTES <= trace->maxBytes;
}

/* Ends a trace at any moment. The rows of an unfinished timer phase are cut off again: a replay
 * would fire all that phase's due timers, and find no rows for some of them. */
static void stopOutsidePhase(aeTrace *trace) {
    flush(trace);
    if (!trace->ended && !aeTraceFileShorten(&trace->file, trace->lastCleanEnd))
        endWithError(trace);
    writeStopRow(trace);
}

/* ---- Callbacks ---- */

static bool closesCallback(aeTraceEvent event) {
    return event == AE_TRACE_REARM || event == AE_TRACE_RETURN || event == AE_TRACE_END;
}

/* A trace that starts in the middle of a timer phase has no row for that phase, so it can have
 * none for that phase's callbacks. What they do to their own timers shows as resets and deletes.
 * Changes `event` accordingly, and returns whether it is to be written. */
static bool allowForUnseenPhase(aeTrace *trace, aeTraceEvent *event, long long deadline) {
    if (*event == AE_TRACE_PHASE) trace->hasPhase = true;
    if (*event == AE_TRACE_FIRE) return trace->hasPhase;
    if (!closesCallback(*event) || trace->openCallbacks > 0) return true;
    /* The callback's own reset or delete has its row. But in a replay, a nested phase may since
     * have ended a timer that was reset. */
    if (*event == AE_TRACE_RETURN && (deadline < 0 || !trace->hasPhase)) return false;
    *event = *event == AE_TRACE_END ? AE_TRACE_DELETE : AE_TRACE_RESET;
    return true;
}

static void followCallbacks(aeTrace *trace, aeTraceEvent event) {
    if (event == AE_TRACE_FIRE) {
        trace->openCallbacks++;
    } else if (closesCallback(event)) {
        trace->openCallbacks--;
        trace->holdsFiring = true;
    } else if (trace->openCallbacks == 0) {
        trace->lastCleanEnd = traceLength(trace);
    }
}

/* ---- The calls ---- */

static bool startFile(aeTrace *trace, const char *path, aeTracePlace place) {
    const char *limit = aeEnvironmentValue("AE_TRACE_MAX_BYTES");
    trace->maxBytes = limit ? parseSizeLimit(limit) : AE_TRACE_MOST_BYTES;
    if (trace->maxBytes == 0) {
        errno = EINVAL;
        return false;
    }
    appendText(trace, AE_TRACE_FORMAT_LINE "\n" AE_TRACE_HEADER "\n");
    trace->lines = 2;
    appendRow(trace, AE_TRACE_START, trace->start, 0, 0);
    size_t headBytes = trace->bufferedBytes;
    trace->bufferedBytes = 0;
    return aeTraceFileOpen(&trace->file, path, place, trace->buffer, headBytes);
}

aeTrace *aeTraceOpen(aeMemory *memory, const char *path, aeTracePlace place, long long now) {
    aeTrace *trace = aeAllocate(memory, 1, sizeof *trace);
    if (!trace) return NULL;
    trace->memory = memory;
    trace->start = now;
    trace->flushedAt = systemTime();
    if (startFile(trace, path, place)) return trace;
    aeRelease(memory, trace, 1, sizeof *trace);
    return NULL;
}

void aeTraceRecord(aeTrace *trace, aeTraceEvent event, long long now, long long id,
                   long long deadline) {
    if (trace->ended || !allowForUnseenPhase(trace, &event, deadline)) return;
    int savedErrno = errno;
    followCallbacks(trace, event);
    if (hasRoomForRowAndStop(trace))
        appendRow(trace, event, now, id, deadline);
    else
        stopOutsidePhase(trace);
    /* A child that only deletes its copy of the loop must not get a file for that. */
    bool isOverdue = systemTime() - trace->flushedAt >= FLUSH_INTERVAL_NS &&
                     !(event == AE_TRACE_DELETE && aeTraceFileIsInherited(&trace->file));
    if (isOverdue || trace->bufferedBytes > BUFFER_BYTES - LONGEST_ROW_BYTES) flush(trace);
    errno = savedErrno;
}

void aeTraceIdle(aeTrace *trace, long long now, long long timeoutNs) {
    bool longWait = timeoutNs < 0 || timeoutNs > LONG_WAIT_NS;
    if (trace->bufferedBytes == 0 || (now < trace->quietUntil && !longWait)) return;
    int savedErrno = errno;
    flush(trace);
    trace->quietUntil = now < LLONG_MAX - FLUSH_INTERVAL_NS ? now + FLUSH_INTERVAL_NS : now;
    errno = savedErrno;
}

void aeTracePassEnded(aeTrace *trace, long long now) {
    int savedErrno = errno;
    if (trace->holdsFiring) flush(trace);
    errno = savedErrno;
    aeTraceIdle(trace, now, 0);
}

int aeTraceClose(aeTrace *trace) {
    int savedErrno = errno;
    /* A child that only deletes its copy of the loop has done nothing that is worth a trace. */
    if (aeTraceFileIsInherited(&trace->file)) trace->ended = true;
    if (trace->openCallbacks > 0)
        stopOutsidePhase(trace);
    else
        writeStopRow(trace);
    if (!aeTraceFileClose(&trace->file) && !trace->error) endWithError(trace);
    int error = trace->error;
    aeRelease(trace->memory, trace, 1, sizeof *trace);
    errno = savedErrno;
    return error;
}
