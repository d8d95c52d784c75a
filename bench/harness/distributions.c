#include "distributions.h"

#include "catalogue.h"

#include <math.h>

static const struct {
    double mean, longest;
} shapes[] = {
    [DISTRIBUTION_EXPONENTIAL] = {1, 23}, /* randomUnit is at least 2^-33. */
    [DISTRIBUTION_UNIFORM] = {1, 2},           [DISTRIBUTION_BIASED] = {1, 1.1},
    [DISTRIBUTION_BIMODAL] = {10.0 / 7, 10.5}, [DISTRIBUTION_TRIANGULAR] = {1, 1.5},
};

static double draw(Distribution distribution, Random *random) {
    double u = randomUnit(random);
    switch (distribution) {
    case DISTRIBUTION_EXPONENTIAL:
        return -log(u);
    case DISTRIBUTION_UNIFORM:
        return 2 * u;
    case DISTRIBUTION_BIASED:
        return 0.9 + 0.2 * u;
    case DISTRIBUTION_BIMODAL:
        return 0.95238 * u + (randomBelow(random, 10) == 0 ? 9.5238 : 0);
    case DISTRIBUTION_TRIANGULAR:
        break;
    }
    return 1.5 * sqrt(u);
}

double distributionMean(Distribution distribution) {
    return shapes[distribution].mean;
}

bool delayStreamFill(DelayStream *stream, Distribution distribution, Random *random) {
    double sum = 0;
    for (size_t i = 0; i <= UINT16_MAX; i++) {
        double delay = draw(distribution, random);
        sum += delay;
        stream->microseconds[i] = (uint32_t)ceil(delay * TIMEOUT_NS / NS_PER_US);
    }
    stream->next = 0;
    /* Six standard errors of the widest distribution, the bimodal one. */
    return fabs(sum / (UINT16_MAX + 1) / shapes[distribution].mean - 1) < 0.05;
}

/* A point that is uniform over the longest delay, and is kept if it lies inside a drawn one, has
 * a density proportional to P(delay > x). That is the steady state of a renewal process. */
long long drawRemainingNs(Distribution distribution, Random *random) {
    for (;;) {
        double point = randomUnit(random) * shapes[distribution].longest;
        if (point < draw(distribution, random)) return llround(ceil(point * TIMEOUT_NS));
    }
}
