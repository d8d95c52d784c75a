/* How the benchmark drives a timer queue. docs/extending-the-benchmark.md has an example.
 *
 * Times are nanoseconds, from 0 up, and `now` never goes back. A deadline may lie before it. */
#ifndef AETIMERS_QUEUE_ADAPTER_H
#define AETIMERS_QUEUE_ADAPTER_H

#include <limits.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct aeQueueAdapter {
    const char *name;
    const char *source; /* Whose code it is, with the version. */
    /* Each timer gets this many zeroed bytes, aligned to 16, which stay where they are. */
    size_t nodeSize;
    /* How late a timer may fire, and `next` may be: from its deadline, or from its arming if that
     * is later, up to and including this much. 0 is exact. */
    long long tickNs;

    void *(*create)(long long now);
    void (*destroy)(void *queue);                             /* No node is armed. */
    void (*arm)(void *queue, void *node, long long deadline); /* Arms or moves. */
    void (*cancel)(void *queue, void *node);                  /* The node is armed. */
    long long (*next)(void *queue);                           /* When to wake, or LLONG_MAX. */
    /* Fires what is due, in any order. `fire` does not call the queue. */
    void (*expire)(void *queue, long long now, void (*fire)(void *node));

    /* Optional. It fires by deadline, and then in the order of arming. That is checked too. */
    int isOrdered;
    /* Optional. The next queue, if these sources have several. */
    const struct aeQueueAdapter *another;
} aeQueueAdapter;

__attribute__((visibility("default"))) const aeQueueAdapter *aeDescribeQueue(void);

#ifdef __cplusplus
}
#endif

#endif
