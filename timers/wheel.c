/* wheel: a lazy hierarchical timing wheel over all 63 bits of time, which fires in exact order.
 *
 * Level L is a ring of 32 buckets, each 16^L ticks wide. A node is filed at the level where its
 * deadline lies about 2 to 30 buckets ahead, in an unordered list. A bucket's "floor" is the
 * earliest deadline that was filed in it. When that time comes, the bucket is "drained": each node
 * is due, or is filed again. Only due nodes are ever sorted.
 *
 * Invariant  No node is due before its bucket's floor. A floor lies within its bucket's span,
 *            except that the present bucket of level 0 also takes what is overdue.
 * Cost       insert, remove, move, nearest: O(1). collect: O(1) amortised for each arming, since a
 *            node sinks through at most 16 levels, plus sorting what is due.
 * Bytes      40 for each entry, and 9 KB for the queue.
 * Worst at   Many far timers that all fire: each sinks through several levels, by way of pointers.
 *            One call takes O(N) if a crowd's floor comes before its slices are done.
 *
 * The wheel assumes that most timers are time-outs, pushed back or cancelled long before they fire.
 * So a postponed node stays in its bucket until the next drain, and a floor does not rise when its
 * node leaves. That could show in two ways, and `collect` has a remedy for each.
 * - A wake-up in vain, at a floor that no node is due at any more. If the caller is likely to sleep
 *   that long, going by the gaps between its calls, the bucket is drained ahead of time.
 * - A long call. A crowded bucket is drained in "slices", which start before its span does. */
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
    MOST_LAZY = 16 * SLICE
};

#define NEVER UINT64_MAX

typedef struct Node {
    aeTimerEntry entry;   /* `link.next` is the next in its bucket, or the wheel's `end`. */
    aeTimerEntry **place; /* What points to it. */
    uint64_t staysFrom;   /* It may stay in its bucket for any deadline from this on. */
} Node;

/* The buckets' fields are arrays, by the bucket's index. */
typedef struct Wheel {
    uint64_t now;
    uint64_t horizon; /* The caller may well sleep until then. */
    uint64_t earliestFloor;
    uint64_t slicesStart;
    const aeTimerEntry *witness; /* A node that is due at `earliestFloor`, if one is known. */
    size_t earliestLevel;        /* The one that has that floor. */
    Node end; /* It ends every list, so that linking and unlinking need no test. */

    uint32_t levels;             /* A bit for each that has a bucket in use. */
    uint32_t inUse[LEVELS];      /* A bit for each bucket that has a floor. It may have no node. */
    uint64_t levelFloor[LEVELS]; /* That of its first bucket in use, or NEVER. */
    uint16_t filings[BUCKETS];   /* Since it came into use, up to a little over MOST_LAZY. */
    uint64_t floor[BUCKETS];
    aeTimerEntry *first[BUCKETS];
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
    return wheel->first[index] == &wheel->end.entry;
}

/* The sixteenth keeps a node from a whole turn ahead, which is the present bucket's place. */
static size_t levelFor(uint64_t delay) {
    return (size_t)(63 ^ __builtin_clzll((delay + delay / 16) >> 1 | 1)) / LEVEL_BITS;
}

/* The first from the present on. The level must have one. */
static size_t firstInUse(const Wheel *wheel, size_t level) {
    uint32_t present = (uint32_t)tickOf(wheel->now, level), bits = wheel->inUse[level];
    uint32_t fromPresent = bits >> present % RING | bits << -present % RING;
    return indexOf(level, present + (uint32_t)__builtin_ctz(fromPresent));
}

static void findEarliest(Wheel *wheel) {
    uint64_t earliest = NEVER;
    size_t found = 0;
    for (uint32_t levels = wheel->levels; levels; levels &= levels - 1) {
        aeCountVisit();
        size_t level = (size_t)__builtin_ctz(levels);
        found = wheel->levelFloor[level] < earliest ? level : found;
        earliest = earlierOf(wheel->levelFloor[level], earliest);
    }
    if (earliest < wheel->earliestFloor) wheel->witness = NULL;
    wheel->earliestFloor = earliest;
    wheel->earliestLevel = found;
}

/* Takes a level's first bucket out of use, and the empty ones that follow it. */
static void releaseBuckets(Wheel *wheel, size_t index) {
    size_t level = index / RING;
    do {
        aeCountVisit();
        wheel->floor[index] = NEVER;
        wheel->filings[index] = 0;
        wheel->inUse[level] &= ~(1U << index % RING);
        if (wheel->inUse[level]) index = firstInUse(wheel, level);
    } while (wheel->inUse[level] && isEmpty(wheel, index));
    wheel->levelFloor[level] = wheel->floor[index];
    wheel->levels &= ~((uint32_t)!wheel->inUse[level] << level);
}

