/* wheel: a lazy hierarchical timing wheel over all 63 bits of time, which fires in exact order.
 *
 * Level L is a ring of 32 buckets, each 16^L ticks wide. A node is filed at the level where its
 * deadline lies 2 to 31 buckets ahead, in an unordered list. A bucket's "floor" is the earliest
 * deadline that was filed in it. When that time comes, the bucket is "drained": each node is due,
 * or is filed again, lower down. Only due nodes are ever sorted.
 *
 * Invariant  No node is due before its bucket's floor. A floor lies within its bucket's span,
 * except that the present bucket of level 0 also takes what is overdue. `earliestFloor` is no later
 * than any floor. Cost       insert, remove, move, nearest: O(1). collect: O(1) amortised for each
 * arming, since a node sinks through at most 16 levels, plus sorting what is due. Bytes      40 for
 * each entry, and 9 KB for the queue. Worst at   Many far timers that all fire: each sinks through
 * several levels, by way of pointers. One call takes O(N) if a crowd's floor comes before its
 * slices are done.
 *
 * The wheel assumes that most timers are time-outs, pushed back or cancelled long before they fire.
 * So a postponed node stays in its bucket until the next drain, and a floor does not rise when its
 * node leaves. That could show in two ways, and `collect` has a remedy for each.
 * - A wake-up in vain, at a floor that no node is due at any more. If the caller is likely to sleep
 *   that long, going by the gaps between its calls, the bucket is drained ahead of time.
 * - A long call. A crowded bucket is drained in "slices", from one bucket's width before its span.
 */
#include "chain.h"

#include <limits.h>

enum {
    LEVEL_BITS = 4,
    LEVELS = 16,
    RING = 2 << LEVEL_BITS,
    BUCKETS = LEVELS * RING,

    /* The nodes that one call files ahead of time. A bucket that has more is crowded. */
    SLICE = 2048,
    /* A bucket's nodes beyond this many leave it when they are moved, to spare the slices. */
    MOST_LAZY = 16 * SLICE,
    /* The wheel looks ahead for this many times the longest of the recent gaps between calls. */
    GAPS_AHEAD = 2
};

#define NEVER UINT64_MAX

typedef struct Node {
    aeTimerEntry entry;   /* `link.next` is the next in its bucket, or the wheel's `end`. */
    aeTimerEntry **place; /* What points to it. */
    uint64_t staysFrom;   /* It may stay in its bucket for any deadline from this on. */
} Node;

typedef struct Bucket {
    aeTimerEntry *first;
    uint64_t floor; /* Undefined while the bucket is empty. */
} Bucket;

typedef struct Wheel {
    uint64_t now;
    uint64_t longestGap; /* Between recent calls of `collect`. */
    uint64_t horizon;    /* The caller may well sleep until then. */
    uint64_t earliestFloor;
    size_t earliestBucket; /* The one that had that floor. It may since have been emptied. */
    const aeTimerEntry
        *witness; /* A node that is due at `earliestFloor`, or NULL if none is known. */
    uint64_t slicesStart;

    /* A bit for each level, and each bucket, that may hold a node. A search clears those that
     * don't.
     */
    uint32_t levels;
    uint32_t occupied[LEVELS];
    Node end;                  /* It ends every list, so that linking and unlinking need no test. */
    uint16_t filings[BUCKETS]; /* Since the bucket was last empty, up to MOST_LAZY. */
    Bucket buckets[BUCKETS];
} Wheel;

/* ---- Finding buckets ---- */

static uint64_t earlierOf(uint64_t a, uint64_t b) {
    return a < b ? a : b;
}

/* The number of the level's bucket that `time` falls in, counted from time 0. */
static uint64_t tickOf(uint64_t time, size_t level) {
    return time >> level * LEVEL_BITS;
}

static size_t indexOf(size_t level, uint64_t tick) {
    return level * RING + (size_t)(tick % RING);
}

static bool isEmpty(const Wheel *wheel, size_t index) {
    return wheel->buckets[index].first == &wheel->end.entry;
}

