/* The interface that a timer data structure, a "strategy", implements. An "entry" is the part of a
 * timer that the strategy sees. It "holds" an entry from `insert` until `remove` or `collect`.
 *
 * A strategy orders entries by (deadline, sequence), and does nothing else. Times run from 0 to
 * LLONG_MAX, in any unit. `now` never goes back, and a deadline may lie before it. Sequences are
 * unique, but an entry may arrive with an older one than the last. */
#ifndef AETIMERS_STRATEGY_H
#define AETIMERS_STRATEGY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* An entry does not move while it is held, and may be freed as soon as it is not. A strategy that
 * needs more room declares a struct that starts with an entry, and gives its size as `entrySize`.
 */
typedef struct aeTimerEntry {
    long long deadline;
    uint64_t sequence;
    /* The strategy's, while it holds the entry. At `insert` this and any further fields are junk.
     */
    union {
        struct aeTimerEntry *next;
        void *pointer;
        uint32_t words[2];
    } link;
} aeTimerEntry;

/* What the queue lends a strategy. It outlives the strategy. */
typedef struct aeTimerHost {
    void *(*allocate)(void *context, size_t size);            /* Zeroed memory, or NULL. */
    void (*release)(void *context, void *block, size_t size); /* `block` may be NULL. */
    void *context;
    const long long *now; /* In `insert` and `move`, a hint: what the entry's delay counts from. */
} aeTimerHost;

typedef struct aeTimerNearest {
    long long time; /* Sleeping until then misses no deadline. */
    bool exact;     /* An entry is due by then. Otherwise it is only a lower bound. */
} aeTimerNearest;

typedef struct aeTimerStrategy {
    const char *name;
    size_t entrySize;
    size_t stateSize; /* Each function gets this many bytes as `self`, which start as zero. */

    /* Optional. Runs first. */
    void (*init)(void *self, const aeTimerHost *host, long long now);
    /* Optional. Makes room for `count` entries, so that nothing below can fail. A lower count
     * than before gives memory back, and cannot fail; 0 gives all of it back, and comes last. */
    bool (*reserve)(void *self, size_t count);

    /* Starts to hold an entry, whose deadline and sequence are already set. */
    void (*insert)(void *self, aeTimerEntry *entry);
    void (*remove)(void *self, aeTimerEntry *entry);
    /* A held entry has a new deadline and sequence. A lazy strategy may leave it where it is. */
    void (*move)(void *self, aeTimerEntry *entry);

    /* Returns the earliest deadline, or a lower bound on it. Called only while an entry is held. */
    aeTimerNearest (*nearest)(void *self);
    /* Optional. Called when a lower bound has been reached, and `collect` has found nothing.
     * Calling `collect`, this and `nearest` in turn must lead to the earliest entry. */
    void (*refine)(void *self, long long now);
    /* Gives up every entry due by `now`, in order, chained through `link.next`. */
    aeTimerEntry *(*collect)(void *self, long long now);
    bool collectsInParts; /* `collect` may give just the earliest, and is called until NULL. */

    /* Only tests call it, so it may be slow: the invariant holds, with `count` entries. */
    bool (*check)(void *self, size_t count);
} aeTimerStrategy;

/* A build with AE_COUNT_WORK sums the strategies' work over the process, and is for one thread. A
 * visit is an entry read or moved, or a bucket looked at. */
#ifdef AE_COUNT_WORK
typedef struct aeTimerWorkCounts {
    unsigned long long visits;
    unsigned long long comparisons;
} aeTimerWorkCounts;

extern __attribute__((visibility("default"))) aeTimerWorkCounts aeTimerWork;
#define aeCountVisit() ((void)aeTimerWork.visits++)
#define aeCountComparison() ((void)aeTimerWork.comparisons++)
#else
#define aeCountVisit() ((void)0)
#define aeCountComparison() ((void)0)
#endif

/* Marks a condition that is seldom true, so that the usual case runs with no jump. */
#define AE_RARELY(condition) __builtin_expect(!!(condition), 0)

static inline bool aeTimerIsDue(const aeTimerEntry *entry, long long now) {
    aeCountComparison();
    return entry->deadline <= now;
}

static inline bool aeTimerPrecedes(const aeTimerEntry *a, const aeTimerEntry *b) {
    aeCountComparison();
    return a->deadline == b->deadline ? a->sequence < b->sequence : a->deadline < b->deadline;
}

extern const aeTimerStrategy aeTimerList, aeTimerSorted, aeTimerSkiplist, aeTimerHeap, aeTimerWheel;
/* The name under which a file given as -Dextra_timer defines its strategy. */
extern const aeTimerStrategy aeTimerExtra;

#endif
