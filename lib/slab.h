/* Timer records, in pages that never move, and the ids that name them.
 *
 * An id is a slot and that slot's generation. A generation only ever rises, even while its page
 * is given back, and a slot that has used its last one is retired: no id comes twice. Ids depend
 * on the calls made, never on the strategy or on when memory went back.
 *
 * A record is spread over parallel arrays, by how often each part is needed. Checking an id reads
 * only the four-byte stamp, which stays in the cache long after whole records would not. */
#ifndef AETIMERS_SLAB_H
#define AETIMERS_SLAB_H

#include "allocation.h"
#include "strategy.h"

/* A stamp is a generation, above a tag that belongs to the slab's user and is 0 in a free slot. */
enum { AE_TAG_BITS = 4, AE_TAG_MASK = (1 << AE_TAG_BITS) - 1 };

/* Generations for each slot. Tests lower it. */
#ifndef AE_GENERATION_LIMIT
#define AE_GENERATION_LIMIT ((1U << (32 - AE_TAG_BITS)) - 1)
#endif

typedef struct aeTimerAction {
    aeTimeProc *proc;
    void *data;
} aeTimerAction;

typedef struct aePage {
    aeTimerAction actions[AE_PAGE_SLOTS];
    uint32_t stamps[AE_PAGE_SLOTS];
    char entries[]; /* What the strategy's table of pages points to. */
} aePage;

typedef struct aePageState {
    aeEventFinalizerProc **finalizers; /* NULL until a timer in the page has one. */
    aeTimerEntry *freeList;            /* Chained through `neighbour`. */
    uint16_t taken;                    /* Slots in use. */
    uint16_t nextFresh;       /* Slots from here up are unused since the page was last empty. */
    uint32_t freshGeneration; /* What those start with. */
    uint32_t topGeneration;   /* Above every generation that has ended here. */
} aePageState;

typedef struct aeSlab {
    aeTimerHost host; /* `pages[i]` is NULL while page i is given back. */
    size_t entrySize;
    uint32_t pageCount;
    uint32_t taken;

    aePageState *states;
    uint64_t *openPages; /* A bit for each page that has a slot to offer. */
    uint32_t lowestOpen; /* `pageCount` if there is none. */
    uint32_t pageCapacity;
    uint32_t residentPages;
    uint32_t emptyPages; /* Of the resident ones. */
    aeMemory *memory;
} aeSlab;

/* The parts of one slot. */
typedef struct aeRecord {
    uint32_t slot;
    uint32_t *stamp;
    aeTimerEntry *entry;
    aeTimerAction *action;
} aeRecord;

void aeSlabInit(aeSlab *slab, aeMemory *memory, size_t entrySize);
void aeSlabDestroy(aeSlab *slab);

/* The slow halves of aeSlabPrepare and aeSlabTake. */
bool aeSlabAllocateNext(aeSlab *slab, bool withFinalizer);
void aeSlabClosePage(aeSlab *slab, uint32_t page);

/* Frees a slot whose generation has been ended. */
void aeSlabReturn(aeSlab *slab, aeTimerEntry *entry, uint32_t stamp);
/* Gives back the memory of up to `count` empty pages. */
void aeSlabReleasePages(aeSlab *slab, uint32_t count);

static inline bool aeSlabHas(const aeSlab *slab, uint32_t slot) {
    return slot >> AE_PAGE_BITS < slab->pageCount && slab->host.pages[slot >> AE_PAGE_BITS];
}

static inline aePage *aeSlabPage(const aeSlab *slab, uint32_t page) {
    return (void *)(slab->host.pages[page] - offsetof(aePage, entries));
}

static inline aeRecord aeSlabRecord(const aeSlab *slab, uint32_t slot) {
    aePage *page = aeSlabPage(slab, slot >> AE_PAGE_BITS);
    size_t index = slot % AE_PAGE_SLOTS;
    return (aeRecord){slot, &page->stamps[index],
                      aeTimerEntryAt(&slab->host, slab->entrySize, slot), &page->actions[index]};
}

/* Makes sure that the next slot has its memory. False with ENOMEM. */
static inline bool aeSlabPrepare(aeSlab *slab, bool withFinalizer) {
    return (!withFinalizer && aeSlabHas(slab, slab->lowestOpen << AE_PAGE_BITS)) ||
           aeSlabAllocateNext(slab, withFinalizer);
}

/* After aeSlabPrepare: a free slot of the lowest page that has one. */
static inline aeRecord aeSlabTake(aeSlab *slab) {
    uint32_t page = slab->lowestOpen;
    aePageState *state = &slab->states[page];
    aeRecord record;
    if (state->freeList) {
        record = aeSlabRecord(slab, state->freeList->slot);
        state->freeList = state->freeList->neighbour;
    } else {
        record = aeSlabRecord(slab, page << AE_PAGE_BITS | state->nextFresh++);
        *record.stamp = state->freshGeneration << AE_TAG_BITS;
        record.entry->slot = record.slot;
    }
    slab->taken++;
    if (state->taken++ == 0) slab->emptyPages--;
    if (state->nextFresh == AE_PAGE_SLOTS && !state->freeList) aeSlabClosePage(slab, page);
    return record;
}

/* Only for a slot that was prepared with one. */
static inline aeEventFinalizerProc **aeSlabFinalizer(const aeSlab *slab, uint32_t slot) {
    return &slab->states[slot >> AE_PAGE_BITS].finalizers[slot % AE_PAGE_SLOTS];
}

static inline uint32_t aeSlotOf(long long id) {
    return (uint32_t)id;
}

static inline long long aeIdOf(aeRecord record) {
    return (long long)(*record.stamp >> AE_TAG_BITS) << 32 | record.slot;
}

/* The stamp of `id` with a tag of 0. That of a negative or invented id may exceed any real one. */
static inline uint64_t aeStampOf(long long id) {
    return (uint64_t)id >> 32 << AE_TAG_BITS;
}

/* The stamp of a free slot, in the generation after that of `stamp`. */
static inline uint32_t aeNextStamp(uint32_t stamp) {
    return (stamp | AE_TAG_MASK) + 1;
}

static inline long long aeNextId(long long id) {
    return id + (1LL << 32);
}

static inline bool aeIsRetired(uint32_t stamp) {
    return stamp >= AE_GENERATION_LIMIT << AE_TAG_BITS;
}

static inline void aeSlabFree(aeSlab *slab, aeRecord record) {
    *record.stamp = aeNextStamp(*record.stamp);
    aeSlabReturn(slab, record.entry, *record.stamp);
}

#endif
