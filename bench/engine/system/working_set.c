#include "working_set.h"

#include <glib.h>

enum { CACHE_LINE = 64 };

bool workingSetIsOn;

static volatile char *memory;
static size_t size;
static long long (*readClock)(void);
static long long spentNs;

void workingSetCreate(size_t bytes, long long (*clock)(void)) {
    memory = g_malloc0(bytes);
    size = bytes;
    readClock = clock;
    workingSetTouch(); /* So that no page is left to fault. */
}

void workingSetTouch(void) {
    long long startNs = readClock();
    for (size_t at = 0; at < size; at += CACHE_LINE)
        memory[at]++;
    /* The writes must be done, and the clock's own code back in the caches, before time counts. */
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
    readClock();
    spentNs += readClock() - startNs;
}

long long workingSetClockNs(void) {
    return readClock() - spentNs;
}