/* ---- Filing ---- */

/* A ring spans nearly two buckets of the level above. So from this time on, a node in the bucket
 * has a lower place to go to. */
static uint64_t startOfSlices(const Wheel *wheel, size_t index) {
    uint64_t width = UINT64_C(1) << index / RING * LEVEL_BITS, span = wheel->floor[index] & -width;
    return index < RING ? NEVER : span - earlierOf(span, width - width / 8);
}

/* For a crowded bucket that holds `deadline`. Slices cannot spread a crowd that has just one. */
__attribute__((noinline)) static void planSlices(Wheel *wheel, size_t index, uint64_t deadline) {
    if (wheel->filings[index] > MOST_LAZY + SLICE) wheel->filings[index] = MOST_LAZY + SLICE;
    if (deadline != wheel->floor[index])
        wheel->slicesStart = earlierOf(wheel->slicesStart, startOfSlices(wheel, index));
    else if (wheel->filings[index] % SLICE == 0)
        wheel->filings[index]--; /* So that the next filing comes here too. */
}

/* Nodes at a floor are never lazy, since nothing could drain a crowd of them ahead of time. */
static inline void setFloor(Wheel *wheel, size_t index, Node *node) {
    uint64_t deadline = (uint64_t)node->entry.deadline, oldFloor = wheel->floor[index];
    size_t level = index / RING;
    node->staysFrom = NEVER;
    wheel->floor[index] = deadline;
    wheel->levels |= 1U << level;
    wheel->inUse[level] |= 1U << index % RING;
    wheel->levelFloor[level] = earlierOf(wheel->levelFloor[level], deadline);
    if (deadline < wheel->earliestFloor) {
        wheel->earliestFloor = deadline;
        wheel->earliestLevel = level;
        wheel->witness = &node->entry;
    }
    if (AE_RARELY(wheel->filings[index] >= SLICE)) planSlices(wheel, index, oldFloor);
}

static void insert(void *self, aeTimerEntry *entry) {
    aeCountVisit();
    aeCountComparison();
    Wheel *wheel = self;
    Node *node = (Node *)entry;
    uint64_t deadline = (uint64_t)entry->deadline;
    uint64_t time = deadline > wheel->now ? deadline : wheel->now;
    size_t level = levelFor(time - wheel->now), index = indexOf(level, tickOf(time, level));

    aeTimerEntry *next = wheel->first[index];
    wheel->first[index] = entry;
    entry->link.next = next;
    node->place = &wheel->first[index];
    ((Node *)next)->place = &entry->link.next;

    unsigned filings = ++wheel->filings[index];
    node->staysFrom = filings > MOST_LAZY ? NEVER : deadline;
    if (AE_RARELY(deadline <= wheel->floor[index]))
        setFloor(wheel, index, node);
    else if (AE_RARELY(filings % SLICE == 0))
        planSlices(wheel, index, deadline);
}

static inline void removeEntry(void *self, aeTimerEntry *entry) {
    aeCountVisit();
    Wheel *wheel = self;
    aeTimerEntry **place = ((Node *)entry)->place, *next = entry->link.next;
    if (AE_RARELY(wheel->witness == entry)) wheel->witness = NULL;
    *place = next;
    ((Node *)next)->place = place;
}

