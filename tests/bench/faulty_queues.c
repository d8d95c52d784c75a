/* Queues that each have one fault, and three that are right. All are an unsorted array. */
#include "queue_adapter.h"

#include <stdlib.h>
#include <time.h>

enum { MOST_TIMERS = 1000, TICK_NS = 1000000, RARELY = 50 };

typedef struct Node {
    long long deadline;
    int place; /* From 1. */
} Node;

static Node *nodes[MOST_TIMERS + 1];
static int count, firings;
static long long lastNow;

static void *create(long long now) {
    lastNow = now;
    return malloc(100000);
}

static void arm(void *queue, void *given, long long deadline) {
    (void)queue;
    Node *node = given;
    node->deadline = deadline;
    if (!node->place) nodes[node->place = ++count] = node;
}

static void cancel(void *queue, void *given) {
    (void)queue;
    Node *node = given;
    if (!node->place) abort();
    nodes[node->place] = nodes[count--];
    nodes[node->place]->place = node->place;
    node->place = 0;
}

static long long next(void *queue) {
    (void)queue;
    long long earliest = LLONG_MAX;
    for (int i = 1; i <= count; i++)
        if (nodes[i]->deadline < earliest) earliest = nodes[i]->deadline;
    return earliest;
}

static void expire(void *queue, long long now, void (*fire)(void *node)) {
    lastNow = now;
    for (int i = count; i >= 1; i--) {
        Node *node = nodes[i];
        if (node->deadline > now) continue;
        cancel(queue, node);
        fire(node);
    }
}

static void expireEarly(void *queue, long long now, void (*fire)(void *node)) {
    expire(queue, now + 1, fire);
}

static void expireAtEndOfTick(void *queue, long long now, void (*fire)(void *node)) {
    expire(queue, now - TICK_NS, fire);
}

static void expireAfterTick(void *queue, long long now, void (*fire)(void *node)) {
    expire(queue, now - TICK_NS - 1, fire);
}

static void (*realFire)(void *node);

static void fireOrLose(void *node) {
    if (++firings != RARELY) realFire(node);
}

static void fireOrDouble(void *node) {
    if (++firings == RARELY) realFire(node);
    realFire(node);
}

static void expireLosing(void *queue, long long now, void (*fire)(void *node)) {
    realFire = fire;
    expire(queue, now, fireOrLose);
}

static void expireDoubling(void *queue, long long now, void (*fire)(void *node)) {
    realFire = fire;
    expire(queue, now, fireOrDouble);
}

static void cancelNothing(void *queue, void *node) {
    (void)queue, (void)node;
}

static void cancelAndCrash(void *queue, void *node) {
    (void)queue, (void)node;
    abort();
}

static void cancelSlowly(void *queue, void *node) {
    static const struct timespec pause = {.tv_nsec = 200000};
    if (count == 4) nanosleep(&pause, NULL);
    cancel(queue, node);
}

static long long nextTooLate(void *queue) {
    return count ? next(queue) + 1 : LLONG_MAX;
}

static long long nextTooOften(void *queue) {
    long long soon = lastNow + 300000;
    return next(queue) < soon ? next(queue) : soon;
}

const aeQueueAdapter *aeDescribeQueue(void) {
    static aeQueueAdapter all[] = {{"Right one", .cancel = cancel},
                                   {"ticking", .tickNs = TICK_NS, .expire = expireAtEndOfTick},
                                   {"restless", .next = nextTooOften, .cancel = cancelSlowly},
                                   {"early", .expire = expireEarly},
                                   {"late", .tickNs = TICK_NS, .expire = expireAfterTick},
                                   {"losing", .expire = expireLosing},
                                   {"doubling", .expire = expireDoubling},
                                   {"uncancelled", .cancel = cancelNothing},
                                   {"oversleeping", .next = nextTooLate},
                                   {"unordered", .isOrdered = 1},
                                   {"crashing", .cancel = cancelAndCrash}};
    for (size_t i = 0; i < sizeof all / sizeof *all; i++) {
        aeQueueAdapter *each = &all[i];
        each->source = "the tests";
        each->nodeSize = sizeof(Node);
        each->create = create;
        each->destroy = free;
        each->arm = arm;
        if (!each->cancel) each->cancel = cancel;
        if (!each->next) each->next = next;
        if (!each->expire) each->expire = expire;
        if (i > 0) all[i - 1].another = each;
    }
    return all;
}