/* The level whose ring has a bucket for `time`, which must not be past. */
static inline size_t levelFor(const Wheel *wheel, uint64_t time) {
    size_t level = (size_t)(63 ^ __builtin_clzll((time - wheel->now) >> 1 | 1)) / LEVEL_BITS;
    /* A whole turn ahead would be the present bucket's place. */
    if (AE_RARELY(tickOf(time, level) - tickOf(wheel->now, level) == RING)) level++;
    return level;
}

/* The first bucket from the present on whose bit is set. The level must have one. */
static size_t firstMarkedBucket(const Wheel *wheel, size_t level) {
    uint32_t present = (uint32_t)tickOf(wheel->now, level), bits = wheel->occupied[level];
    uint32_t fromPresent = bits >> present % RING | bits << -present % RING;
    return indexOf(level, present + (uint32_t)__builtin_ctz(fromPresent));
}

/* Lowers `earliestFloor` to the floor of each level's first bucket. */
static void findEarliest(Wheel *wheel) {
    uint64_t earliest = wheel->earliestFloor;
    size_t found = wheel->earliestBucket;
    for (uint32_t levels = wheel->levels; levels;) {
        aeCountVisit();
        size_t level = (size_t)__builtin_ctz(levels), index = firstMarkedBucket(wheel, level);
        if (isEmpty(wheel, index)) {
            wheel->occupied[level] &= ~(1U << index % RING);
            if (wheel->occupied[level]) continue;
            wheel->levels &= ~(1U << level);
        } else {
            uint64_t floor = wheel->buckets[index].floor;
            found = floor < earliest ? index : found;
            earliest = earlierOf(floor, earliest);
        }
        levels &= levels - 1;
    }
    if (earliest < wheel->earliestFloor) wheel->witness = NULL;
    wheel->earliestFloor = earliest;
    wheel->earliestBucket = found;
}

/* ---- Filing ---- */

/* A ring spans two buckets of the level above. So from one bucket ahead of its own, a node has a
 * lower place to go to. */
static uint64_t startOfSlices(size_t level, uint64_t deadline) {
    uint64_t tick = tickOf(deadline, level);
    return level == 0 ? NEVER : (tick - (tick > 0)) << level * LEVEL_BITS;
}

/* Slices cannot spread a crowd that has one deadline, so such a crowd is just kept from being lazy.
 */
__attribute__((noinline)) static void joinCrowd(Wheel *wheel, size_t index, Node *node) {
    uint64_t deadline = (uint64_t)node->entry.deadline;
    bool isTie = node->entry.link.next->deadline == node->entry.deadline &&
                 wheel->buckets[index].floor == deadline;
    if (isTie || wheel->filings[index] > MOST_LAZY) node->staysFrom = NEVER;
    if (wheel->filings[index] > MOST_LAZY) wheel->filings[index] = MOST_LAZY;
    if (!isTie)
        wheel->slicesStart = earlierOf(wheel->slicesStart, startOfSlices(index / RING, deadline));
}

__attribute__((always_inline)) static inline void file(Wheel *wheel, aeTimerEntry *entry) {
    aeCountVisit();
    aeCountComparison();
    uint64_t deadline = (uint64_t)entry->deadline;
    uint64_t time = deadline > wheel->now ? deadline : wheel->now;
    size_t level = levelFor(wheel, time), index = indexOf(level, tickOf(time, level));
    wheel->levels |= 1U << level;
    wheel->occupied[level] |= 1U << index % RING;

    Bucket *bucket = &wheel->buckets[index];
    /* All ones if the bucket is empty. A branch here would be hard to predict. */
    uint64_t isNew = -(uint64_t)isEmpty(wheel, index);
    unsigned filings = (wheel->filings[index] & ~(unsigned)isNew) + 1;
    wheel->filings[index] = (uint16_t)filings;
    bucket->floor = earlierOf(bucket->floor | isNew, deadline);

    Node *node = (Node *)entry;
    node->staysFrom = deadline;
    node->place = &bucket->first;
    entry->link.next = bucket->first;
    ((Node *)bucket->first)->place = &entry->link.next;
    bucket->first = entry;

    if (deadline < wheel->earliestFloor) {
        wheel->earliestFloor = deadline;
        wheel->earliestBucket = index;
        wheel->witness = entry;
    }
    if (AE_RARELY(filings > SLICE)) joinCrowd(wheel, index, node);
}

