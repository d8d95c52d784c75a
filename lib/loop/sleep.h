/* The sleep of a pass: until a descriptor is ready, a timer is due or a signal comes. */
#ifndef AETIMERS_SLEEP_H
#define AETIMERS_SLEEP_H

#include "ae_ext.h"

/* Flags of the pass, beside those of aeProcessEvents. */
enum {
    /* No code of the program's has run since the clock was last read. */
    AE_TIME_IS_FRESH = 1 << 8,
    /* aeShareTimers has been called, and the after-sleep hook has yet to run. */
    AE_TIMERS_ARE_SHARED = 1 << 9
};

/* Call it before a before-sleep hook that may let other threads at the timers. */
void aeShareTimers(aeEventLoop *loop, int flags);
/* Polls, and leaves the cached time fresh. Returns the length of the ready list, or AE_ERR. */
int aeWaitForEvents(aeEventLoop *loop, int flags);

#endif
