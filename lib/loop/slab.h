/* The memory of timers, in pages that never move, and the ids that name them.
 *
 * A "slot" is the place of one timer. A page has AE_PAGE_SLOTS numbers for its slots. The first
 * pages are short, and use only some of theirs, so that a loop with few timers is small.
 *
 * An id is a slot and that slot's generation, which starts at 1 and rises each time a timer in the
 * slot ends. It never falls, even when its page is given back, and a slot that has used its last
 * one is retired: no id comes twice. Ids depend on the calls made, never on the strategy or on when
 * memory went back.
 *
 * The slots of the timers that ended last are "spares". The next timers take those, last in and
 * first out, while they are still in the cache. */
#ifndef AETIMERS_SLAB_H
#define AETIMERS_SLAB_H

#include "allocation.h"
#include "strategy.h"

enum { AE_PAGE_BITS = 10, AE_PAGE_SLOTS = 1 << AE_PAGE_BITS };
/* The short pages have 16, 16, 32, ... 512 slots, which add up to one full page. */
enum { AE_SHORT_PAGES = 7, AE_FIRST_PAGE_SLOTS = AE_PAGE_SLOTS >> (AE_SHORT_PAGES - 1) };
enum { AE_SPARES_PER_REFILL = 16, AE_MOST_SPARES = 1024 };

/* A timer's `stamp` holds its generation in the high bits, and a "tag" in the low ones. The tag is
 * 0 in a free slot; otherwise time_events.h keeps the timer's state there. */
enum { AE_TAG_BITS = 4, AE_TAG_MASK = (1 << AE_TAG_BITS) - 1 };

/* No timer has this generation. Tests lower it. */
#ifndef AE_GENERATION_LIMIT
#define AE_GENERATION_LIMIT ((1U << (32 - AE_TAG_BITS)) - 1)
#endif

/* Under `wheel`, one cache line. */
typedef struct aeTimer {
    union {
        aeTimeProc *proc;
        struct aeTimer *next; /* In a list of free slots, or of timers that have ended. */
    };
    void *data;
    uint32_t slot;
    uint32_t stamp;
    aeTimerEntry entry; /* Last, as the strategy may have more fields. */
} aeTimer;

typedef struct aePage {
    char *timers;                      /* NULL while the page has no memory. */
    aeEventFinalizerProc **finalizers; /* NULL until a timer in the page has one. */
    aeTimer *freeList;
    uint32_t endSlot;         /* One past its last slot, or 0 while the page has no memory. */
    uint16_t taken;           /* Slots that are in use, or are spares. */
    uint16_t nextFresh;       /* Slots from here up are unused since the page was last empty. */
    uint32_t freshGeneration; /* The generation that an unused slot starts with. */
    uint32_t topGeneration;   /* Above every generation that has ended in this page. */
} aePage;

typedef struct aeSlab {
    aePage *pages;
    size_t slotSize;
    aeTimer *spares;
    uint32_t spareCount;
    uint32_t lowSlots; /* Only a slot below this becomes a spare. */
    uint32_t pageCount;
    uint32_t taken;

    uint64_t *openPages; /* A bit for each page that has a slot to offer. */
    uint32_t lowestOpen; /* `pageCount` if there is none. */
    uint32_t pageCapacity;
    uint32_t residentSlots;
    uint32_t emptySlots; /* Those of the resident pages in which no slot is taken. */
    aeMemory *memory;
} aeSlab;

void aeSlabInit(aeSlab *slab, aeMemory *memory, size_t entrySize);
void aeSlabDestroy(aeSlab *slab);

/* Makes some spares, when there is none. False with ENOMEM. */
bool aeSlabRefill(aeSlab *slab);
/* Gives the slot's page room for finalizers, if it has none yet. False with ENOMEM. */
bool aeSlabAllowFinalizer(aeSlab *slab, uint32_t slot);
/* Gives the spares back to their pages. */
void aeSlabReturnSpares(aeSlab *slab);
/* Gives back the memory of up to `count` empty pages. */
void aeSlabReleasePages(aeSlab *slab, uint32_t count);

/* The slab must have a spare. */
static inline aeTimer *aeSlabTake(aeSlab *slab) {
    aeTimer *timer = slab->spares;
    slab->spares = timer->next;
    slab->spareCount--;
    return timer;
}

static inline bool aeIsRetired(const aeTimer *timer) {
    return timer->stamp >= AE_GENERATION_LIMIT << AE_TAG_BITS;
}

/* Makes the timer's id stale, and its slot a spare. If it returns false, the slot is not fit to
 * stay one, and aeSlabReturnSpares must come next. */
static inline bool aeSlabFree(aeSlab *slab, aeTimer *timer) {
    timer->stamp = (timer->stamp | AE_TAG_MASK) + 1;
    timer->next = slab->spares;
    slab->spares = timer;
    return ++slab->spareCount <= AE_MOST_SPARES && timer->slot < slab->lowSlots &&
           !aeIsRetired(timer);
}

/* NULL if the slot has no memory, and so no timer. */
static inline aeTimer *aeSlabFind(const aeSlab *slab, uint32_t slot) {
    uint32_t page = slot >> AE_PAGE_BITS;
    if (AE_RARELY(page >= slab->pageCount) || AE_RARELY(slot >= slab->pages[page].endSlot))
        return NULL;
    return (void *)(slab->pages[page].timers + slot % AE_PAGE_SLOTS * slab->slotSize);
}

/* aeSlabAllowFinalizer must have succeeded for the slot. */
static inline aeEventFinalizerProc **aeSlabFinalizer(const aeSlab *slab, uint32_t slot) {
    return &slab->pages[slot >> AE_PAGE_BITS].finalizers[slot % AE_PAGE_SLOTS];
}

static inline aeTimer *aeTimerOf(aeTimerEntry *entry) {
    return (void *)((char *)entry - offsetof(aeTimer, entry));
}

/* ---- Ids ---- */

static inline uint32_t aeSlotOf(long long id) {
    return (uint32_t)id;
}

static inline long long aeIdOf(const aeTimer *timer) {
    return (long long)(timer->stamp >> AE_TAG_BITS) << 32 | timer->slot;
}

/* The timer's tag if it has this id, and otherwise a number above AE_TAG_MASK. */
static inline uint64_t aeTagIfNamed(const aeTimer *timer, long long id) {
    return timer->stamp ^ (uint64_t)id >> 32 << AE_TAG_BITS;
}

#endif
