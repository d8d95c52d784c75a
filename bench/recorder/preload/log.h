/* Logs the events of each loop to the spool (see ../spool.h). Nothing here fails, or changes errno:
 * when there is no spool or no room, bench/record is told, and the program carries on. */
#ifndef AETIMERS_RECORDER_LOG_H
#define AETIMERS_RECORDER_LOG_H

#include "../spool.h"

#include <pthread.h>
#include <stdbool.h>

/* What we know of one loop. It is never freed, so a stale pointer to it is safe to read. */
typedef struct Log {
    const void *_Atomic loop; /* NULL once the loop is gone, and the Log may serve another. */
    struct Log *next;

    pthread_mutex_t lock; /* libevent lets any thread arm a timer. Guards the next four. */
    StreamOrigin origin;  /* Its serial is 0 until the first event. */
    Chunk *chunk;         /* The one that is being filled. No other is mapped. */
    uint64_t events;
    bool ended;

    /* For the hooks of the loop's library. Each starts as 0. */
    struct {
        _Atomic int64_t nowNs; /* libevent: the base's cached time. */
        const void *clock;     /* libevent: what the base reads its time from. */
        bool awaitsPhase;      /* libevent, libuv: the last search has had no phase yet. */
        unsigned iteration;    /* libev: the last pass that was logged. */
        _Atomic bool expiring; /* libev: between the poll and the first callback. */
        int64_t suspendedNs;   /* libev: the time that ev_resume has discounted. */
    } state;
} Log;

/* Finds or starts the Log of a loop. */
Log *logOf(const void *loop, Library library);
/* The loop is gone, and another may get its address. */
void logForget(const void *loop);
void logForgetLibrary(Library library);

/* bench/record names a process that waits on epoll, unless it has a trace or gives a warning. */
void logPoll(void);
void accountForProcess(void);

/* `value` is the Event's delayNs, or what its kind has in that place. */
void logEvent(Log *log, EventKind kind, const void *timer, int64_t timeNs, int64_t value);

int64_t nanosecondsOf(double seconds);

#endif
