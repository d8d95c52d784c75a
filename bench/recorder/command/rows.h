/* Counts the rows of a trace, and ends a trace file at a whole row. */
#ifndef AETIMERS_RECORDER_ROWS_H
#define AETIMERS_RECORDER_ROWS_H

#include "../../../lib/trace/trace_format.h"

#include <stdbool.h>
#include <stdint.h>

typedef struct TraceCounts {
    uint64_t lines, bytes;
    uint64_t passes, armings, firings;
    uint64_t liveTimers, mostLiveTimers;
    /* What the timers would cost a list: one for each row about a timer, and one for each live
     * timer in each pass. */
    uint64_t work;
    bool hasStop; /* A trace without one was cut off. */
} TraceCounts;

const char *nameOfEvent(aeTraceEvent event);
void countRow(TraceCounts *counts, aeTraceEvent event);

/* The longest start of a file that is made of whole rows, and leaves no callback open. */
typedef struct WholePart {
    TraceCounts counts;
    int64_t lastTimeNs;
    bool fileEndsMidRow;
} WholePart;

/* The functions below return 0 or an errno. */
int findWholePart(const char *path, WholePart *whole);
/* Removes what follows the whole part, which needs no room on the disk. */
int keepWholePart(const char *path, const WholePart *whole);
/* Ends a file that is all whole with a stop row. If that fails the file stays as it was. */
int addStopRow(const char *path, WholePart *whole);

#endif
