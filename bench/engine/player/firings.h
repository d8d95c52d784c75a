/* A log of what fired while a script was played. It is checked afterwards, so that checking costs
 * no loop any time. player.h says what must hold. */
#ifndef AETIMERS_BENCH_FIRINGS_H
#define AETIMERS_BENCH_FIRINGS_H

#include "script/script.h"

typedef struct Firing {
    long long timeNs;
    const Step *next; /* The step that the player was at. */
    uint32_t timer;
} Firing;

typedef struct FiringLog {
    Firing *firings, *next, *end;
    const Script *script;
    size_t startPosition;
    long long startNs;
    Step *liveAtStart;
} FiringLog;

/* Empties a log, or starts a zeroed one. It takes over `live`, from scriptStepsToReach. */
void firingLogStart(FiringLog *log, const Script *script, size_t position, Step *live);
/* Returns NULL, or a problem that starts with "failed:". */
const char *firingLogCheck(const FiringLog *log, size_t endPosition, bool mustBeExact);

/* How many more timers fired than the script says, by rounding, as a share of the steps played. */
double firingLogExtraShare(const FiringLog *log, size_t endPosition);

static inline void firingLogAdd(FiringLog *log, Firing firing) {
    if (log->next < log->end) *log->next++ = firing;
}

#endif
