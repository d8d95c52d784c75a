/* The calls of <ae_queue.h>. */
#include "ae_queue.h"
#include "queue.h"
#include "strategies.h"

#include <limits.h>
#if __STDC_HOSTED__
#include <stdlib.h>
#endif

/* A queue that is no part of a loop. The strategy's state follows it, aligned as by malloc. */
typedef struct Standalone {
    aeQueue queue;
    aeQueueAllocator allocator;
    bool ownsItsMemory;
} Standalone;

enum { STATE_OFFSET = (sizeof(Standalone) + 15) / 16 * 16 };

int aeQueueReserve(aeQueue *queue, size_t count) {
    return count <= queue->reserved || aeQueueSetRoom(queue, count) ? 0 : -1;
}

static void *allocateZeroed(void *queue, size_t size) {
    aeQueueAllocator allocator = ((Standalone *)queue)->allocator;
    void *block = allocator.allocate ? allocator.allocate(allocator.context, size) : NULL;
    return block ? __builtin_memset(block, 0, size) : NULL;
}

static void release(void *queue, void *block, size_t size) {
    aeQueueAllocator allocator = ((Standalone *)queue)->allocator;
    if (block && allocator.release) allocator.release(allocator.context, block, size);
}

size_t aeQueueSize(const char *strategy) {
    const aeTimerStrategy *found = aeStrategyNamed(strategy);
    return found ? STATE_OFFSET + found->stateSize : 0;
}

size_t aeQueueNodeSize(const char *strategy) {
    const aeTimerStrategy *found = aeStrategyNamed(strategy);
    if (!found) return 0;
    return found->entrySize > sizeof(aeQueueNode) ? found->entrySize : sizeof(aeQueueNode);
}

aeQueue *aeQueueInit(void *memory, size_t size, const char *strategy, long long now,
                     const aeQueueAllocator *allocator) {
    size_t needed = aeQueueSize(strategy);
    if (!memory || needed == 0 || size < needed) return NULL;
    aeQueue *queue = __builtin_memset(memory, 0, needed);
    queue->state = (char *)memory + STATE_OFFSET;
    if (allocator) ((Standalone *)queue)->allocator = *allocator;
    queue->host = (aeTimerHost){allocateZeroed, release, queue, &queue->gatheredAt};
    aeQueueStart(queue, aeStrategyNamed(strategy), now);
    return queue;
}

#if __STDC_HOSTED__
static void *callMalloc(void *context, size_t size) {
    (void)context;
    return malloc(size);
}

static void callFree(void *context, void *block, size_t size) {
    (void)context, (void)size;
    free(block);
}

aeQueue *aeQueueCreate(const char *strategy, long long now) {
    size_t size = aeQueueSize(strategy);
    if (size == 0 || aeQueueNodeSize(strategy) > sizeof(aeQueueNode)) return NULL;
    aeQueueAllocator allocator = {callMalloc, callFree, NULL};
    Standalone *made = malloc(size);
    if (aeQueueInit(made, size, strategy, now, &allocator)) made->ownsItsMemory = true;
    return (aeQueue *)made;
}
#endif

void aeQueueDelete(aeQueue *queue) {
    if (!queue) return;
    aeQueueSetRoom(queue, 0);
    if (((Standalone *)queue)->ownsItsMemory)
        release(queue, queue, STATE_OFFSET + queue->strategy.stateSize);
}

int aeQueueIsArmed(const aeQueueNode *node) {
    return ((const aeTimerEntry *)node)->sequence != 0;
}

static inline int arm(aeQueue *queue, aeTimerEntry *entry, long long deadline) {
    if (entry->sequence != 0) {
        aeQueueMove(queue, entry, deadline);
        return 0;
    }
    if (queue->count == queue->reserved && !aeQueueGrow(queue)) return -1;
    aeQueueSetKey(queue, entry, deadline);
    aeQueueInsert(queue, entry);
    return 0;
}

__attribute__((noinline)) static int armOutOfLine(aeQueue *queue, aeTimerEntry *entry,
                                                  long long deadline) {
    return arm(queue, entry, deadline);
}

/* With the rare cases set aside, the usual ones save no registers. */
int aeQueueArm(aeQueue *queue, aeQueueNode *node, long long deadline) {
    bool isRare = AE_RARELY(queue->count == queue->reserved) || AE_RARELY(queue->batch) ||
                  AE_RARELY(deadline < 0);
    aeTimerEntry *entry = (aeTimerEntry *)node;
    return isRare ? armOutOfLine(queue, entry, deadline) : arm(queue, entry, deadline);
}

void aeQueueCancel(aeQueue *queue, aeQueueNode *node) {
    aeTimerEntry *entry = (aeTimerEntry *)node;
    if (entry->sequence == 0) return;
    aeQueueRemove(queue, entry);
    entry->sequence = 0;
}

long long aeQueueDeadline(const aeQueueNode *node) {
    return ((const aeTimerEntry *)node)->deadline;
}

size_t aeQueueCount(const aeQueue *queue) {
    return queue->count;
}

aeQueueNode *aeQueuePop(aeQueue *queue, long long now) {
    if (!queue->isBatchOpen) {
        aeTimerEntry *due = aeQueueCollect(queue, now);
        if (!due) return NULL;
        queue->batch = due;
    }
    aeTimerEntry *entry = aeQueueTakeDue(queue);
    if (entry) entry->sequence = 0;
    return (aeQueueNode *)entry;
}

long long aeQueueNext(const aeQueue *queue) {
    if (queue->count == 0) return LLONG_MAX;
    return queue->isBatchOpen ? 0 : AE_CALL(queue, nearest(queue->state)).time;
}
