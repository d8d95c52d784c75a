/* The implementations that this build can compare: the library's timer strategies, other queues,
 * and the "peers", which are other event loops. */
#ifndef AETIMERS_BENCH_IMPLEMENTATIONS_H
#define AETIMERS_BENCH_IMPLEMENTATIONS_H

#include "adapters/adapter.h"
#include "queue_adapter.h"

#include <jansson.h>

typedef struct Implementation {
    const char *name;
    const char *role; /* kit/measuring/implementations.py lists the roles. */
    const char *description;
    const Adapter *adapter; /* NULL if it is only a queue. */
    const char *strategy;   /* NULL unless it is this library. */
    const char *version;
    bool hasKernelTimer;
    const aeQueueAdapter *queue; /* NULL if it is only a loop. */
    void *module;                /* The queue's, from dlopen. */
} Implementation;

/* The strategy of a loop that asks for none. */
extern const char *defaultStrategy;

/* Call it before the others. `classicLibrary` is the path of a user's ae, or NULL. */
void implementationsFind(const char *classicLibrary);
const Implementation *implementationNamed(const char *name);
json_t *implementationsDescribe(void);

#endif
