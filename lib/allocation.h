/* A loop's memory: its allocator, and a count of what it holds. */
#ifndef AETIMERS_ALLOCATION_H
#define AETIMERS_ALLOCATION_H

#include "ae_ext.h"

typedef struct aeMemory {
    aeAllocator allocator; /* All zero for the default. */
    size_t bytes;
} aeMemory;

/* A zeroed array, or NULL with ENOMEM. Neither factor may be 0. */
void *aeAllocate(aeMemory *memory, size_t count, size_t size);
/* Takes the factors that the block was allocated with. Ignores NULL, and keeps errno. */
void aeRelease(aeMemory *memory, void *block, size_t count, size_t size);

#endif
