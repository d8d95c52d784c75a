/* Tells the user what a recording came to: its traces, which of them matter, or why there is none.
 */
#ifndef AETIMERS_RECORDER_SUMMARY_H
#define AETIMERS_RECORDER_SUMMARY_H

#include "rows.h"

#include <stddef.h>

typedef struct Trace {
    char *path;
    TraceCounts counts;
    size_t shortenedDelays;
    bool reachedLimit, isWrong;
} Trace;

typedef struct Harvest {
    Trace *traces;
    size_t traceCount;
    bool isFinal; /* No recorded process is running. */
    size_t loopsWithoutTimers;
    size_t lostTraces; /* Those of which no timer could be written. */
} Harvest;

/* `failure` is how the command ended if that was a failure, as in "with status 1"; else NULL.
 * `processes` is how many loaded the recorder. Frees the harvest's traces. */
void summarise(Harvest *harvest, const char *failure, bool endedEarly, uint32_t processes);

/* The likely cause of seeing no loop, for when no warning has given a sure one. */
const char *whyNoLoopIsSeen(uint32_t processes);

#endif
