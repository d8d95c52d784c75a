/* Hands out and takes back the slots of timers, page by page. slab.h defines the terms. A page is
 * "resident" while it has its memory, and "open" while it has a slot to offer. */
#include "slab.h"

#include <errno.h>
#include <string.h>

/* 2^30 slots: the counts of slots, and sums of them, fit 32 bits. */
enum { MAX_PAGES = 1 << (30 - AE_PAGE_BITS), PAGES_PER_WORD = 64, FIRST_GENERATION = 1 };

void aeSlabInit(aeSlab *slab, aeMemory *memory, size_t entrySize) {
    size_t slotSize = offsetof(aeTimer, entry) + entrySize, step = _Alignof(aeTimer);
    *slab = (aeSlab){.slotSize = (slotSize + step - 1) / step * step, .memory = memory};
}

/* ---- Pages ---- */

static uint32_t slotsOf(uint32_t number) {
    if (number >= AE_SHORT_PAGES) return AE_PAGE_SLOTS;
    return number == 0 ? AE_FIRST_PAGE_SLOTS : AE_FIRST_PAGE_SLOTS << (number - 1);
}

static size_t wordsFor(uint32_t pages) {
    return (pages + PAGES_PER_WORD - 1) / PAGES_PER_WORD;
}

static void releasePage(aeSlab *slab, uint32_t number) {
    aePage *page = &slab->pages[number];
    aeRelease(slab->memory, page->finalizers, slotsOf(number), sizeof *page->finalizers);
    aeRelease(slab->memory, page->timers, slotsOf(number), slab->slotSize);
    page->timers = NULL;
    page->finalizers = NULL;
    page->endSlot = 0;
}

static void releaseTables(aeSlab *slab) {
    aeRelease(slab->memory, slab->pages, slab->pageCapacity, sizeof(aePage));
    aeRelease(slab->memory, slab->openPages, wordsFor(slab->pageCapacity), sizeof(uint64_t));
}

void aeSlabDestroy(aeSlab *slab) {
    for (uint32_t number = 0; number < slab->pageCount; number++)
        releasePage(slab, number);
    releaseTables(slab);
}

__attribute__((cold)) static bool growTables(aeSlab *slab) {
    if (slab->pageCapacity == MAX_PAGES) {
        errno = ENOMEM;
        return false;
    }
    aeSlab grown = *slab;
    grown.pageCapacity = slab->pageCapacity ? 2 * slab->pageCapacity : 1;
    grown.pages = aeAllocate(slab->memory, grown.pageCapacity, sizeof(aePage));
    grown.openPages = aeAllocate(slab->memory, wordsFor(grown.pageCapacity), sizeof(uint64_t));
    if (!grown.pages || !grown.openPages) {
        releaseTables(&grown);
        return false;
    }
    if (slab->pageCount) {
        memcpy(grown.pages, slab->pages, slab->pageCount * sizeof(aePage));
        memcpy(grown.openPages, slab->openPages, wordsFor(slab->pageCount) * sizeof(uint64_t));
    }
    releaseTables(slab);
    *slab = grown;
    return true;
}

static void openPage(aeSlab *slab, uint32_t number) {
    slab->openPages[number / PAGES_PER_WORD] |= UINT64_C(1) << number % PAGES_PER_WORD;
    if (number < slab->lowestOpen) slab->lowestOpen = number;
}

static void closePage(aeSlab *slab, uint32_t number) {
    slab->openPages[number / PAGES_PER_WORD] &= ~(UINT64_C(1) << number % PAGES_PER_WORD);
    if (number != slab->lowestOpen) return;
    uint32_t word = number / PAGES_PER_WORD;
    while (word * PAGES_PER_WORD < slab->pageCount && !slab->openPages[word])
        word++;
    slab->lowestOpen =
        word * PAGES_PER_WORD < slab->pageCount
            ? word * PAGES_PER_WORD + (uint32_t)__builtin_ctzll(slab->openPages[word])
            : slab->pageCount;
}

__attribute__((cold)) static bool makeResident(aeSlab *slab, uint32_t number) {
    if (number == slab->pageCapacity && !growTables(slab)) return false;
    aePage *page = &slab->pages[number];
    uint32_t slots = slotsOf(number);
    page->timers = aeAllocate(slab->memory, slots, slab->slotSize);
    if (!page->timers) return false;
    page->endSlot = (number << AE_PAGE_BITS) + slots;
    slab->residentSlots += slots;
    slab->emptySlots += slots;
    if (number == slab->pageCount) {
        page->freshGeneration = FIRST_GENERATION;
        slab->pageCount++;
        openPage(slab, number);
    }
    return true;
}

