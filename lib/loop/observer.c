/* Times the program's callbacks, and reports them to its observer. The readings are not cached, so
 * aeNow is what it would be with no observer. */
#include "loop.h"

typedef void AnyProc(void);

void aeSetObserver(aeEventLoop *loop, aeObserverProc *proc, void *data) {
    loop->observer = (aeObserver){proc, data};
    loop->files.shortcutMask = proc ? AE_NO_SHORTCUT : AE_READABLE;
}

/* This and the next are out of line, so that a program with no observer carries little code. */
__attribute__((noinline)) static aeCallbackReport
startReport(aeEventLoop *loop, int kind, AnyProc *proc, void *data, long long id) {
    return (aeCallbackReport){.kind = kind,
                              .proc = proc,
                              .data = data,
                              .id = id,
                              .deadline = -1,
                              .started = aeClockRead(&loop->clock)};
}

__attribute__((noinline)) static void finishReport(aeEventLoop *loop, aeCallbackReport *report) {
    if (!loop->observer.proc) return; /* The callback has removed it. */
    int savedErrno = errno;
    report->ended = aeClockRead(&loop->clock);
    loop->observer.proc(loop, report, loop->observer.data);
    errno = savedErrno;
}

void aeCallObservedHandler(aeEventLoop *loop, aeFileProc *proc, int fd, void *data, int mask) {
    aeCallbackReport report = startReport(loop, AE_CALLBACK_FILE, (AnyProc *)proc, data, fd);
    proc(loop, fd, data, mask);
    finishReport(loop, &report);
}

void aeCallObservedFinalizer(aeEventLoop *loop, aeEventFinalizerProc *proc, long long id,
                             void *data) {
    aeCallbackReport report = startReport(loop, AE_CALLBACK_FINALIZER, (AnyProc *)proc, data, id);
    proc(loop, data);
    finishReport(loop, &report);
}

/* The observer runs while the timer still counts as running. So a trace shows what the observer
 * does as part of the callback, and not between two callbacks, where no row may stand. */
long long aeCallObservedTimer(aeEventLoop *loop, const aeTimer *timer) {
    aeCallbackReport report =
        startReport(loop, AE_CALLBACK_TIMER, (AnyProc *)timer->proc, timer->data, aeIdOf(timer));
    report.deadline = timer->entry.deadline;
    long long delayMs = timer->proc(loop, report.id, timer->data);
    finishReport(loop, &report);
    return delayMs;
}
