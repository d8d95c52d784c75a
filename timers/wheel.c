/* wheel: a hierarchical timing wheel over all 63 bits, with exact order and lazy moves.
 *
 * Level L has a ring of 64 buckets, each 32^L ns wide. An entry is filed at the level where its
 * deadline lies 2 to 64 buckets ahead. A bucket's floor is the earliest deadline filed in it. When
 * that comes, its entries are due, or are filed again, lower down. Only due ones are ever sorted.
 *
 * The wheel assumes that most timers are time-outs, pushed back or cancelled long before they
 * fire. So a move leaves an entry where it is, unless it goes below its bucket's floor. The price
 * is that the nearest deadline is known only as a lower bound, unless few entries are near.
 *
 * A ring spans two buckets of the level above. So a crowded bucket can be emptied in slices from
 * one bucket ahead, and need not stall a pass when its floor comes.
 *
 * Invariant  An entry's deadline is not before its bucket's floor, which is after `now` and not
 *            before the bucket's start; or the entry is in the overdue bucket, and due.
 * Cost       insert, remove, move, nearest: O(1). collect: O(1) amortised, since an entry sinks
 *            through at most 13 levels for each time that it is armed, plus sorting what is due.
 *            At worst O(N), if a crowded bucket's floor comes before its slices are done.
 * Bytes      32 for each entry, 4.6 in the buckets, and 29 to 78 KB for each loop.
 * Worst at   Tens of timers that all fire, a few in each pass: each takes a bucket of its own. */
#include "due_batch.h"
#include "wheel_buckets.h"

enum {
    LEVEL_BITS = 5,
    LEVELS = 13,
    RING = 2 << LEVEL_BITS,
    OVERDUE = LEVELS * RING,
    BUCKETS = OVERDUE + 1,

    CROWDED = 1024, /* A bucket with more entries is emptied ahead of time, */
    SLICE = 8192,   /* by this many in each call. */
    SCANNED = 32,   /* Entries that `nearest` will read for an exact answer. */
    FETCHED = 128   /* Entries fetched together while a bucket is emptied. */
};

typedef struct Wheel {
    bool knowsNearest;
    aeTimerNearest nearest;
    long long now;
    aeChunkPool pool;
    unsigned levels;               /* A bit for each level that may hold an entry. */
    uint64_t occupied[LEVELS + 1]; /* A bit for each bucket that does, but the overdue one. */
    aeBucket buckets[BUCKETS];
} Wheel;

/* The number of the bucket that `time` falls in, counted from time 0. */
static uint64_t tickOf(long long time, unsigned level) {
    return (uint64_t)time >> level * LEVEL_BITS;
}

static aeBucket *bucketAt(Wheel *wheel, unsigned level, uint64_t tick) {
    return &wheel->buckets[(size_t)level * RING + tick % RING];
}

/* Bit i stands for the bucket of `tick + i`. */
static uint64_t occupiedFrom(const Wheel *wheel, unsigned level, uint64_t tick) {
    uint64_t bits = wheel->occupied[level];
    return bits >> tick % RING | bits << -tick % RING;
}

static void markEmpty(Wheel *wheel, size_t index) {
    wheel->occupied[index / RING] &= ~(UINT64_C(1) << index % RING);
}

static inline void putIn(Wheel *wheel, size_t index, aeTimerEntry *entry) {
    aeBucket *bucket = &wheel->buckets[index];
    uint64_t deadline = (uint64_t)entry->deadline;
    bucket->floor = deadline < bucket->floor ? deadline : bucket->floor;
    entry->link.words[AE_ENTRY_BUCKET] = (uint32_t)index;
    aeBucketAdd(&wheel->pool, bucket, entry);
}

/* The rarer half of `file`: the bucket needs a chunk, and may have been empty. Apart, it leaves
 * the common half with no registers to save. */
__attribute__((noinline)) static void putInNewChunk(Wheel *wheel, size_t index,
                                                    aeTimerEntry *entry) {
    aeBucket *bucket = &wheel->buckets[index];
    if (bucket->count == 0) {
        bucket->floor = UINT64_MAX;
        wheel->occupied[index / RING] |= UINT64_C(1) << index % RING;
        wheel->levels |= 1U << index / RING;
    }
    aeBucketAddChunk(&wheel->pool, bucket);
    putIn(wheel, index, entry);
}

__attribute__((noinline)) static void putInOverdue(Wheel *wheel, aeTimerEntry *entry) {
    aeBucket *bucket = &wheel->buckets[OVERDUE];
    if (!aeBucketHasRoom(bucket)) aeBucketAddChunk(&wheel->pool, bucket);
    putIn(wheel, OVERDUE, entry);
    bucket->floor = UINT64_MAX; /* So no move leaves an entry here. */
}

