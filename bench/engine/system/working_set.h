/* The program's other work between two passes, which pushes the loop out of the caches. */
#ifndef AETIMERS_BENCH_WORKING_SET_H
#define AETIMERS_BENCH_WORKING_SET_H

#include <stdbool.h>
#include <stddef.h>

/* While it is on, each pass starts with workingSetTouch. */
extern bool workingSetIsOn;

/* `readClock` is the clock that the passes are timed by. */
void workingSetCreate(size_t bytes, long long (*readClock)(void));
/* Writes to each of its cache lines. */
void workingSetTouch(void);
/* That clock, stopped for all the touching so far. */
long long workingSetClockNs(void);

#endif
