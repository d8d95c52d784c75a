/* Sorts due entries, for a strategy that finds them out of order. Call aeDueBatchStart, then
 * aeDueBatchAdd for each entry, then aeDueBatchFinish. It allocates nothing. */
#ifndef AETIMERS_DUE_BATCH_H
#define AETIMERS_DUE_BATCH_H

#include "chain.h"

typedef struct aeDueBatch {
    aeTimerEntry *unsorted;
} aeDueBatch;

static inline void aeDueBatchStart(aeDueBatch *batch) {
    batch->unsorted = NULL;
}

static inline bool aeDueBatchIsEmpty(const aeDueBatch *batch) {
    return !batch->unsorted;
}

/* Adds an entry, and overwrites its `link`. */
static inline void aeDueBatchAdd(aeDueBatch *batch, aeTimerEntry *entry) {
    entry->link.next = batch->unsorted;
    batch->unsorted = entry;
}

/* The entries in order, as `collect` returns them. */
static inline aeTimerEntry *aeDueBatchFinish(aeDueBatch *batch) {
    return batch->unsorted ? aeSortDueChain(batch->unsorted) : NULL;
}

#endif
