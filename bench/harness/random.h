/* Random numbers cheap enough for a timed loop: the high half of a 64-bit linear congruential
 * generator, scaled by multiplication. */
#ifndef AETIMERS_BENCH_RANDOM_H
#define AETIMERS_BENCH_RANDOM_H

#include <stdint.h>

#define RANDOM_MULTIPLIER 6364136223846793005ULL

typedef struct Random {
    uint64_t state;
} Random;

static inline uint64_t randomBits(Random *random) {
    random->state = random->state * RANDOM_MULTIPLIER + 1442695040888963407ULL;
    return random->state >> 32;
}

/* The shifts keep the streams of neighbouring seeds from being linear in each other. */
static inline Random randomSeeded(uint64_t seed) {
    Random random = {seed};
    for (int round = 0; round < 3; round++) {
        uint64_t high = randomBits(&random);
        random.state ^= high;
    }
    return random;
}

static inline uint32_t randomBelow(Random *random, uint32_t limit) {
    return (uint32_t)((randomBits(random) * limit) >> 32);
}

/* From 0 up to `limitNs`, which is below 2^40: 18 minutes. */
static inline long long randomNs(Random *random, long long limitNs) {
    return (long long)((randomBits(random) * (uint64_t)(limitNs >> 8)) >> 24);
}

/* Above 0 and below 1. */
static inline double randomUnit(Random *random) {
    return ((double)randomBits(random) + 0.5) / 0x1p32;
}

#endif
