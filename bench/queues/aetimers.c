/* One of the library's strategies, behind <ae_queue.h>. The build says which. */
#include "queue_adapter.h"

#include <ae_queue.h>
#include <stdlib.h>
#include <strategies.h>

extern const aeTimerStrategy BENCH_STRATEGY;
const aeTimerStrategy *const aeMeasuredStrategy = &BENCH_STRATEGY;

static void *allocate(void *context, size_t size) {
    (void)context;
    return malloc(size);
}

static void release(void *context, void *block, size_t size) {
    (void)context, (void)size;
    free(block);
}

/* Not aeQueueCreate, which refuses a strategy that needs larger nodes. */
static void *create(long long now) {
    const char *name = aeStrategyName(aeMeasuredStrategy);
    aeQueueAllocator allocator = {allocate, release, NULL};
    return aeQueueInit(malloc(aeQueueSize(name)), aeQueueSize(name), name, now, &allocator);
}

static void destroy(void *queue) {
    aeQueueDelete(queue);
    free(queue);
}

static void arm(void *queue, void *node, long long deadline) {
    if (aeQueueArm(queue, node, deadline) != 0) abort();
}

static void cancel(void *queue, void *node) {
    aeQueueCancel(queue, node);
}

static long long next(void *queue) {
    return aeQueueNext(queue);
}

static void expire(void *queue, long long now, void (*fire)(void *node)) {
    for (aeQueueNode *node; (node = aeQueuePop(queue, now));)
        fire(node);
}

const aeQueueAdapter *aeDescribeQueue(void) {
    static aeQueueAdapter adapter = {NULL, BENCH_SOURCE, 0,    0,      create,        destroy,
                                     arm,  cancel,       next, expire, .isOrdered = 1};
    adapter.name = aeStrategyName(aeMeasuredStrategy);
    adapter.nodeSize = aeQueueNodeSize(adapter.name);
    return &adapter;
}
