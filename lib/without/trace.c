/* Stands in for the recorder, in a build without it. No loop ever has a trace. */
#include "loop.h"

int aeStartTrace(aeEventLoop *loop, const char *path) {
    (void)loop, (void)path;
    return aeFail(ENOTSUP);
}

int aeStopTrace(aeEventLoop *loop) {
    (void)loop;
    return aeFail(ENOTSUP);
}

bool aeTraceIfAsked(aeEventLoop *loop) {
    (void)loop;
    return true;
}

void aeTraceTimer(aeEventLoop *loop, aeTraceEvent event, long long id, long long deadline) {
    (void)loop, (void)event, (void)id, (void)deadline;
}

void aeTraceIdle(aeTrace *trace, long long now, long long timeoutNs) {
    (void)trace, (void)now, (void)timeoutNs;
}

void aeTracePassEnded(aeTrace *trace, long long now) {
    (void)trace, (void)now;
}

int aeTraceClose(aeTrace *trace) {
    (void)trace;
    return 0;
}
