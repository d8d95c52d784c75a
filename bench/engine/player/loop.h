/* Opens the loop under test through its adapter, and makes single calls on it. Only one loop is
 * open at a time. */
#ifndef AETIMERS_BENCH_LOOP_H
#define AETIMERS_BENCH_LOOP_H

#include "adapters/adapter.h"

enum { CONNECTION_BYTES = 256 }; /* The size of a server's record of a connection. */

/* Allocates the timers' handles, and opens a loop. Returns NULL, or the problem. Closes the loop
 * that was open. */
const char *loopOpen(const Adapter *adapter, LoopSetup setup);
/* As loopOpen, but also gives the loop one descriptor that stays ready, so that a pass looks for
 * its nearest timer and polls, but never sleeps; and runs a first pass. */
const char *loopOpenBusy(const Adapter *adapter, LoopSetup setup);
/* Does nothing if none is open. */
void loopClose(void);

void loopOperate(Step step);
void loopPass(void);

/* Makes these armings, which ascend and end with a STEP_STOP, and leaves the loop aged: the order
 * of its structure is not that of its memory, as in a server that has run for long. */
void loopArmAged(const Step *armings);

#endif
