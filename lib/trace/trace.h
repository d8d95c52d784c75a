/* Records a loop's timer operations in a CSV file, a "trace", which the benchmark can replay. */
#ifndef AETIMERS_TRACE_H
#define AETIMERS_TRACE_H

#include "allocation.h"
#include "trace_format.h"

#include <stdbool.h>

typedef struct aeTrace aeTrace;

/* What a path may name. */
typedef enum aeTracePlace {
    AE_TRACE_IN_FOLDER,
    AE_TRACE_IN_FOLDER_IF_POSSIBLE, /* The loop will run without a trace if need be. */
    AE_TRACE_FILE_OR_FOLDER
} aeTracePlace;

/* Gives a new loop a trace if AE_TRACE names a folder. False, with errno, if that fails. */
bool aeTraceIfAsked(aeEventLoop *loop);

/* Adds a row to the trace of a loop that has one, as aeTraceRecord does. */
void aeTraceTimer(aeEventLoop *loop, aeTraceEvent event, long long id, long long deadline);

/* NULL, with errno, if the file cannot be written, or if AE_TRACE_MAX_BYTES is not a valid size. A
 * forked child that goes on using the trace gets a file of its own, with no further call. */
aeTrace *aeTraceOpen(aeMemory *memory, const char *path, aeTracePlace place, long long now);
/* Adds a row. `now` is the loop's cached time. `deadline` matters to the events that take a delay,
 * and to AE_TRACE_RETURN, where it is negative if the callback deleted its timer. Never fails, and
 * keeps errno. */
void aeTraceRecord(aeTrace *trace, aeTraceEvent event, long long now, long long id,
                   long long deadline);
/* Call it before the loop, or one that it is embedded in, waits (for ever if the time-out is
 * negative). It may write out the buffered rows. Keeps errno. */
void aeTraceIdle(aeTrace *trace, long long now, long long timeoutNs);
/* Call it at the end of a pass. It may write out the buffered rows, since the program may now sleep
 * elsewhere or exit. Keeps errno. */
void aeTracePassEnded(aeTrace *trace, long long now);
/* Ends the file with a stop row, and frees the trace. Returns 0, or the error that cut the file
 * short. Keeps errno. */
int aeTraceClose(aeTrace *trace);

#endif
