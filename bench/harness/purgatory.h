/* Requests that arrive at random, and either complete or time out. They are laid out beforehand,
 * so that the timed part needs no queue of completions beside the one that it measures. */
#ifndef AETIMERS_BENCH_PURGATORY_H
#define AETIMERS_BENCH_PURGATORY_H

#include "catalogue.h"
#include "random.h"

#define PURGATORY_TIMEOUT_NS (200 * NS_PER_MS)
#define END_OF_LIST UINT32_MAX

typedef enum Mix { MIX_FAST, MIX_SLOW } Mix;

typedef struct Script {
    uint32_t *steps; /* For each turn: timers to arm, END_OF_LIST, timers to cancel, END_OF_LIST. */
    size_t length, room;
    uint32_t timers; /* The steps name the timers below this. */
    long long timedRequests;
} Script;

/* How long a request holds its timer. */
double purgatoryMeanStayNs(Mix mix);
/* With n requests waiting on average. The caller frees `steps`. */
Script purgatoryScript(Mix mix, uint32_t n, const Plan *plan, Random *random);

#endif
