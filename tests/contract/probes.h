/* Callbacks that write what ran to a journal, one character each:
 *
 *   A to H   a timer's callback       r, w   a read or a write handler      <, >   a sleep hook
 *   a to h   that timer's finalizer   x      one handler for both           (, )   a nested pass */
#ifndef AETIMERS_TESTS_PROBES_H
#define AETIMERS_TESTS_PROBES_H

#include "harness.h"

void resetProbes(void);

void note(char event);
/* What was noted since the last call. */
const char *takeJournal(void);
#define ASSERT_RAN(events) ck_assert_str_eq(takeJournal(), events)

typedef struct Timer {
    long long id;
    long long firedAt; /* As `elapsed` gives it. */
    void (*whenFired)(struct Timer *self);
    void (*whenFinalized)(struct Timer *self);
    int returns; /* AE_NOMORE, unless the test changes it. */
    int fired;
    char name;
} Timer;

Timer *timer(char name);
Timer *arm(char name, long long milliseconds);
Timer *armWithFinalizer(char name, long long milliseconds);
Timer *armAt(char name, long long deadline);
void cancel(Timer *target);
/* Counted from `origin`. */
long long deadlineOf(const Timer *target);
/* A callback that needs no Timer. It adds one to the int at `data`, if any, and ends. */
aeTimeProc countAndEnd;

/* A non-blocking socket pair. The loop watches `fd`, and the test plays the peer. */
typedef struct Socket {
    int fd;
    int peer;
    void (*whenRead)(struct Socket *self);
    void (*whenWritten)(struct Socket *self);
    int calls;
    int lastMask;
} Socket;

/* The two sockets that a test can use. */
extern Socket first, second;

aeFileProc onRead, onWrite, onBoth;
Socket *openSocket(Socket *socket);
/* Registers onRead and onWrite, as `mask` names them. */
Socket *watch(Socket *socket, int mask);
Socket *feed(Socket *socket);
void drain(Socket *socket);
Socket *otherSocket(const Socket *socket);
/* Both sockets, watched for reading and ready, in an order that is the poller's to choose. */
void makeBothReadable(void (*whenRead)(Socket *self));

/* Sets both hooks. Each notes itself, then calls its argument unless that is NULL. */
void setHooks(void (*beforeSleep)(void), void (*afterSleep)(void));
enum { BOTH_HOOKS = AE_CALL_BEFORE_SLEEP | AE_CALL_AFTER_SLEEP };

/* A pass with only the first hook. With both, it may end early: see threads.c. */
int passWithFirstHook(void);

int nestedPass(int flags);

/* Starts a stream of real signals, with this period, that interrupt system calls. */
void startSignals(long long period, void (*handler)(int number));
void stopSignals(void);
void ignoreSignal(int number);

/* Forks, and asserts that `body` returns in the child. The parent waits, with all of its
 * descriptors open. */
void runInChild(void (*body)(void));

/* The descriptors of this process below SET_SIZE. */
int countOpenDescriptors(void);

#endif