static void insert(void *self, aeTimerEntry *entry) {
    file(self, entry);
}

static inline void unlinkNode(Wheel *wheel, const aeTimerEntry *entry) {
    aeCountVisit();
    if (AE_RARELY(wheel->witness == entry)) wheel->witness = NULL;
    aeTimerEntry **place = ((const Node *)entry)->place;
    *place = entry->link.next;
    ((Node *)entry->link.next)->place = place;
}

static inline void removeEntry(void *self, aeTimerEntry *entry) {
    Wheel *wheel = self;
    unlinkNode(wheel, entry);
    if (!AE_RARELY(wheel->earliestFloor <= wheel->horizon && isEmpty(wheel, wheel->earliestBucket)))
        return;
    wheel->earliestFloor = NEVER;
    findEarliest(wheel);
}

static void move(void *self, aeTimerEntry *entry) {
    Wheel *wheel = self;
    aeCountComparison();
    uint64_t staysFrom = ((Node *)entry)->staysFrom;
    if ((uint64_t)entry->deadline < staysFrom || staysFrom <= wheel->horizon) {
        removeEntry(wheel, entry);
        insert(wheel, entry);
    } else if (AE_RARELY(wheel->witness == entry)) {
        wheel->witness = NULL;
    }
}

static void init(void *self, const aeTimerHost *host, long long now) {
    (void)host;
    Wheel *wheel = self;
    wheel->now = (uint64_t)now;
    wheel->earliestFloor = wheel->slicesStart = NEVER;
    for (size_t index = 0; index < BUCKETS; index++)
        wheel->buckets[index].first = &wheel->end.entry;
}

static aeTimerNearest nearest(void *self) {
    const Wheel *wheel = self;
    if (AE_RARELY(wheel->slicesStart < wheel->earliestFloor))
        return (aeTimerNearest){(long long)wheel->slicesStart, false};
    return (aeTimerNearest){(long long)wheel->earliestFloor, wheel->witness != NULL};
}

/* ---- Draining ---- */

/* Empties the earliest bucket. Returns the nodes that are due by `dueBy`, and files the others. */
static aeTimerEntry *drainEarliest(Wheel *wheel, long long dueBy) {
    Bucket *bucket = &wheel->buckets[wheel->earliestBucket];
    aeTimerEntry *due = NULL, *entry = bucket->first;
    bucket->first = &wheel->end.entry;
    wheel->earliestFloor = NEVER;
    wheel->witness = NULL;
    for (aeTimerEntry *next; entry != &wheel->end.entry; entry = next) {
        next = entry->link.next;
        if (aeTimerIsDue(entry, dueBy)) {
            aeCountVisit();
            entry->link.next = due;
            due = entry;
        } else {
            file(wheel, entry);
        }
    }
    findEarliest(wheel);
    return due;
}

/* Steps from floor to floor up to `now`, so that the due nodes come nearly in order. */
static aeTimerEntry *takeDue(Wheel *wheel, uint64_t now) {
    aeTimerEntry *due = NULL;
    aeTimerEntry **unsettled = &due; /* Later buckets add nothing before this. */
    while (wheel->earliestFloor <= now) {
        size_t index = wheel->earliestBucket;
        while (*unsettled && (uint64_t)(*unsettled)->deadline < wheel->earliestFloor)
            unsettled = &(*unsettled)->link.next;
        if (wheel->now < wheel->earliestFloor) wheel->now = wheel->earliestFloor;

        /* A crowd is spread over the level below, and so is sorted in parts that fit the cache. */
        uint64_t endOfSpan = wheel->now | ((UINT64_C(1) << index / RING * LEVEL_BITS) - 1);
        uint64_t dueBy = wheel->filings[index] > SLICE ? wheel->now : earlierOf(now, endOfSpan);
        aeTimerEntry *taken = drainEarliest(wheel, (long long)dueBy);
        if (taken && taken->link.next) taken = aeSortDueChain(taken);
        *unsettled = *unsettled ? aeMergeChains(*unsettled, taken) : taken;
    }
    return due;
}

