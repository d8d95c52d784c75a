/* A merge sort that starts from the runs which are already in the chain. */
#include "chain.h"

aeTimerEntry *aeMergeChains(aeTimerEntry *a, aeTimerEntry *b) {
    aeTimerEntry *first, **end = &first;
    while (a && b) {
        aeCountVisit();
        if (aeTimerPrecedes(a, b)) {
            *end = a;
            a = a->link.next;
        } else {
            *end = b;
            b = b->link.next;
        }
        end = &(*end)->link.next;
    }
    *end = a ? a : b;
    return first;
}

/* Takes entries off the chain for as long as each fits at one end of a sorted run. */
static aeTimerEntry *takeRun(aeTimerEntry **chain) {
    aeTimerEntry *first = *chain, *last = first, *entry = first->link.next;
    for (aeTimerEntry *next; entry; entry = next) {
        next = entry->link.next;
        if (aeTimerPrecedes(last, entry)) {
            last->link.next = entry;
            last = entry;
        } else if (aeTimerPrecedes(entry, first)) {
            entry->link.next = first;
            first = entry;
        } else {
            break;
        }
    }
    last->link.next = NULL;
    *chain = entry;
    return first;
}

aeTimerEntry *aeSortDueChain(aeTimerEntry *chain) {
    /* Runs merge like the carries of a binary counter, so that only those of like size meet. */
    aeTimerEntry *waiting[8 * sizeof(size_t)], *sorted = NULL;
    size_t depth = 0;
    for (size_t runs = 0; chain; runs++) {
        aeTimerEntry *run = takeRun(&chain);
        for (size_t carries = runs; carries & 1; carries >>= 1)
            run = aeMergeChains(waiting[--depth], run);
        waiting[depth++] = run;
    }
    while (depth > 0)
        sorted = aeMergeChains(waiting[--depth], sorted);
    return sorted;
}
