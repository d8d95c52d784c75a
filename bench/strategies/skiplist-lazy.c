/* skiplist-lazy: `skiplist`, with the laziness of `wheel`. Each entry has a node with a copy of its
 * deadline and sequence. A postponement leaves the node alone, and it is "stale" until it comes to
 * the front.
 *
 * Invariant  The nodes make a `skiplist`, and no entry precedes its node.
 * Cost       As `skiplist`, but O(1) for a postponement, and O(log N) expected for each stale node
 *            whose time comes. So one pass can take O(N log N).
 * Bytes      24 more for each entry than `skiplist`.
 * Worst at   Timers that all fire: it has the larger entries, and nothing to skip. */
#include "strategy.h"

/* Takes the twin's functions. Its table goes unused, and is weak so that it may come twice. */
#define aeTimerSkiplist __attribute__((weak)) aeTimerUnusedTwin
#include "skiplist.c" // NOLINT(bugprone-suspicious-include)

typedef struct Timer {
    aeTimerEntry entry;
    Node node;
} Timer;

static Timer *timerOf(Node *node) {
    return (void *)((char *)node - offsetof(Timer, node));
}

/* Copies the entry's keys to its node, and returns the node as the twin's functions take it. */
static aeTimerEntry *renewNode(aeTimerEntry *entry) {
    aeTimerEntry *copy = &((Timer *)entry)->node.entry;
    copy->deadline = entry->deadline;
    copy->sequence = entry->sequence;
    return copy;
}

static void lazyInsert(void *self, aeTimerEntry *entry) {
    insert(self, renewNode(entry));
}

static void lazyRemove(void *self, aeTimerEntry *entry) {
    removeEntry(self, &((Timer *)entry)->node.entry);
}

static void lazyMove(void *self, aeTimerEntry *entry) {
    if (aeTimerPrecedes(entry, &((Timer *)entry)->node.entry)) move(self, renewNode(entry));
}

static aeTimerNearest lazyNearest(void *self) {
    aeCountVisit();
    const Timer *front = timerOf(nextOf(&((Skiplist *)self)->head));
    long long key = front->node.entry.deadline;
    return (aeTimerNearest){key, key == front->entry.deadline};
}

/* Once a node's time has come, it settles the stale ones behind it too, to spare a wake-up for
 * each.
 */
static aeTimerEntry *lazyCollect(void *self, long long now) {
    Skiplist *list = self;
    if (!firstIsDue(list, now)) return NULL;
    aeTimerEntry *first, **end = &first;
    while (nextOf(&list->head) != &list->head) {
        aeCountVisit();
        Timer *front = timerOf(nextOf(&list->head));
        if (front->entry.sequence != front->node.entry.sequence) {
            move(list, renewNode(&front->entry));
            continue;
        }
        if (!aeTimerIsDue(&front->entry, now)) break;
        lazyRemove(list, &front->entry);
        *end = &front->entry;
        end = &front->entry.link.next;
    }
    *end = NULL;
    return first;
}

static bool lazyCheck(void *self, size_t count) {
    Node *head = &((Skiplist *)self)->head;
    if (!check(self, count)) return false;
    for (Node *node = nextOf(head); node != head; node = nextOf(node))
        if (aeTimerPrecedes(&timerOf(node)->entry, &node->entry)) return false;
    return true;
}

const aeTimerStrategy aeTimerExtra = {
    .name = "skiplist-lazy",
    .entrySize = sizeof(Timer),
    .stateSize = sizeof(Skiplist),
    .init = init,
    .reserve = reserve,
    .insert = lazyInsert,
    .remove = lazyRemove,
    .move = lazyMove,
    .nearest = lazyNearest,
    .collect = lazyCollect,
    .check = lazyCheck,
};
