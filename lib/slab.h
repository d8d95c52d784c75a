/* Timer records, in pages that never move, and the ids that name them.
 *
 * An id is a slot and that slot's generation, so finding a record is two loads and a comparison.
 * A slot's generation only ever rises, even while its page is given back, and a slot that has
 * used its last generation is retired: no id comes twice. Ids depend on the order of creations
 * and endings alone, never on the strategy or on when memory went back.
 *
 * A record has two halves. Moving a timer touches only the entry; the action is read when it
 * fires. Apart, twice as many entries fit in the cache. */
#ifndef AETIMERS_SLAB_H
#define AETIMERS_SLAB_H

#include "allocation.h"
#include "strategy.h"

/* An entry's stamp is its generation, above AE_TAG_BITS that belong to the slab's user.
 * The tag of a free entry is 0. */
enum { AE_TAG_BITS = 4, AE_TAG_MASK = (1 << AE_TAG_BITS) - 1 };

/* Generations for each slot. Tests lower it. */
#ifndef AE_GENERATION_LIMIT
#define AE_GENERATION_LIMIT ((1U << (32 - AE_TAG_BITS)) - 1)
#endif

typedef struct aeTimerAction {
    aeTimeProc *proc;
    void *data;
    aeEventFinalizerProc *finalizer;
} aeTimerAction;

typedef struct aePageState {
    aeTimerEntry *freeList;   /* Chained through `neighbour`. */
    uint16_t taken;           /* Slots in use. */
    uint16_t nextFresh;       /* Slots from here up are unused since the page was last empty. */
    uint32_t freshGeneration; /* What those start with. */
    uint32_t topGeneration;   /* Above every generation that has ended here. */
} aePageState;

typedef struct aeSlab {
    aeTimerHost host; /* `pages[i]` is NULL while page i is given back. */
    size_t entrySize;
    uint32_t pageCount;
    uint32_t taken;
    aeTimerEntry *lastFreed; /* Still in the cache, and not yet handed back to its page. */

    aePageState *states;
    uint64_t *openPages; /* A bit for each page that has a slot to offer. */
    uint32_t lowestOpen; /* `pageCount` if there is none. */
    uint32_t pageCapacity;
    uint32_t residentPages;
    uint32_t emptyPages; /* Of the resident ones. */
    aeMemory *memory;
} aeSlab;

void aeSlabInit(aeSlab *slab, aeMemory *memory, size_t entrySize);
void aeSlabDestroy(aeSlab *slab);
/* Gives back the memory of up to `count` empty pages. */
void aeSlabReleasePages(aeSlab *slab, uint32_t count);

/* The slow halves of aeSlabTake and aeSlabFree. */
aeTimerEntry *aeSlabTakeLowest(aeSlab *slab);
void aeSlabReturnToPage(aeSlab *slab, aeTimerEntry *entry);

/* A free entry, or NULL with ENOMEM. */
static inline aeTimerEntry *aeSlabTake(aeSlab *slab) {
    aeTimerEntry *entry = slab->lastFreed;
    /* A high slot is passed over, so that the survivors of a burst drift out of its pages. */
    if (!entry || entry->slot / 2 > slab->taken + AE_PAGE_SLOTS) return aeSlabTakeLowest(slab);
    slab->lastFreed = NULL;
    slab->taken++;
    return entry;
}

static inline void aeSlabFree(aeSlab *slab, aeTimerEntry *entry) {
    entry->stamp = (entry->stamp | AE_TAG_MASK) + 1;
    slab->taken--;
    aeTimerEntry *older = entry;
    if (entry->stamp >> AE_TAG_BITS < AE_GENERATION_LIMIT) {
        older = slab->lastFreed;
        slab->lastFreed = entry;
    }
    if (older) aeSlabReturnToPage(slab, older);
}

static inline long long aeSlabId(const aeTimerEntry *entry) {
    return (long long)(entry->stamp >> AE_TAG_BITS) << 32 | entry->slot;
}

/* The entry in a slot, or NULL if the slot's page is not there. */
static inline aeTimerEntry *aeSlabAt(const aeSlab *slab, uint32_t slot) {
    uint32_t page = slot >> AE_PAGE_BITS;
    if (page >= slab->pageCount || !slab->host.pages[page]) return NULL;
    return aeTimerEntryAt(&slab->host, slab->entrySize, slot);
}

/* The entry whose slot and generation are those of `id`, whatever its tag, or NULL. */
static inline aeTimerEntry *aeSlabFind(const aeSlab *slab, long long id) {
    aeTimerEntry *entry = aeSlabAt(slab, (uint32_t)id);
    return entry && entry->stamp >> AE_TAG_BITS == (uint64_t)id >> 32 ? entry : NULL;
}

static inline aeTimerAction *aeSlabAction(const aeSlab *slab, const aeTimerEntry *entry) {
    void *actions = slab->host.pages[entry->slot >> AE_PAGE_BITS] + AE_PAGE_SLOTS * slab->entrySize;
    return (aeTimerAction *)actions + entry->slot % AE_PAGE_SLOTS;
}

#endif
