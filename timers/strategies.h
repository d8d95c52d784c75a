/* The strategies of this build. */
#ifndef AETIMERS_STRATEGIES_H
#define AETIMERS_STRATEGIES_H

#include "strategy.h"

/* From index 0; NULL past the last, or for an unknown name. */
const aeTimerStrategy *aeStrategyAt(int index);
const aeTimerStrategy *aeStrategyNamed(const char *name);

#endif
