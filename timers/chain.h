/* Orders chains of entries, which are linked through `link.next`. It needs no memory. */
#ifndef AETIMERS_CHAIN_H
#define AETIMERS_CHAIN_H

#include "strategy.h"

/* Merges two sorted chains. It stops reading as soon as either has run out. */
aeTimerEntry *aeMergeChains(aeTimerEntry *a, aeTimerEntry *b);
/* Takes linear time if the chain is in order or in reverse, as timers with one delay are. */
aeTimerEntry *aeSortDueChain(aeTimerEntry *chain);

#endif
