/* The strategies of this build: the built-in ones, and then those from outside the library, which
 * the options -Dextra_timer and -Dextra_timers add. */
#ifndef AETIMERS_STRATEGIES_H
#define AETIMERS_STRATEGIES_H

#include "built_in.h"
#include "strategy.h"

/* These find a strategy by its index, from 0, or by its name in any letter case. NULL names the
 * build's default. They return NULL if there is no such one. */
const aeTimerStrategy *aeStrategyAt(int index);
const aeTimerStrategy *aeStrategyNamed(const char *name);

/* The name that the build gave the strategy, or else its own `name`. NULL for no strategy. */
const char *aeStrategyName(const aeTimerStrategy *strategy);

#endif
