/* The delays of the hold model. */
#ifndef AETIMERS_BENCH_DISTRIBUTIONS_H
#define AETIMERS_BENCH_DISTRIBUTIONS_H

#include "random.h"

#include <stdbool.h>

typedef enum Distribution {
    DISTRIBUTION_EXPONENTIAL,
    DISTRIBUTION_UNIFORM,
    DISTRIBUTION_BIASED,
    DISTRIBUTION_BIMODAL,
    DISTRIBUTION_TRIANGULAR
} Distribution;

/* Delays drawn beforehand, since a logarithm costs as much as arming a timer. */
typedef struct DelayStream {
    uint16_t next; /* It wraps around. */
    uint32_t microseconds[UINT16_MAX + 1];
} DelayStream;

/* In units of T. */
double distributionMean(Distribution distribution);
/* False if the delays' mean is far from distributionMean. */
bool delayStreamFill(DelayStream *stream, Distribution distribution, Random *random);
/* The time that a timer has left, at a random moment of a hold model in its steady state. */
long long drawRemainingNs(Distribution distribution, Random *random);

static inline long long delayStreamNextNs(DelayStream *stream) {
    return stream->microseconds[stream->next++] * 1000LL;
}

#endif
