/* Puts due entries in order, for strategies that find them in none. It allocates nothing: a
 * batch is sorted in runs that fit on the stack, and the runs are merged as chains. */
#ifndef AETIMERS_DUE_BATCH_H
#define AETIMERS_DUE_BATCH_H

#include "strategy.h"

enum { AE_RUN_LENGTH = 512, AE_RUN_RANKS = 32 };

typedef struct aeSortItem {
    uint64_t key;
    aeTimerEntry *entry;
} aeSortItem;

typedef struct aeRun {
    aeTimerEntry *first;
    aeTimerEntry *last;
} aeRun;

typedef struct aeDueBatch {
    size_t itemCount;
    uint32_t ranks; /* Bit r is set while `runs[r]` holds 2^r sorted runs, merged. */
    aeRun runs[AE_RUN_RANKS];
    aeSortItem items[AE_RUN_LENGTH];
} aeDueBatch;

static inline void aeDueBatchStart(aeDueBatch *batch) {
    batch->itemCount = 0;
    batch->ranks = 0;
}

void aeDueBatchCloseRun(aeDueBatch *batch);

/* From here on the entry's `link` is the batch's. */
static inline void aeDueBatchAdd(aeDueBatch *batch, aeTimerEntry *entry) {
    batch->items[batch->itemCount++] = (aeSortItem){(uint64_t)entry->deadline, entry};
    if (batch->itemCount == AE_RUN_LENGTH) aeDueBatchCloseRun(batch);
}

/* The entries in order, as `collect` returns them. */
aeTimerEntry *aeDueBatchFinish(aeDueBatch *batch);

#endif