static void move(void *self, aeTimerEntry *entry) {
    aeCountComparison();
    Wheel *wheel = self;
    if (AE_RARELY((uint64_t)entry->deadline < ((Node *)entry)->staysFrom)) {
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
    for (size_t index = 0; index < BUCKETS; index++) {
        wheel->first[index] = &wheel->end.entry;
        wheel->floor[index] = wheel->levelFloor[index / RING] = NEVER;
    }
}

static aeTimerNearest nearest(void *self) {
    const Wheel *wheel = self;
    if (AE_RARELY(wheel->slicesStart < wheel->earliestFloor))
        return (aeTimerNearest){(long long)wheel->slicesStart, false};
    return (aeTimerNearest){(long long)wheel->earliestFloor, wheel->witness != NULL};
}

/* ---- Draining ---- */

/* Empties the earliest bucket, whose index is given. Returns the nodes that are due by `dueBy`, and
 * files the others. */
static aeTimerEntry *drain(Wheel *wheel, size_t index, long long dueBy) {
    aeTimerEntry *due = NULL, *entry = wheel->first[index];
    wheel->first[index] = &wheel->end.entry;
    releaseBuckets(wheel, index);
    wheel->earliestFloor = NEVER;
    wheel->witness = NULL;
    for (aeTimerEntry *next; entry != &wheel->end.entry; entry = next) {
        next = entry->link.next;
        if (aeTimerIsDue(entry, dueBy)) {
            aeCountVisit();
            entry->link.next = due;
            due = entry;
        } else {
            insert(wheel, entry);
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
        size_t index = firstInUse(wheel, wheel->earliestLevel);
        while (*unsettled && (uint64_t)(*unsettled)->deadline < wheel->earliestFloor)
            unsettled = &(*unsettled)->link.next;
        if (wheel->now < wheel->earliestFloor) wheel->now = wheel->earliestFloor;

        /* A crowd is spread over the level below, and so is sorted in parts that fit the cache. */
        uint64_t endOfSpan = wheel->now | ((UINT64_C(1) << index / RING * LEVEL_BITS) - 1);
        uint64_t dueBy = wheel->filings[index] > SLICE ? wheel->now : earlierOf(now, endOfSpan);
        aeTimerEntry *taken = drain(wheel, index, (long long)dueBy);
        if (taken && taken->link.next) taken = aeSortDueChain(taken);
        *unsettled = *unsettled ? aeMergeChains(*unsettled, taken) : taken;
    }
    return due;
}

/* Files one slice of the crowds whose time is near, and returns how much of it is left. */
static unsigned drainSlice(Wheel *wheel) {
    unsigned left = SLICE;
    wheel->slicesStart = NEVER;
    for (size_t index = RING; index < BUCKETS; index++) {
        if (wheel->filings[index] < SLICE) continue;
        uint64_t start = startOfSlices(wheel, index);
        for (; start <= wheel->now && left > 0 && !isEmpty(wheel, index); left--) {
            aeTimerEntry *entry = wheel->first[index];
            removeEntry(wheel, entry);
            insert(wheel, entry);
        }
        if (!isEmpty(wheel, index)) wheel->slicesStart = earlierOf(wheel->slicesStart, start);
    }
    return left;
}

/* Drains the earliest buckets until a node is known to be due at `earliestFloor`. */
static void lookAhead(Wheel *wheel, unsigned left) {
    while (!wheel->witness && wheel->earliestFloor <= wheel->horizon) {
        size_t index = firstInUse(wheel, wheel->earliestLevel);
        unsigned cost = isEmpty(wheel, index) ? 1 : wheel->filings[index];
        if (cost > left) return;
        left -= cost;
        const aeTimerEntry *entry = wheel->first[index];
        while (entry != &wheel->end.entry && (uint64_t)entry->deadline != wheel->earliestFloor) {
            aeCountVisit();
            entry = entry->link.next;
        }
        if (entry != &wheel->end.entry)
            wheel->witness = entry;
        else
            drain(wheel, index, -1);
    }
}

/* Out of line, so that a call with no work saves no registers. */
__attribute__((noinline)) static aeTimerEntry *catchUp(Wheel *wheel, uint64_t now) {
    aeTimerEntry *due = takeDue(wheel, now);
    wheel->now = now;
    lookAhead(wheel, AE_RARELY(wheel->slicesStart <= now) ? drainSlice(wheel) : SLICE);
    wheel->horizon -= (wheel->horizon - now) / 8; /* So that one long sleep is soon forgotten. */
    return due;
}

static aeTimerEntry *collect(void *self, long long time) {
    Wheel *wheel = self;
    /* Twice the gap since the last call. The shifts drop a bit that could overflow the sum. */
    uint64_t now = (uint64_t)time, reach = now + ((now - wheel->now) << 2 >> 1);
    wheel->horizon = reach > wheel->horizon ? reach : wheel->horizon;
    uint64_t workAt = earlierOf(wheel->earliestFloor, wheel->slicesStart);
    if (workAt <= wheel->horizon && (workAt <= now || !wheel->witness)) return catchUp(wheel, now);
    wheel->now = now;
    return NULL;
}

/* ---- The invariant ---- */

static bool checkFloor(const Wheel *wheel, size_t index) {
    size_t level = index / RING;
    uint64_t floor = wheel->floor[index];
    uint64_t tick = tickOf(level == 0 && floor < wheel->now ? wheel->now : floor, level);
    return floor >= wheel->levelFloor[level] && wheel->levelFloor[level] >= wheel->earliestFloor &&
           tick - tickOf(wheel->now, level) < RING && indexOf(level, tick) == index &&
           wheel->levels >> level & 1 && wheel->inUse[level] >> index % RING & 1;
}

static bool check(void *self, size_t count) {
    const Wheel *wheel = self;
    bool hasItsWitness = !wheel->witness;
    for (size_t index = 0; index < BUCKETS; index++) {
        if (wheel->floor[index] != NEVER && !checkFloor(wheel, index)) return false;
        aeTimerEntry *const *place = &wheel->first[index];
        for (; *place != &wheel->end.entry; place = &(*place)->link.next) {
            const Node *node = (const Node *)*place;
            uint64_t deadline = (uint64_t)node->entry.deadline;
            if (count-- == 0 || node->place != place ||
                earlierOf(deadline, node->staysFrom) < wheel->floor[index])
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
