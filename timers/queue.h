/* The inside of a queue, and the steps that its calls are made of. The loop uses those steps too.
 * An armed entry is either held by the strategy, or has been gathered into the batch of due ones.
 */
#ifndef AETIMERS_QUEUE_H
#define AETIMERS_QUEUE_H

#include "strategy.h"

/* Each entry has room for this, whatever its strategy asks for. */
typedef struct aeDueEntry {
    aeTimerEntry entry;
    aeTimerEntry *previous; /* In the batch, once it `hasBackLinks`. */
} aeDueEntry;

#define AE_ENDLESS_ROOM SIZE_MAX

#ifndef AETIMERS_AE_QUEUE_H /* C99 allows a typedef only once. */
typedef struct aeQueue aeQueue;
#endif

struct aeQueue {
    void *state; /* The strategy's `self`. */
    size_t count;
    size_t reserved;
    uint64_t sequence; /* The latest. None is 0, which marks an idle node. */

    aeTimerEntry *batch;
    long long gatheredAt;
    uint64_t gatheredSequence; /* What was armed after this waits for a later batch. */
    bool isBatchOpen;          /* An entry has come out, and the closing NULL has not. */
    bool hasBackLinks;
    bool isDirect;

    aeTimerStrategy strategy; /* A copy, which saves each call a load. */
    aeTimerHost host;
};

/* In a copied file, the default strategy is called directly, so that the compiler can inline it. */
#ifdef AE_DIRECT_STRATEGY
#define AE_CALL(queue, call) ((queue)->isDirect ? AE_DIRECT_STRATEGY.call : (queue)->strategy.call)
#else
#define AE_CALL(queue, call) ((queue)->strategy.call)
#endif

/* Starts a queue that is all zero but for its `state`, and its `host`. */
void aeQueueStart(aeQueue *queue, const aeTimerStrategy *strategy, long long now);
/* Sets the room to `count` entries, which may be fewer than before. 0 comes last. */
bool aeQueueSetRoom(aeQueue *queue, size_t count);
/* Makes room for some more entries. */
bool aeQueueGrow(aeQueue *queue);
void aeQueueLeaveBatch(aeQueue *queue, aeTimerEntry *entry);
aeTimerEntry *aeQueueFinishCollecting(aeQueue *queue, aeTimerEntry *due);

/* Gives an entry its place in the order. aeQueueInsert comes next, or later. */
static inline void aeQueueSetKey(aeQueue *queue, aeTimerEntry *entry, long long deadline) {
    entry->deadline = deadline < 0 ? 0 : deadline;
    entry->sequence = ++queue->sequence;
}

static inline void aeQueueInsert(aeQueue *queue, aeTimerEntry *entry) {
    queue->count++;
    AE_CALL(queue, insert(queue->state, entry));
}

/* An armed entry's key tells, so gathering need not mark each one. */
static inline bool aeQueueIsInBatch(const aeQueue *queue, const aeTimerEntry *entry) {
    return AE_RARELY(queue->batch) && entry->deadline <= queue->gatheredAt &&
           entry->sequence <= queue->gatheredSequence;
}

static inline void aeQueueRemove(aeQueue *queue, aeTimerEntry *entry) {
    queue->count--;
    if (aeQueueIsInBatch(queue, entry))
        aeQueueLeaveBatch(queue, entry);
    else
        AE_CALL(queue, remove(queue->state, entry));
}

static inline void aeQueueMove(aeQueue *queue, aeTimerEntry *entry, long long deadline) {
    bool isInBatch = aeQueueIsInBatch(queue, entry);
    aeQueueSetKey(queue, entry, deadline);
    if (isInBatch) {
        aeQueueLeaveBatch(queue, entry);
        AE_CALL(queue, insert(queue->state, entry));
    } else {
        AE_CALL(queue, move(queue->state, entry));
    }
}

/* Takes all that are due from the strategy. The caller makes them the batch, or part of it. */
static inline aeTimerEntry *aeQueueCollect(aeQueue *queue, long long now) {
    queue->gatheredAt = now > queue->gatheredAt ? now : queue->gatheredAt;
    aeTimerEntry *due = AE_CALL(queue, collect(queue->state, queue->gatheredAt));
    return AE_RARELY(due || AE_CALL(queue, refine)) ? aeQueueFinishCollecting(queue, due) : NULL;
}

/* The batch's first entry, which is then no longer armed, or NULL. */
static inline aeTimerEntry *aeQueueTakeDue(aeQueue *queue) {
    aeTimerEntry *entry = queue->batch;
    queue->isBatchOpen = entry != NULL;
    if (!entry) return NULL;
    queue->batch = entry->link.next;
    queue->count--;
    return entry;
}

#endif
