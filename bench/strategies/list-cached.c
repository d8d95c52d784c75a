/* list-cached: `list`, with the change that Valkey's issue 4352 and pull request 4354 propose: it
 * remembers its earliest entry. It still scans for the due ones in every pass.
 *
 * Invariant  No entry is due before `earliest`, if that is known.
 * Cost       As `list`, but nearest is O(1) until the earliest entry leaves or is postponed.
 * Bytes      As `list`.
 * Worst at   Traffic that pushes back the oldest time-out in each pass: both scans remain. */
#include "strategy.h"

/* Takes the twin's functions. Its table goes unused, and is weak so that it may come twice. */
#define aeTimerList __attribute__((weak)) aeTimerUnusedTwin
#include "list.c" // NOLINT(bugprone-suspicious-include)

/* 1 goes a step beyond the proposal: no scan while the earliest entry is known, and is not due. */
#ifndef SKIPS_SCAN
#define SKIPS_SCAN 0
#endif

typedef struct CachedList {
    aeRingNode head;              /* First, so that the twin's functions can take the state. */
    const aeTimerEntry *earliest; /* NULL if it is not known. */
    long long earliestDeadline;
} CachedList;

/* Also all that a move needs, as the entry stays in place. */
static void noteDeadline(void *self, aeTimerEntry *entry) {
    CachedList *cached = self;
    aeCountComparison();
    if (cached->earliest && entry->deadline <= cached->earliestDeadline) {
        cached->earliest = entry;
        cached->earliestDeadline = entry->deadline;
    } else if (entry == cached->earliest) {
        cached->earliest = NULL;
    }
}

static void cachedInsert(void *self, aeTimerEntry *entry) {
    insert(self, entry);
    noteDeadline(self, entry);
}

static void cachedRemove(void *self, aeTimerEntry *entry) {
    CachedList *cached = self;
    if (entry == cached->earliest) cached->earliest = NULL;
    aeRingRemove(self, entry);
}

static aeTimerNearest cachedNearest(void *head) {
    CachedList *cached = head;
    if (cached->earliest) return (aeTimerNearest){cached->earliestDeadline, true};
    const aeTimerEntry *earliest = NULL;
    long long deadline = LLONG_MAX;
    for (const aeRingNode *node = aeRingNext(head); node != head; node = aeRingNext(node)) {
        aeCountVisit();
        aeCountComparison();
        if (node->entry.deadline > deadline) continue;
        earliest = &node->entry;
        deadline = earliest->deadline;
    }
    cached->earliest = earliest;
    cached->earliestDeadline = deadline;
    return (aeTimerNearest){deadline, true};
}

static aeTimerEntry *cachedCollect(void *self, long long now) {
    CachedList *cached = self;
    if (cached->earliestDeadline <= now) cached->earliest = NULL;
    return SKIPS_SCAN && cached->earliest ? NULL : collect(self, now);
}

static bool cachedCheck(void *self, size_t count) {
    const CachedList *cached = self;
    return aeRingCheck(self, count) &&
           (!cached->earliest || (cached->earliest->deadline == cached->earliestDeadline &&
                                  nearest(self).time == cached->earliestDeadline));
}

const aeTimerStrategy aeTimerExtra = {
    .name = "list-cached",
    .entrySize = sizeof(aeRingNode),
    .stateSize = sizeof(CachedList),
    .init = aeRingInit,
    .insert = cachedInsert,
    .remove = cachedRemove,
    .move = noteDeadline,
    .nearest = cachedNearest,
    .collect = cachedCollect,
    .check = cachedCheck,
};
