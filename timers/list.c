/* list: the unsorted doubly linked list of Redis's ae, and the baseline of every comparison.
 *
 * Invariant  None but the links. An insert goes to the front, a move stays in place, and no
 *            minimum is cached.
 * Cost       insert, remove, move: O(1). nearest: O(N). collect: O(N), plus sorting what is due.
 *            Amortised and worst case are the same.
 * Bytes      32 for each entry.
 * Worst at   Many timers and many passes: each pass scans the list twice. */
#include "due_batch.h"
#include "ring.h"

#include <limits.h>

static void insert(void *head, aeTimerEntry *entry) {
    aeRingInsertAfter(head, entry);
}

static void move(void *head, aeTimerEntry *entry) {
    (void)head;
    (void)entry;
}

static aeTimerNearest nearest(void *head) {
    long long earliest = LLONG_MAX;
    for (const aeRingNode *node = aeRingNext(head); node != head; node = aeRingNext(node)) {
        aeCountVisit();
        aeCountComparison();
        if (node->entry.deadline < earliest) earliest = node->entry.deadline;
    }
    return (aeTimerNearest){earliest, true};
}

static aeTimerEntry *collect(void *head, long long now) {
    aeDueBatch batch;
    aeDueBatchStart(&batch);
    for (aeRingNode *node = aeRingNext(head), *next; node != head; node = next) {
        next = aeRingNext(node);
        aeCountVisit();
        if (!aeTimerIsDue(&node->entry, now)) continue;
        aeRingRemove(head, &node->entry);
        aeDueBatchAdd(&batch, &node->entry);
    }
    return aeDueBatchFinish(&batch);
}

const aeTimerStrategy aeTimerList = {
    .name = "list",
    .entrySize = sizeof(aeRingNode),
    .stateSize = sizeof(aeRingNode),
    .init = aeRingInit,
    .insert = insert,
    .remove = aeRingRemove,
    .move = move,
    .nearest = nearest,
    .collect = collect,
    .check = aeRingCheck,
};
