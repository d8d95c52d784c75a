#include "injection.h"

#include <errno.h>

static _Thread_local struct {
    int count;
    int failingCall;
    int error;
} calls[POLLER_CALL_KINDS];

void injectError(PollerCall call, int spared, int error) {
    calls[call].failingCall = calls[call].count + spared + 1;
    calls[call].error = error;
}

int callCount(PollerCall call) {
    return calls[call].count;
}

int injectedError(PollerCall call) {
    return ++calls[call].count == calls[call].failingCall ? calls[call].error : 0;
}

int failWith(int error) {
    if (!error) return 0;
    errno = error;
    return -1;
}
