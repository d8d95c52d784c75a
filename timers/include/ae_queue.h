/* aetimers: a queue of timers, for a program that has a loop, a clock and a lock of its own.
 * SPDX-License-Identifier: BSD-3-Clause
 *
 * Times run from 0 to LLONG_MAX, in any unit. A queue takes no lock. */
#ifndef AETIMERS_AE_QUEUE_H
#define AETIMERS_AE_QUEUE_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif
#ifdef __GNUC__
#pragma GCC visibility push(default)
#endif

typedef struct aeQueue aeQueue;

/* One timer, to put in a struct of your own. All zero is idle. Do not move an armed one. */
typedef struct aeQueueNode {
    union {
        unsigned char bytes[48];
        long long alignment;
    } opaque;
} aeQueueNode;

/* ---- Queues ---- */

#if __STDC_HOSTED__
/* Makes a queue with malloc. `strategy` is a name such as "wheel", or NULL for the build's default.
 * Returns NULL for an unknown name, with no memory, or if a node is too small for the strategy. */
aeQueue *aeQueueCreate(const char *strategy, long long now);
#endif
/* Frees what the queue has allocated. It touches no node, and ignores NULL. */
void aeQueueDelete(aeQueue *queue);
/* Makes room, so that arming cannot fail while up to `count` nodes are armed. Returns 0, or -1 with
 * no memory. `wheel`, `list` and `sorted` always have room. */
int aeQueueReserve(aeQueue *queue, size_t count);
/* Returns the number of armed nodes. */
size_t aeQueueCount(const aeQueue *queue);

/* ---- Nodes ---- */

/* Arms an idle node, or moves an armed one. A negative deadline counts as 0. Returns 0, or -1 if
 * the queue had no room and could not grow; nothing has changed then. */
int aeQueueArm(aeQueue *queue, aeQueueNode *node, long long deadline);
/* Makes a node idle, even one that is due, so that it may be freed. An idle one is left alone. */
void aeQueueCancel(aeQueue *queue, aeQueueNode *node);
/* Returns 1 from a node's arming until it is cancelled or popped, and otherwise 0. */
int aeQueueIsArmed(const aeQueueNode *node);
/* Returns the deadline that the node was last armed for. */
long long aeQueueDeadline(const aeQueueNode *node);

/* ---- Time passes ---- */

/* Gives the next due node, now idle. The first call gathers a batch of all that are due by `now`,
 * which never goes back. They come out by deadline and then in the order of arming, and then comes
 * one NULL. A node that is armed meanwhile waits for a later batch. */
aeQueueNode *aeQueuePop(aeQueue *queue, long long now);
/* Returns a time until which the caller may sleep, or LLONG_MAX if the queue is empty. It may be
 * earlier than any deadline, and is 0 while a batch is unfinished. It only reads. */
long long aeQueueNext(const aeQueue *queue);

/* ---- A queue in your own memory ---- */

/* `allocate` aligns as malloc does, and may return NULL. `release` gets the size asked for. */
typedef struct aeQueueAllocator {
    void *(*allocate)(void *context, size_t size);
    void (*release)(void *context, void *block, size_t size);
    void *context;
} aeQueueAllocator;

/* Returns the bytes that aeQueueInit needs for a strategy, or 0 for an unknown name. */
size_t aeQueueSize(const char *strategy);
/* Returns the bytes that each node must have: those of an aeQueueNode, or more under an outside
 * strategy. 0 for an unknown name. */
size_t aeQueueNodeSize(const char *strategy);
/* Sets a queue up in `size` bytes that are aligned as malloc's. `allocator` is copied, and may be
 * NULL under `wheel`, `list` and `sorted`. Returns NULL for an unknown name or too few bytes. */
aeQueue *aeQueueInit(void *memory, size_t size, const char *strategy, long long now,
                     const aeQueueAllocator *allocator);

#ifdef __GNUC__
#pragma GCC visibility pop
#endif
#ifdef __cplusplus
}
#endif

#endif
