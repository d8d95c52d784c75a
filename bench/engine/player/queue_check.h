/* Checks what a bare queue did while it was timed. The player only logs it, so that checking costs
 * no queue any time. */
#ifndef AETIMERS_BENCH_QUEUE_CHECK_H
#define AETIMERS_BENCH_QUEUE_CHECK_H

#include "queue_adapter.h"
#include "script/script.h"

typedef struct QueueFiring {
    const Step *before;
    const char *node;
} QueueFiring;

typedef struct QueueLog {
    const Script *script;
    const char *firstNode;
    size_t stride; /* From one timer's node to the next. */

    long long startNs;
    Step *setUp; /* The operations that came before `first`. */
    const Step *first;
    long long *answers, *nextAnswer; /* What `next` returned. */
    QueueFiring *firings;
    size_t firingCount, firingRoom;
} QueueLog;

/* Of the steps before `end`. Returns NULL, or a problem that names the timer and the cause. */
const char *queueCheck(const aeQueueAdapter *adapter, const QueueLog *log, const Step *end);

#endif
