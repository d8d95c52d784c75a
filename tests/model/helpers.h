/* Random numbers, arithmetic and memory for the model, the fuzzer and the stress tests. */
#ifndef AETIMERS_TESTS_MODEL_HELPERS_H
#define AETIMERS_TESTS_MODEL_HELPERS_H

#include <limits.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define NS_PER_MS 1000000LL

/* The output function of SplitMix64. */
static inline uint64_t scramble(uint64_t x) {
    x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9U;
    x = (x ^ (x >> 27)) * 0x94d049bb133111ebU;
    return x ^ (x >> 31);
}

static inline uint64_t randomWord(uint64_t *state) {
    return scramble(*state += 0x9e3779b97f4a7c15U);
}

static inline int randomBelow(uint64_t *state, int limit) {
    return (int)(randomWord(state) % (uint64_t)limit);
}

/* `bits` runs from 0 to 63. */
static inline long long lowBits(uint64_t word, int bits) {
    return (long long)(word & ((UINT64_C(1) << bits) - 1));
}

static inline long long addSaturating(long long a, long long b) {
    if (b > 0) return a > LLONG_MAX - b ? LLONG_MAX : a + b;
    return a < LLONG_MIN - b ? LLONG_MIN : a + b;
}

static inline void *orExit(void *block) {
    if (block) return block;
    perror("the test itself cannot go on");
    exit(2);
}

/* Returns an array, which holds `count` items, with room for one more. */
static inline void *withRoomForOne(void *items, size_t count, size_t size) {
    if (count & (count - 1)) return items;
    return orExit(realloc(items, (count ? 2 * count : 1) * size));
}

#endif
