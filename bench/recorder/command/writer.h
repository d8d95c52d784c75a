/* Writes a loop's history as a trace in format 1 (docs/traces.md). */
#ifndef AETIMERS_RECORDER_WRITER_H
#define AETIMERS_RECORDER_WRITER_H

#include "reconcile.h"
#include "rows.h"

typedef struct Written {
    TraceCounts counts;
    bool reachedLimit;
    int error; /* 0, or the errno that cut the file short. It is EINTR if the user interrupted. */
} Written;

/* `isCut` says that later events were lost, so that the trace gets no stop row. A `fault` marks it
 * as wrong. Whatever happens, the file ends with a whole row. Changes the history and the schedule.
 */
Written writeTrace(const char *path, History *history, Schedule *schedule, uint64_t maxBytes,
                   bool isCut, const char *fault);

#endif
