/* sorted: a sorted doubly linked list.
 *
 * Invariant  Each entry precedes the next.
 * Cost       nearest, remove: O(1). collect: O(1) for each entry due. insert, move: O(N), as a
 *            search from the tail, and so O(1) for the latest deadline. Amortised and worst case
 *            are the same.
 * Bytes      32 for each entry.
 * Worst at   Short delays among many long ones: each walks the whole list. */
#include "ring.h"

static void insert(void *self, aeTimerEntry *entry) {
    aeRingNode *head = self;
    aeRingNode *place = head->previous;
    for (; place != head; place = place->previous) {
        aeCountVisit();
        if (!aeTimerPrecedes(entry, &place->entry)) break;
    }
    aeRingInsertAfter(place, entry);
}

static void move(void *head, aeTimerEntry *entry) {
    aeRingRemove(head, entry);
    insert(head, entry);
}

static aeTimerNearest nearest(void *head) {
    aeCountVisit();
    return (aeTimerNearest){aeRingNext(head)->entry.deadline, true};
}

static aeTimerEntry *collect(void *head, long long now) {
    aeTimerEntry *first;
    aeTimerEntry **end = &first;
    aeRingNode *node = aeRingNext(head);
    for (; node != head; node = aeRingNext(node)) {
        aeCountVisit();
        if (!aeTimerIsDue(&node->entry, now)) break;
        *end = &node->entry;
        end = &node->entry.link.next;
    }
    *end = NULL;
    aeRingJoin(head, node);
    return first;
}

static bool check(void *head, size_t count) {
    if (!aeRingCheck(head, count)) return false;
    for (const aeRingNode *node = aeRingNext(head); node != head; node = aeRingNext(node))
        if (node->previous != head && !aeTimerPrecedes(&node->previous->entry, &node->entry))
            return false;
    return true;
}

const aeTimerStrategy aeTimerSorted = {
    .name = "sorted",
    .entrySize = sizeof(aeRingNode),
    .stateSize = sizeof(aeRingNode),
    .init = aeRingInit,
    .insert = insert,
    .remove = aeRingRemove,
    .move = move,
    .nearest = nearest,
    .collect = collect,
    .check = check,
};
