/* Times a script in short blocks of passes, where a timed pass is too costly for all to be timed:
 * since each has a bare pass beside it, or a working set before it. The blocks are evenly spaced
 * from a random start, and the steps between them are played untimed. */
#ifndef AETIMERS_BENCH_BLOCKS_H
#define AETIMERS_BENCH_BLOCKS_H

#include <stddef.h>

/* How many passes a block has, and how many blocks a sample should have. */
int passesInBlock(void);
long long blocksWanted(void);

/* Opens the trial's script, and creates its working set if it has one. */
void blocksOpen(long long (*readClock)(void));
/* `timeBlock` must play the script up to `end`. */
void blocksPlay(void (*timeBlock)(size_t end));

/* The trial of a script with a working set. */
void timeWithWorkingSet(void);

#endif