/* Files one slice of the crowds whose time is near, and finds when the next is wanted. */
static void drainSlice(Wheel *wheel) {
    unsigned left = SLICE;
    wheel->slicesStart = NEVER;
    for (size_t index = RING; index < BUCKETS; index++) {
        if (wheel->filings[index] <= SLICE || isEmpty(wheel, index)) continue;
        Bucket *bucket = &wheel->buckets[index];
        uint64_t start = startOfSlices(index / RING, bucket->floor);
        for (; start <= wheel->now && left > 0 && !isEmpty(wheel, index); left--) {
            aeTimerEntry *entry = bucket->first;
            unlinkNode(wheel, entry);
            insert(wheel, entry);
        }
        if (!isEmpty(wheel, index)) wheel->slicesStart = earlierOf(wheel->slicesStart, start);
    }
}

/* Drains the earliest buckets until a node is known to be due at `earliestFloor`. */
static void lookAhead(Wheel *wheel) {
    for (unsigned left = SLICE; !wheel->witness && wheel->earliestFloor <= wheel->horizon;) {
        size_t index = wheel->earliestBucket;
        unsigned cost = isEmpty(wheel, index) ? 0 : wheel->filings[index];
        if (cost > left) return;
        left -= cost;
        const aeTimerEntry *entry = wheel->buckets[index].first;
        while (entry != &wheel->end.entry && (uint64_t)entry->deadline != wheel->earliestFloor) {
            aeCountVisit();
            entry = entry->link.next;
        }
        if (entry != &wheel->end.entry)
            wheel->witness = entry;
        else
            drainEarliest(wheel, -1);
    }
}

/* Out of line, so that a call with no work saves no registers. */
__attribute__((noinline)) static aeTimerEntry *catchUp(Wheel *wheel, uint64_t now) {
    aeTimerEntry *due = takeDue(wheel, now);
    wheel->now = now;
    if (AE_RARELY(wheel->slicesStart <= now))
        drainSlice(wheel);
    else
        lookAhead(wheel);
    return due;
}

static aeTimerEntry *collect(void *self, long long time) {
    Wheel *wheel = self;
    uint64_t now = (uint64_t)time, gap = now - wheel->now;
    uint64_t faded = wheel->longestGap - wheel->longestGap / 8;
    wheel->longestGap = gap > faded ? gap : faded;
    wheel->horizon = now + earlierOf(wheel->longestGap, LLONG_MAX / GAPS_AHEAD) * GAPS_AHEAD;

    uint64_t workAt = earlierOf(wheel->earliestFloor, wheel->slicesStart);
    if (workAt <= wheel->horizon && (workAt <= now || !wheel->witness)) return catchUp(wheel, now);
    wheel->now = now;
    return NULL;
}

/* ---- The invariant ---- */

static bool checkFloor(const Wheel *wheel, size_t index) {
    size_t level = index / RING;
    uint64_t floor = wheel->buckets[index].floor;
    uint64_t tick = tickOf(level == 0 && floor < wheel->now ? wheel->now : floor, level);
    return floor >= wheel->earliestFloor && tick - tickOf(wheel->now, level) < RING &&
           indexOf(level, tick) == index && wheel->levels >> level & 1 &&
           wheel->occupied[level] >> index % RING & 1;
}

static bool check(void *self, size_t count) {
    const Wheel *wheel = self;
    bool hasItsWitness = !wheel->witness;
    for (size_t index = 0; index < BUCKETS; index++) {
        if (!isEmpty(wheel, index) && !checkFloor(wheel, index)) return false;
        aeTimerEntry *const *place = &wheel->buckets[index].first;
        for (; *place != &wheel->end.entry; place = &(*place)->link.next) {
            const Node *node = (const Node *)*place;
            uint64_t deadline = (uint64_t)node->entry.deadline;
            if (count-- == 0 || node->place != place ||
                earlierOf(deadline, node->staysFrom) < wheel->buckets[index].floor)
                return false;
            hasItsWitness |= *place == wheel->witness && deadline == wheel->earliestFloor;
        }
    }
    return count == 0 && hasItsWitness;
}

const aeTimerStrategy aeTimerWheel = {
    .name = "wheel",
    .entrySize = sizeof(Node),
    .stateSize = sizeof(Wheel),
    .init = init,
    .insert = insert,
    .remove = removeEntry,
    .move = move,
    .nearest = nearest,
    .collect = collect,
    .check = check,
};
