/* The fields of aeEventLoop. The library's files share them, and programs cannot see them. */
#ifndef AETIMERS_LOOP_H
#define AETIMERS_LOOP_H

#include "alarm.h"
#include "clock.h"
#include "file_events.h"
#include "observer.h"
#include "time_events.h"
#include "trace.h"

#include <errno.h>

struct aeEventLoop {
    aeTimers timers;
    aeTrace *trace; /* NULL unless recording. */
    aeClock clock;
    aeAlarm alarm;
    aeFiles files;
    long long passes;
    size_t quickSearchSize; /* See sleep.c. */
    bool stopped;
    bool dontWait;
    bool isBetweenHooks; /* Other threads may be at the timers and the trace: see sleep.c. */
    aeBeforeSleepProc *beforeSleep;
    aeBeforeSleepProc *afterSleep;
    void *data;
    aeObserver observer;
    aeMemory memory;
    const char *timerName;
};

static inline int aeFail(int error) {
    errno = error;
    return AE_ERR;
}

#endif
