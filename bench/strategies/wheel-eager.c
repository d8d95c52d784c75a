/* wheel-eager: `wheel` without its laziness. Each move files the entry again.
 *
 * Invariant, cost and bytes are those of `wheel`.
 * Worst at   Time-outs that are pushed back far more often than they fire. */
#include "strategy.h"

/* Takes the twin's functions. Its table goes unused, and is weak so that it may come twice. */
#define aeTimerWheel __attribute__((weak)) aeTimerUnusedTwin
#include "wheel.c" // NOLINT(bugprone-suspicious-include)

static void eagerMove(void *self, aeTimerEntry *entry) {
    removeEntry(self, entry);
    insert(self, entry);
}

const aeTimerStrategy aeTimerExtra = {
    .name = "wheel-eager",
    .entrySize = sizeof(Node),
    .stateSize = sizeof(Wheel),
    .init = init,
    .insert = insert,
    .remove = removeEntry,
    .move = eagerMove,
    .nearest = nearest,
    .collect = collect,
    .check = check,
};
