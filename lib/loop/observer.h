/* Calling the program's callbacks while the loop has an observer. */
#ifndef AETIMERS_OBSERVER_H
#define AETIMERS_OBSERVER_H

#include "ae_ext.h"
#include "slab.h"

typedef struct aeObserver {
    aeObserverProc *proc; /* NULL for none. */
    void *data;
} aeObserver;

/* Each calls the callback, and then tells the observer of it. */
void aeCallObservedHandler(aeEventLoop *loop, aeFileProc *proc, int fd, void *data, int mask);
void aeCallObservedFinalizer(aeEventLoop *loop, aeEventFinalizerProc *proc, long long id,
                             void *data);
long long aeCallObservedTimer(aeEventLoop *loop, const aeTimer *timer); /* Returns its result. */

#endif
