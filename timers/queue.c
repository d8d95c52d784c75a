/* The rarer steps of a queue, which are not inline in queue.h. */
#include "queue.h"

/* Room doubles up to MOST_GROWTH, so that no arming does work in proportion to the timers. */
enum { LEAST_GROWTH = 16, MOST_GROWTH = 1024 };

void aeQueueStart(aeQueue *queue, const aeTimerStrategy *strategy, long long now) {
    queue->strategy = *strategy;
#ifdef AE_DIRECT_STRATEGY
    queue->isDirect = strategy == &AE_DIRECT_STRATEGY;
#endif
    queue->reserved = strategy->reserve ? 0 : AE_ENDLESS_ROOM;
    queue->gatheredAt = now < 0 ? 0 : now;
    if (strategy->init) strategy->init(queue->state, &queue->host, queue->gatheredAt);
}

bool aeQueueSetRoom(aeQueue *queue, size_t count) {
    if (!queue->strategy.reserve) return true;
    if (!queue->strategy.reserve(queue->state, count)) return false;
    queue->reserved = count;
    return true;
}

__attribute__((noinline)) bool aeQueueGrow(aeQueue *queue) {
    size_t growth = queue->reserved < MOST_GROWTH ? queue->reserved : MOST_GROWTH;
    return aeQueueSetRoom(queue, queue->reserved + (growth < LEAST_GROWTH ? LEAST_GROWTH : growth));
}

__attribute__((noinline)) aeTimerEntry *aeQueueFinishCollecting(aeQueue *queue, aeTimerEntry *due) {
    const aeTimerStrategy *strategy = &queue->strategy;
    if (due) {
        queue->gatheredSequence = queue->sequence;
        queue->hasBackLinks = false;
        for (aeTimerEntry *last = due; strategy->collectsInParts && last; last = last->link.next)
            if (!last->link.next)
                last->link.next = strategy->collect(queue->state, queue->gatheredAt);
    } else if (strategy->refine && !queue->batch && queue->count > 0) {
        aeTimerNearest nearest = strategy->nearest(queue->state);
        if (!nearest.exact && nearest.time <= queue->gatheredAt)
            strategy->refine(queue->state, queue->gatheredAt);
    }
    return due;
}

/* Few batches lose an entry, so the links back are made only when one does. */
__attribute__((noinline)) void aeQueueLeaveBatch(aeQueue *queue, aeTimerEntry *entry) {
    aeTimerEntry *next = entry->link.next;
    if (entry == queue->batch) {
        queue->batch = next;
        return;
    }
    if (!queue->hasBackLinks)
        for (aeTimerEntry *each = queue->batch; each->link.next; each = each->link.next)
            ((aeDueEntry *)each->link.next)->previous = each;
    queue->hasBackLinks = true;
    aeTimerEntry *previous = ((aeDueEntry *)entry)->previous;
    previous->link.next = next;
    if (next) ((aeDueEntry *)next)->previous = previous;
}
