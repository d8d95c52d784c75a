/* The calls that a script makes, as a table, so that it can run on the library or on the model. */
#ifndef AETIMERS_TESTS_MODEL_H
#define AETIMERS_TESTS_MODEL_H

#include "ae_ext.h"

typedef struct LoopApi {
    aeEventLoop *(*createLoop)(int setsize, const aeLoopOptions *options);
    void (*deleteLoop)(aeEventLoop *loop);
    void (*setBeforeSleep)(aeEventLoop *loop, aeBeforeSleepProc *proc);
    void (*setAfterSleep)(aeEventLoop *loop, aeBeforeSleepProc *proc);
    void (*setDontWait)(aeEventLoop *loop, int noWait);
    int (*processEvents)(aeEventLoop *loop, int flags);
    int (*watch)(aeEventLoop *loop, int fd, int mask, aeFileProc *proc, void *data);
    void (*unwatch)(aeEventLoop *loop, int fd, int mask);
    long long (*createAfter)(aeEventLoop *loop, long long milliseconds, aeTimeProc *proc,
                             void *data, aeEventFinalizerProc *finalizer);
    long long (*createAt)(aeEventLoop *loop, long long deadline, aeTimeProc *proc, void *data,
                          aeEventFinalizerProc *finalizer);
    int (*resetAfter)(aeEventLoop *loop, long long id, long long milliseconds);
    int (*resetAt)(aeEventLoop *loop, long long id, long long deadline);
    int (*deleteTimer)(aeEventLoop *loop, long long id);
    int (*getDeadline)(aeEventLoop *loop, long long id, long long *deadline);
    long long (*getSleepDeadline)(aeEventLoop *loop);
    long long (*getCounter)(aeEventLoop *loop, int counter);
    long long (*now)(aeEventLoop *loop);
    int (*advanceClock)(aeEventLoop *loop, long long nanoseconds);
} LoopApi;

/* A loop on the virtual clock, with one descriptor: always writable, and never readable. */
extern const LoopApi modelApi;

#endif
