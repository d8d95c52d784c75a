/* An allocator that keeps account, and refuses on demand. */
#ifndef AETIMERS_TESTS_LEDGER_H
#define AETIMERS_TESTS_LEDGER_H

#include "ae_ext.h"

#include <stdbool.h>

typedef struct Ledger {
    long long requests, refusals;
    long long refusedRequest; /* Counted from 1. */
    bool exhausted;           /* Refuse every request. */
    size_t bytes;
    const char *misuse; /* What was wrong with a release, if anything was. */
} Ledger;

aeAllocator ledgerAllocator(Ledger *ledger);

#endif
