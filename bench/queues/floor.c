/* The floor: it stores the deadline, and never fires. Its time is the player's own. */
#include "queue_adapter.h"

static void *create(long long now) {
    (void)now;
    return NULL;
}

static void destroy(void *queue) {
    (void)queue;
}

static void arm(void *queue, void *node, long long deadline) {
    (void)queue;
    *(long long *)node = deadline;
}

static void cancel(void *queue, void *node) {
    arm(queue, node, LLONG_MAX);
}

static long long next(void *queue) {
    (void)queue;
    return LLONG_MAX;
}

static void expire(void *queue, long long now, void (*fire)(void *node)) {
    (void)queue, (void)now, (void)fire;
}

const aeQueueAdapter *aeDescribeQueue(void) {
    static const aeQueueAdapter adapter = {
        "floor", "this benchmark", sizeof(long long), 0, create, destroy, arm, cancel,
        next,    .expire = expire};
    return &adapter;
}