bool aeSlabAllowFinalizer(aeSlab *slab, uint32_t slot) {
    uint32_t number = slot >> AE_PAGE_BITS;
    aePage *page = &slab->pages[number];
    if (!page->finalizers)
        page->finalizers = aeAllocate(slab->memory, slotsOf(number), sizeof *page->finalizers);
    return page->finalizers != NULL;
}

void aeSlabReleasePages(aeSlab *slab, uint32_t count) {
    /* From the top down, since low pages are the first to be wanted again. */
    for (uint32_t number = slab->pageCount; count > 0 && number-- > 0;) {
        if (!slab->pages[number].timers || slab->pages[number].taken) continue;
        releasePage(slab, number);
        slab->residentSlots -= slotsOf(number);
        slab->emptySlots -= slotsOf(number);
        count--;
    }
}

/* ---- Spares ---- */

/* A slot far above the count of taken ones must not be used again soon, or the pages of a burst
 * would never empty. If all below are retired, the lowest open page is as low as a slot can be. */
static void updateLowSlots(aeSlab *slab) {
    uint32_t low = 2 * slab->taken + AE_SHORT_PAGES * AE_PAGE_SLOTS;
    uint32_t endOfLowestOpen = (slab->lowestOpen + 1) * AE_PAGE_SLOTS;
    slab->lowSlots = low > endOfLowestOpen ? low : endOfLowestOpen;
}

/* NULL if the page has no slot left. */
static aeTimer *takeFromPage(aeSlab *slab, uint32_t number) {
    aePage *page = &slab->pages[number];
    aeTimer *timer = page->freeList;
    if (timer) {
        page->freeList = timer->next;
    } else if (page->nextFresh < slotsOf(number)) {
        timer = (void *)(page->timers + page->nextFresh * slab->slotSize);
        timer->slot = number << AE_PAGE_BITS | page->nextFresh++;
        timer->stamp = page->freshGeneration << AE_TAG_BITS;
    }
    return timer;
}

bool aeSlabRefill(aeSlab *slab) {
    uint32_t number = slab->lowestOpen;
    if (!aeSlabFind(slab, number << AE_PAGE_BITS) && !makeResident(slab, number)) return false;
    aePage *page = &slab->pages[number];
    if (page->taken == 0) slab->emptySlots -= slotsOf(number);

    aeTimer **end = &slab->spares;
    for (; slab->spareCount < AE_SPARES_PER_REFILL; slab->spareCount++, end = &(*end)->next) {
        *end = takeFromPage(slab, number);
        if (!*end) break;
    }
    *end = NULL;
    page->taken += slab->spareCount;
    slab->taken += slab->spareCount;
    if (page->nextFresh == slotsOf(number) && !page->freeList) closePage(slab, number);
    updateLowSlots(slab);
    return true;
}

/* An empty page forgets its slots' generations but for the highest. So it hands slots out in
 * memory order again, and has nothing to lose when its memory goes back. */
static void restartPage(aeSlab *slab, uint32_t number) {
    aePage *page = &slab->pages[number];
    page->freeList = NULL;
    page->nextFresh = 0;
    page->freshGeneration = page->topGeneration;
    slab->emptySlots += slotsOf(number);
    if (page->topGeneration == AE_GENERATION_LIMIT) closePage(slab, number);
}

static void returnToPage(aeSlab *slab, aeTimer *timer) {
    uint32_t number = timer->slot >> AE_PAGE_BITS, generation = timer->stamp >> AE_TAG_BITS;
    aePage *page = &slab->pages[number];
    if (generation > page->topGeneration) page->topGeneration = generation;
    if (!aeIsRetired(timer)) {
        if (!page->freeList) openPage(slab, number);
        timer->next = page->freeList;
        page->freeList = timer;
    }
    slab->taken--;
    if (--page->taken == 0) restartPage(slab, number);
}

void aeSlabReturnSpares(aeSlab *slab) {
    while (slab->spares)
        returnToPage(slab, aeSlabTake(slab));
    updateLowSlots(slab);
}
