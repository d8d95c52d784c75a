/* Runs the handlers of ready descriptors. The usual case is inline in the pass. */
#ifndef AETIMERS_DISPATCH_H
#define AETIMERS_DISPATCH_H

#include "loop.h"

/* Runs the descriptor's handler for one direction, and returns whether it did. The registration is
 * looked up afresh, since an earlier handler may have changed it. `otherRan` says that the other
 * direction's handler has just run: a function that serves both is called only once. */
static inline bool aeRunHandler(aeEventLoop *loop, aeReadyEvent ready, int direction, bool otherRan,
                                bool mayBeObserved) {
    const aeFileEvent *event = aeFileEventOf(&loop->files, ready.fd);
    if (!event || !(event->mask & ready.mask & direction)) return false;
    if (otherRan && event->onReadable == event->onWritable) return false;
    aeFileProc *proc = direction == AE_READABLE ? event->onReadable : event->onWritable;
    if (mayBeObserved && AE_RARELY(loop->observer.proc))
        aeCallObservedHandler(loop, proc, ready.fd, event->data, ready.mask);
    else
        proc(loop, ready.fd, event->data, ready.mask);
    return true;
}

/* Deals with any mask. It is out of line, so that the usual case keeps its values in registers. */
void aeRunBothHandlers(aeEventLoop *loop, aeReadyEvent ready);

/* Runs the handlers of the first `count` entries of the ready list, but stops once `readyVersion`
 * differs from `version`: a nested pass has then polled again, and rewritten the list. Returns the
 * number of descriptors handled. */
static inline int aeRunFileHandlers(aeEventLoop *loop, int count, unsigned long long version) {
    aeFiles *files = &loop->files;
    int handled = 0;
    for (; handled < count && files->readyVersion == version; handled++) {
        aeReadyEvent ready = files->ready[handled];
        /* Most often the descriptor is only readable, and there is no order to settle. */
        if (ready.mask == files->shortcutMask)
            aeRunHandler(loop, (aeReadyEvent){ready.fd, AE_READABLE}, AE_READABLE, false, false);
        else
            aeRunBothHandlers(loop, ready);
    }
    return handled;
}

#endif
