/* A loop's memory: its allocator, and a count of what it holds. */
#ifndef AETIMERS_ALLOCATION_H
#define AETIMERS_ALLOCATION_H

#include "ae_ext.h"

typedef struct aeMemory {
    aeAllocator allocator; /* All zero for the default. */
    size_t bytes;
} aeMemory;

/* Returns a zeroed array, or NULL with ENOMEM. Neither `count` nor `size` may be 0. */
void *aeAllocate(aeMemory *memory, size_t count, size_t size);
/* Frees a block, given the `count` and `size` that it was allocated with. Ignores NULL, and keeps
 * errno. */
void aeRelease(aeMemory *memory, void *block, size_t count, size_t size);

#endif
