/* libosmocore's timers: one red-black tree for each thread, in microseconds.
 * bench-flags: -losmocore */
#include "queue_adapter.h"

#include <osmocom/core/timer.h>

static void (*fireNode)(void *node);

static void onTimer(void *node) {
    fireNode(node);
}

static struct timeval timeOf(long long us) {
    return (struct timeval){us / 1000000, us % 1000000};
}

static void *create(long long now) {
    osmo_gettimeofday_override = true;
    osmo_gettimeofday_override_time = timeOf(now / 1000);
    return NULL;
}

static void destroy(void *queue) {
    (void)queue;
}

static void arm(void *queue, void *node, long long deadline) {
    (void)queue;
    struct osmo_timer_list *timer = node;
    if (!timer->cb) osmo_timer_setup(timer, onTimer, node);
    timer->timeout = timeOf(deadline / 1000 + (deadline % 1000 > 0));
    osmo_timer_add(timer); /* It moves a timer that is armed. */
}

static void cancel(void *queue, void *node) {
    (void)queue;
    osmo_timer_del(node);
}

static long long next(void *queue) {
    (void)queue;
    osmo_timers_prepare();
    struct timeval wakeAt, *delay = osmo_timers_nearest();
    if (!delay) return LLONG_MAX;
    timeradd(&osmo_gettimeofday_override_time, delay, &wakeAt);
    return (wakeAt.tv_sec * 1000000LL + wakeAt.tv_usec) * 1000;
}

static void expire(void *queue, long long now, void (*fire)(void *node)) {
    (void)queue;
    fireNode = fire;
    osmo_gettimeofday_override_time = timeOf(now / 1000);
    osmo_timers_update();
}

const aeQueueAdapter *aeDescribeQueue(void) {
    static const aeQueueAdapter adapter = {"osmocom-rbtree",
                                           "libosmocore " BENCH_PACKAGE_VERSION,
                                           sizeof(struct osmo_timer_list),
                                           1000,
                                           create,
                                           destroy,
                                           arm,
                                           cancel,
                                           next,
                                           .expire = expire};
    return &adapter;
}