static inline void file(Wheel *wheel, aeTimerEntry *entry) {
    if (entry->deadline <= wheel->now) {
        putInOverdue(wheel, entry);
        return;
    }
    uint64_t halfDelay = (uint64_t)(entry->deadline - wheel->now) >> 1;
    unsigned level = (unsigned)(63 - __builtin_clzll(halfDelay | 1)) / LEVEL_BITS;
    uint64_t tick = tickOf(entry->deadline, level);
    /* A whole turn ahead is the present bucket's place. Filing early is always safe. */
    tick -= (tick - tickOf(wheel->now, level)) / RING;
    size_t index = (size_t)level * RING + tick % RING;
    if (aeBucketHasRoom(&wheel->buckets[index]))
        putIn(wheel, index, entry);
    else
        putInNewChunk(wheel, index, entry);
}

static inline void unfile(Wheel *wheel, const aeTimerEntry *entry) {
    uint32_t index = entry->link.words[AE_ENTRY_BUCKET];
    aeBucketRemove(&wheel->pool, &wheel->buckets[index], entry);
    if (wheel->buckets[index].count == 0) markEmpty(wheel, index);
}

static void init(void *self, const aeTimerHost *host, long long now) {
    Wheel *wheel = self;
    wheel->pool.host = host;
    wheel->now = now;
}

static bool reserve(void *self, size_t count) {
    Wheel *wheel = self;
    return aePoolReserve(&wheel->pool, wheel->buckets, BUCKETS, count);
}

static void insert(void *self, aeTimerEntry *entry) {
    Wheel *wheel = self;
    wheel->knowsNearest = false;
    file(wheel, entry);
}

static void removeEntry(void *self, aeTimerEntry *entry) {
    Wheel *wheel = self;
    wheel->knowsNearest = false;
    unfile(wheel, entry);
}

static void moveMany(void *self, aeTimerEntry **entries, size_t count) {
    Wheel *wheel = self;
    wheel->knowsNearest = false;
    /* Which entries went below their floor cannot be predicted, so no branch picks them out. */
    size_t early = 0;
    for (size_t i = 0; i < count; i++) {
        aeTimerEntry *entry = entries[early] = entries[i];
        const aeBucket *bucket = &wheel->buckets[entry->link.words[AE_ENTRY_BUCKET]];
        early += (uint64_t)entry->deadline < bucket->floor;
    }
    for (size_t i = 0; i < early; i++) {
        unfile(wheel, entries[i]);
        file(wheel, entries[i]);
    }
}

/* At level 0 there is nowhere lower to go. */
static bool needsSlicing(const aeBucket *bucket, unsigned level) {
    return bucket->count > CROWDED && level > 0;
}

/* ---- The nearest deadline ---- */

typedef struct Search {
    uint64_t time;
    bool exact;
    uint32_t readsLeft;
} Search;

static void searchLevel(Wheel *wheel, unsigned level, Search *search) {
    uint64_t present = tickOf(wheel->now, level);
    for (uint64_t bits = occupiedFrom(wheel, level, present); bits; bits &= bits - 1) {
        uint64_t tick = present + (unsigned)__builtin_ctzll(bits);
        const aeBucket *bucket = bucketAt(wheel, level, tick);
        uint64_t slicesStart = (tick - 1) << level * LEVEL_BITS;
        if (slicesStart >= search->time) return;
        uint64_t workStarts = needsSlicing(bucket, level) ? slicesStart : bucket->floor;
        if (workStarts >= search->time) continue;
        if (bucket->count > search->readsLeft) {
            *search = (Search){workStarts, false, search->readsLeft};
            continue;
        }
        search->readsLeft -= bucket->count;
        for (uint32_t end = bucket->end; end;) {
            uint64_t deadline = (uint64_t)aeBucketStep(&wheel->pool, &end)->deadline;
            if (deadline < search->time) *search = (Search){deadline, true, search->readsLeft};
        }
    }
}

__attribute__((noinline)) static aeTimerNearest findNearest(Wheel *wheel) {
    if (wheel->buckets[OVERDUE].count) return (aeTimerNearest){wheel->now, true};
    Search search = {UINT64_MAX, false, SCANNED};
    for (unsigned levels = wheel->levels; levels; levels &= levels - 1)
        searchLevel(wheel, (unsigned)__builtin_ctz(levels), &search);
    return (aeTimerNearest){(long long)search.time, search.exact};
}

static aeTimerNearest nearest(void *self) {
    Wheel *wheel = self;
    if (!wheel->knowsNearest) wheel->nearest = findNearest(wheel);
    wheel->knowsNearest = true;
    return wheel->nearest;
}

/* ---- Time passes ---- */

/* Takes some entries from a bucket. The due ones go to `batch`, if there is one; the others are
 * filed again. Returns how many it took. */
static size_t drainSome(Wheel *wheel, aeBucket *bucket, aeDueBatch *batch) {
    aeTimerEntry *entries[FETCHED];
    size_t count = aeBucketTake(&wheel->pool, bucket, entries, FETCHED);
    for (size_t i = 0; i < count; i++) {
        if (batch && entries[i]->deadline <= wheel->now)
            aeDueBatchAdd(batch, entries[i]);
        else
            file(wheel, entries[i]);
    }
    wheel->knowsNearest = false;
    return count;
}

static void drainAll(Wheel *wheel, aeBucket *bucket, aeDueBatch *batch) {
    /* Detached first, since an entry may be filed in the same place, one turn of the ring on. */
    aeBucket detached = *bucket;
    *bucket = (aeBucket){0};
    markEmpty(wheel, (size_t)(bucket - wheel->buckets));
    while (detached.count)
        drainSome(wheel, &detached, batch);
}

static void advance(Wheel *wheel, long long now, aeDueBatch *batch) {
    long long before = wheel->now;
    wheel->now = now;
    size_t sliced = 0;
    for (unsigned levels = wheel->levels; levels; levels &= levels - 1) {
        unsigned level = (unsigned)__builtin_ctz(levels);
        uint64_t first = tickOf(before, level);
        uint64_t present = tickOf(now, level);
        uint64_t past = occupiedFrom(wheel, level, first);
        if (present - first < RING) past &= (UINT64_C(1) << (present - first)) - 1;
        for (; past; past &= past - 1)
            drainAll(wheel, bucketAt(wheel, level, first + (unsigned)__builtin_ctzll(past)), batch);
        aeBucket *current = bucketAt(wheel, level, present);
        if (current->count && current->floor <= (uint64_t)now) drainAll(wheel, current, batch);
        if (!wheel->occupied[level]) wheel->levels &= ~(1U << level);

        for (uint64_t tick = present; tick <= present + 1; tick++)
            while (needsSlicing(bucketAt(wheel, level, tick), level) && sliced < SLICE)
                sliced += drainSome(wheel, bucketAt(wheel, level, tick), batch);
    }
}

static void refine(void *self, long long now) {
    advance(self, now, NULL);
}

static aeTimerEntry *collect(void *self, long long now) {
    Wheel *wheel = self;
    /* The wheel's own time may lag: that only files new entries higher up. */
    if (wheel->knowsNearest && now < wheel->nearest.time) return NULL;
    aeDueBatch batch;
    aeDueBatchStart(&batch);
    if (wheel->buckets[OVERDUE].count) drainAll(wheel, &wheel->buckets[OVERDUE], &batch);
    advance(wheel, now, &batch);
    return aeDueBatchFinish(&batch);
}

/* ---- The invariant ---- */

static bool checkBucket(const Wheel *wheel, uint32_t index) {
    const aeBucket *bucket = &wheel->buckets[index];
    unsigned level = index / RING;
    if (index != OVERDUE && (wheel->occupied[level] >> index % RING & 1) != (bucket->count > 0))
        return false;
    if (index != OVERDUE && bucket->count > 0) {
        uint64_t present = tickOf(wheel->now, level);
        uint64_t tick = present + (index - present) % RING;
        if (!(wheel->levels >> level & 1) || bucket->floor <= (uint64_t)wheel->now ||
            tickOf((long long)bucket->floor, level) < tick)
            return false;
    }
    uint32_t end = bucket->end;
    for (uint32_t left = bucket->count; left > 0; left--) {
        uint32_t cell = end - 1;
        const aeTimerEntry *entry = aeBucketStep(&wheel->pool, &end);
        bool placed = index == OVERDUE ? entry->deadline <= wheel->now
                                       : (uint64_t)entry->deadline >= bucket->floor;
        if (!placed || entry->link.words[AE_ENTRY_CELL] != cell ||
            entry->link.words[AE_ENTRY_BUCKET] != index)
            return false;
    }
    return end == 0;
}

static bool check(void *self, size_t count) {
    const Wheel *wheel = self;
    size_t filed = 0;
    for (uint32_t index = 0; index < BUCKETS; index++) {
        if (!checkBucket(wheel, index)) return false;
        filed += wheel->buckets[index].count;
    }
    return filed == count;
}

const aeTimerStrategy aeTimerWheel = {
    .name = "wheel",
    .entrySize = sizeof(aeTimerEntry),
    .stateSize = sizeof(Wheel),
    .init = init,
    .reserve = reserve,
    .insert = insert,
    .remove = removeEntry,
    .moveMany = moveMany,
    .nearest = nearest,
    .refine = refine,
    .collect = collect,
    .check = check,
};
